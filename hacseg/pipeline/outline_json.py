"""Each document's nested outline as one JSON string, for a browser."""

import numpy as np
import pyarrow as pa

from hacseg.compiled import inlined, kernel
from hacseg.structure.batch import StructuredBatch
from hacseg.structure.outline import Sections
from hacseg.text.buffers import Strings, string_array, strings_of, text_array
from hacseg.text.units import Units

_PARTS = (
    '{"section_id":"',
    '","title":"',
    '","level":',
    ',"start_char":',
    ',"end_char":',
    ',"children":[',
    "]}",
    "[",
    "]",
    ",",
)
_ID, _TITLE, _LEVEL, _START, _END, _CHILDREN, _CLOSE, _OPEN_LIST, _CLOSE_LIST, _COMMA = range(10)
_PART_STRINGS = strings_of(text_array(list(_PARTS)))
_MOST_BYTES_BESIDE_TITLE = 160
_QUOTE, _BACKSLASH = ord('"'), ord("\\")


def outline_json(outlined: StructuredBatch) -> pa.StringArray:
    titles, sections = strings_of(outlined.titles), outlined.sections
    out = np.empty(2 * len(titles.data) + _MOST_BYTES_BESIDE_TITLE * len(sections.levels), np.uint8)
    ids = strings_of(outlined.ids)
    offsets = _write(out, _PART_STRINGS, sections, outlined.analysis.units, ids, titles)
    return string_array(Strings(out[: offsets[-1]].copy(), offsets))


@kernel
def _write(
    out: np.ndarray, parts: Strings, sections: Sections, units: Units, ids: Strings, titles: Strings
) -> np.ndarray:
    offsets, size = np.zeros(len(sections.offsets), np.int32), 0
    for document in range(len(offsets) - 1):
        last = sections.offsets[document + 1]
        size = _append(out, size, parts, _OPEN_LIST, False)
        for section in range(sections.offsets[document], last):
            level = sections.levels[section]
            size = _append(out, _append(out, size, parts, _ID, False), ids, section, False)
            size = _append(out, _append(out, size, parts, _TITLE, False), titles, section, True)
            start = units.start_chars[sections.start_units[section]]
            end = units.end_chars[sections.end_units[section] - 1]
            for part, number in ((_LEVEL, level), (_START, start), (_END, end)):
                size = _append_number(out, _append(out, size, parts, part, False), number)
            size = _append(out, size, parts, _CHILDREN, False)
            next_level = sections.levels[section + 1] if section + 1 < last else 1
            for _ in range(level - next_level + 1):
                size = _append(out, size, parts, _CLOSE, False)
            if next_level <= level:
                size = _append(
                    out, size, parts, _COMMA if section + 1 < last else _CLOSE_LIST, False
                )
        offsets[document + 1] = size
    return offsets


@inlined
def _append(out: np.ndarray, size: int, strings: Strings, index: int, escape: bool) -> int:
    """Titles hold no control characters, so only quotes and backslashes need escaping."""
    for position in range(np.uint64(strings.offsets[index]), np.uint64(strings.offsets[index + 1])):
        byte = strings.data[position]
        if escape and (byte == _QUOTE) | (byte == _BACKSLASH):
            out[size] = _BACKSLASH
            size += 1
        out[np.uint64(size)] = byte
        size += 1
    return size


@inlined
def _append_number(out: np.ndarray, size: int, number: int) -> int:
    digits, rest = 1, np.int64(number)
    while rest >= 10:
        digits, rest = digits + 1, rest // 10
    rest = np.int64(number)
    for place in range(size + digits - 1, size - 1, -1):
        out[place] = ord("0") + rest % 10
        rest //= 10
    return size + digits
