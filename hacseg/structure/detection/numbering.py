"""The number that opens a line: `2.1`, `IV.`, `(a)`, `Article 7`, `Chapter Two` or `第三章`."""

from typing import Any

import numpy as np

from hacseg.compiled import inlined, step
from hacseg.structure.detection.shapes import (
    CLOSING,
    COMMA,
    DIGIT,
    IDEOGRAPH,
    OPENING,
    SPACE,
    STOP,
    UNCASED,
    is_letter,
    read,
)
from hacseg.text.hashing import eight_bytes, mix

UNNUMBERED, DECIMAL, ROMAN, LETTERED, SPELLED = range(5)
PATH_BITS = 10  # of each part of a number such as 2.1.3

_SPELLED = [
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty",
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
]
_SPELLED_KEYS = np.array(
    [
        (int.from_bytes(word.encode()[:8], "little"), value)
        for words in _SPELLED
        for value, word in enumerate(words.split(), 1)
    ],
    np.uint64,
)
_ROMAN_VALUES = np.zeros(256, np.int64)
_ROMAN_VALUES[list(b"IVXLivx")] = 1, 5, 10, 50, 1, 5, 10
_LOWER_CASE = np.uint64(0x2020202020202020)
_LONGEST_LABEL, _DEEPEST = 24, 6  # bytes, and parts


@inlined
def word_key(data: np.ndarray, start: int, end: int) -> np.uint64:
    """A word's first eight bytes, with ASCII letters in lower case."""
    unused = np.uint64(8 * (8 - max(min(end - start, 8), 1)))
    return (eight_bytes(data, start) | _LOWER_CASE) << unused >> unused


@step
def read_number(candidate: np.void, data: np.ndarray, table: np.ndarray) -> None:
    """Fill in a candidate's `numbering`, `label`, `path`, `depth`, `series` and `body`."""
    start, end = np.int64(candidate["title_start"]), np.int64(candidate["title_end"])
    shape, _, following = read(data, start, table)
    position, label = following if shape == OPENING else start, np.uint64(0)
    candidate["body"] = start
    for _ in range(2):  # without a label, then with one
        numbering, path, depth, stop = _number_at(data, position, end, table)
        closer, _, after = read(data, stop, table) if stop < end else (SPACE, 0, stop)
        is_counter = label != 0 and UNCASED <= closer <= IDEOGRAPH  # as 章 in 第三章
        is_closed = STOP <= closer <= COMMA or closer == CLOSING or is_counter
        stands_apart = after >= end or read(data, after, table)[0] not in (DIGIT, STOP)
        needs_closer = numbering != DECIMAL and not label and stop < end
        is_number = stands_apart if is_closed else closer == SPACE and not needs_closer
        if numbering and is_number and (label or numbering != SPELLED):
            if is_counter:
                label = mix(label, word_key(data, stop, after))
            # A lone I, V or X may be a letter, so the two kinds share a series by their case.
            kind = numbering if numbering == DECIMAL or label else data[position] >> 5
            look = 0 if label or depth > 1 else 64 * closer + 4096 * (shape == OPENING)
            candidate["numbering"], candidate["label"] = numbering, label
            candidate["path"], candidate["depth"], candidate["body"] = path, depth, after
            candidate["series"] = mix(label, np.uint64(kind + look))
            return
        position = _after_label(data, start, end, table)
        label = word_key(data, start, position)
        while position < end and read(data, position, table)[0] == SPACE:
            position = read(data, position, table)[2]
        if position >= end or position - start > _LONGEST_LABEL:
            return


@inlined
def _after_label(data: np.ndarray, start: int, end: int, table: np.ndarray) -> int:
    """The end of a first word, or of a first character such as § or 第."""
    first, _, position = read(data, start, table)
    while position < end and first < IDEOGRAPH:
        shape, _, following = read(data, position, table)
        if not is_letter(shape):
            return following if shape == STOP else position
        position = following
    return position


@inlined
def _number_at(data: np.ndarray, start: int, end: int, table: np.ndarray) -> tuple[Any, ...]:
    """The kind of number at `start`, its parts packed in one, their count, and its end."""
    position, path, depth = start, 0, 0
    if 0x41 <= data[start] <= 0x5A and data[start + 1] == 0x2E and 0x30 <= data[start + 2] <= 0x39:
        position, path, depth = start + 2, data[start] - 0x40 + 500, 1  # an appendix, as in B.2
    while position < end and depth < _DEEPEST:
        value, digits, after_ten = 0, 0, False
        while position < end and read(data, position, table)[1] >= 0:
            _, digit, position = read(data, position, table)
            value = max(value, 1) * 10 if digit == 10 else value * (1 if after_ten else 10) + digit
            digits, after_ten = digits + 1, digit == 10
        if not 0 < digits <= 3:
            break
        path, depth = path << PATH_BITS | value, depth + 1
        if data[position] != 0x2E or position + 1 >= end or read(data, position + 1, table)[1] < 0:
            return DECIMAL, path, depth, position
        position += 1
    position, roman, previous = start, 0, 0
    while position < end and 0x61 <= data[position] | 0x20 <= 0x7A:
        value = _ROMAN_VALUES[data[position]] or -10_000
        roman += value - 2 * previous * (0 < previous < value)
        position, previous = position + 1, value
    if 0 < roman < 90:
        return ROMAN, roman, 1, position
    if position == start + 1:
        return LETTERED, np.int64(data[start] & 0x1F), 1, position
    key = word_key(data, start, position)
    for row in range(len(_SPELLED_KEYS)):
        if key == _SPELLED_KEYS[row, 0]:
            return SPELLED, np.int64(_SPELLED_KEYS[row, 1]), 1, position
    return UNNUMBERED, 0, 0, start
