"""From lines to text: paragraphs by their gaps and indents, code, tables and headings."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, product

from hacseg.formats.pdf.hyphens import resolve_hyphens
from hacseg.formats.pdf.lines import (
    BROKEN_WORD,
    Body,
    Heading,
    Line,
    ends_in_page_number,
    ends_sentence,
    has_leader,
    space_between,
)
from hacseg.text.document import Block, BlockKind, Document

PROSE, HEADING, CODE, TABLE = BlockKind.PROSE, BlockKind.HEADING, BlockKind.CODE, BlockKind.TABLE
_BULLETS = frozenset("•◦▪●■‣∙\uf0b7\uf0a7")
_ITEM_MARK = re.compile(r"\W|[(\[]?\w{1,3}[.)\]]|\d+(\.\d+)+\.?")
_LEADER = re.compile(r" ?(?:[.·…_] ?){4,}")


def assemble(lines: list[Line], headings: list[Heading], body: Body, page_count: int) -> Document:
    """The text with its blocks. Without any heading it has none, and is read as plain text."""
    kinds = _kinds(lines, headings, body)
    texts = _texts(lines, kinds)
    joints = resolve_hyphens(lines)
    breaks = {index for heading in headings for index in (heading.start, heading.end)}
    for index in range(1, len(lines)):
        above, below, kind = lines[index - 1], lines[index], kinds[index]
        if index in breaks or kind != kinds[index - 1]:
            texts[index - 1] += "\n\n"
        elif kind in (CODE, TABLE):
            texts[index - 1] += "\n"
        elif kind == PROSE and _opens_paragraph(above, below, body, index - 1 in joints):
            texts[index - 1] += "\n\n"
        elif index - 1 in joints:
            texts[index - 1] = texts[index - 1][:-1] + joints[index - 1]
        elif kind == PROSE and _ends_early(above, below, body):
            texts[index - 1] += "\n"
        else:
            texts[index - 1] += space_between(above.text, below.text)
    starts = [0, *accumulate(map(len, texts))]
    pages = [line.page for line in lines]
    last_page = min(page_count, pages[-1] + 1)
    page_starts = [starts[bisect_right(pages, page - 1)] for page in range(last_page)]
    blocks = list(_blocks(lines, kinds, headings, starts)) if headings else []
    return Document("".join(texts).replace(BROKEN_WORD, "-"), blocks, page_starts)


def _blocks(
    lines: list[Line], kinds: list[BlockKind], headings: list[Heading], starts: list[int]
) -> Iterator[Block]:
    pending = headings[::-1]
    previous = None
    for index, kind in enumerate(kinds):
        while pending and pending[-1].start == index:
            heading = pending.pop()
            yield Block(starts[index], HEADING, heading.level, heading.title)
            previous = HEADING
        if kind not in (previous, HEADING):
            weights = [line.is_bold for line in lines[index : index + 2]]
            has_header = kind == TABLE and weights == [True, False]
            yield Block(starts[index], kind, int(has_header and not has_leader(lines[index + 1])))
        previous = kind


def _kinds(lines: list[Line], headings: list[Heading], body: Body) -> list[BlockKind]:
    kinds = [PROSE] * len(lines)
    for index, line in enumerate(lines):
        if line.is_code and not body.is_code:
            # A path or an address may fill a line in the middle of a sentence.
            above = lines[index - 1]
            is_inline = index and kinds[index - 1] == PROSE and _runs_on(above, line, body)
            kinds[index] = PROSE if is_inline else CODE
        elif has_leader(line):
            kinds[index] = TABLE
        elif line.cells and index and _share_columns(lines[index - 1], line):
            kinds[index - 1] = kinds[index] = TABLE
        elif line.cells and index > 1 and kinds[index - 1] == TABLE:  # a row with empty cells
            kinds[index] = TABLE if _share_columns(lines[index - 2], line) else PROSE
    for index in range(1, len(lines) - 1):  # a contents entry without dots, or a wrapped cell
        is_between = kinds[index - 1] == TABLE == kinds[index + 1]
        if is_between or (kinds[index + 1] == TABLE and ends_in_page_number(lines[index])):
            kinds[index] = TABLE
    for start, end, _, _ in headings:
        kinds[start:end] = [HEADING] * (end - start)
    return kinds


def _runs_on(above: Line, below: Line, body: Body) -> bool:
    is_next = 0 < above.baseline - below.baseline < 1.1 * body.step
    return is_next and above.right - above.left > 0.8 * body.width and above.text[-1] != ":"


def _share_columns(above: Line, below: Line) -> bool:
    """Whether two lines are rows of a table, rather than list items or loosely spaced prose."""
    if not above.cells or above.page != below.page:
        return False
    if any(
        len(row.cells) == 2 and _ITEM_MARK.fullmatch(row.cells[0].text) for row in (above, below)
    ):
        return False
    if len(_columns([above, below])) < max(2, min(len(above.cells), len(below.cells)) - 1):
        return False
    pairs = product(above.cells[1:4], below.cells[1:4])
    return max(len(above.cells), len(below.cells)) > 2 or any(_align(*pair) for pair in pairs)


def _align(a: Line, b: Line) -> bool:
    """On the left, in the middle or, if they are short as numbers are, on the right."""
    left, right = a.left - b.left, a.right - b.right
    return min(abs(left), abs(left + right)) < 1 or (abs(right) < 1 and len(a.text + b.text) < 30)


def _columns(rows: list[Line]) -> list[float]:
    """Where columns start: after each strip that no cell reaches into."""
    starts = []
    reach = float("-inf")
    for left, right in sorted((cell.left, cell.right) for row in rows for cell in row.cells):
        if left > reach:
            starts.append(left)
        reach = max(reach, right)
    return starts


def _texts(lines: list[Line], kinds: list[BlockKind]) -> list[str]:
    texts = [line.text for line in lines]
    start = 0
    for end in range(1, len(lines) + 1):
        if end < len(lines) and kinds[end] == kinds[start] and lines[end].page == lines[start].page:
            continue
        if kinds[start] == TABLE:
            texts[start:end] = _rows(lines[start:end])
        elif kinds[start] == CODE:
            texts[start:end] = _indented(lines[start:end])
        start = end
    return texts


def _rows(rows: list[Line]) -> list[str]:
    """A row to a line, with each value in its column."""
    if any(map(has_leader, rows)):
        return [_LEADER.sub(" … ", row.text) for row in rows]
    columns = _columns(rows)
    texts = []
    for row in rows:
        cells = [""] * len(columns)
        for cell in row.cells if columns else ():
            column = bisect_right(columns, cell.left) - 1
            cells[column] += f" {cell.text}" if cells[column] else cell.text
        texts.append("\t".join(cells).rstrip() if any(cells) else row.text)
    return texts


def _indented(code: list[Line]) -> list[str]:
    margin = min(line.left for line in code)
    return [
        " " * min(round((line.left - margin) / (0.55 * line.size)), 40) + line.text for line in code
    ]


def _opens_paragraph(above: Line, below: Line, body: Body, ends_in_hyphen: bool) -> bool:
    if abs(above.size - below.size) > 0.12 * above.size and not (above.is_code or below.is_code):
        return True
    drop = above.baseline - below.baseline
    is_same_column = above.page == below.page and drop > -body.step
    runs_on = below.text[0].islower() and not ends_sentence(above.text)
    if is_same_column and drop > (1.25 + 0.35 * runs_on) * max(body.step, 1.15 * below.size):
        return True
    if ends_in_hyphen or runs_on:
        return False
    if below.text[0] in _BULLETS:
        return True
    width = above.right - above.left
    if not ends_sentence(above.text):
        return width < 0.5 * min(body.width, below.right - below.left)
    is_indented = 0.6 * below.size < below.left - above.left < 5 * below.size
    return is_indented or width < 0.8 * body.width


def _ends_early(above: Line, below: Line, body: Body) -> bool:
    """Whether the author ended a line, as in a list or an address."""
    return above.right - above.left < 0.6 * body.width and not below.text[0].islower()
