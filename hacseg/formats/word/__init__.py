"""Word (.docx) to text and blocks."""

from collections.abc import Iterator
from itertools import groupby

from hacseg.errors import InputError
from hacseg.formats.decoding import decode
from hacseg.formats.extracted import LONGEST_DATA_CELL, Cell, ExtractedText, titled
from hacseg.formats.styled_headings import body_font, stands_out
from hacseg.formats.word.package import Package, R, W, is_on, number
from hacseg.formats.word.paragraphs import UNSEEN, Paragraph, ParagraphReader
from hacseg.formats.xml_files import Budget, Element
from hacseg.settings import Settings
from hacseg.text.document import BlockKind, Document

_OLE_MAGIC = b"\xd0\xcf\x11\xe0"
_PARAGRAPH, _TABLE, _EMBEDDED = f"{W}p", f"{W}tbl", f"{W}altChunk"
_DEEPEST_EMBEDDING = 5

# A paragraph, a table's rows with the number of those in its header, or a file's name and content.
_Item = Paragraph | tuple[list[list[Cell]], int] | tuple[str, bytes]


def parse_word(data: bytes, settings: Settings) -> Document:
    if data.startswith(_OLE_MAGIC):
        raise InputError("an encrypted Word file, or one in the old .doc format")
    extracted = ExtractedText()
    package = Package(data, Budget(settings))
    title = _BodyReader(package, extracted, depth=0).add_blocks()
    # A template's title outlives it in the file's properties, so the one on the page comes first.
    return extracted.document(titled(title).title or package.title())


class _BodyReader:
    def __init__(self, package: Package, extracted: ExtractedText, depth: int) -> None:
        self._package, self._extracted, self._depth = package, extracted, depth
        self._body = package.body()
        self._paragraphs = ParagraphReader(package)

    def add_blocks(self) -> str | None:
        """Add the body and then its notes. Returns the first paragraph if it is a Title."""
        items = list(_run_on(self._items(self._body)))
        paragraphs = [item for item in items if isinstance(item, Paragraph)]
        self._finds_headings = sum(item.style.role == "heading" for item in paragraphs) < 2
        self._body_font = body_font(self._paragraphs.characters)
        for role, group in groupby(items, self._role):
            self._add_group(role, list(group))
        if self._finds_headings and self._extracted.heading_count() < 2:
            self._extracted.promote_styled_headings(self._paragraphs.characters)
        self._extracted.add_list(list(self._notes()), numbered=False)
        return next((item.text for item in paragraphs[:1] if item.style.role == "title"), None)

    def _role(self, item: _Item) -> str:
        if not isinstance(item, Paragraph):
            return "file" if isinstance(item[0], str) else "table"
        if item.style.role != "prose" or item.style.list_id in (None, "0"):
            return item.style.role
        may_be_heading = self._finds_headings and item.is_numbered and item.font
        return "prose" if may_be_heading and stands_out(may_be_heading, self._body_font) else "list"

    def _add_group(self, role: str, items: list) -> None:
        extracted = self._extracted
        if role == "list":
            lines = [item.text.strip() for item in items if item.text.strip()]
            extracted.add_list(lines, numbered=any(item.is_numbered for item in items))
        elif role == "code":
            extracted.add("\n".join(item.text for item in items).strip("\n"), BlockKind.CODE)
        elif role != "contents":
            for item in items:
                if role == "table":
                    extracted.add_table(*item)
                elif role == "file":
                    self._add_embedded(*item)
                elif role == "heading":
                    extracted.add(item.text, BlockKind.HEADING, item.style.level)
                else:
                    extracted.add(item.text.strip(), font=None if role == "caption" else item.font)

    def _items(self, parent: Element) -> Iterator[_Item]:
        for element in parent.iterchildren("*"):
            if element.tag == _PARAGRAPH:
                paragraph = self._paragraphs.read(element)
                if paragraph.text or paragraph.style.role == "code":
                    yield paragraph
                for box in paragraph.boxes:
                    yield from map(_outside_the_outline, self._items(box))
            elif element.tag == _TABLE and not self._lays_out_the_page(element):
                yield self._table(element)
            elif element.tag == _EMBEDDED:
                yield self._package.embedded(element.get(f"{R}id", ""))
            elif element.tag not in UNSEEN:  # a content control, or a part of a layout
                yield from self._items(element)

    def _lays_out_the_page(self, table: Element) -> bool:
        rows = [list(_within(row, f"{W}tc")) for row in _within(table, f"{W}tr")]
        if all(len(row) < 2 for row in rows) or table.find(f".//{_EMBEDDED}") is not None:
            return True
        if _marked_header_rows(table):
            return False
        for index, row in enumerate(rows):
            for cell in row:
                properties = list(cell.iter(f"{W}pPr"))
                is_column_name = index == 0 and len(rows) > 1 and len(cell.findall(_PARAGRAPH)) < 2
                styles = map(self._paragraphs.styles.of_paragraph, properties)
                if not is_column_name and any(style.level for style in styles):
                    return True
        texts = ("".join(cell.itertext(f"{W}t")) for row in rows for cell in row)
        return len(rows) < 3 and any(len(text) > LONGEST_DATA_CELL for text in texts)

    def _table(self, table: Element) -> tuple[list[list[Cell]], int]:
        rows = []
        for row in _within(table, f"{W}tr"):
            skipped = number(row.find(f"{W}trPr"), "gridBefore", 0)
            rows.append([Cell("", skipped)] if skipped else [])
            for cell in _within(row, f"{W}tc"):
                rows[-1].append(
                    Cell(self._line(cell), number(cell.find(f"{W}tcPr"), "gridSpan", 1))
                )
        look = table.find(f"{W}tblPr/{W}tblLook")
        has_header = look is None or look.get(f"{W}firstRow") not in ("0", "false")
        return rows, _marked_header_rows(table) or int(has_header)

    def _line(self, parent: Element) -> str:
        """All the text in a cell or a note, with that of any table or box inside it."""
        texts = []
        for element in _within(parent, _PARAGRAPH):
            paragraph = self._paragraphs.read(element)
            texts += [paragraph.text, *map(self._line, paragraph.boxes)]
        return " ".join(" ".join(texts).split())

    def _notes(self) -> Iterator[str]:
        cited = dict(self._paragraphs.notes)
        elements: dict[tuple[str, str], Element] = {}
        for kind in {kind for kind, _ in cited}:
            root = self._package.part(kind + "s")
            elements |= {
                (kind, note.get(f"{W}id")): note for note in (() if root is None else root)
            }
        for key, note_number in cited.items():
            if key in elements:
                yield f"[{note_number}] {self._line(elements[key])}"

    def _add_embedded(self, name: str, data: bytes) -> None:
        """Add a file that Word takes into the text when it opens the document."""
        budget = self._package.archive.budget
        if data.startswith(b"{\\rtf") or self._depth >= _DEEPEST_EMBEDDING:
            raise InputError(f"it embeds {name}, which is not read: open it in Word and save it")
        if data.startswith(b"PK"):
            _BodyReader(Package(data, budget), self._extracted, self._depth + 1).add_blocks()
        elif name.lower().endswith((".mht", ".mhtml")):
            from hacseg.formats.mail import add_body, parse_message

            add_body(self._extracted, parse_message(data), budget.settings)
        elif name.lower().endswith(".txt"):
            self._extracted.add(decode(data, budget.settings).strip())
        else:
            from hacseg.formats.html import add_page, parse_tree

            add_page(self._extracted, parse_tree(decode(data, budget.settings, is_html=True)))


def _run_on(items: Iterator[_Item]) -> Iterator[_Item]:
    """Join each paragraph of prose that runs on to the one after it."""
    waiting: list[Paragraph] = []
    for item in items:
        if not isinstance(item, Paragraph) or item.style.role != "prose" or item.is_numbered:
            yield from waiting
            yield item
        elif item.runs_on:
            waiting.append(item)
            continue
        else:
            yield item._replace(text="".join(part.text for part in (*waiting, item)))
        waiting = []
    yield from waiting


def _within(parent: Element, tag: str) -> Iterator[Element]:
    """The outermost elements with a tag, also where content controls wrap them."""
    for child in parent.iterchildren("*"):
        if child.tag == tag:
            yield child
        elif child.tag not in UNSEEN and not child.tag.endswith("Pr"):
            yield from _within(child, tag)


def _marked_header_rows(table: Element) -> int:
    return sum(map(is_on, table.iterfind(f"{W}tr/{W}trPr/{W}tblHeader")))


def _outside_the_outline(item: _Item) -> _Item:
    """Word's own outline leaves out the headings in text boxes."""
    if isinstance(item, Paragraph) and item.style.role == "heading":
        return item._replace(style=item.style._replace(role="caption"))
    return item._replace(font=None) if isinstance(item, Paragraph) else item
