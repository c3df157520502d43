"""A PDF's headings: the candidates that are no contents entry, figure label or title block."""

import re
from collections import Counter
from itertools import pairwise

from hacseg.formats.pdf.candidates import find_candidates, is_large_type
from hacseg.formats.pdf.labels import CAPTION, NUMBER, is_numbered, label_start
from hacseg.formats.pdf.levels import with_levels
from hacseg.formats.pdf.lines import (
    Body,
    Heading,
    Line,
    ends_in_page_number,
    has_leader,
    letters_of,
)

_DATE = re.compile(r"(\w+ \d\d?,|\d\d?\.? \w+) \d{4}")
_WORD = re.compile(r"[^\W\d_]{2}|[\u3000-\ud7ff]|[A-Z][+#]")


def find_headings(lines: list[Line], body: Body, bookmarks: list[Heading]) -> list[Heading]:
    """The bookmarks and the headings beside and below them, in the order of the text."""
    taken = {index for each in bookmarks for index in range(each.start, each.end)}
    found = _with_labels(list(find_candidates(lines, body, taken)), lines, taken)
    found = [heading for heading in found if _WORD.search(heading.title)]
    found = _outside_contents(found, bookmarks, lines, body)
    found = _without_repeats(found, bookmarks, lines)
    found = _above_text(found, bookmarks, lines, body)
    found = _outside_title_block(found, bookmarks, lines, body)
    found = with_levels(found, bookmarks, lines)
    return sorted([*bookmarks, *found], key=lambda heading: (heading.start, heading.end))


def _with_labels(found: list[Heading], lines: list[Line], taken: set[int]) -> list[Heading]:
    """Join "Chapter 2" with the title below it."""
    joined: list[Heading] = []
    for heading in found:
        start = label_start(heading.start, lines)
        label = lines[start]
        # A large "Chapter 2" may be a whole heading, above a subheading.
        is_lesser = lines[heading.start].size < 0.8 * label.size and label.text[0].isalpha()
        if start < heading.start and not (
            is_numbered(heading.title) or is_lesser or start in taken
        ):
            while joined and joined[-1].end > start:
                joined.pop()
            opening = label.text + " " if start == heading.start - 1 else ""
            heading = Heading(start, heading.end, 0, opening + heading.title)
        joined.append(heading)
    return joined


def _outside_contents(
    found: list[Heading], bookmarks: list[Heading], lines: list[Line], body: Body
) -> list[Heading]:
    """Leave out the entries of a table of contents, and the groups of an index."""
    keys = {each: letters_of(each.title) for each in (*bookmarks, *found)}
    last_of = {keys[each]: each for each in sorted(keys)}
    first_of = {keys[each]: each for each in sorted(keys, reverse=True)}
    edges = Counter(index for each in found for index in (each.start, each.end))

    def is_entry(heading: Heading) -> bool:
        line, again = lines[heading.start], last_of[keys[heading]]
        before = lines[max(heading.start - 2, 0) : heading.start]
        is_above_entry = any(map(ends_in_page_number, lines[heading.end : heading.end + 2]))
        if is_above_entry and any(map(has_leader, before)) and not is_large_type(line, body):
            return True
        if is_above_entry and has_leader(below := lines[heading.end]):
            # The first line of a long entry, or "Contents" once more at the head of a chapter.
            is_wrapped = below.size == line.size and (below.font == line.font or line.is_bold)
            if is_wrapped or first_of[keys[heading]] != heading:
                return True
        if again == heading:
            return False
        is_in_list = edges[heading.start] > 1 or edges[heading.end] > 1
        is_smaller = line.size < lines[max(again.end - 1, again.start)].size
        return (is_above_entry or is_in_list) and is_smaller and is_numbered(heading.title)

    return [heading for heading in found if not is_entry(heading)]


def _without_repeats(
    found: list[Heading], bookmarks: list[Heading], lines: list[Line]
) -> list[Heading]:
    """A title that is said again at the top of the next page goes on with the same section."""
    repeats = {
        heading
        for last, heading in pairwise(sorted([*bookmarks, *found]))
        if letters_of(last.title) == letters_of(heading.title)
        and lines[heading.start - 1].page < lines[heading.start].page
    }
    return [heading for heading in found if heading not in repeats]


def _above_text(
    found: list[Heading], bookmarks: list[Heading], lines: list[Line], body: Body
) -> list[Heading]:
    """Leave out the labels in figures, which have no text or further heading just below them."""
    kept: list[Heading] = []
    last_lines = (lines[each.end - 1] for each in (*found, *bookmarks) if each.end > each.start)
    styles = Counter((line.size, line.font) for line in last_lines)
    marked = {each.start for each in bookmarks}
    for heading in reversed(found):
        if heading.end == len(lines):
            continue
        line, below = lines[heading.end - 1], lines[heading.end]
        drop = line.baseline - below.baseline
        is_near = below.page > line.page or 0 < drop < 4 * line.size + 2 * body.step
        is_text = (
            0.7 * body.size < below.size < 1.12 * body.size
            and (len(below.text) > 8 or below.font == body.font)
            and not CAPTION.match(below.text)
        )
        is_heading = heading.end in marked or bool(kept and kept[-1].start == heading.end)
        is_heading |= len(below.text) == 1 and is_large_type(below, body)  # an index's first letter
        is_usual = is_large_type(line, body) and styles[line.size, line.font] >= 3
        opens_page = not heading.start or lines[heading.start - 1].page < line.page
        number = NUMBER.match(heading.title)
        if (
            (is_near and (is_text or is_heading))
            or (is_usual and (opens_page or number))
            or (number and len(number[0].strip()) > 2)
        ):
            kept.append(heading)
    return kept[::-1]


def _outside_title_block(
    found: list[Heading], bookmarks: list[Heading], lines: list[Line], body: Body
) -> list[Heading]:
    """Leave out the title, the authors and the date, which stand above the first page's text."""
    page = lines[0].page
    ends = (i for i, line in enumerate(lines) if line.page > page or _is_prose(line, body))
    end = next(ends, len(lines))
    later = {lines[each.end - 1].size for each in (*found, *bookmarks) if each.start >= end}
    is_cover = end < len(lines) and lines[end].page > page

    def is_heading(heading: Heading) -> bool:
        line, below = lines[heading.end - 1], lines[heading.end]
        if is_numbered(heading.title) and (line.size in later or heading.title[1] in " ."):
            return True
        if below.page > page or (is_cover and lines[-1].page > page + 3):
            return False
        is_above_text = heading.end == end or abs(line.left - below.left) < 1
        if is_above_text and heading.start and " " in heading.title:  # names are mostly centred
            return line.size in later and abs(line.left - below.left) < 2 * body.size
        if heading.start == 0:
            return is_above_text and line.size in later
        return is_above_text and (line.size in later or " " not in heading.title)

    return [
        heading
        for heading in found
        if (heading.start >= end or is_heading(heading))
        and not (lines[heading.start].page < 3 and _is_lone_date(heading, found))
    ]


def _is_lone_date(heading: Heading, found: list[Heading]) -> bool:
    """Whether a heading is a date, in a document whose other headings are not."""
    dates = (each for each in found if _DATE.fullmatch(each.title))
    return bool(_DATE.fullmatch(heading.title)) and len(list(dates)) == 1


def _is_prose(line: Line, body: Body) -> bool:
    return (
        line.size <= 1.06 * body.size
        and line.is_bold == body.is_bold
        and line.right - line.left > 0.7 * body.width
        and not line.cells
    )
