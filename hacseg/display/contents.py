"""A document's table of contents as text, Markdown or JSON."""

import html
import json
import re
import unicodedata
from dataclasses import fields
from typing import Any

from hacseg.display.document import SegmentedDocument
from hacseg.pipeline.pieces import Section

UNNAMED = "0"  # the id of a text that was given none
INFERRED_MARK = "~"
_WIDEST_COLUMN = 56  # a longer title pushes its own line out, and no other
_SECTION_FIELDS = [field.name for field in fields(Section) if field.repr]
# Control characters would drive a terminal; the others break a line or reverse the rest of it.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBERED = re.compile(r"(?:\w+ |\W? ?)(?:\d{1,3}|[IVX]+|[A-Z](?=\.))\b")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~$#]|^[-+]|(?<=\d)[.)](?= |$)|:(?=//)")


def as_text(doc: SegmentedDocument) -> str:
    """An indented outline, with each section's place and keywords."""
    sections = doc.sections
    titles = [
        f"{'  ' * (section.level - 1)}{number}{'  ' * bool(number)}"
        f"{INFERRED_MARK * is_inferred(section)}{label_of(section)}"
        for number, section in zip(section_numbers(sections), sections, strict=True)
    ]
    places = [place_of(section, doc.unit) for section in sections]
    title_width = min(max(map(_columns, titles), default=0), _WIDEST_COLUMN)
    place_width = max(map(len, places), default=0)
    lines = [summary_of(doc) if doc.doc_id == UNNAMED else f"{doc.doc_id}: {summary_of(doc)}"]
    if any(map(is_inferred, sections)):
        lines[0] += f" ({INFERRED_MARK} marks an inferred title)"
    if doc.title and doc.title != sections[0].title:
        lines[0] = f"{doc.title} | {lines[0]}"
    for section, title, place in zip(sections, titles, places, strict=True):
        padding = " " * (title_width - _columns(title))
        keywords = "" if section.children else ", ".join(further_keywords(section)[:3])
        lines.append(f"{title}{padding}  {place:{place_width}}  {keywords}".rstrip())
    if doc.pages_without_text:
        lines.append(f"Pages without text: {', '.join(map(str, doc.pages_without_text))}")
    return "\n".join(map(printable, lines))


def as_markdown(doc: SegmentedDocument) -> str:
    """A nested list, in which titles stay text."""
    lines = []
    for section in doc.sections:
        title = _MARKDOWN_SYNTAX.sub(r"\\\g<0>", label_of(section).strip())
        lines.append(
            f"{'  ' * (section.level - 1)}- {title}{' *(inferred)*' * is_inferred(section)}"
        )
    return "\n".join(lines)


def as_json(doc: SegmentedDocument) -> str:
    """One line: what is known of the document, its boundaries and its nested outline."""
    names = ("doc_id", "title", "format", "language", "pages_without_text", "unit", "boundaries")
    values = {name: getattr(doc, name) for name in names}
    outline = [_nested(section) for section in doc.outline]
    return json.dumps(values | {"outline": outline}, ensure_ascii=False)


def label_of(section: Section) -> str:
    """The title to show. The text before a first subheading has none."""
    return printable(section.title) or "(opening text)"


def is_inferred(section: Section) -> bool:
    """Whether the section has a title that its author did not write."""
    return section.origin == "inferred" and bool(section.title)


def section_numbers(sections: list[Section]) -> list[str]:
    """1, 1.1, 1.2, 2 and so on, for sections in reading order, unless the author numbered them."""
    written = [section.title for section in sections if section.origin == "author"]
    if 2 * sum(bool(_NUMBERED.match(title)) for title in written) > len(written):
        return [""] * len(sections)
    numbers, counts = [], [0]
    for section in sections:
        counts = [*counts, 0][: section.level]
        counts[-1] += 1
        numbers.append(".".join(map(str, counts)))
    return numbers


def summary_of(doc: SegmentedDocument) -> str:
    units = len(doc.unit_starts) if doc.text else 0
    return f"{counted(len(doc.segments), 'segment')} in {counted(units, doc.unit)}"


def place_of(section: Section, unit: str) -> str:
    """The section's times or pages, or else its units, counted from 1 as a reader would."""
    if section.start_time is not None and section.end_time is not None:
        return f"{clock_time(section.start_time)}-{clock_time(section.end_time)}"
    first, last = section.start_unit + 1, section.end_unit
    if section.start_page and section.end_page:
        unit, first, last = "page", section.start_page, section.end_page
    return f"{unit} {first}" if first == last else f"{unit}s {first}-{last}"


def clock_time(seconds: float) -> str:
    """`4:05` or `1:04:05`, as a player shows it."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def further_keywords(section: Section) -> list[str]:
    """The keywords that the title does not already show."""
    shown = re.findall(r"\w+", section.title.casefold())
    return [word for word in section.keywords if word.casefold() not in shown]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def escaped(value: Any) -> str:
    """A title, id or other one-line value as HTML text."""
    return html.escape(printable(str(value)))


def _nested(section: Section) -> dict[str, Any]:
    values = {name: getattr(section, name) for name in _SECTION_FIELDS}
    return values | {"children": [_nested(child) for child in section.children]}


def _columns(text: str) -> int:
    """The text's width in a terminal."""
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )
