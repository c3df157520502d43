"""Features of a unit's layout: a heading that opens it, a clause number, the symbols of code."""

import numpy as np

from hacseg.compiled import in_place, inlined
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import sizes_of
from hacseg.text.characters import skip_space
from hacseg.text.document import BlockKind

LAYOUT = 10  # columns


def write_layout(analysis: Analysis, features: np.ndarray, first: int) -> None:
    """Write `LAYOUT` columns from `first` on; they must hold zeros."""
    blocks, units = analysis.blocks, analysis.units
    if len(blocks.kinds):
        # By their ends, as a heading's indent belongs to the unit before it.
        ends = blocks.ends[blocks.kinds == BlockKind.HEADING]
        headings = sizes_of(np.searchsorted(ends, units.starts, side="right"))
        features[:, first], features[:, first + 1] = headings > 0, headings > 1
    _write_numbers_and_symbols(
        analysis.texts.data, units.offsets, units.starts, units.words, features, first + 2
    )


@in_place
def _write_numbers_and_symbols(
    data: np.ndarray,
    documents: np.ndarray,
    starts: np.ndarray,
    words: np.ndarray,
    features: np.ndarray,
    first: int,
) -> None:
    for document in range(len(documents) - 1):
        last_major = last_minor = 0
        for unit in range(documents[document], documents[document + 1]):
            start, end = np.int64(starts[unit]), np.int64(starts[unit + 1])
            major, minor = _clause_number(data, skip_space(data, start, end)[0], end)
            if major:
                features[unit, first] = minor > 0
                features[unit, first + 1] = (minor if minor else major) == 1
                features[unit, first + 2] = major == last_major + 1
                features[unit, first + 3] = (major == last_major) & (minor > last_minor)
                features[unit, first + 4] = (major == last_major) & (minor == last_minor)
                last_major, last_minor = major, minor
            symbols, colons, questions = _count_symbols(data, start, end)
            per_word = np.float32(1) / np.float32(words[unit + 1] - words[unit] + 3)
            features[unit, first + 5] = symbols * per_word / (1 + symbols * per_word)
            features[unit, first + 6] = colons * per_word / (1 + colons * per_word)
            features[unit, first + 7] = questions / (1 + questions)


@inlined
def _clause_number(data: np.ndarray, position: int, end: int) -> tuple[int, int]:
    """(4, 2) for a unit that opens with `4.2` or `4.2.1`, (4, 0) for `4.` or `4)`, else (0, 0)."""
    major, position = _number_at(data, position, end)
    if position == end or (data[position] != 0x2E and data[position] != 0x29):
        return 0, 0
    return major, _number_at(data, position + 1, end)[0]


@inlined
def _number_at(data: np.ndarray, position: int, end: int) -> tuple[int, int]:
    """A number of up to three digits, or 0, and the position after it."""
    number = 0
    while position < end and 0x30 <= data[position] <= 0x39 and number < 100:
        number = 10 * number + data[position] - 0x30
        position += 1
    return number, position


@inlined
def _count_symbols(data: np.ndarray, start: int, end: int) -> tuple[np.int32, ...]:
    """The marks of code and tables, `<=>{|}_/$`, then colons, then question marks."""
    symbols = colons = questions = np.int32(0)
    for position in range(np.uint64(start), np.uint64(end)):
        byte = data[position]
        is_bracket = ((byte >= 0x3C) & (byte <= 0x3E)) | ((byte >= 0x7B) & (byte <= 0x7D))
        is_symbol = is_bracket | (byte == 0x5F) | (byte == 0x2F) | (byte == 0x24)
        symbols = np.int32(symbols + is_symbol)
        colons = np.int32(colons + (byte == 0x3A))
        questions = np.int32(questions + (byte == 0x3F))
    return symbols, colons, questions
