"""From the HTML pages of a manual to labelled documents of a chapter's size."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from hacseg.formats import html
from hacseg.formats.decoding import decode
from hacseg.settings import Settings
from hacseg.text.document import BlockKind

MOST_UNITS = 250
FEWEST_UNITS = 8
CHAPTER_UNITS = 30  # a section this long stands alone when its manual is split

# Figures, captions, footnotes, API entries and each generator's own navigation.
_NOT_BODY = (
    "nav,.navheader,.navfooter,.toc,[role=navigation],[role=search],figure,footer,aside.footnote,.figure,.caption,p.title,div.title,.rubric,"
    ".admonition-title,.footnote,.footnotes,.citation,.footnote-reference,.math:not(span),"
    ".contents,.shortcontents,.toctree-wrapper,.sphinxsidebar,.related,.footer,div.header,.docnav,"
    ".seealso,.topic-title,.sidebar-title,.copiable-anchor,.legalnotice,.bibliography,.index,"
    ".mini-toc,.section-toc,.tochead,.ContSect,.chlinktop,.chlinkbot,.toplang,.bottomlang,"
    ".menu-bar,.sphx-glr-download,.sphx-glr-timing,#tocframe,#quickview,#page-header,#banner,"
    ".tagline,.menu,.previous_page,.toc_page,.next_page,#footer,dl.py,dl.c,dl.cpp,dl.def,dl.field-list,"
    "header,aside.leftside,aside.rightside,#DEBUG,.relatedtopics,#omnibox,#SearchFrame,comment,"
    ":is(.note,.tip,.warning,.caution,.important,.sidebar) :is(h2,h3,h4,h5,h6)"
)
_NOT_PROSE_TITLE = re.compile(
    r"[\W\d]*(references?|bibliography|see also|authors?|source code|index|(table of )?contents"
    r"|footnotes|change ?log|changes|revision history|keywords|name|synopsis|acknowledge?ments"
    r"|release (notes|[\d.]+)|copyright|further reading"
    r"|.*(general public|documentation) licen[sc]e.*)\W*",
    re.IGNORECASE,
)
_NUMBERING = re.compile(r"^(?:\w+ )?(?:[A-Z]\.)?\d+(?:[.-]\d+)*\.? +")
_ENGLISH_WORD = re.compile(r"\b(?:[Tt]he|and|that|with|[Tt]his|[Yy]ou|which|from)\b")
# Mallard, the format of GNOME's help, becomes HTML when these tags are renamed.
_MALLARD = {"list": "ul", "steps": "ol", "terms": "ul", "item": "li", "screen": "pre", "title": "p"}
_LONGEST_UNIT = 6000  # bytes


class Piece(NamedTuple):
    """A heading, or a unit if `level` is 0."""

    level: int
    text: str
    is_prose: bool = True


def read_page(path: Path) -> list[Piece]:
    return _pieces(_parse(path))


def read_short_pages(paths: list[Path], language: str) -> list[Piece]:
    """Pages that are each too short to be a document, as the sections of one manual."""
    pages = map(read_page, paths)
    if language != "en":
        pages = map(_translated, pages)
    return [piece for page in pages if page and page[0].level == 1 for piece in page]


def read_linked_pages(first: Path) -> list[Piece]:
    """A manual with a page a section, joined along its `next` links and nested by `up`."""
    pieces = []
    depths: dict[str, int] = {}
    path = first
    while path.name not in depths and path.is_file():
        tree = _parse(path)
        following = _link(tree, "next")
        depth = depths[path.name] = depths.get(_link(tree, "up"), 0) + 1
        page = _pieces(tree)
        levels = [piece.level for piece in page if piece.level]
        for order, (level, text, is_prose) in enumerate(page):
            is_title = level and not any(piece.level for piece in page[:order])
            below_title = 0 if is_title or not level else max(1, level - levels[0])
            pieces.append(Piece(depth + below_title if level else 0, text, is_prose))
        path = path.parent / following
    return pieces


def labelled_documents(pieces: list[Piece], language: str) -> Iterator[dict[str, Any]]:
    """The parts of a page or manual that are long enough, headed and in the right language."""
    for title, part in _split(_without_back_matter(pieces), ""):
        part = part if language == "en" else _translated(part)
        units = [piece.text for piece in part if not piece.level]
        sections = _sections(part)
        boundaries = {section["start"] for section in sections} - {0}
        if not FEWEST_UNITS <= len(units) <= MOST_UNITS or len(boundaries) < 2:
            continue
        if len(units) < 2 * (len(boundaries) + 1):  # a glossary or a list of options
            continue
        if 2 * _prose_count(part) < len(units):  # a listing with a few remarks
            continue
        yield {
            "title": title,
            "language": language,
            "unit": "paragraph",
            "units": units,
            "sections": sections,
        }


def _translated(pieces: list[Piece]) -> list[Piece]:
    """Translations keep outdated paragraphs in English. Drop those, or the part if they abound."""
    kept = [
        piece for piece in pieces if len(_ENGLISH_WORD.findall(piece.text)) <= len(piece.text) / 150
    ]
    return _without_back_matter(kept) if _prose_size(kept) > 0.7 * _prose_size(pieces) else []


def _parse(path: Path) -> LexborHTMLParser:
    markup = decode(path.read_bytes(), Settings(), is_html=True)
    return LexborHTMLParser(_mallard_as_html(markup) if path.suffix == ".page" else markup)


def _mallard_as_html(markup: str) -> str:
    markup = re.sub(r"(?s)<info>.*?</info>|<[^<>]*/>", "", markup)
    markup = re.sub(r"(?s)<title\b.*?>(.*?)</title>", r"<h1>\1</h1>", markup, count=1)
    markup = re.sub(r"(?s)(<section[^>]*>\s*)<title\b.*?>(.*?)</title>", r"\1<h2>\2</h2>", markup)
    return re.sub(r"(</?)(\w+)", lambda tag: tag[1] + _MALLARD.get(tag[2], tag[2]), markup)


def _link(tree: LexborHTMLParser, relation: str) -> str:
    link = tree.css_first(f"link[rel={relation} i]")
    return (link.attributes.get("href") or "").partition("#")[0] if link else ""


def _pieces(tree: LexborHTMLParser) -> list[Piece]:
    if tree.body is None:
        return []
    html.remove(tree.body, _NOT_BODY)
    for node in reversed(tree.body.css("ul,ol,dl")):
        if sum(len(link.text(strip=True)) for link in node.css("a[href]")) > 0.6 * len(
            node.text(strip=True)
        ):
            node.decompose()  # a table of contents
    text, blocks, *_ = html.extract(tree, whole_page=True)
    pieces = []
    for block, end in zip(blocks, [*(block.start for block in blocks), None][1:], strict=True):
        if block.kind == BlockKind.HEADING:
            pieces.append(Piece(block.level, _NUMBERING.sub("", block.title or "")))
        elif block.kind != BlockKind.HIDDEN:
            body, is_prose = text[block.start : end].strip(), block.kind == BlockKind.PROSE
            units = body.split("\n\n") if is_prose else [body]
            pieces += [Piece(0, unit, is_prose) for unit in units if _is_usable(unit, is_prose)]
    return pieces


def _is_usable(unit: str, is_prose: bool) -> bool:
    """False for huge listings, and for headings set as text, which the labels would miss."""
    size = len(unit.encode())
    return 3 <= size <= _LONGEST_UNIT and not (is_prose and size < 40 and unit[-1].isalnum())


def _without_back_matter(pieces: list[Piece]) -> list[Piece]:
    """Drop references and the like, and then every heading with no text under it."""
    kept = []
    skipping = 0
    for piece in pieces:
        if piece.level and (not skipping or piece.level <= skipping):
            skipping = piece.level if _NOT_PROSE_TITLE.fullmatch(piece.text) else 0
        if not skipping:
            kept.append(piece)
    filled: list[Piece] = []
    for piece in reversed(kept):
        if not piece.level or (filled and not 0 < filled[-1].level <= piece.level):
            filled.append(piece)
    return filled[::-1]


def _split(pieces: list[Piece], title: str) -> Iterator[tuple[str, list[Piece]]]:
    """Parts of at most MOST_UNITS units, cut at the top headings, each with its title."""
    top = min((piece.level for piece in pieces if piece.level), default=0)
    starts = [index for index, piece in enumerate(pieces) if top and piece.level == top]
    if len(starts) == 1 and _unit_count(pieces[: starts[0]]) <= 2:
        yield from _split(pieces[starts[0] + 1 :], pieces[starts[0]].text)
    elif _unit_count(pieces) <= MOST_UNITS or not starts:
        yield title, pieces
    else:
        gathered: list[Piece] = []
        for start, end in pairwise([0, *starts, len(pieces)]):
            section = pieces[start:end]
            size = _unit_count(section)
            has_parts = sum(piece.level > 0 for piece in section) > 3
            stands_alone = size > MOST_UNITS or (size >= CHAPTER_UNITS and has_parts)
            if gathered and (stands_alone or _unit_count(gathered) + size > MOST_UNITS // 2):
                yield from _split(gathered, title)
                gathered = []
            if stands_alone:
                yield from _split(section, title)
            else:
                gathered += section
        yield from _split(gathered, title)


def _unit_count(pieces: list[Piece]) -> int:
    return sum(not piece.level for piece in pieces)


def _prose_count(pieces: list[Piece]) -> int:
    return sum(piece.is_prose and not piece.level for piece in pieces)


def _prose_size(pieces: list[Piece]) -> int:
    return sum(len(piece.text) for piece in pieces if piece.is_prose)


def _sections(pieces: list[Piece]) -> list[dict[str, Any]]:
    """Sections with levels counted from 1 without gaps; a lead is an untitled section."""
    sections: list[dict[str, Any]] = []
    if pieces and not pieces[0].level:
        sections.append({"start": 0, "level": 1, "title": None})
    open_levels: list[int] = []
    start = 0
    for level, text, _ in pieces:
        if level:
            open_levels = [*(outer for outer in open_levels if outer < level), level]
            sections.append({"start": start, "level": len(open_levels), "title": text})
        else:
            start += 1
    return sections
