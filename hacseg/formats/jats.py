"""A journal article in JATS XML. It is renamed into HTML, whose reader knows tables and MathML."""

from lxml import etree

from hacseg.errors import InputError
from hacseg.formats.documents import OtherFormatError
from hacseg.formats.extracted import ExtractedText
from hacseg.formats.html import add_page, parse_tree
from hacseg.formats.xml_files import Element, parse_xml
from hacseg.text.document import Document

_MATHML = "{http://www.w3.org/1998/Math/MathML}"
_UNSEEN = ("object-id", "alt-text", "long-desc", "graphic", "inline-graphic", "permissions")
_SECTIONS = ("sec", "abstract", "ack", "app", "ref-list", "glossary", "notes", "sub-article")
_USUAL_TITLES = {"abstract": "Abstract", "ack": "Acknowledgements", "ref-list": "References"}
_HTML_OF_TAG = {
    **dict.fromkeys(("p", "fig", "table-wrap", "disp-formula", "boxed-text", "fn"), "div"),
    **dict.fromkeys(("body", "back", "disp-quote", "verse-line", "attrib", "speech"), "div"),
    **dict.fromkeys(("supplementary-material", "statement", "table-wrap-foot", *_SECTIONS), "div"),
    **{"list-item": "li", "def-list": "dl", "def-item": "dd", "ref": "li", "break": "br"},
    **{"preformat": "pre", "code": "pre", "title": "div", "caption": "div"},
}
_LIST_TYPES = {"order": "1", "alpha-lower": "a", "alpha-upper": "A"}
_LIST_TYPES |= {"roman-lower": "i", "roman-upper": "I"}


def parse_jats(data: bytes, encoding: str | None = None) -> Document:
    root = parse_xml(data, encoding)
    articles = root.findall("{*}article") if root.tag == "pmc-articleset" else [root]
    name = etree.QName(root).localname
    if len(articles) > 1:
        raise InputError(f"it holds {len(articles)} articles: save each as a file of its own")
    if not articles or not _is_article(articles[0]):
        raise OtherFormatError(f"XML that is not a JATS article: its root element is <{name[:50]}>")
    extracted = ExtractedText()
    has_title = _rename_to_html(articles[0])
    markup = etree.tostring(articles[0], method="html", encoding="unicode")
    add_page(extracted, parse_tree(markup))
    return extracted.document(extracted.texts[0] if has_title and extracted.texts else None)


def _is_article(root: Element) -> bool:
    """DocBook has articles, too, but without these parts."""
    has_parts = next(root.iterchildren("{*}front", "{*}body"), None) is not None
    return etree.QName(root).localname == "article" and has_parts


def _rename_to_html(article: Element) -> bool:
    """Returns whether the article opens with its title."""
    for element in article.iter("{*}*" if article.tag != "article" else _MATHML + "*"):
        element.tag = element.tag.rpartition("}")[2]
    for choice in list(article.iter("alternatives")):
        for other in choice.findall("tex-math") if choice.find("math") is not None else ():
            choice.remove(other)
    for formula in article.iter("tex-math"):
        source = (formula.text or "").rpartition("\\begin{document}")[2]
        formula.text = source.partition("\\end{document}")[0].strip().strip("$")
    etree.strip_elements(article, *_UNSEEN, with_tail=False)
    for front in list(article.iter("front", "front-stub")):
        title = next(front.iter("article-title"), None)
        front[:] = [*([] if title is None else [title]), *front.iter("abstract")]
        if title is not None:
            title.tag = "h1" if front.getparent() is article else "h2"
    _join_labels(article)
    _mark_headings(article)
    _space_citations(article)
    for element in article.iter("list", "xref"):
        if element.tag == "list":
            style = _LIST_TYPES.get(element.get("list-type"))
            element.tag = "ol" if style and element.find("list-item/label") is None else "ul"
            element.set("type", style or "")
        elif "sup" in (element.getparent().tag, *(child.tag for child in element)):
            element.tag = "a"
            element.set("href", "#")
    for element in article.iter(*_HTML_OF_TAG):
        element.tag = _HTML_OF_TAG[element.tag]
    etree.strip_tags(article, "italic", "bold", "xref", "ext-link", "label", "named-content")
    return article.find("front/h1") is not None


def _join_labels(article: Element) -> None:
    """Put "2.1" or "Figure 3" in the line that it labels."""
    for label in list(article.iter("label", "term")):
        target = label.getnext()
        while target is not None and target.tag in ("caption", "def") and len(target):
            target = target[0]
        if target is not None and target.tag in ("title", "p"):
            label.tail, target.text = " " + (target.text or ""), None
            target.insert(0, label)
        else:
            label.tail = " " + (label.tail or "")
            if label.getprevious() is not None:
                label.text = " " + (label.text or "")


def _mark_headings(article: Element) -> None:
    for section in article.iter(*_SECTIONS):
        above = [parent.tag for parent in section.iterancestors()]
        if "boxed-text" in above or "caption" in above or section.tag == "sub-article":
            continue
        title = section.find("title")
        if title is None and section.tag in _USUAL_TITLES:
            section.insert(0, title := etree.Element("title"))
            title.text = _USUAL_TITLES[section.tag]
        if title is not None:
            title.tag = f"h{min(2 + sum(tag in _SECTIONS for tag in above), 6)}"


def _space_citations(article: Element) -> None:
    """A reference's fields often have nothing between them. Its text replaces them."""
    for reference in list(article.iter("ref")):
        text = ""
        for piece in reference.itertext():
            text += " " + piece if text[-1:].isalnum() and piece[0].isalnum() else piece
        reference[:], reference.text = [], text
    for references in article.iter("ref-list"):
        if items := references.findall("ref"):
            etree.SubElement(references, "ul").extend(items)
