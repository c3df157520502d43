"""A line of a PDF, and the measures of a document's ordinary text."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

BROKEN_WORD = "\ufffe"  # stands for a hyphen between letters at a line's end
_STOPS = frozenset(".!?:。！？…")
_CLOSERS = "\"'”’»)]"
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u9fff\uff00-\uffef]")  # Thai, Chinese, Japanese
_REST_OF_PATH = re.compile(r"(?!\w+:)[\w~-]+[/._]\w")
_LEADER = re.compile(r"(?:(?:[.·…] ?){4}| \. \. )\s*(?:[\d, –-]+|[ivxlcIVXLC]+|\w{1,2}[-.]\d+)$")
_PAGE_NUMBER = re.compile(r"\d{1,4}|[ivxlc]{1,6}")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


class Font(NamedTuple):
    name: str
    is_bold: bool
    is_monospaced: bool


class Line(NamedTuple):
    """Pages count from 0. Positions are in points, and a higher `baseline` is higher up."""

    text: str
    page: int
    left: float
    right: float
    baseline: float
    size: float
    font: int
    is_bold: bool
    is_code: bool
    angle: int
    follows_gap: bool = False  # it stands to the side of the line before it
    cells: Sequence["Line"] = ()  # its parts, if it has gaps


class Heading(NamedTuple):
    """The lines `start:end`."""

    start: int
    end: int
    level: int
    title: str


class Body(NamedTuple):
    """What a document's ordinary lines are like. `step` is from one baseline to the next."""

    size: float
    font: int
    is_bold: bool
    is_code: bool
    step: float
    left: float
    width: float


def measure_body(lines: list[Line]) -> Body:
    lengths: Counter[tuple[float, int, bool, bool]] = Counter()
    for line in lines:
        lengths[line.size, line.font, line.is_bold, line.is_code] += len(line.text)
    # A manual may have more code than prose.
    size, font, is_bold, is_code = max(lengths, key=lambda key: lengths[key] / (1 + 3 * key[3]))
    ordinary = [line for line in lines if line.size == size and line.is_code == is_code]
    steps = [
        above.baseline - below.baseline
        for above, below in pairwise(ordinary)
        if 0.5 * size < above.baseline - below.baseline < 3 * size
        and above.text[-1] not in _STOPS
        and not below.text[0].isupper()
    ]
    widths = sorted(line.right - line.left for line in ordinary)
    left = sorted(line.left for line in ordinary)[len(ordinary) // 5]
    step = median(steps) if steps else 1.2 * size
    return Body(size, font, is_bold, is_code, step, left, widths[len(widths) * 3 // 4])


def ends_sentence(text: str) -> bool:
    return text.rstrip(_CLOSERS)[-1:] in _STOPS


def space_between(above: str, below: str) -> str:
    if above[-1] in "/_":  # a path or an address, broken for the line
        return "" if _REST_OF_PATH.match(below) else " "
    return "" if _UNSPACED.match(above[-1]) and _UNSPACED.match(below) else " "


def title_of(lines: list[Line]) -> str:
    """The text of a heading's lines."""
    title = lines[0].text
    for line in lines[1:]:
        if title[-1] == BROKEN_WORD:
            title = title[:-1] + "-" * (not line.text[0].islower() and not title.isupper())
        elif title[-1] != "-":
            title += space_between(title, line.text)
        title += line.text
    return title.replace(BROKEN_WORD, "-")


def has_leader(line: Line) -> bool:
    """Whether dots lead to a page number, as in a table of contents or an index."""
    text = line.text
    has_dots = ". . " in text or "...." in text or "……" in text or "··" in text
    return has_dots and bool(_LEADER.search(text[-40:]))


def ends_in_page_number(line: Line) -> bool:
    return has_leader(line) or bool(line.cells and _PAGE_NUMBER.fullmatch(line.cells[-1].text))


def letters_of(text: str) -> str:
    """A text's letters and digits in lower case, by which two spellings of a title are compared."""
    return _NOT_ALPHANUMERIC.sub("", text).casefold()
