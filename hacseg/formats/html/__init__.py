"""HTML to text and blocks: parse, drop what is hidden, find the main content, and read it."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from hacseg.formats.extracted import ExtractedText
from hacseg.formats.html.blocks import add_blocks
from hacseg.formats.html.main_content import keep_main_content
from hacseg.formats.html.mathml import write_formulas
from hacseg.formats.html.nodes import remove
from hacseg.formats.html.repair import repaired
from hacseg.formats.html.styles import Stylesheet, remove_hidden
from hacseg.text.document import Document

__all__ = ["add_page", "extract", "parse_html", "parse_tree", "remove"]

_TITLE_SEPARATOR = re.compile(r" [|–—·»:-]{1,2} ")


def parse_html(markup: str, whole_page: bool = False) -> Document:
    document = extract(parse_tree(markup), whole_page)
    # On a page of nothing but furniture, such as a table of contents, that is the content.
    return document if document.text or whole_page else extract(parse_tree(markup), True)


def parse_tree(markup: str) -> LexborHTMLParser:
    return LexborHTMLParser(repaired(markup.encode()), options=LexborDocumentOptions.WO_EVENTS)


def extract(tree: LexborHTMLParser, whole_page: bool = False) -> Document:
    """The text of a parsed page. The tree is used up."""
    extracted = ExtractedText()
    stated = _stated_title(tree.head)
    add_page(extracted, tree, whole_page)
    return extracted.document(_without_site_name(stated, extracted.texts[:20]))


def add_page(
    extracted: ExtractedText,
    tree: LexborHTMLParser,
    whole_page: bool = True,
    linked_css: Sequence[str] = (),
) -> None:
    """Add a page's blocks to a text. `linked_css` has the stylesheets that it links to."""
    body = tree.body
    if body is None:
        return
    stylesheet = Stylesheet([*linked_css, *(style.text() for style in tree.tags("style"))])
    write_formulas(tree.tags("math"))
    remove_hidden(body, stylesheet)
    if not whole_page:
        keep_main_content(body, _stated_title(tree.head))
    add_blocks(extracted, body, stylesheet)


def _stated_title(head: LexborNode | None) -> str:
    title = head and head.css_first("title")
    return " ".join(title.text().split()) if title else ""


def _without_site_name(title: str, first_blocks: list[str]) -> str:
    """The part of "Tides | Sea News" that the page repeats as its headline, else all of it."""
    separators = list(_TITLE_SEPARATOR.finditer(title[:500]))
    parts = {title[: found.start()] for found in separators}
    parts |= {title[found.end() :] for found in separators}
    return max(parts.intersection(first_blocks), key=lambda part: (len(part), part), default=title)
