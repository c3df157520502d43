"""Bookmarks, each placed on the line that shows its title."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from hacseg.formats.pdf.labels import CAPTION, NUMBER, label_start, without_number
from hacseg.formats.pdf.levels import DEEPEST_BOOKMARK
from hacseg.formats.pdf.lines import Body, Heading, Line, has_leader, letters_of

_MOST_LINES = 5
# What scanners, converters and word processors leave in place of a title.
_GENERATED = re.compile(
    r"(?i)(page|seite|slide|folie|p\.?)? ?\d*|_(toc|hlk|ref|goback)\w*|ole_link\d+|blank page"
)


class Bookmark(NamedTuple):
    title: str
    level: int
    page: int | None
    top: float | None


def place_bookmarks(bookmarks: list[Bookmark], lines: list[Line], body: Body) -> list[Heading]:
    """The bookmarks as headings, in the order of the text.

    One whose title is not on its page has no lines of its own, and opens where it points to.
    """
    pages = [line.page for line in lines]
    placed: list[Heading] = []
    taken: set[int] = set()
    for bookmark in _usable(bookmarks):
        page = bookmark.page or 0
        first, end = bisect_left(pages, page), bisect_left(pages, page + 1)
        nearest = _by_distance(bookmark, lines, first, end, placed[-1].end if placed else 0, body)
        # A bookmark that is set just before a page break points to the foot of the page before.
        following = range(end, min(end + 3, len(lines)))
        free = [index for index in (*nearest, *following) if index not in taken]
        span = _find_title(bookmark, free, lines, body) or _find_similar(bookmark, free[:3], lines)
        if span and taken.isdisjoint(range(*span)):
            start = label_start(span[0], lines)
            span = span[0] if start in taken else start, span[1]
            taken.update(range(*span))
        else:
            span = (_target(bookmark, nearest, lines, end),) * 2
        if span[0] < len(lines):
            placed.append(Heading(*span, min(bookmark.level, DEEPEST_BOOKMARK), bookmark.title))
    return _in_text_order(placed)


def _usable(bookmarks: list[Bookmark]) -> Iterator[Bookmark]:
    """Those that name a section. One that only groups others opens where the first of them does."""
    for index, bookmark in enumerate(bookmarks):
        target = bookmark
        for child in bookmarks[index + 1 : index + 9] if bookmark.page is None else ():
            if target.page is None and child.level > target.level:
                target = child
        is_generated = _GENERATED.fullmatch(bookmark.title) and not bookmark.title.isdigit()
        if target.page is not None and not is_generated and not CAPTION.match(bookmark.title):
            yield bookmark._replace(page=target.page, top=target.top)


def _by_distance(
    bookmark: Bookmark, lines: list[Line], first: int, end: int, previous: int, body: Body
) -> list[int]:
    """A page's lines, the likeliest first: those just below the target, or the last heading."""
    top = bookmark.top
    if top is None:
        return sorted(range(first, end), key=lambda index: index < previous)
    drops = {index: top - lines[index].baseline for index in range(first, end)}
    return sorted(drops, key=lambda i: drops[i] if drops[i] > -1 else body.step - 3 * drops[i])


def _find_title(
    bookmark: Bookmark, starts: list[int], lines: list[Line], body: Body
) -> tuple[int, int] | None:
    """The lines that spell the title. Either the page or the bookmark may leave out the number."""
    whole = letters_of(bookmark.title)
    bare = letters_of(without_number(bookmark.title)) or whole
    plain = None
    for start in starts if whole else ():
        line = lines[start]
        for text in {line.text, without_number(line.text)}:
            letters, end = letters_of(text), start + 1
            while letters and letters not in (whole, bare) and end < len(lines):
                if end - start >= _MOST_LINES or not (
                    whole.startswith(letters) or bare.startswith(letters)
                ):
                    break
                letters, end = letters + letters_of(lines[end].text), end + 1
            if letters in (whole, bare) and not has_leader(lines[end - 1]):
                if line.is_bold or line.size > body.size or (bookmark.top and start == starts[0]):
                    return start, end
                plain = plain or (start, end)
    return plain


def _find_similar(
    bookmark: Bookmark, starts: list[int], lines: list[Line]
) -> tuple[int, int] | None:
    """The lines that nearly spell the title, as when it has a formula or a note's mark."""
    title = letters_of(without_number(bookmark.title))[:200]
    best, found = 0.75, None
    number = NUMBER.match(bookmark.title)
    for start in starts:
        if number and "." in number[0] and lines[start].text.startswith(number[0]):
            found = found or (start, start + 1)
        letters = ""
        for end in range(start + 1, min(start + 3, len(lines)) + 1):
            if lines[end - 1].size != lines[start].size:
                break
            letters += letters_of(without_number(lines[end - 1].text))[:200]
            matcher = SequenceMatcher(None, title, letters, autojunk=False)
            if letters and matcher.real_quick_ratio() > best and matcher.ratio() > best:
                best, found = matcher.ratio(), (start, end)
    return found


def _target(bookmark: Bookmark, nearest: list[int], lines: list[Line], end: int) -> int:
    """The line that opens with the title, as a paragraph may, or else the one pointed to."""
    title, top = letters_of(without_number(bookmark.title)), bookmark.top
    for index in nearest[: 3 if top else None]:
        if title and letters_of(without_number(lines[index].text)).startswith(title):
            return index
    return next((index for index in nearest if not top or lines[index].baseline < top + 1), end)


def _in_text_order(placed: list[Heading]) -> list[Heading]:
    """A heading without lines may not fall inside another, or after its own first child."""
    inside = {index: each.start for each in placed for index in range(each.start, each.end)}
    ordered: list[Heading] = []
    for heading in reversed(placed):
        if heading.start == heading.end:
            start = inside.get(heading.start, heading.start)
            child = ordered[-1] if ordered and ordered[-1].level > heading.level else None
            if child and 0 < start - child.start < _MOST_LINES:
                start = child.start
            heading = heading._replace(start=start, end=start)
        ordered.append(heading)
    ordered.reverse()  # of two at one place, the first stays first
    return sorted(ordered, key=lambda heading: (heading.start, heading.end))
