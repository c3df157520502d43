"""Ids from a document's id and a piece's own content, so that edits elsewhere leave them alone."""

import numpy as np
import pyarrow as pa

from hacseg.compiled import kernel
from hacseg.structure.outline import Sections
from hacseg.text.buffers import Strings, sizes_of, string_array
from hacseg.text.hashing import KeyTable, hash_spans, mix
from hacseg.text.units import Units

_HEX_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


def piece_ids(document_keys: np.ndarray, content_keys: np.ndarray) -> pa.StringArray:
    """32 hex digits per piece. Repeats within a document are told apart by their order."""
    keys = _mixed(document_keys, content_keys)
    repeats = _earlier_repeats(KeyTable().add(keys)[0])
    return _hex_strings(document_keys, _mixed(keys, repeats))


def text_hashes(texts: Strings) -> pa.StringArray:
    """32 hex digits per text. The second half starts one byte on, so the halves are unrelated."""
    starts, ends = texts.offsets[:-1], texts.offsets[1:]
    halves = (hash_spans(texts.data, np.minimum(starts + shift, ends), ends) for shift in (0, 1))
    return _hex_strings(*halves)


def _hex_strings(high: np.ndarray, low: np.ndarray) -> pa.StringArray:
    digits = _hex(high, low)
    return string_array(Strings(digits, np.arange(0, len(digits) + 1, 32, dtype=np.int32)))


def section_ids(
    document_keys: np.ndarray, sections: Sections, leaves: np.ndarray, texts: Strings, units: Units
) -> pa.StringArray:
    """A segment's id depends on its text alone, and a larger section's on its segments' texts."""
    starts, ends = (
        units.starts[sections.start_units[leaves]],
        units.starts[sections.end_units[leaves]],
    )
    keys = np.zeros(len(sections.levels), np.uint64)
    keys[leaves] = hash_spans(texts.data, starts, ends)
    _fold_into_parents(keys, sections.parents)
    return piece_ids(np.repeat(document_keys, sizes_of(sections.offsets)), keys)


@kernel
def _fold_into_parents(keys: np.ndarray, parents: np.ndarray) -> None:
    for section in range(len(keys) - 1, -1, -1):
        if parents[section] >= 0:
            keys[parents[section]] = mix(keys[parents[section]], keys[section])


@kernel
def _mixed(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    mixed = np.empty(len(keys), np.uint64)
    for index in range(len(keys)):
        mixed[index] = mix(mix(keys[index], np.uint64(1)), values[index])
    return mixed


@kernel
def _earlier_repeats(numbers: np.ndarray) -> np.ndarray:
    seen, repeats = np.zeros(len(numbers), np.uint64), np.empty(len(numbers), np.uint64)
    for index in range(len(numbers)):
        repeats[index] = seen[numbers[index]]
        seen[numbers[index]] += np.uint64(1)
    return repeats


@kernel
def _hex(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    digits = np.empty(32 * len(high), np.uint8)
    for index in range(len(high)):
        for place in range(16):
            shift = np.uint64(60 - 4 * place)
            digits[32 * index + place] = _HEX_DIGITS[high[index] >> shift & np.uint64(15)]
            digits[32 * index + 16 + place] = _HEX_DIGITS[low[index] >> shift & np.uint64(15)]
    return digits
