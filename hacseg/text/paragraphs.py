"""Splitting plain prose into paragraphs, or into lines or sentences where it has none.

Sizes are counted in words, so that line ends and the spelling of accents change nothing.
"""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import in_place, inlined, step
from hacseg.text.characters import is_line_end, skip_space
from hacseg.text.hashing import eight_bytes
from hacseg.text.sentences import ends_sentence, next_sentence

UNIT_NAMES = ("paragraph", "line", "sentence", "auto")
PARAGRAPH, LINE, SENTENCE, AUTO = range(4)
_INDENTED, _WRAPPED = 4, 5  # further ways to lay out a stretch with no blank line

LONG_PARAGRAPH = 800  # words; anything longer is split
LONG_UNBROKEN_TEXT = 150  # words; a text with no breaks is one paragraph up to here
_LONG_SENTENCE, _RUN_ON_PIECE = 120, 30  # words; for text with no stops
_LONG_LINE = 200  # bytes; wider than anyone wraps


class Splitter(NamedTuple):
    """One document being split. `found[0]` counts the unit starts written to `starts`."""

    data: np.ndarray
    word_starts: np.ndarray
    mode: int
    starts: np.ndarray
    found: np.ndarray
    bytes_by_unit: np.ndarray


@inlined
def add_unit(splitter: Splitter, start: int) -> None:
    splitter.starts[splitter.found[0]] = start
    splitter.found[0] += 1


@step
def split_prose(splitter: Splitter, start: int, end: int, is_unspaced: bool) -> None:
    """Add the units of `data[start:end]`. An unspaced text has no blank lines between them."""
    data = splitter.data
    position = skip_space(data, start, end)[0]
    while position < end:
        following, lines, breaks = position, 0, 0
        while following < end and breaks < 2:
            following, breaks, _ = skip_space(data, line_end(data, following, end), end)
            lines += 1
        layout = (
            _WRAPPED if lines == 1 else _layout(splitter, position, following, lines, is_unspaced)
        )
        if layout == _WRAPPED and splitter.mode != LINE:
            _add_paragraph(splitter, position, following, np.int64(PARAGRAPH))
        else:
            _add_lines(splitter, position, following, layout == _INDENTED)
        position = following


@inlined
def line_end(data: np.ndarray, position: int, end: int) -> int:
    while position < end:
        eight = eight_bytes(data, position)
        # The classic test for a byte below 14 in a machine word.
        if (eight - np.uint64(0x0E0E0E0E0E0E0E0E)) & ~eight & np.uint64(0x8080808080808080):
            for candidate in range(position, min(position + 8, end)):
                if is_line_end(data[candidate]):
                    return candidate
        position += 8
    return end


@step
def words_before(word_starts: np.ndarray, position: int) -> int:
    low, high = 0, len(word_starts)
    while low < high:
        middle = (low + high) >> 1
        if word_starts[middle] < position:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _count_words(splitter: Splitter, start: int, end: int) -> int:
    return words_before(splitter.word_starts, end) - words_before(splitter.word_starts, start)


@in_place
def _layout(splitter: Splitter, start: int, end: int, lines: int, is_unspaced: bool) -> int:
    """How a stretch of several lines with no blank one marks its paragraphs."""
    if splitter.mode != AUTO:
        return LINE if splitter.mode == LINE else _WRAPPED
    words = _count_words(splitter, start, end)
    has_long_lines = end - start > _LONG_LINE * lines
    is_most_of_text = is_unspaced or 5 * words > 4 * len(splitter.word_starts)
    if not (words > LONG_PARAGRAPH or is_most_of_text or (has_long_lines and lines > 2)):
        return _WRAPPED
    position, stops, indents, indents_after_stops = start, 0, 0, 0
    for _ in range(lines - 1):
        stop = line_end(splitter.data, position, end)
        stopped = ends_sentence(splitter.data, position, stop)
        position, _, indent = skip_space(splitter.data, stop, end)
        stops += stopped
        indents += indent > 0
        indents_after_stops += stopped and indent > 0
    if has_long_lines:
        return LINE
    if 0 < indents < lines - 1 and 3 * indents_after_stops >= 2 * indents:
        return _INDENTED
    return LINE if 2 * stops >= lines else _WRAPPED


@step
def _add_lines(splitter: Splitter, start: int, end: int, only_indented: bool) -> None:
    position = start
    while position < end:
        position, _, indent = skip_space(splitter.data, line_end(splitter.data, position, end), end)
        if position >= end or indent or not only_indented:
            _add_paragraph(
                splitter, start, position, np.int64(PARAGRAPH if only_indented else LINE)
            )
            start = position


@step
def _add_paragraph(splitter: Splitter, start: int, end: int, unit: int) -> None:
    """Add one unit, or its sentences if it is too long."""
    split = splitter.mode == SENTENCE
    if splitter.mode == AUTO:
        limit = len(splitter.word_starts)
        if end - start > 2 * LONG_PARAGRAPH or LONG_UNBROKEN_TEXT < limit <= end - start:
            words = _count_words(splitter, start, end)
            split = words > LONG_PARAGRAPH or LONG_UNBROKEN_TEXT < limit == words
    splitter.bytes_by_unit[SENTENCE if split else unit] += end - start
    if not split:
        add_unit(splitter, start)
    while split and start < end:
        following = next_sentence(splitter.data, start, end)
        add_unit(splitter, start)
        if following - start > 2 * _LONG_SENTENCE:
            _split_run_on(splitter, start, following)
        start = following


@step
def _split_run_on(splitter: Splitter, start: int, end: int) -> None:
    """Cut a stretch with no stops into even pieces, after a space where there is one."""
    first = words_before(splitter.word_starts, start)
    last = words_before(splitter.word_starts, end)
    if last - first > _LONG_SENTENCE:
        for word in range(first, last - _RUN_ON_PIECE // 2):
            position = splitter.word_starts[word]
            due = word - first >= _RUN_ON_PIECE and splitter.data[position - 1] <= 0x20
            if due or word - first >= _LONG_SENTENCE:
                add_unit(splitter, position)
                first = word
