"""Reading UTF-8 in kernels: code points, their classes, white space and offsets."""

import unicodedata
from functools import cache
from typing import Any

import numpy as np

from hacseg.compiled import inlined, kernel, step

OTHER, LETTER, MARK, UNSPACED = range(4)

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Han.
_UNSPACED_RANGES = (
    (0x0E00, 0x0F00),
    (0x1000, 0x10A0),
    (0x1780, 0x1800),
    (0x3005, 0x3100),
    (0x3400, 0xA000),
    (0xF900, 0xFB00),
    (0xFF66, 0xFFA0),
)
_WIDE_SPACES = np.array(
    [0x85, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000, 0xFEFF]
)
_CARRIAGE_RETURN, _LINE_FEED = 13, 10


@cache
def character_classes() -> np.ndarray:
    """The class of every number that four bytes of UTF-8 can spell."""
    two_planes = np.arange(0x20000, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    categories = "".join(map(unicodedata.category, two_planes)).encode()
    major = np.frombuffer(categories, np.uint8)[::2]
    classes = np.zeros(1 << 21, np.uint8)
    classes[: len(major)] = (major == ord("L")) * LETTER + (major == ord("M")) * MARK
    for start, end in _UNSPACED_RANGES:
        classes[start:end][classes[start:end] == LETTER] = UNSPACED
    classes[0x20000:0x323B0] = UNSPACED  # the Han extensions
    classes[0xE0100:0xE01F0] = MARK  # their variation selectors
    return classes


@inlined
def decode(data: np.ndarray, position: int) -> tuple[Any, Any]:
    """The code point at `position`, and the position after it."""
    lead = np.int64(data[position])
    if lead < 0xC0:
        return lead, position + 1
    width = 2 + (lead >= 0xE0) + (lead >= 0xF0)
    code = lead & (0x7F >> width)
    for index in range(1, width):
        code = code << 6 | (data[position + index] & 0x3F)
    return code, position + width


@inlined
def step_back(data: np.ndarray, position: int) -> int:
    """The start of the character before `position`."""
    position -= 1
    while position > 0 and data[position] & 0xC0 == 0x80:
        position -= 1
    return position


@inlined
def is_among(value: int, values: np.ndarray) -> bool:
    found = False
    for index in range(len(values)):
        found |= values[index] == value
    return found


@inlined
def is_space(code: int) -> bool:
    """As `str.isspace`, and the byte-order mark too."""
    if code < 0x80:
        return 9 <= code <= 13 or 28 <= code <= 32
    return is_among(code, _WIDE_SPACES)


@inlined
def is_line_end(byte: int) -> bool:
    return (byte == _LINE_FEED) | (byte == _CARRIAGE_RETURN)


@step
def skip_space(data: np.ndarray, position: int, end: int) -> tuple[int, int, int]:
    """Where the white space at `position` ends, its line breaks, and the last line's indent."""
    breaks = indent = 0
    while position < end:
        code, following = decode(data, position)
        if not is_space(code):
            break
        if is_line_end(code):
            breaks += not (
                code == _CARRIAGE_RETURN and following < end and data[following] == _LINE_FEED
            )
            indent = 0
        else:
            indent += 1
        position = following
    return position, breaks, indent


@step
def count_characters(data: np.ndarray, start: int, end: int) -> int:
    count = 0
    for position in range(np.uint64(start), np.uint64(end)):
        count += data[position] & 0xC0 != 0x80
    return count


@kernel
def blank_strings(data: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Which strings hold nothing but white space."""
    blank = np.empty(len(offsets) - 1, np.bool_)
    for index in range(len(blank)):
        end = np.int64(offsets[index + 1])
        blank[index] = skip_space(data, np.int64(offsets[index]), end)[0] >= end
    return blank


@kernel
def byte_positions(
    data: np.ndarray, offsets: np.ndarray, characters: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Positions for ascending code-point offsets, those of string i at `groups[i:i + 2]`."""
    positions = np.empty(len(characters), np.int32)
    for string in range(len(offsets) - 1):
        position, end, passed = np.int64(offsets[string]), np.int64(offsets[string + 1]), 0
        for index in range(groups[string], groups[string + 1]):
            while passed < characters[index] and position < end:
                # A character takes at least a byte, so this stride cannot overshoot.
                stride_end = min(position + characters[index] - passed, end)
                passed += count_characters(data, position, stride_end)
                position = stride_end
            while position < end and data[position] & 0xC0 == 0x80:
                position += 1
            positions[index] = position
    return positions
