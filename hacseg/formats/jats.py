"""A journal article in JATS XML. Its tables and MathML are HTML's, and go to that reader."""

import html
from collections.abc import Iterator

from lxml import etree

from hacseg.errors import InputError
from hacseg.formats import notation
from hacseg.formats.documents import OtherFormatError
from hacseg.formats.extracted import ExtractedText, collapsed
from hacseg.formats.html import add_page, parse_html, parse_tree
from hacseg.formats.xml_files import Element, parse_xml
from hacseg.text.document import BlockKind, Document

_UNSEEN = ("object-id", "alt-text", "long-desc", "graphic", "inline-graphic", "permissions")
_PLAIN = ("italic", "bold", "underline", "sc", "monospace", "xref", "ext-link", "sup", "sub")
_SECTIONS = frozenset(("sec", "abstract", "ack", "app", "ref-list", "glossary", "notes"))
_USUAL_TITLES = {"abstract": "Abstract", "ack": "Acknowledgements", "ref-list": "References"}
_LISTS = frozenset(("list", "def-list"))
_BOXES = frozenset(("boxed-text", "fig", "table-wrap", "supplementary-material"))
_BLOCKS = frozenset(
    {"p", "title", "caption", "body", "back", "table", "code", "preformat", "fn", "verse-line"}
    | {"disp-formula", "disp-quote", "attrib", "speech", "statement", "def", "list-item"}
    | {"sub-article", "floats-group", *_SECTIONS, *_LISTS, *_BOXES}
)
_MARKS = {
    "sup": notation.RAISED,
    "sub": notation.LOWERED,
    "note": notation.NOTE,
    "end": notation.END,
}
_STAND_INS = dict(zip(_MARKS, "\ufdd0\ufdd1\ufdd2\ufdd3", strict=True))
_NUMERAL_STYLES = {"order": "1", "alpha-lower": "a", "alpha-upper": "A"}
_NUMERAL_STYLES |= {"roman-lower": "i", "roman-upper": "I"}


def parse_jats(data: bytes, encoding: str | None = None) -> Document:
    article = _article(parse_xml(data, encoding))
    _simplify(article)
    writer = _Writer()
    title = writer.add_article(article, level=1)
    return writer.extracted.document(title)


def _article(root: Element) -> Element:
    if root.tag.startswith("{") and root.tag.endswith("}article"):
        for element in root.iter(root.tag.removesuffix("article") + "*"):
            element.tag = element.tag.rpartition("}")[2]
    articles = root.findall("article") if root.tag == "pmc-articleset" else [root]
    if len(articles) > 1:
        raise InputError(f"it holds {len(articles)} articles: save each as a file of its own")
    for article in articles:  # DocBook has articles, too, but without these parts
        if article.tag == "article" and {"front", "body"} & {part.tag for part in article}:
            return article
    name = root.tag.rpartition("}")[2][:50]
    raise OtherFormatError(f"XML that is not a JATS article: its root element is <{name}>")


def _simplify(article: Element) -> None:
    """Leave only text inside most paragraphs. XML cannot hold our marks, so stand-ins are used."""
    etree.strip_elements(article, *_UNSEEN, with_tail=False)
    for element in list(article.iter("sup", "sub", "break", "tex-math", "{*}math", etree.Entity)):
        tag, parent = element.tag, element.getparent()
        if tag in ("sup", "sub"):
            is_note = "xref" in (parent.tag, *(child.tag for child in element))
            element.text = _STAND_INS["note" if is_note else tag] + (element.text or "")
            element.tail = _STAND_INS["end"] + (element.tail or "")
        elif tag is etree.Entity:  # the usual DTD defines HTML's
            element.tail = html.unescape(element.text) + (element.tail or "")
        elif tag == "break":
            element.text = " "
        elif tag == "tex-math":
            source = (element.text or "").rpartition("\\begin{document}")[2]
            is_spare = parent.tag == "alternatives" and parent.find("{*}math") is not None
            element.text = "" if is_spare else source.partition("\\end{document}")[0].strip("$ \n")
        else:
            element[:], element.text = [], parse_html(_as_html(element), whole_page=True).text
    etree.strip_elements(article, etree.Entity, with_tail=False)
    etree.strip_tags(article, *_PLAIN, "break")


def _as_html(element: Element) -> str:
    for inner in element.iter("*"):
        inner.tag = "div" if inner.tag in ("title", "list-item") else inner.tag.rpartition("}")[2]
    return etree.tostring(element, method="html", encoding="unicode", with_tail=False)


def _with_marks(text: str) -> str:
    if _STAND_INS["end"] in text:
        for name, mark in _MARKS.items():
            text = text.replace(_STAND_INS[name], mark)
    return text


def _plain(text: str) -> str:
    return collapsed(notation.write_scripts(_with_marks(text)))


def _line(element: Element | None) -> str:
    """All of an element's text. A reference's fields often have nothing between them."""
    pieces = [""]
    for piece in () if element is None else element.itertext():
        pieces.append(" " + piece if pieces[-1][-1:].isalnum() and piece[:1].isalnum() else piece)
    return _plain("".join(pieces))


class _Writer:
    def __init__(self) -> None:
        self.extracted = ExtractedText()
        self._label = ""  # such as "Figure 3", while the text that it labels is still to come

    def add_article(self, article: Element, level: int) -> str:
        """Returns its title. Of the front matter, only that and the abstracts are text."""
        front = next(article.iterchildren("front", "front-stub"), etree.Element("front"))
        title = _line(next(front.iter("article-title"), None))
        self.extracted.add(title, BlockKind.HEADING, level)
        abstracts = front.iter("abstract")
        for part in (*abstracts, *(part for part in article if part is not front)):
            self._add(part, level + 1)
        return title

    def _add(self, element: Element, level: int) -> None:
        """`level` is that of a section here, or 0 inside a box, whose titles are no headings."""
        tag = element.tag
        if tag == "p" and not len(element):
            self._add_paragraph(element.text or "")
        elif tag in _SECTIONS and level:
            self._add_section(element, level)
        elif tag in _LISTS:
            self._add_paragraph("")
            numbered = element.get("list-type") in _NUMERAL_STYLES
            self.extracted.add_list(list(filter(None, _items(element))), numbered)
        elif tag == "table":
            self._add_paragraph("")
            add_page(self.extracted, parse_tree(_with_marks(_as_html(element))))
        elif tag in ("code", "preformat"):
            code = notation.write_scripts(_with_marks("".join(element.itertext())))
            self.extracted.add(code.strip("\n").rstrip(), BlockKind.CODE)
        elif tag == "sub-article":
            self.add_article(element, level)
        else:
            self._add_content(element, 0 if tag in _BOXES else level)

    def _add_section(self, section: Element, level: int) -> None:
        head = list(section.iterchildren("label", "title"))
        title = " ".join(map(_line, head)) or _USUAL_TITLES.get(section.tag, "")
        self.extracted.add(title, BlockKind.HEADING, min(level, 9))
        references = list(section.iterchildren("ref"))
        for element in (*head, *references):
            section.remove(element)
        self._add_content(section, level + 1)
        if references:
            self.extracted.add_list(list(map(_line, references)), numbered=False)

    def _add_content(self, element: Element, level: int) -> None:
        """Add text and blocks that may be mixed, as a list is inside a paragraph."""
        run = [element.text or ""]
        for child in element:
            if child.tag in ("label", "speaker"):
                self._label += _line(child) + " "
            elif child.tag in _BLOCKS or next(child.iter(*_BLOCKS), None) is not None:
                if any(map(str.strip, run)):
                    self._add_paragraph("".join(run))
                run = []
                self._add(child, level)
            else:
                run.append("".join(child.itertext()))
            run.append(child.tail or "")
        self._add_paragraph("".join(run))

    def _add_paragraph(self, text: str) -> None:
        self.extracted.add(_plain(self._label + text))
        self._label = ""


def _items(element: Element) -> Iterator[str]:
    """A line for each item of a list, and for each item inside those."""
    style = _NUMERAL_STYLES.get(element.get("list-type"))
    yield from map(_line, element.iterchildren("title"))
    for number, item in enumerate(element.iterchildren("list-item", "def-item"), 1):
        text = " ".join(_line(part) for part in item if part.tag not in _LISTS)
        has_number = style and item.find("label") is None
        yield f"{notation.numeral(number, style)}. {text}" if style and has_number else text
        for inner_list in item.iterchildren(*_LISTS):
            yield from _items(inner_list)
