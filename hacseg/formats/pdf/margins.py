"""Running heads, footers and page numbers."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from operator import attrgetter

import numpy as np

from hacseg.formats.pdf.lines import Body, Line

_MOST_ROWS = 4
_FOOT = 200  # points above the edge of the paper
_DIGITS = re.compile(r"\d+")
_ROMAN = re.compile(r"[ivxl]{1,6}")
_OUTER_NUMBERS = re.compile(r"^\W*(\d{1,5})\b(?!\.\d)|(?<![\d.])(\d{1,5})\W*$")


def without_running_lines(pages: list[list[Line]], drawn: set[int], body: Body) -> list[list[Line]]:
    """Leave out the lines in a page's margins, at heights where text repeats or counts pages.

    A page's only lines are its text, unless fuller pages have them too, or it is a stamped scan.
    """
    bands: defaultdict[tuple[int, float], list[Line]] = defaultdict(list)
    for lines in pages:
        for line in _outer_lines(lines, body):
            bands[round(line.baseline), line.size].append(line)
    heights = np.sort([line.baseline for lines in pages for line in lines])
    running = {
        id(line)
        for band in bands.values()
        if any(len(pages[line.page]) > 2 or line.page in drawn or _is_low(line) for line in band)
        for line in _running(band, pages, heights, body)
    }
    kept = ([line for line in lines if id(line) not in running] for lines in pages)
    # Front matter is numbered in a way of its own, and has blank pages.
    return [[] if len(lines) == 1 and _ROMAN.fullmatch(lines[0].text) else lines for lines in kept]


def _outer_lines(lines: list[Line], body: Body) -> list[Line]:
    """A page's top and bottom lines, as far as white space parts them from the rest."""
    if len(lines) <= 2:
        return lines
    ordered = sorted(lines, key=attrgetter("baseline"))
    top = _set_apart(ordered[: -_MOST_ROWS - 2 : -1])
    for index, (line, below) in enumerate(pairwise(top)):
        is_full = line.size == body.size and line.right - line.left > 0.8 * body.width
        if is_full and not line.cells and line.baseline - below.baseline < 1.1 * body.step:
            del top[index:]  # a short paragraph
            break
    bottom = _set_apart(ordered[: _MOST_ROWS + 1])
    return [*top, *(line for line in bottom if _is_low(line) and line not in top)]


def _is_low(line: Line) -> bool:
    """Whether a line could be a footer. Heights say nothing on a page that is turned."""
    return line.baseline < _FOOT or bool(line.angle)


def _set_apart(lines: list[Line]) -> list[Line]:
    """The lines before the last wide space among these."""
    for index in range(len(lines) - 1, 0, -1):
        if abs(lines[index].baseline - lines[index - 1].baseline) > 1.7 * lines[index - 1].size:
            return lines[:index]
    return []


def _running(
    band: list[Line], pages: list[list[Line]], heights: np.ndarray, body: Body
) -> list[Line]:
    """Which of the lines at one height and in one size are running lines."""
    fewest = 2 if len(pages) <= 4 else 3
    if len(band) < fewest:
        return [line for line in band if _is_page_number(line, pages)]
    # The titles of chapters and slides also share a height.
    if band[0].size > (1.05 if band[0].is_bold else 1.15) * body.size:
        texts = Counter(line.text for line in band)
        return [line for line in band if texts[line.text] > max(2, len(pages) / 2)][1:]
    signs = [_signs(line) for line in band]
    if len(band) < 0.3 * len(pages):  # on few pages, words repeat by chance
        signs = [{sign for sign in each if sign == "0" or isinstance(sign, int)} for each in signs]
    counts = Counter(sign for each in signs for sign in each)
    repeating = [
        line
        for line, each in zip(band, signs, strict=True)
        if any(counts[sign] >= fewest for sign in each)
    ]
    if len(repeating) < 0.5 * len(band) or not _is_margin(band[0], len(band), heights):
        return []
    return band if len(repeating) >= 0.6 * len(band) else repeating


def _signs(line: Line) -> set[str | int]:
    """What would recur from page to page: the words, or how far a number is from the page's."""
    numbers = [int(first or last) for first, last in _OUTER_NUMBERS.findall(line.text)]
    words = "0" if _ROMAN.fullmatch(line.text) else _DIGITS.sub("0", line.text)
    parts = (cell.text for cell in line.cells if len(cell.text) > 8)
    return {words, *parts, *(number - line.page for number in numbers)}


def _is_page_number(line: Line, pages: list[list[Line]]) -> bool:
    """Whether a page's last line is its number, or ends in "2 of 5" or "2/5"."""
    number = line.page + 1
    pattern = rf"^(Page )?{number}$|\b{number} ?(/|of) ?{len(pages)}$"
    return (
        line.text.endswith((str(number), str(len(pages))))
        and all(other.baseline >= line.baseline for other in pages[line.page])
        and bool(re.search(pattern, line.text))
    )


def _is_margin(line: Line, count: int, heights: np.ndarray) -> bool:
    """Whether many of the lines at this height are among the `count` that stand apart."""
    reach = 0.6 * line.size
    first, end = np.searchsorted(heights, (line.baseline - reach, line.baseline + reach))
    return count >= 0.4 * (end - first)
