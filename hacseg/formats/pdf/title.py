"""The document's title."""

import re

from hacseg.formats.extracted import titled
from hacseg.formats.pdf.lines import Body, Heading, Line, letters_of, title_of

# What PDF writers put there, besides the placeholders that all formats share.
_PLACEHOLDER = re.compile(
    r"(?i)\(?(unspecified|anonymous|unbenannt|sans titre)\)?|(dokument|slide|folie|book) ?\d*"
    r"|(powerpoint[ -])?pr[eä]sentation ?\d*|microsoft \w+ - .*|\w+://.*|[\W\d_]*"
    r"|.*\.(docx?|pdf|dvi|tex|ps|od[tp]|pptx?|xlsx?|indd|qxd|fm)"
)


def find_title(stated: str, lines: list[Line], headings: list[Heading], body: Body) -> str | None:
    """The title in the file's properties, or else the first page's largest text."""
    if titled(stated).title and not _PLACEHOLDER.fullmatch(stated):
        return stated
    page = [line for line in lines[:60] if line.page == lines[0].page]
    upright = [line for line in page if line.angle == page[-1].angle and len(line.text) > 2]
    largest = max(upright or page, key=lambda line: line.size)
    if largest.size < 1.15 * body.size:
        return None
    start = end = page.index(largest)
    while end < len(page) and (end == start or _follows(page[end - 1], page[end])):
        end += 1
    title = title_of(page[start:end])
    peers = [each for each in headings if lines[max(each.end - 1, 0)].size == largest.size]
    is_heading = len(peers) > 1 and any(each.start <= start < each.end for each in peers)
    return title if letters_of(title) and len(title) <= 200 and not is_heading else None


def _follows(above: Line, below: Line) -> bool:
    return above.size == below.size and 0 < above.baseline - below.baseline < 1.6 * above.size
