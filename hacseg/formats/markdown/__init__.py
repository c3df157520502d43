"""The blocks of a Markdown text, which itself stays as it is."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pyromark

from hacseg.errors import InputError
from hacseg.formats import notation
from hacseg.formats.extracted import LONGEST_TITLE, is_prose_list, titled
from hacseg.formats.markdown.extensions import as_commonmark
from hacseg.text.document import Block, BlockKind, Document

MOST_MARKS = 10_000_000  # the parser keeps an event for each

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
)
# The parser's own option would also find front matter between two rules in the middle of a text.
_FRONT_MATTER = re.compile(
    rb"""\s*+(?: ---[ \t]*\r?\n (?=(?:\#.*\n)*+[^\s:][^\n:]*:\s|---) (?:.*\n)*? (?:---|\.\.\.)
               | \+\+\+[ \t]*\r?\n (?:.*\n)*? \+\+\+
             ) [ \t]*\r?(?:\n|\Z)""",
    re.VERBOSE,
)
_STATED_TITLE = re.compile(r"""^title ?[:=][ \t]*(["']?)(?![>|])(.{1,500}?)\1[ \t\r]*$""", re.M)
_LONE_CR = re.compile(rb"\r(?!\n)")
_TEXT = re.compile(rb"[^\s>]")
_AFTER_TITLE = re.compile(r"(?: ?\{(?: ?[#.:][^{}]*|/[^{}]*/)\}| ?[¶🔗])+$")  # `{#anchor}`
_PERMALINK = re.compile(rb"\[[#\xc2\xa7]{1,2}\]\(#[^()]*\)|<a [^<>]*>#</a>")
_PICTURES = re.compile(
    rb"(?:\s|\[?!\[[^][]*+\](?:\([^()]*+\)|\[[^][]*+\])(?:\](?:\([^()]*+\)|\[[^][]*+\]))?"
    rb"|</?(?:a|img|br|span)\b[^<>:]*+(?:=[^<>]*+|:[^<>]*+)?>)++"
)
_HTML_HEADING = re.compile(rb"^ {0,3}<h([1-6])\b.{0,2000}?</h\1>[ \t\r]*$\n?", re.M | re.S | re.I)
_SCRIPT_MARKS = {
    "<sup>": notation.RAISED,
    "<sub>": notation.LOWERED,
    "</sup>": notation.END,
    "</sub>": notation.END,
    "<br>": " ",
}
_PARAGRAPH, _ITEM = {"Start": "Paragraph"}, {"Start": "Item"}
_TABLE_HEADER_LINES = 2  # the names, and the dashes under them

_Events = Iterator[Any]


def parse_markdown(text: str) -> Document:
    data = text.encode()
    if len(data) > MOST_MARKS and sum(map(data.count, b"\n*_[`<>|\\&-")) > MOST_MARKS:
        raise InputError(f"Markdown with over {MOST_MARKS:,} lines and marks")
    if b"\r" in data:
        data = _LONE_CR.sub(b"\n", data)
    front_matter = _FRONT_MATTER.match(data)
    skipped = front_matter.end() if front_matter else 0
    blocks = [Block(0, BlockKind.HIDDEN)] if skipped else []
    is_ascii = len(data) == len(text)
    byte = char = 0
    for start, kind, level, title in _blocks(data[skipped:]):
        if blocks and kind == blocks[-1].kind == BlockKind.PROSE:
            continue
        start = max(byte, data.rfind(b"\n", byte, skipped + start) + 1)
        char += start - byte if is_ascii else len(data[byte:start].decode())
        byte = start
        if blocks and blocks[-1].start == char:
            blocks.pop()
        blocks.append(Block(char, kind, level, title))
    stated = _STATED_TITLE.search(data[:skipped].decode())
    return Document(text, blocks, properties=titled(stated[2] if stated else None))


def _blocks(data: bytes) -> Iterator[Block]:
    """Blocks in order, each with an offset in bytes that lies in its first line."""
    copy = as_commonmark(data)
    events: _Events = iter(pyromark.events_with_range(copy.decode(), options=_OPTIONS))
    end = 0
    in_prose = False
    for event, span in events:
        start = span["start"]
        if start < end or (event != "Rule" and "Start" not in event):
            continue
        if in_prose and start - end <= 2 and event == _PARAGRAPH and copy[start] not in b"![<":
            end = span["end"]
            continue
        if start - end > 2:
            yield from _unreported(data, end, data.rfind(b"\n", end, start))
        end = span["end"]
        tag = event if event == "Rule" else event["Start"]
        name = tag if isinstance(tag, str) else next(iter(tag))
        in_prose = name == "Paragraph" and not _PICTURES.fullmatch(copy, start, end)
        if in_prose:
            yield Block(start)
        elif name == "Heading":
            title = _heading_title(events, _PERMALINK.search(copy, start, end) is not None)
            yield _heading(start, int(tag[name]["level"][1]), title)
        elif name == "HtmlBlock":
            yield from _html_blocks(copy[start:end], start)
        elif name in ("Rule", "Paragraph"):
            yield Block(start, BlockKind.HIDDEN)
        elif name in ("CodeBlock", "Table"):
            yield _code_or_table(start, name)
        else:
            yield from _container(events, tag, copy, start, end)
    yield from _unreported(data, end, len(data))


def _unreported(data: bytes, last_end: int, end: int) -> tuple[Block, ...]:
    """The parser reports nothing for `[name]: address` lines, or for lines that it saw blank."""
    start = _next_line(data, last_end)
    rest = data[start : max(start, end)].lstrip()
    return (Block(end - len(rest), BlockKind.HIDDEN),) if rest else ()


def _next_line(data: bytes, end: int) -> int:
    """Where the first line after a block starts."""
    return end and (data.find(b"\n", end - 1) + 1 or len(data))


def _code_or_table(start: int, name: str) -> Block:
    if name == "Table":
        return Block(start, BlockKind.TABLE, _TABLE_HEADER_LINES)
    return Block(start, BlockKind.CODE)


def _container(events: _Events, tag: Any, data: bytes, start: int, end: int) -> list[Block]:
    """A list, quotation or footnote. Code and tables in it, and items of prose, stand alone."""
    is_list = "List" in tag
    kind = BlockKind.WHOLE if is_list else BlockKind.PROSE
    blocks = [Block(start, kind)]
    items = []
    depth = 1
    for event, span in events:
        if isinstance(event, str):
            continue
        if "End" in event:
            depth -= 1
            if not depth:
                break
        elif inner := event.get("Start"):
            depth += 1
            if event == _ITEM:
                items.append(span["start"])
            elif isinstance(inner, dict) and (name := next(iter(inner))) in ("CodeBlock", "Table"):
                blocks.append(_code_or_table(span["start"], name))
                after = _next_line(data, span["end"])
                if text := _TEXT.search(data, after, end):
                    blocks.append(Block(text.start(), kind))
    lengths = (following - item for item, following in pairwise([*items, end]))
    if is_list and is_prose_list(lengths, numbered=tag["List"] is not None):
        blocks = [*(Block(item, kind) for item in items), *blocks]
    # Of the blocks that start in one line the last counts, and that should be the code or table.
    return sorted(blocks, key=lambda block: (block.start, block.kind))


def _heading(start: int, level: int, title: str) -> Block:
    if len(title) > LONGEST_TITLE:
        return Block(start)
    return (
        Block(start, BlockKind.HEADING, level, title) if title else Block(start, BlockKind.HIDDEN)
    )


def _heading_title(events: _Events, has_permalink: bool) -> str:
    """The plain text of the events up to the heading's end."""
    parts = []
    for event, _ in events:
        if isinstance(event, str):  # a line break
            parts.append(" ")
        elif "Heading" in event.get("End", ()):
            break
        elif text := event.get("Text") or event.get("Code"):
            parts.append("" if has_permalink and text in ("#", "§") else text)
        else:
            parts.append(_SCRIPT_MARKS.get(event.get("InlineHtml"), ""))
    title = " ".join(notation.write_scripts("".join(parts)).split())
    return _AFTER_TITLE.sub("", title) if len(title) <= LONGEST_TITLE else title


def _html_blocks(markup: bytes, start: int) -> Iterator[Block]:
    """A heading on lines of its own is one block, and so is each stretch between such headings."""
    from hacseg.formats.html import parse_html

    headings = () if markup.lstrip().startswith(b"<!--") else _HTML_HEADING.finditer(markup)
    cuts = [0, *(edge for heading in headings for edge in heading.span()), len(markup)]
    for first, last in pairwise(cuts):
        if markup[first:last].strip():
            blocks = parse_html(markup[first:last].decode(), whole_page=True).blocks
            if len(blocks) == 1 and blocks[0].kind != BlockKind.TABLE:  # its rows are not lines
                yield blocks[0]._replace(start=start + first)
            else:
                yield Block(start + first, BlockKind.WHOLE if blocks else BlockKind.HIDDEN)
