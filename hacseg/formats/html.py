"""HTML to text and blocks.

Python visits only block elements: it writes a marker at each one's edges, and the parser then
gathers the whole text in one call. A marker is a NUL, which parsed HTML never holds, and a letter.
"""

import re
from collections import Counter

from selectolax.lexbor import LexborHTMLParser, LexborNode

from hacseg.errors import InputError
from hacseg.formats.extracted import ExtractedText
from hacseg.text.document import BlockKind, Document

_NAVIGATION_NAMES = "nav navbar navigation navheader navfooter breadcrumb breadcrumbs toc"
_NOT_PROSE = ",".join(
    [
        "script,style,template,noscript,noframes,nav,svg,iframe,select,textarea,rt,rp,annotation",
        "[hidden]:not([hidden=until-found]),[role=navigation],[role=search],[role=contentinfo]",
        "footer:not(article *,main *,section *,blockquote *),a.headerlink,.mw-editsection",
        *(f":is(div,ul,ol,table):is(.{name},#{name})" for name in _NAVIGATION_NAMES.split()),
    ]
)
_HEADINGS = "h1,h2,h3,h4,h5,h6"
_BLOCKS = (
    "p,div,section,article,main,aside,header,footer,blockquote,figure,figcaption,address,center,"
    f"details,summary,form,fieldset,hr,br,pre,ul,ol,dl,li,dt,dd,table,caption,tr,td,th,{_HEADINGS}"
)
_LONGEST_DATA_CELL = 1500  # characters; a table with a longer cell lays out the page
_NESTING_TAG = re.compile(
    r"<(/?)(?:div|span|font|section|blockquote|ul|ol|b|i|em)[\s>]", re.IGNORECASE
)
_MOST_UNCLOSED = 20_000

_BREAK, _LINE, _CELL, _WHOLE, _CODE, _CLOSE = "pntwc/"


def parse_html(markup: str) -> Document:
    _refuse_deep_nesting(markup)
    return extract(LexborHTMLParser(markup))


def _refuse_deep_nesting(markup: str) -> None:
    """HTML's parsing rules take quadratic time in the depth of the tree."""
    if (
        len(markup) < 3 * _MOST_UNCLOSED
        or markup.count("<") - 2 * markup.count("</") < _MOST_UNCLOSED
    ):
        return
    tags = Counter(_NESTING_TAG.findall(markup))
    if tags[""] - tags["/"] > _MOST_UNCLOSED:
        raise InputError(f"HTML nested too deeply: over {_MOST_UNCLOSED} tags are never closed")


def extract(tree: LexborHTMLParser) -> Document:
    """The text of a parsed page. The tree is used up."""
    body = tree.body
    if body is None:
        return Document("")
    remove(body, _NOT_PROSE)
    elements = body.css(_BLOCKS)
    headed, around_tables = _ancestors(body.css(_HEADINGS)), _ancestors(body.css("table"))
    openings = [_opening(element, headed, around_tables) for element in elements]
    for element, opening in zip(elements, openings, strict=True):
        element.insert_before("\0" + opening)
        if opening == _BREAK:
            element.insert_after("\0" + _BREAK)
        elif opening not in (_LINE, _CELL):
            element.insert_after("\0" + _CLOSE)
    return _assemble((_BREAK + body.text()).split("\0"))


def remove(root: LexborNode, selector: str) -> None:
    """Remove the matching elements, inner ones first."""
    matches = {node.mem_id: node for node in root.css(selector)}
    matches.pop(root.mem_id, None)
    for node in reversed(matches.values()):
        node.decompose()


def _opening(element: LexborNode, headed: set[int], around_tables: set[int]) -> str:
    """An element's marker. A list or table that only lays out the page is not one unit."""
    tag = element.tag or ""
    if tag == "p":
        return _BREAK
    if tag == "br":
        return _LINE
    if tag in ("td", "th"):
        return _CELL
    if tag == "pre":
        return _CODE
    if tag in ("ul", "ol", "dl"):
        return _BREAK if element.mem_id in headed else _WHOLE
    if tag == "table":
        is_frame = element.mem_id in headed or element.mem_id in around_tables
        return _BREAK if is_frame or _holds_prose(element) else _WHOLE
    return tag[1] if tag[1:].isdigit() else _BREAK


def _ancestors(nodes: list[LexborNode]) -> set[int]:
    """The ids of all that holds any of these nodes, in linear time however deep they lie."""
    found = set()
    for node in nodes:
        parent = node.parent
        while parent is not None and parent.mem_id not in found:
            found.add(parent.mem_id)
            parent = parent.parent
    return found


def _holds_prose(table: LexborNode) -> bool:
    return not table.css_first("th") and any(
        len(cell.text()) > _LONGEST_DATA_CELL for cell in table.css("td")
    )


def _assemble(pieces: list[str]) -> Document:
    """Each piece is a marker's letter and the text up to the next marker."""
    extracted = ExtractedText()
    opened: list[str] = []  # the headings, lists, tables and code around this piece
    lines: list[str] = []
    code_depth = 0
    for piece in pieces:
        marker, text = piece[0], piece[1:]
        if marker == _BREAK and not opened:  # by far the commonest piece
            if lines:
                extracted.add(lines[0] if len(lines) == 1 else _joined(lines))
            lines = [] if not text or text.isspace() else [_collapsed(text)]
            continue
        if opened:
            if marker == _CLOSE:
                closed = opened.pop()
                code_depth -= closed == _CODE
                if not opened:
                    _add(extracted, lines, closed)
            elif marker not in (_BREAK, _LINE, _CELL):
                opened.append(marker)
        elif marker != _LINE or not lines or not lines[-1]:  # two <br> end a paragraph
            _add(extracted, lines, _BREAK)
            if marker not in (_BREAK, _LINE, _CELL):
                opened.append(marker)
        code_depth += marker == _CODE
        if code_depth:
            lines.append(text.strip("\n").rstrip())
        elif marker == _CELL and lines and lines[-1]:
            lines.append("\0" + _collapsed(text))
        else:
            lines.append(_collapsed(text))
    _add(extracted, lines, _BREAK)
    return extracted.document()


def _add(extracted: ExtractedText, lines: list[str], opening: str) -> None:
    """Move the gathered lines into a block."""
    text = _joined(lines)
    lines.clear()
    if not text:
        return
    if opening.isdigit():
        extracted.add(text, BlockKind.HEADING, int(opening))
    else:
        extracted.add(text, BlockKind.PROSE if opening == _BREAK else BlockKind.WHOLE)


def _joined(lines: list[str]) -> str:
    return "\n".join(filter(None, lines)).replace("\n\0", "\t")  # a NUL marks a further cell


def _collapsed(text: str) -> str:
    """Each run of white space as one space. Most text needs no splitting, which is slow."""
    text = text.strip().replace("\n", " ")
    return text if "  " not in text and text.isprintable() else " ".join(text.split())
