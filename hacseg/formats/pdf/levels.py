"""The levels of headings, from their size, numbering and weight."""

from collections import Counter, defaultdict
from typing import NamedTuple

from hacseg.formats.pdf.labels import NUMBER, PART, is_numbered
from hacseg.formats.pdf.lines import Heading, Line

DEEPEST_BOOKMARK = 30
_DEEPEST = 127
_UNNUMBERED = 99


class _Style(NamedTuple):
    """Sorts from the most prominent to the least."""

    is_not_part: bool
    negative_size: float
    depth: int  # 2 for "4.1"
    is_light: bool


def with_levels(found: list[Heading], bookmarks: list[Heading], lines: list[Line]) -> list[Heading]:
    """A style has the level of the bookmarks that are set in it, or else that of its rank."""
    shown = [each for each in bookmarks if each.end > each.start]
    styles = _styles([*shown, *found], lines)
    votes: defaultdict[_Style, Counter[int]] = defaultdict(Counter)
    for bookmark, style in zip(shown, styles, strict=False):
        votes[style][bookmark.level] += 1
    known = {style: counts.most_common(1)[0][0] for style, counts in votes.items()}
    levels = {}
    for rank, style in enumerate(sorted(set(styles)), 1 + DEEPEST_BOOKMARK * bool(bookmarks)):
        smaller = [level for other, level in known.items() if other[:2] > style[:2]]
        levels[style] = known.get(style) or min(smaller, default=min(rank, _DEEPEST))
    leveled = []
    following = 0
    for heading, style in zip(found, styles[len(shown) :], strict=True):
        while following < len(bookmarks) and bookmarks[following].start <= heading.start:
            following += 1
        # It must not take the next bookmark away from that one's parent.
        floor = bookmarks[following].level if following < len(bookmarks) else 1
        leveled.append(heading._replace(level=max(levels[style], floor)))
    return leveled


def _styles(headings: list[Heading], lines: list[Line]) -> list[_Style]:
    """An unnumbered heading ranks with the outermost numbered ones that look like it."""
    styles = [_style(lines[each.start], lines[each.end - 1]) for each in headings]
    outermost: dict[tuple[float, bool], int] = {}
    for _, size, depth, is_light in styles:
        outermost[size, is_light] = min(depth, outermost.get((size, is_light), depth))
    return [
        style._replace(depth=outermost[style.negative_size, style.is_light])
        if style.depth == _UNNUMBERED
        else style
        for style in styles
    ]


def _style(first: Line, last: Line) -> _Style:
    text = first.text + " "
    number = NUMBER.match(text) if is_numbered(text) else None
    depth = number[0].strip(" .").count(".") + 1 if number else _UNNUMBERED
    size = round(2 * max(first.size, last.size)) / 2
    return _Style(not (number and PART.match(text)), -size, depth, not last.is_bold)
