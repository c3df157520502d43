"""The leaves of the tree: each document's units, from its blocks and its prose."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import kernel, step
from hacseg.text.blocks import Blocks
from hacseg.text.buffers import Strings
from hacseg.text.characters import count_characters, skip_space
from hacseg.text.document import SPOKEN_PROSE, UNSPACED_PROSE, BlockKind
from hacseg.text.paragraphs import (
    AUTO,
    PARAGRAPH,
    SENTENCE,
    UNIT_NAMES,
    Splitter,
    add_unit,
    split_prose,
)
from hacseg.text.words import Words

_PROSE, _HEADING, _HIDDEN = map(int, (BlockKind.PROSE, BlockKind.HEADING, BlockKind.HIDDEN))


class Units(NamedTuple):
    """A batch's units, numbered across its documents.

    Document `d` has the units `offsets[d]:offsets[d + 1]`, at least one. Unit `u` has the bytes
    `starts[u]:starts[u + 1]`, the words `words[u]:words[u + 1]`, and the code points
    `start_chars[u]:end_chars[u]` of its document. The gap before unit `u` is also numbered `u`.
    """

    offsets: np.ndarray
    starts: np.ndarray
    words: np.ndarray
    start_chars: np.ndarray
    end_chars: np.ndarray


def find_units(texts: Strings, blocks: Blocks, words: Words, unit: str) -> tuple[Units, np.ndarray]:
    """The units, and for each document the index in `UNIT_NAMES` of its commonest kind."""
    starts = np.empty(len(texts.data) + len(blocks.starts) + len(texts.offsets), np.int32)
    offsets = np.zeros(len(texts.offsets), np.int32)
    bytes_by_unit = np.zeros((len(offsets) - 1, 3), np.int64)
    _split_documents(texts, blocks, words, UNIT_NAMES.index(unit), starts, offsets, bytes_by_unit)
    return units_at(texts, words, starts[: offsets[-1]], offsets), bytes_by_unit.argmax(axis=1)


def units_at(texts: Strings, words: Words, starts: np.ndarray, offsets: np.ndarray) -> Units:
    """The units that start at the given bytes."""
    starts = np.append(starts, texts.offsets[-1])
    first_words = np.searchsorted(words.starts, starts).astype(np.int32)
    return Units(offsets, starts, first_words, *character_spans(texts.data, starts, offsets))


@kernel
def _split_documents(
    texts: Strings,
    blocks: Blocks,
    words: Words,
    mode: int,
    starts: np.ndarray,
    offsets: np.ndarray,
    bytes_by_unit: np.ndarray,
) -> None:
    found = np.zeros(1, np.int64)
    for document in range(len(offsets) - 1):
        start, end = np.int64(texts.offsets[document]), np.int64(texts.offsets[document + 1])
        first, last = np.int64(blocks.offsets[document]), np.int64(blocks.offsets[document + 1])
        word_starts = words.starts[words.offsets[document] : words.offsets[document + 1]]
        splitter = Splitter(texts.data, word_starts, mode, starts, found, bytes_by_unit[document])
        split_prose(splitter, start, np.int64(blocks.starts[first]) if first < last else end, False)
        _split_blocks(splitter, blocks, first, last)
        offsets[document + 1] = found[0] = max(found[0], offsets[document] + 1)
        starts[offsets[document]] = start


@step
def _split_blocks(splitter: Splitter, blocks: Blocks, first: int, last: int) -> None:
    """Add the units of some blocks. A heading shares its unit with what follows it."""
    open_level = 0  # of a heading that still waits for its text
    for block in range(first, last):
        kind, start, end = (
            blocks.kinds[block],
            np.int64(blocks.starts[block]),
            np.int64(blocks.ends[block]),
        )
        opening = skip_space(splitter.data, start, end)[0]
        if kind == _HIDDEN or (kind == _PROSE and opening >= end):
            continue
        level = max(blocks.levels[block], 1) if kind == _HEADING else 0
        joins_heading = open_level > 0 and (level == 0 or level > open_level)
        splitter.found[0] -= joins_heading
        unit = splitter.found[0]
        heading_start = splitter.starts[unit]
        if kind == _PROSE:
            is_spoken = blocks.levels[block] == SPOKEN_PROSE and splitter.mode == AUTO
            mode = SENTENCE if is_spoken else splitter.mode
            own = Splitter(splitter.data, splitter.word_starts, mode, *splitter[3:])
            split_prose(own, start, end, blocks.levels[block] == UNSPACED_PROSE)
        else:
            add_unit(splitter, opening if opening < end else start)
            splitter.bytes_by_unit[PARAGRAPH] += end - start
        if joins_heading:
            splitter.starts[unit] = heading_start
        open_level = level


@kernel
def character_spans(
    data: np.ndarray, starts: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For byte spans that tile each document: their starts and ends in its characters."""
    start_chars, end_chars = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.int32)
    for document in range(len(offsets) - 1):
        passed = 0
        for unit in range(offsets[document], offsets[document + 1]):
            start_chars[unit] = passed
            passed += count_characters(data, np.int64(starts[unit]), np.int64(starts[unit + 1]))
            end_chars[unit] = passed
    return start_chars, end_chars
