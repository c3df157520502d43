"""A parsed page's paragraphs, headings, lists, tables and code.

Python visits only block elements: it writes a marker at each one's edges, and the parser then
gathers the whole text in one call. A marker is a NUL, which parsed HTML never holds, and a letter.
"""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from hacseg.formats import notation
from hacseg.formats.extracted import LONGEST_DATA_CELL, Cell, ExtractedText, collapsed
from hacseg.formats.html.nodes import HEADINGS, ancestor_ids, integer, remove_all
from hacseg.formats.html.styles import DEFAULT_FONT, Stylesheet
from hacseg.formats.styled_headings import LONGEST_HEADING, Font
from hacseg.text.document import BlockKind

_BREAK, _LINE, _LIST, _NUMBER, _CODE, _TABLE, _ROW, _HEAD_ROW, _CELL, _FONT, _CLOSE = "pnl#ctrhdf/"
_BREAKING = (
    "p div section article main aside header footer nav blockquote figure figcaption address "
    "center details summary form fieldset legend hr hgroup dialog li dt dd caption tr td th"
)
_MARKER_OF_TAG = {
    **dict.fromkeys(_BREAKING.split(), _BREAK),
    **dict.fromkeys(("ul", "ol", "dl", "menu"), _LIST),
    **dict.fromkeys(("pre", "xmp", "listing"), _CODE),
    **{tag: tag[1] for tag in HEADINGS.split(",")},
    "br": _LINE,
    "table": _TABLE,
}
_OPENINGS = frozenset(_MARKER_OF_TAG.values()) - {_BREAK, _LINE}
_PERMALINK_MARKS = frozenset(("#", "¶", "§", "🔗", "⚓", "⚓︎", "↩", "↩︎", "\u200b"))
_LIST_STYLE = re.compile(r"(lower|upper)-?(alpha|latin|roman)|list-style(?:-type)? ?: ?(none|disc)")
_OWN_NUMBER = re.compile(r"\(?\w{1,3}[.)]\s|\[\d")

_Piece = str  # a marker's letter, and the text up to the next marker


def add_blocks(extracted: ExtractedText, body: LexborNode, stylesheet: Stylesheet) -> None:
    """Add the blocks of a page's body, which is used up."""
    elements: dict[str | None, list[LexborNode]] = {}
    for element in body.css("*"):
        elements.setdefault(element.tag, []).append(element)
    headings = [node for tag in HEADINGS.split(",") for node in elements.get(tag, ())]
    _remove_permalinks(body)
    scripts = [(node, tag == "sup") for tag in ("sup", "sub") for node in elements.get(tag, ())]
    _mark_scripts([*scripts, *(stylesheet.scripts(body) if "span" in elements else ())])
    _mark_blocks(elements, headings)
    characters = _mark_fonts(body, stylesheet) if len(headings) < 2 else None
    _add_pieces(extracted, iter(notation.write_scripts(_BREAK + body.text_lexbor()).split("\0")))
    if characters and extracted.heading_count() < 2:
        extracted.promote_styled_headings(characters)


def _remove_permalinks(body: LexborNode) -> None:
    links = body.css("a[href*='#']")
    remove_all([link for link in links if link.text().strip() in _PERMALINK_MARKS])


def _mark_scripts(scripts: list[tuple[LexborNode, bool]]) -> None:
    for element, is_raised in scripts:
        if element.tag == "span" and element.parent and element.parent.tag in ("sup", "sub"):
            continue
        mark = notation.RAISED if is_raised else notation.LOWERED
        neighbours = (element.parent, element.first_child, element.last_child)
        if any(node is not None and node.tag == "a" for node in neighbours):
            link = next(node for node in neighbours if node is not None and node.tag == "a")
            mark = notation.NOTE if "#" in (link.attrs.get("href") or "") else mark
        element.insert_before(mark)
        element.insert_after(notation.END)


def _mark_blocks(elements: dict[str | None, list[LexborNode]], headings: list[LexborNode]) -> None:
    data_tables = _data_tables(elements, headings)
    for tag, nodes in elements.items():
        marker = _MARKER_OF_TAG.get(tag or "")
        if marker == _LINE:
            for node in nodes:
                node.insert_before("\0" + _LINE)
        elif marker:
            opening, closing = "\0" + marker, "\0" + (_BREAK if marker == _BREAK else _CLOSE)
            for node in nodes:
                is_frame = marker == _TABLE and node.mem_id not in data_tables
                node.insert_before("\0" + _BREAK if is_frame else opening)
                node.insert_after("\0" + _BREAK if is_frame else closing)
    for table in data_tables.values():
        _mark_cells(table)
    for ordered_list in elements.get("ol", ()):
        _mark_numbers(ordered_list)


def _data_tables(
    elements: dict[str | None, list[LexborNode]], headings: list[LexborNode]
) -> dict[int, LexborNode]:
    """By their ids, the tables that do more than lay out the page."""
    if "table" not in elements:
        return {}
    frames = ancestor_ids([*headings, *elements["table"], *elements.get("pre", ())])
    found = {}
    for table in elements["table"]:
        rows = list(_rows(table))
        first = _cells(rows[0]) if rows else []
        if len(first) > 1 and sum(cell.tag == "th" for cell in first) >= max(2, len(first) - 1):
            found[table.mem_id] = table
        elif table.mem_id not in frames and table.attrs.get("role") != "presentation":
            cells = table.css("td,th")
            is_short = all(len(cell.text()) <= LONGEST_DATA_CELL for cell in cells)
            if len(cells) > len(rows) and (is_short or table.css_first("th")):
                found[table.mem_id] = table
    return found


def _rows(table: LexborNode) -> Iterator[LexborNode]:
    return (row for group in table.iter() for row in group.iter() if row.tag == "tr")


def _cells(row: LexborNode) -> list[LexborNode]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def _mark_cells(table: LexborNode) -> None:
    for row in _rows(table):
        cells = _cells(row)
        in_head = row.parent is not None and row.parent.tag == "thead"
        is_head = in_head or all(cell.tag == "th" or not cell.first_child for cell in cells)
        row.insert_before("\0" + (_HEAD_ROW if is_head else _ROW))
        for cell in cells:
            spans = cell.attributes
            if "colspan" in spans or "rowspan" in spans:
                columns, rows = integer(spans.get("colspan"), 1), integer(spans.get("rowspan"), 1)
                cell.insert_before(f"\0{_CELL}{columns} {rows}\0{_BREAK}")
            else:
                cell.insert_before(f"\0{_CELL}\0{_BREAK}")


def _mark_numbers(ordered_list: LexborNode) -> None:
    attributes = ordered_list.attributes
    style = attributes.get("type") or "1"
    if named := _LIST_STYLE.search(f"{attributes.get('style')} {attributes.get('class')}"):
        if named[3]:
            return
        style = "i" if named[2] == "roman" else "a"
        style = style.upper() if named[1] == "upper" else style
    items = [item for item in ordered_list.iter() if item.tag == "li"]
    step = -1 if "reversed" in attributes else 1
    number = integer(attributes.get("start"), 1 if step > 0 else len(items))
    for item in items:
        number = integer(item.attributes.get("value"), number)
        item.insert_before(f"\0{_NUMBER}{notation.numeral(number, style)}. \0{_BREAK}")
        item.insert_after(f"\0{_NUMBER}\0{_BREAK}")
        number += step


def _mark_fonts(body: LexborNode, stylesheet: Stylesheet) -> Counter[Font]:
    """Put its least prominent font after each short line, and count characters by font."""
    characters: Counter[Font] = Counter()
    if not stylesheet.declarations and not body.css_first("b,strong,big,font,[style*=font]"):
        return characters
    fonts: dict[int, Font] = {}
    line: list[Font] = []
    length = 0
    body.insert_child("\0" + _BREAK)
    for node in list(body.traverse(include_text=True)):
        font = fonts.get(node.parent.mem_id, DEFAULT_FONT) if node.parent else DEFAULT_FONT
        text = node.text_content
        if text is None:
            fonts[node.mem_id] = stylesheet.font(node, font) if node.is_element_node else font
        elif text.startswith("\0"):
            if line and length <= LONGEST_HEADING:
                size, bold = min(font.size for font in line), all(font.bold for font in line)
                if bold or size != DEFAULT_FONT.size:
                    node.insert_before(f"\0{_FONT}{size} {bold:d}")
            line, length = [], 0
        elif text := text.strip():
            characters[font] += len(text)
            length += len(text)
            line += [font] if len(text) > 1 or text.isalnum() else []
    return characters


def _add_pieces(extracted: ExtractedText, pieces: Iterator[_Piece]) -> None:
    lines: list[str] = []  # of the paragraph or list that is being gathered
    lists = 0  # open around this piece
    number = ""  # of an item whose text is still to come
    is_numbered = is_line_blank = False

    def flush() -> None:
        if lists:
            extracted.add_list(lines, is_numbered)
        else:
            extracted.add("\n".join(lines))
        lines.clear()

    for piece in pieces:
        marker, text = piece[0], piece[1:]
        if marker == _BREAK:  # by far the commonest
            if lines and not lists:
                extracted.add("\n".join(lines))
                lines.clear()
            if len(piece) <= 2 and not text.strip():
                is_line_blank = True
                continue
        elif marker == _LINE:
            if is_line_blank and not lists:  # two <br> end a paragraph
                flush()
        elif marker == _NUMBER:
            number, is_numbered = text, True
            continue
        elif marker == _FONT:
            if len(lines) == 1 and not lists:
                size, bold = text.split()
                extracted.add(lines.pop(), font=Font(float(size), bold == "1"))
            continue
        elif marker in (_LIST, _CLOSE):
            if lists == (marker == _CLOSE):  # the outermost list opens or closes
                flush()
                is_numbered = False
            lists += 1 if marker == _LIST else -1
        else:
            flush()
            inner, text = _until_close(pieces, _BREAK + text)
            if marker == _TABLE:
                _add_table(extracted, inner)
            elif marker == _CODE:
                extracted.add(number.strip())
                extracted.add(_code(inner), BlockKind.CODE)
            else:
                extracted.add(
                    _numbered(number, _line(inner).rstrip("¶ ")), BlockKind.HEADING, int(marker)
                )
            number = ""
        is_line_blank = not text or text.isspace()
        if not is_line_blank:
            lines.append(_numbered(number, collapsed(text)) if number else collapsed(text))
            number = ""
    flush()


def _until_close(pieces: Iterator[_Piece], first: _Piece) -> tuple[list[_Piece], str]:
    """The pieces inside an element, and the text after it. An inner table's become plain."""
    inner = [first]
    depth = 0
    for piece in pieces:
        marker = piece[0]
        if marker == _CLOSE:
            if not depth:
                return inner, piece[1:]
            depth -= 1
        elif marker in _OPENINGS:
            depth += 1
        elif marker == _FONT or (depth and marker in (_CELL, _ROW, _HEAD_ROW)):
            continue
        inner.append(piece)
    return inner, ""


def _numbered(number: str, text: str) -> str:
    return text if not text or _OWN_NUMBER.match(text) else number + text


def _line(pieces: list[_Piece]) -> str:
    return collapsed(" ".join([piece[1:] for piece in pieces if piece[0] != _CELL]))


def _code(pieces: list[_Piece]) -> str:
    """Highlighters put each line in a block element, or end it with `<br>`."""
    parts: list[str] = []
    for piece in pieces:
        if piece[0] == _LINE or (parts and not parts[-1].endswith("\n") and piece[1:2] != "\n"):
            parts.append("\n")
        if piece[1:] and piece[0] not in (_CELL, _NUMBER):
            parts.append(piece[1:])
    return "".join(parts).replace("\xa0", " ").strip("\n").rstrip()


def _add_table(extracted: ExtractedText, pieces: list[_Piece]) -> None:
    caption: list[_Piece] = []
    rows: list[list[tuple[list[_Piece], str]]] = []
    header_rows = 0
    current = caption
    for piece in pieces:
        marker = piece[0]
        if marker == _CELL:
            rows[-1].append((current := [], piece[1:]))
        elif marker in (_ROW, _HEAD_ROW):
            header_rows += marker == _HEAD_ROW and header_rows == len(rows)
            rows.append([])
            current = caption
        elif len(piece) > 1:
            current.append(piece)
    extracted.add(_line(caption))
    cells = ([Cell(_line(cell), *map(int, spans.split())) for cell, spans in row] for row in rows)
    extracted.add_table(cells, header_rows)
