"""Plain text for what a reader sees as layout: powers, note marks, fractions and list numbers."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

_Part = TypeVar("_Part")

# A reader puts one of the first three before raised, lowered or note text, and END after it.
RAISED, LOWERED, NOTE, END = "\x11\x12\x13\x14"

_SCRIPT = re.compile(f"([{RAISED}{LOWERED}{NOTE}])([^{RAISED}-{END}]*){END}")
_SCRIPT_FRACTION = re.compile(rf"{RAISED}(\d+){END} ?[/⁄] ?{LOWERED}(\d+){END}")
_SCRIPT_MARK = re.compile(f"[{RAISED}-{END}]")
_DEEPEST_SCRIPT = 3
_ORDINAL = re.compile(r"st|nd|rd|th|e|è?me|[eè]re?s?|nde?|[oaºª]s?")
_BEFORE_ORDINAL = re.compile(r"(?:\d|\b[IVXL]+|\b[Nn])\.?$")
_BEFORE_NOTE = re.compile(r"(?:[^\W\d_]{4}|[.,;:!?\"”’»])$")
_NOTE_NUMBERS = re.compile(r"\d{1,3}(?: ?[,–-] ?\d{1,3})*")
_ONE_TERM = re.compile(r"[-+−]?(?:[\d.]+|[^\W\d_]+\d*′?|∞)[-+−]?|.|\([^()]*\)")
_OPEN_END = re.compile(r"[/^_√][-−]?[\w.∞]+$")
_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)


def write_scripts(text: str) -> str:
    """Replace each marked stretch of raised or lowered text by its plain form."""
    if END not in text:
        return text
    text = _SCRIPT_FRACTION.sub(_script_fraction, text)
    for _ in range(_DEEPEST_SCRIPT):
        text = _SCRIPT.sub(_script, text)
        if END not in text:
            return text
    return _SCRIPT_MARK.sub("", text)


def superscript(before: str, raised: str) -> str:
    """What follows the text `before`: `^6` for a power, `[2]` for a note mark, `st` in "1st"."""
    if raised[:1] in "[(" or not any(map(str.isalnum, raised)) or raised in ("TM", "SM"):
        return raised
    before = before[-8:]
    if _ORDINAL.fullmatch(raised) and _BEFORE_ORDINAL.search(before):
        return raised
    if _NOTE_NUMBERS.fullmatch(raised) and _BEFORE_NOTE.search(before):
        return note_mark(raised)
    return "^" + grouped(raised)


def subscript(before: str, lowered: str) -> str:
    """What follows the text `before`: `_i` for an index, but a plain `2` in "CO2"."""
    if not lowered or (lowered.isdigit() and not before[-1:].isdigit()):
        return lowered
    return "_" + grouped(lowered)


def note_mark(mark: str) -> str:
    return f"[{mark}]" if mark[:1].isalnum() and "[" not in mark else mark


def grouped(term: str) -> str:
    """A part of a formula, in brackets unless it is a single number or name."""
    term = term.strip()
    return term if not term or _ONE_TERM.fullmatch(term) else f"({term})"


def fraction(before: str, numerator: str, denominator: str) -> str:
    """`1/2`, set apart from a whole number before it."""
    return f"{' ' * before[-1:].isalnum()}{grouped(numerator)}/{grouped(denominator)}"


def root(radicand: str, degree: str = "") -> str:
    if degree.strip() in ("", "2"):
        return "√" + grouped(radicand)
    return f"{grouped(radicand)}^(1/{grouped(degree)})"


def with_limits(base: str, lower: str = "", upper: str = "") -> str:
    """A base with its index and its exponent, as in `x_i^2`."""
    lower, upper = grouped(lower), grouped(upper)
    return base + (lower and "_" + lower) + (upper and "^" + upper)


def in_a_row(parts: Iterable[_Part], write: Callable[[_Part, str], str], before: str = "") -> str:
    """The parts of a formula, each written after the last. `x^2` and `y` do not become `x^2y`."""
    written: list[str] = []
    for part in parts:
        if text := write(part, before):
            is_joined = written and text[0].isalnum() and _OPEN_END.search(before[-20:])
            written.append(before := " " + text if is_joined else text)
    return "".join(written)


def numeral(number: int, style: str) -> str:
    """A list number in the style `a`, `A`, `i`, `I` or `1`."""
    if style not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    written = ""
    if style in "iI":
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            written += letters * count
    while number:
        number, letter = divmod(number - 1, 26)
        written = chr(ord("a") + letter) + written
    return written.upper() if style.isupper() else written


def _script(match: re.Match[str]) -> str:
    mark, inner = match.groups()
    script = inner.strip()
    if not script or "\0" in inner:  # markup that was never closed can run over many blocks
        return inner
    before = match.string[max(0, match.start() - 8) : match.start()]
    if mark == NOTE:
        written = script if before.endswith(("[", "(", RAISED)) else note_mark(script)
    else:
        written = superscript(before, script) if mark == RAISED else subscript(before, script)
    return written + " " * inner[-1].isspace()


def _script_fraction(match: re.Match[str]) -> str:
    return fraction(match.string[max(0, match.start() - 1) : match.start()], *match.groups())
