"""One document's heading levels, from their marks, underlines, numbers and capitals."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hacseg.structure.detection.numbering import DECIMAL, LETTERED, PATH_BITS, ROMAN

BELOW_BARE = 16  # where bare headings make the outline, the levels of others start here
_AS_LETTER = {1: 9, 5: 22, 10: 24, 50: 12}  # I, V, X and L
_STAR = ord("*")


class Style(NamedTuple):
    """What headings of one level share."""

    marks: int = 0
    underline: int = 0
    series: int = 0
    numbering: int = 0
    depth: int = 0
    is_capitals: bool = False
    is_aside: bool = False  # its numbers are not those of the chapters, as in a list


_BARE = Style()


def levels_by_style(headings: np.ndarray, is_stacked: np.ndarray, tops: np.ndarray) -> list[int]:
    """Levels for one document's `CANDIDATE`s, with 0 for those that a model must nest.

    `is_stacked` says that no text precedes a heading, and `tops` that it reads like a top one.
    """
    styles = _styles(headings)
    places = defaultdict(list)
    for index, style in enumerate(styles):
        places[style].append(index)
    starts, paths = headings["title_start"].tolist(), headings["path"].tolist()
    # A series that runs once through much of the text is its backbone. One that restarts is not.
    backbones = {
        style
        for style, rows in places.items()
        if style.numbering
        and (style.depth > 1 or all(paths[one] < paths[other] for one, other in pairwise(rows)))
        and 3 * (starts[rows[-1]] - starts[rows[0]]) >= starts[-1] - starts[0]
    }
    is_marked = any(style.marks or style.underline or style.is_capitals for style in places)
    # Among bare headings, a run such as "18. Jahrhundert" to "21. Jahrhundert" numbers nothing.
    is_numbered = any(style.depth > 1 or paths[places[style][0]] <= 1 for style in backbones)
    if 2 * styles.count(_BARE) > len(styles) and not is_numbered and not is_marked:
        return [0 if style == _BARE else BELOW_BARE + style.depth for style in styles]
    levels: list[int] = []
    stack: list[Style] = []
    for index, style in enumerate(styles):
        if style in stack:
            del stack[stack.index(style) :]
        elif stack and _is_back_matter(index, style, stack[0], places, tops[index]):
            stack.clear()
        elif style.underline and _BARE in stack:
            if not is_stacked[index] or places[_BARE][-1] > index:  # else it is a title
                del stack[stack.index(_BARE) :]
        elif style.numbering and stack and not (_is_numbered(stack[-1]) or is_stacked[index]):
            is_front_matter = places[stack[-1]][-1] < index or stack[-1] == _BARE
            if (is_front_matter or style in backbones) and not stack[-1].marks:
                stack.pop()
        while stack and _outranks(style, stack[-1]):
            stack.pop()
        stack.append(style)
        levels.append(min(len(stack), BELOW_BARE))
    return levels


def _is_numbered(style: Style) -> bool:
    return bool(style.numbering or style.depth)


def _is_back_matter(
    index: int, style: Style, outermost: Style, places: dict[Style, list[int]], is_top: bool
) -> bool:
    """Whether a heading after the last chapter is an appendix or the like, rather than its part."""
    chapters = places[outermost]
    if not outermost.numbering or index < chapters[-1] or style.depth > 1:
        return False
    is_used_within = any(chapters[0] < other < chapters[-1] for other in places[style])
    return not is_used_within or (is_top and not style.numbering)


def _outranks(style: Style, other: Style) -> bool:
    if style.marks:
        return not 0 < other.marks < style.marks
    if style.underline:
        return 0 < style.depth < other.depth
    if style.is_aside or other.is_aside:
        return other.is_aside and style.numbering == DECIMAL and not style.is_aside
    return 0 < style.depth < other.depth and style.numbering == other.numbering == DECIMAL


def _styles(headings: np.ndarray) -> list[Style]:
    numbers = _numbers(headings)
    capitals = headings["is_capitals"] > 0
    # A few acronyms are not a style.
    has_capitals = capitals.sum() >= max(2, len(headings) / (10 if capitals[:2].any() else 3))
    looks = headings[["mark", "marks", "underline", "is_overlined", "is_capitals"]].tolist()
    styles = []
    for (mark, marks, underline, is_overlined, is_capitals), number in zip(
        looks, numbers, strict=True
    ):
        if mark and mark != _STAR:
            styles.append(Style(marks=marks))
        elif underline:
            depth = number.depth * (number.depth > 1)
            styles.append(Style(underline=underline + 256 * is_overlined, depth=depth))
        elif number.numbering:
            styles.append(number)
        else:
            styles.append(Style(is_capitals=bool(is_capitals and has_capitals)))
    return _with_numbered_underlines(styles, numbers)


def _with_numbered_underlines(styles: list[Style], numbers: list[Style]) -> list[Style]:
    """An underline that mostly goes with 1, 2 and 3 has their depth, under "Index" too."""
    votes: dict[Style, int] = defaultdict(int)
    for style, number in zip(styles, numbers, strict=True):
        if style.underline and not style.depth:
            votes[style] += 1 if number.numbering == DECIMAL and not number.is_aside else -1
    return [style._replace(depth=1) if votes[style] > 0 else style for style in styles]


def _numbers(headings: np.ndarray) -> list[Style]:
    """Each heading's numbering, or none where it has no neighbour in order, as in "Apollo 11"."""
    styles, letter = [], 0
    paths = defaultdict(set)
    for series, numbering, depth, path in headings[
        ["series", "numbering", "depth", "path"]
    ].tolist():
        if numbering == ROMAN and _AS_LETTER.get(path) == letter + 1:
            numbering, path = LETTERED, letter + 1
        letter = path if numbering == LETTERED else letter
        styles.append(Style(series=series, numbering=numbering, depth=depth))
        paths[styles[-1]].add(path)
    has_parts = any(style.depth > 1 for style in paths)
    in_order = {
        style for style, seen in paths.items() if has_parts or any(n + 1 in seen for n in seen)
    }
    styles = [style if style in in_order else _BARE for style in styles]
    return _with_asides(styles, headings["path"].tolist()) if has_parts else styles


def _with_asides(styles: list[Style], paths: list[int]) -> list[Style]:
    """A 5 between 6.1 and 6.2 opens no chapter, and then neither does a 2 between 6.3 and 7.1."""
    sections = [
        (index, paths[index] >> PATH_BITS * (style.depth - 2))
        for index, style in enumerate(styles)
        if style.depth > 1
    ]
    misfits, checked = set(), set()  # a style that only stands between chapters is that of parts
    for (before, earlier), (after, later) in pairwise(sections):
        if later < earlier + (styles[after].depth == 2):
            continue  # the numbers start again
        previous, highest = earlier >> PATH_BITS, later >> PATH_BITS
        if previous == highest:
            checked.update(styles[before + 1 : after])
        for index in range(after - 1, before, -1):
            if styles[index].numbering == DECIMAL and previous < paths[index] <= highest:
                highest = paths[index] - 1
                checked.add(styles[index])
            elif styles[index].numbering == DECIMAL:
                misfits.add(index)
    return [
        style._replace(is_aside=index in misfits and style in checked)
        for index, style in enumerate(styles)
    ]
