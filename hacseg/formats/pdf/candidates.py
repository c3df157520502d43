"""The lines that look like headings, by their size, weight and numbering."""

import re
from collections import Counter
from collections.abc import Iterator

from hacseg.formats.pdf.labels import CAPTION, LABEL, NUMBER, is_numbered
from hacseg.formats.pdf.lines import (
    Body,
    Heading,
    Line,
    ends_in_page_number,
    ends_sentence,
    title_of,
)

_ADMONITION = re.compile(
    r"(?i)(note|tip|hint|warning|caution|important|attention|danger|see also|hinweis|tipp|warnung"
    r"|achtung|wichtig|anmerkung|nota|astuce|avertissement|замечание|注意|注記|警告)\W*"
)
_EXAMPLE = re.compile(r"(?i)(example|exemple|beispiel|ejemplo|пример|例) ?[A-Z]?[\d.-]+\W+\w")
_NO_TITLE = re.compile(r"[•◦▪●■‣∙·*–—-] |.*©")
_CODE = re.compile(r"[=@]|\s[|>]\s|^[.$#%!~–-]|^<!|^\([a-z]")
_MOST_LINES, _MOST_CHARACTERS = 4, 200


def find_candidates(lines: list[Line], body: Body, taken: set[int]) -> Iterator[Heading]:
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


def is_large_type(line: Line, body: Body) -> bool:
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
    line, is_large = own[0], is_large_type(own[0], body)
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
    if is_large_type(line, body) or not heading.start:
        return True
    above, below = lines[heading.start - 1], lines[min(heading.end, len(lines) - 1)]
    drop = above.baseline - line.baseline
    is_spaced = above.page != line.page or not 0 <= drop <= 1.15 * body.step
    if not (is_spaced or ends_sentence(above.text) or is_large_type(above, body)):
        return False
    if is_numbered(line.text) and line.is_bold:
        return True
    is_next_line = lines[heading.end - 1].baseline - below.baseline < 1.15 * body.step
    runs_on = is_next_line and below.text[0].islower() and not below.is_code
    # The term of a definition list stands in the text's margin, and its text is indented.
    is_term = body.left - 1 < line.left < below.left - 2 * body.size and not below.is_code
    return not runs_on and (line.size > body.size or not is_term)
