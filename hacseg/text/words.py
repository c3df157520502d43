"""The tokenizer. A word is a run of letters and marks; unspaced scripts give character pairs."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.text.buffers import PADDING, Strings, gather, string_array
from hacseg.text.characters import MARK, OTHER, UNSPACED, character_classes, decode
from hacseg.text.hashing import eight_bytes

_HIGH_BITS = np.uint64(0x8080808080808080)
_LINE_FEED = 10
_LONGEST_READ = 1024  # bytes of a word; composing a run of marks takes quadratic time


class Words(NamedTuple):
    """Byte spans in text order; document `d` has the words `offsets[d]:offsets[d + 1]`."""

    starts: np.ndarray
    ends: np.ndarray
    offsets: np.ndarray


def find_words(texts: Strings) -> Words:
    edges = np.empty(len(texts.data) + len(texts.offsets), np.int32)
    offsets = _scan(texts.data, texts.offsets, character_classes(), edges)
    return Words(
        edges[0 : 2 * offsets[-1] : 2].copy(), edges[1 : 2 * offsets[-1] : 2].copy(), offsets
    )


def without_spans(words: Words, starts: np.ndarray, ends: np.ndarray) -> Words:
    """The words outside some sorted byte spans."""
    if not len(starts):
        return words
    span = np.searchsorted(starts, words.starts, side="right") - 1
    kept = np.flatnonzero((span < 0) | (words.starts >= ends[span]))
    offsets = np.searchsorted(kept, words.offsets).astype(np.int32)
    return Words(words.starts[kept], words.ends[kept], offsets)


def spellings_at(texts: Strings, words: Words, indices: np.ndarray) -> list[str]:
    """Some words as the text writes them."""
    return string_array(gather(texts.data, words.starts[indices], words.ends[indices])).to_pylist()


def spelling_lines(texts: Strings, words: Words, indices: np.ndarray) -> str:
    """Some words as the text writes them, each on a line. One string is quick to transform."""
    starts = words.starts[indices]
    ends = np.minimum(words.ends[indices], starts + _LONGEST_READ)
    data, offsets = gather(texts.data, starts, ends + 1)
    data[offsets[1:] - 1] = _LINE_FEED
    return data[: offsets[-1]].tobytes().decode(errors="ignore")


def normalized(lines: str) -> str:
    """Lower-cased and composed, so that all ways to write a word match."""
    return unicodedata.normalize("NFC", lines.lower())


def strings_in(lines: str) -> Strings:
    """The lines, without their line feeds."""
    encoded = lines.encode()
    ends = (np.frombuffer(encoded, np.uint8) == _LINE_FEED).nonzero()[0]
    offsets = np.zeros(len(ends) + 1, np.int32)
    offsets[1:] = ends - np.arange(len(ends))
    data = bytearray(encoded.replace(b"\n", b"") + bytes(PADDING))
    return Strings(np.frombuffer(data, np.uint8), offsets)


@kernel
def _scan(
    data: np.ndarray, documents: np.ndarray, classes: np.ndarray, edges: np.ndarray
) -> np.ndarray:
    """Write each word's start and end into `edges`; give each document's first word."""
    offsets = np.zeros(len(documents), np.int32)
    count = 0
    for document in range(len(documents) - 1):
        position, end = np.int64(documents[document]), np.int64(documents[document + 1])
        while position < end:
            if position + 8 <= end and not eight_bytes(data, position) & _HIGH_BITS:
                count = _scan_ascii(data, position, classes, edges, count)
                position += 8
                continue
            code, following = decode(data, position)
            if classes[code] == UNSPACED:
                position, count = _scan_unspaced(data, position, end, classes, edges, count)
                continue
            edges[count] = position
            count += (classes[code] != OTHER) != (count & 1)
            position = following
        edges[count] = end
        count += count & 1
        offsets[document + 1] = count // 2
    return offsets


@inlined
def _scan_ascii(
    data: np.ndarray, start: int, classes: np.ndarray, edges: np.ndarray, count: Any
) -> int:
    """Scan eight bytes without a branch. An odd `count` means that a word is open."""
    inside = count & 1
    for index in range(8):
        is_letter = np.int64(classes[data[np.uint64(start + index)]])
        edges[np.uint64(count)] = start + index
        count += is_letter ^ inside
        inside = is_letter
    return count


@inlined
def _scan_unspaced(
    data: np.ndarray, position: int, end: int, classes: np.ndarray, edges: np.ndarray, count: int
) -> tuple[int, int]:
    """Add the overlapping pairs of a run of unspaced letters, each with its marks."""
    edges[count] = position
    count += count & 1
    run_start = previous = position
    while position < end and classes[decode(data, position)[0]] == UNSPACED:
        current = position
        position = decode(data, position)[1]
        while position < end and classes[decode(data, position)[0]] == MARK:
            position = decode(data, position)[1]
        if previous == run_start and current != run_start:
            count -= 2  # a lone letter is a word only until its pair arrives
        edges[count] = previous
        edges[count + 1] = position
        count += 2
        previous = current
    return position, count
