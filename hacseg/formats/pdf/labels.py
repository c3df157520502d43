"""The numbers and labels that open headings and captions."""

import re

from hacseg.formats.pdf.lines import Line

PART = re.compile(r"(?i:part|teil|partie|parte|book|часть)")
_DIVISION = (
    rf"(?i:{PART.pattern}|chapter|appendix|annex|section|article|kapitel|anhang|abschnitt|artikel"
    r"|chapitre|annexe|cap[ií]tulo|capitolo|ap[eé]ndice|appendice|hoofdstuk|rozdział|глава"
    r"|приложение|§)"
)
_LABEL = (
    rf"{_DIVISION}(?: ?\d+(?:\.\d+)*| [IVXL]+| [A-Z]"
    r"| (?i:one|two|three|four|five|six|seven|eight|nine|ten))\b"
    r"|第 ?[\d一二三四五六七八九十]+ ?[章部節节]"
)
LABEL = re.compile(rf"(?:{_LABEL}|\d{{1,2}}|[IVX]+)[.:]?")
NUMBER = re.compile(
    rf"(?:{_LABEL})[.:]?\s*"
    r"|(?P<dotted>(?:\d{1,3}|[A-Z])(?:\.\d{1,3})+|\d{1,3})[.)]?\s+|(?:[IVX]+\.?|[A-Z]\.?)\s+"
)
CAPTION = re.compile(
    r"(?i:fig(ure|ura)?|tab(le|elle|leau|la|ella)?|abb(ildung)?|listing|algorithm|chart"
    r"|рис(унок)?|таблица|[図图表])\.? ?([A-Z]?[.-]?\d|[IVX]+\b)"
)


def is_numbered(title: str) -> bool:
    """Whether a title opens with a number. A lone letter may be a word, as in "A title"."""
    number = NUMBER.match(title)
    return bool(number and (number["dotted"] or len(number[0].strip()) > 1))


def without_number(title: str) -> str:
    number = NUMBER.match(title)
    return title[number.end() :] if number else title


def label_start(start: int, lines: list[Line]) -> int:
    """Where a heading starts, if "Chapter 2" stands on a line or two above its title."""
    line = lines[start]
    above = [each for each in lines[max(start - 2, 0) : start] if each.page == line.page]
    if above and LABEL.fullmatch(above[-1].text):
        is_large_number = above[-1].size >= line.size and above[-1].baseline > line.baseline
        return start - (is_large_number or len(above[-1].text) > 2)
    if len(above) == 2 and re.fullmatch(_DIVISION, above[0].text) and above[1].text.isalnum():
        return start - 2
    return start
