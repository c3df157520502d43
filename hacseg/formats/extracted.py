"""The text of a page, a Word file or the like, put together block by block."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hacseg.formats.styled_headings import Font, body_font, heading_levels
from hacseg.text.document import Block, BlockKind, Document, Properties

LONGEST_TITLE = 500  # characters. A longer heading is a paragraph with the wrong markup.
WIDEST_SPAN = 100  # columns
LONGEST_DATA_CELL = 1500  # characters; a table with a longer cell may only lay out the page
_LONGEST_NUMBERED_LIST, _LONGEST_BULLETED_LIST = 800, 3000  # characters
_SHORTEST_PARAGRAPH = 80  # characters
_PROSE, _HEADING = BlockKind.PROSE, BlockKind.HEADING
_PLACEHOLDER = re.compile(
    r"\W*(?:(?:untitled|unknown|no title|(?:new |word )?document|new page|title|index) ?\d*"
    r"|untitled (?:document|page)|microsoft word - .*|\S+\.(?:docx?|dotx?|html?|pdf|rtf|txt))?\W*",
    re.IGNORECASE,
)


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


class ExtractedText:
    """Joins blocks with blank lines and remembers where each starts."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self._kinds: dict[int, tuple[int, int]] = {}  # with the level, for all but prose
        self._fonts: dict[int, Font] = {}

    def add(self, text: str, kind: int = _PROSE, level: int = 0, font: Font | None = None) -> None:
        """Add a block. A paragraph with a `font` may turn out to be a heading."""
        if not text or text.isspace():
            return
        if kind == _HEADING:
            text = " ".join(text.split())
        if kind != _PROSE and (kind != _HEADING or len(text) <= LONGEST_TITLE):
            self._kinds[len(self.texts)] = kind, level
        elif font:
            self._fonts[len(self.texts)] = font
        self.texts.append(text)

    def add_list(self, lines: Sequence[str], numbered: bool) -> None:
        if not is_prose_list(map(len, lines), numbered):
            self.add("\n".join(lines), BlockKind.WHOLE)
            return
        labels: list[str] = []  # a defined term or the like stays with its paragraph
        for line in lines:
            labels.append(line)
            if len(line) >= _SHORTEST_PARAGRAPH or line.endswith("."):
                self.add("\n".join(labels))
                labels = []
        self.add("\n".join(labels))

    def add_table(self, rows: Iterable[Sequence[Cell]], header_rows: int) -> None:
        """A row to a line, with a tab between columns. A merged cell's text is in its first."""
        lines = []
        covered: dict[int, int] = {}  # by column, the first row below a merged cell
        header_lines = 0
        for number, row in enumerate(rows):
            cells: list[str] = []
            for text, columns, height in row:
                while covered and covered.get(len(cells), 0) > number:
                    cells.append("")
                start = len(cells)
                cells.append(text)
                if columns > 1 or height > 1:
                    cells += [""] * (min(start + columns, WIDEST_SPAN) - len(cells))
                    for column in range(start, min(len(cells), WIDEST_SPAN)):
                        covered[column] = number + height
            if any(cells):
                lines.append("\t".join(cells))
                header_lines += number < header_rows
        is_header = header_lines < min(len(lines), 10)
        self.add("\n".join(lines), BlockKind.TABLE, header_lines if is_header else 0)

    def extend(self, other: "ExtractedText") -> None:
        self._kinds |= {len(self.texts) + index: kind for index, kind in other._kinds.items()}
        self.texts += other.texts

    def open_with_heading(self, title: str, level: int) -> None:
        """Make the first paragraph a heading if it is this title, and else put one before it."""
        title = " ".join(title.split())[:LONGEST_TITLE]
        if not title:
            return
        if self.texts and title.casefold() == " ".join(self.texts[0].casefold().split()):
            self.texts[0] = " ".join(self.texts[0].split())
        else:
            self.texts.insert(0, title)
            self._kinds = {index + 1: kind for index, kind in self._kinds.items()}
        self._kinds[0] = _HEADING, level

    def heading_count(self) -> int:
        return sum(kind == _HEADING for kind, _ in self._kinds.values())

    def promote_styled_headings(self, characters: Counter[Font]) -> None:
        """Make headings of bold or larger lines, below any real one. Counts are by font."""
        top = max((level for kind, level in self._kinds.values() if kind == _HEADING), default=0)
        for index, level in heading_levels(self.texts, self._fonts, body_font(characters)).items():
            self.texts[index] = " ".join(self.texts[index].split())
            self._kinds[index] = _HEADING, top + level

    def document(self, title: str | None = None) -> Document:
        blocks = []
        start = 0
        in_prose = False
        for index, text in enumerate(self.texts):
            if marked := self._kinds.get(index):
                blocks.append(Block(start, *marked, text if marked[0] == _HEADING else None))
            elif not in_prose:
                blocks.append(Block(start))
            in_prose = not marked
            start += len(text) + 2
        return Document("\n\n".join(self.texts), blocks, properties=titled(title))


def collapsed(text: str) -> str:
    """Each run of white space as one space. Most text needs no splitting, which is slow."""
    text = text.strip().replace("\n", " ")
    if "  " in text or "\t" in text or "\xa0" in text or "\xad" in text or "\r" in text:
        return " ".join(text.replace("\xad", "").split())  # a soft hyphen is not shown
    return text


def is_prose_list(lengths: Iterable[int], numbered: bool) -> bool:
    """Whether a list with items of these lengths is prose, like a contract's numbered clauses."""
    total = in_paragraphs = 0
    for length in lengths:
        total += length
        in_paragraphs += length if length >= _SHORTEST_PARAGRAPH else 0
    longest = _LONGEST_NUMBERED_LIST if numbered else _LONGEST_BULLETED_LIST
    return total > longest and 2 * in_paragraphs >= total


def titled(title: str | None) -> Properties:
    """Properties with a file's own title, unless that is a placeholder."""
    title = " ".join((title or "").split())
    is_real = len(title) <= LONGEST_TITLE and not _PLACEHOLDER.fullmatch(title)
    return Properties(title=title if is_real else None)
