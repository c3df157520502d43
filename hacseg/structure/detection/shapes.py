"""What each character looks like, in any script: its shape, and its value as a numeral."""

import unicodedata
from functools import cache
from typing import Any

import numpy as np

from hacseg.compiled import inlined
from hacseg.text.characters import decode

NOTHING, LOWER, UPPER, UNCASED, IDEOGRAPH, DIGIT, SPACE, STOP, COLON, COMMA = range(10)
QUESTION, OPENING, CLOSING, QUOTE, DASH, BULLET, HASH, EQUALS, STAR, BAR, SYMBOL = range(10, 21)
SHAPES = 21

_PLANE = 0x10000  # characters past the first plane count as symbols
_OF_CATEGORY = {
    **{"Ll": LOWER, "Lu": UPPER, "Lt": UPPER, "Lo": UNCASED, "Lm": UNCASED, "Nd": DIGIT},
    **{"Mn": UNCASED, "Mc": UNCASED, "Zs": SPACE, "Cc": SPACE, "Pd": DASH},
    **{"Ps": OPENING, "Pe": CLOSING, "Pi": QUOTE, "Pf": QUOTE},
}
_PUNCTUATION = {
    STOP: ".。．…।۔։",
    COLON: ":：",
    COMMA: ",;，、；،؛",
    QUESTION: "?!？！؟",
    QUOTE: "\"'„「」",
    BULLET: "•·▪●◦○■□‣+►✓",
    HASH: "#",
    EQUALS: "=",
    STAR: "*",
    BAR: "|│┃",
}


@cache
def character_table() -> np.ndarray:
    """Shape (characters, 2): the shape, and the value as a numeral or -1."""
    plane = np.arange(_PLANE, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    categories = np.frombuffer("".join(map(unicodedata.category, plane)).encode(), "S2")
    table = np.full((_PLANE, 2), (SYMBOL, -1), np.int8)
    for category, shape in _OF_CATEGORY.items():
        table[categories == category.encode(), 0] = shape
    table[0x3040:0xA000, 0] = IDEOGRAPH
    for shape, characters in _PUNCTUATION.items():
        table[list(map(ord, characters)), 0] = shape
    for code in [*np.flatnonzero(categories == b"Nd"), *map(ord, "一二三四五六七八九十")]:
        table[code, 1] = unicodedata.numeric(chr(code))
    return table


@inlined
def read(data: np.ndarray, position: int, table: np.ndarray) -> tuple[Any, Any, Any]:
    """The shape and the value of the character at `position`, and the position after it."""
    code, following = decode(data, position)
    code = min(code, _PLANE - 1)
    return np.int64(table[code, 0]), np.int64(table[code, 1]), following


@inlined
def is_letter(shape: int) -> bool:
    return (shape >= LOWER) & (shape <= IDEOGRAPH)
