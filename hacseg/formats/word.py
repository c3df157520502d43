"""Word (.docx) to text and blocks."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from hacseg.errors import InputError, import_extra
from hacseg.formats.decoding import one_line
from hacseg.formats.extracted import ExtractedText
from hacseg.settings import Settings
from hacseg.text.document import BlockKind, Document

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MATH_TEXT = "{http://schemas.openxmlformats.org/officeDocument/2006/math}t"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_CHARACTERS = {f"{_W}tab": "\t", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
_TEXT_TAGS = (f"{_W}t", _MATH_TEXT, f"{_W}p", *_CHARACTERS)
_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_CODE_STYLE = re.compile(r"\bcode\b|preformatted|macro")


class _Role(NamedTuple):
    """What a paragraph is: prose, heading, list, code, table or contents."""

    name: str
    level: int = 0


_PROSE = _Role("prose")


def parse_word(data: bytes, settings: Settings) -> Document:
    body, styles = _open(data, settings)
    # Deleted and moved-away text, the second copy of each text box, and tab stops.
    for element in list(body.iter(f"{_W}del", f"{_W}moveFrom", _FALLBACK, f"{_W}tabs")):
        element.getparent().remove(element)
    extracted = ExtractedText()
    for role, group in groupby(_paragraphs(body, _style_roles(styles)), lambda pair: pair[0]):
        texts = [text for _, text in group]
        if role.name in ("list", "code"):
            extracted.add("\n".join(texts), BlockKind.WHOLE)
        elif role.name != "contents":
            kind = {"heading": BlockKind.HEADING, "table": BlockKind.WHOLE}.get(role.name)
            for text in texts:
                extracted.add(text.strip(), kind or BlockKind.PROSE, role.level)
    return extracted.document()


def _open(data: bytes, settings: Settings) -> tuple[Any, Any]:
    """The XML of the document's body and of its styles."""
    docx = import_extra("docx", "docx")
    if data.startswith(_OLE_MAGIC):
        raise InputError("an encrypted Word file, or one in the old .doc format")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= settings.max_document_bytes:
            document = docx.Document(io.BytesIO(data))
            return document.element.body, document.styles.element
    except Exception as error:  # damage surfaces as any error of zipfile, zlib or lxml
        raise InputError(f"a broken Word file: {one_line(error)}") from error
    raise InputError(f"unpacked, it is {settings.too_large}")


def _style_roles(styles: Any) -> dict[str | None, _Role]:
    """Each style's role, its own or inherited. Built-in names are English in every locale."""
    by_id = {
        style.get(f"{_W}styleId"): style
        for style in styles.iterchildren(f"{_W}style")
        if style.get(f"{_W}type") == "paragraph"
    }
    roles = {}
    for style_id, style in by_id.items():
        role = None
        for _ in range(20):  # styles can be based on each other in a circle
            role = _named_role(_value(style, "name") or "") or _own_role(style.find(f"{_W}pPr"))
            style = by_id.get(_value(style, "basedOn"))
            if role or style is None:
                break
        roles[style_id] = role or _PROSE
    return roles


def _named_role(name: str) -> _Role | None:
    name = name.lower()
    if re.fullmatch("heading [1-9]", name):
        return _Role("heading", int(name[-1]))
    if name.startswith("toc "):
        return _Role("contents")
    return _Role("code") if _CODE_STYLE.search(name) else None


def _own_role(properties: Any) -> _Role | None:
    if properties is None:
        return None
    outline_level = _value(properties, "outlineLvl")
    if outline_level in tuple("012345678"):
        return _Role("heading", int(outline_level or 0) + 1)
    numbering = properties.find(f"{_W}numPr")
    if numbering is not None and _value(numbering, "numId") != "0":
        return _Role("list")
    return _PROSE if outline_level else None


def _value(parent: Any, name: str) -> str | None:
    child = parent.find(_W + name)
    return None if child is None else child.get(f"{_W}val")


def _paragraphs(parent: Any, roles: dict[str | None, _Role]) -> Iterator[tuple[_Role, str]]:
    for element in parent.iterchildren("*"):
        if element.tag == f"{_W}p":
            yield _role(element, roles), _text(element)
        elif element.tag == f"{_W}tbl" and not _holds_heading(element, roles):
            yield _Role("table"), _table_text(element)
        else:  # a content control, or a table that lays out the page
            yield from _paragraphs(element, roles)


def _role(paragraph: Any, roles: dict[str | None, _Role]) -> _Role:
    properties = paragraph.find(f"{_W}pPr")
    if properties is None:
        return _PROSE
    styled = roles.get(_value(properties, "pStyle"), _PROSE)
    return styled if styled.name == "heading" else _own_role(properties) or styled


def _holds_heading(table: Any, roles: dict[str | None, _Role]) -> bool:
    return any(_role(paragraph, roles).level for paragraph in table.iter(f"{_W}p"))


def _table_text(table: Any) -> str:
    """A row a line, with tabs between the cells. A table inside a cell is part of that cell."""
    rows: dict[Any, list[str]] = {}
    for cell in table.iter(f"{_W}tc"):
        if next(cell.iterancestors(f"{_W}tbl")) is table:
            row = next(cell.iterancestors(f"{_W}tr"), None)
            rows.setdefault(row, []).append(" ".join(_text(cell).split()))
    return "\n".join("\t".join(cells) for cells in rows.values())


def _text(element: Any) -> str:
    """The text inside an element, each inner paragraph on a new line."""
    return "".join(
        "\n" if node.tag == f"{_W}p" else _CHARACTERS.get(node.tag) or node.text or ""
        for node in element.iterdescendants(*_TEXT_TAGS)
    )
