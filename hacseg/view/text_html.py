"""A document's text as HTML, a unit at a time."""

import re
import textwrap
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from html import escape
from itertools import pairwise

from hacseg.api.results import Segmentation
from hacseg.text.document import Block, BlockKind
from hacseg.view.markdown_html import link_definitions, markdown_html

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)\s*\n\S")
_COMMENT = re.compile(r"\s*<!--(?:(?!-->).)*-->", re.DOTALL)
_ALIGNED = re.compile(r"\S {4,}\S|\n(?:\t| {4})")  # columns, code or a drawing in plain text
_BLANK_EDGES = re.compile(r"\A\s*\n|(?<!\s)\s+\Z")


def units_html(doc: Segmentation, shown: Collection[tuple[int, str]]) -> list[str]:
    """`shown` are the units and titles of the headings that the page puts above their sections."""
    blocks = [Block(0), *doc.blocks]
    starts = [block.start for block in blocks]
    definitions = link_definitions(doc.text) if _is_markdown(doc) else None
    units = []
    unit_edges = [*(_with_indent(doc.text, start) for start in doc.unit_starts), len(doc.text)]
    for unit, (start, end) in enumerate(pairwise(unit_edges)):
        held = blocks[bisect_right(starts, start) - 1 : bisect_left(starts, end)]
        edges = [start, *(block.start for block in held[1:]), end]
        parts = [
            _block_html(_BLANK_EDGES.sub("", doc.text[first:last]), block, definitions)
            for block, first, last in zip(held, edges, edges[1:], strict=False)
            if not (block.kind == BlockKind.HEADING and (unit, block.title) in shown)
        ]
        units.append("".join(parts))
    return units


def _with_indent(text: str, start: int) -> int:
    """A unit starts at its first letter, but the indentation before that belongs to it."""
    line = start
    while line and text[line - 1] in " \t":
        line -= 1
    return line if text[line - 1 : line] == "\n" else start


def _is_markdown(doc: Segmentation) -> bool:
    """Output format 1 did not record the format, but only Markdown kept its headings' marks."""
    if doc.format:
        return doc.format == "markdown"
    headings = (block.start for block in doc.blocks if block.kind == BlockKind.HEADING)
    return doc.doc_id.endswith(".md") or any(doc.text.startswith("#", at) for at in headings)


def _block_html(text: str, block: Block, definitions: dict[str, str] | None) -> str:
    """`definitions` are a Markdown document's links, and None in any other."""
    if not text:
        return ""
    is_hidden = block.kind == BlockKind.HIDDEN
    if definitions is not None and is_hidden and _COMMENT.fullmatch(text):
        return ""
    if definitions is not None and not (is_hidden and _FRONT_MATTER.match(text)):
        # Without the list around it, an indented paragraph would read as code.
        is_prose = block.kind == BlockKind.PROSE
        return markdown_html(textwrap.dedent(text) if is_prose else text, definitions)
    if is_hidden:
        return f'<pre class="aside">{escape(text)}</pre>'
    if block.kind == BlockKind.HEADING:
        return f'<p class="heading">{escape(block.title or text)}</p>'
    if block.kind == BlockKind.TABLE and "\t" in text:
        return _table_html(text.splitlines(), block.level)
    if block.kind in (BlockKind.CODE, BlockKind.TABLE):
        return f"<pre><code>{escape(text)}</code></pre>"
    classes = "plain aligned" if _ALIGNED.search(text) else "plain"
    return f'<p class="{classes}">{escape(text, quote=False)}</p>'


def _table_html(lines: list[str], header_lines: int) -> str:
    rows = []
    for number, line in enumerate(lines):
        tag = "th" if number < header_lines else "td"
        rows.append("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in line.split("\t")))
    return f'<div class="table"><table><tr>{"</tr><tr>".join(rows)}</tr></table></div>'
