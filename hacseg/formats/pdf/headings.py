"""The headings that a page shows by their size, weight and numbering."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from hacseg.formats.pdf.labels import CAPTION, LABEL, NUMBER, is_numbered, label_start
from hacseg.formats.pdf.levels import with_levels
from hacseg.formats.pdf.lines import (
    Body,
    Heading,
    Line,
    ends_in_page_number,
    ends_sentence,
    has_leader,
    letters_of,
    title_of,
)

_ADMONITION = re.compile(
    r"(?i)(note|tip|hint|warning|caution|important|attention|danger|see also|hinweis|tipp|warnung"
    r"|achtung|wichtig|anmerkung|nota|astuce|avertissement|замечание|注意|注記|警告)\W*"
)
_EXAMPLE = re.compile(r"(?i)(example|exemple|beispiel|ejemplo|пример|例) ?[A-Z]?[\d.-]+\W+\w")
_NO_TITLE = re.compile(r"[•◦▪●■‣∙·*–—-] |.*©")
_CODE = re.compile(r"[=@]|\s[|>]\s|^[.$#%!~–-]|^<!|^\([a-z]")
_DATE = re.compile(r"(\w+ \d\d?,|\d\d?\.? \w+) \d{4}")
_WORD = re.compile(r"[^\W\d_]{2}|[\u3000-\ud7ff]|[A-Z][+#]")
_MOST_LINES, _MOST_CHARACTERS = 4, 200


def find_headings(lines: list[Line], body: Body, bookmarks: list[Heading]) -> list[Heading]:
    """The bookmarks and the headings beside and below them, in the order of the text."""
    taken = {index for each in bookmarks for index in range(each.start, each.end)}
    found = _with_labels(list(_candidates(lines, body, taken)), lines, taken)
    found = [heading for heading in found if _WORD.search(heading.title)]
    found = _outside_contents(found, bookmarks, lines, body)
    found = _without_repeats(found, bookmarks, lines)
    found = _above_text(found, bookmarks, lines, body)
    found = _outside_title_block(found, bookmarks, lines, body)
    found = with_levels(found, bookmarks, lines)
    return sorted([*bookmarks, *found], key=lambda heading: (heading.start, heading.end))


def _candidates(lines: list[Line], body: Body, taken: set[int]) -> Iterator[Heading]:
    """Runs of lines in one style that stands out, which read as a heading and stand apart."""
    unusual = [
        index
        for index, line in enumerate(lines)
        if line.font != body.font or line.size > body.size or line.is_bold or line.text.isupper()
    ]
    in_own_font = _in_own_font(unusual, lines, body)
    end = 0
    for start in unusual:
        if start < end or start in taken:
            continue
        if not (start in in_own_font or _stands_out(lines[start], body)):
            continue
        end = start + 1
        while end < len(lines) and end not in taken and _continues(lines, end, body):
            end += 1
        if end - start <= _MOST_LINES:
            heading = Heading(start, end, 0, title_of(lines[start:end]))
            if _reads_as_heading(heading, lines, body) and _stands_apart(heading, lines, body):
                yield heading


def _in_own_font(indexes: list[int], lines: list[Line], body: Body) -> set[int]:
    """Short lines with room above and prose below, in a font that several such lines share.

    This finds italics, small capitals, and bold fonts whose names do not say so.
    """
    found = []
    for index in indexes:
        line = lines[index]
        if line.is_code or line.font == body.font or not 0 < index < len(lines) - 1:
            continue
        above, below = lines[index - 1], lines[index + 1]
        room = above.baseline - line.baseline if above.page == line.page else 3 * body.step
        if (
            room > max(1.6 * body.step, 1.1 * (line.baseline - below.baseline)) > 0
            and (line.text[0].isalnum() or line.text[0] == "<")
            and line.size > 0.95 * body.size
            and line.right - line.left < 0.7 * body.width
            and below.font == body.font
            and abs(below.left - line.left) < 2 * body.size
        ):
            found.append(index)
    fonts = Counter(lines[index].font for index in found)
    return {index for index in found if fonts[lines[index].font] >= 3}


def _is_large(line: Line, body: Body) -> bool:
    return line.size > 1.12 * body.size


def _stands_out(line: Line, body: Body) -> bool:
    if line.size > 1.06 * body.size or (line.is_bold and not body.is_bold):
        return line.size > 0.85 * body.size
    if line.size < 0.78 * body.size or line.is_code:
        return False
    number = NUMBER.match(line.text)  # capitals or another font are too little without one
    return bool(number and "." in number[0]) and line.right - line.left < 0.9 * body.width


def _continues(lines: list[Line], index: int, body: Body) -> bool:
    """Whether a line goes on with the heading above it."""
    above, below = lines[index - 1], lines[index]
    if above.size != below.size or above.page != below.page:
        return False
    if not 0 < above.baseline - below.baseline < max(1.45 * above.size, 1.05 * body.step):
        return False
    if (number := NUMBER.match(below.text)) and "." in number[0]:
        return False
    if above.size > 1.06 * body.size:
        return above.is_bold == below.is_bold or below.is_code
    return below.is_bold if above.is_bold else above.font == below.font != body.font


def _reads_as_heading(heading: Heading, lines: list[Line], body: Body) -> bool:
    title, own = heading.title, lines[heading.start : heading.end]
    line, is_large = own[0], _is_large(own[0], body)
    if (
        len(title) > _MOST_CHARACTERS
        or any(pattern.match(title) for pattern in (CAPTION, _EXAMPLE, _NO_TITLE))
        or (_ADMONITION.fullmatch(title) and not (line.size > body.size and title.isupper()))
        or (not (is_large or line.is_bold) and sum(map(str.isalpha, title)) < len(title) / 4)
        or line.angle != lines[min(heading.end, len(lines) - 1)].angle
        or (any(map(ends_in_page_number, own)) and not LABEL.fullmatch(title))
    ):
        return False
    if max(len(each.cells) for each in own) > 1 + bool(
        NUMBER.match(title)
    ):  # a table's row, unless it is justified
        return is_numbered(title) and (is_large or len(own) > 1)
    if is_numbered(title) and (line.is_bold or is_large):
        return True
    if title[-1] in ",;" or (
        title[-1] in ".。" and len(title) > (120 if is_large and line.is_bold else 40)
    ):
        return False
    is_command = (title[0].islower() and title.count(" ") > 1) or _CODE.search(title)
    is_sentence = title[-1] in ".:。：" or is_command
    return is_large or (len(own) <= 2 and not is_sentence and not line.is_code)


def _stands_apart(heading: Heading, lines: list[Line], body: Body) -> bool:
    """Whether a heading in the body's size is more than a line of a paragraph that is in bold."""
    line = lines[heading.start]
    if _is_large(line, body) or not heading.start:
        return True
    above, below = lines[heading.start - 1], lines[min(heading.end, len(lines) - 1)]
    drop = above.baseline - line.baseline
    is_spaced = above.page != line.page or not 0 <= drop <= 1.15 * body.step
    if not (is_spaced or ends_sentence(above.text) or _is_large(above, body)):
        return False
    if is_numbered(line.text) and line.is_bold:
        return True
    is_next_line = lines[heading.end - 1].baseline - below.baseline < 1.15 * body.step
    runs_on = is_next_line and below.text[0].islower() and not below.is_code
    # The term of a definition list stands in the text's margin, and its text is indented.
    is_term = body.left - 1 < line.left < below.left - 2 * body.size and not below.is_code
    return not runs_on and (line.size > body.size or not is_term)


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
        if is_above_entry and any(map(has_leader, before)) and not _is_large(line, body):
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
        is_heading |= len(below.text) == 1 and _is_large(below, body)  # an index's first letter
        is_usual = _is_large(line, body) and styles[line.size, line.font] >= 3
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
