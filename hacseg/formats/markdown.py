"""The blocks of a Markdown text, which itself stays as it is."""

import re
from collections.abc import Iterator
from typing import Any

import pyromark

from hacseg.text.document import Block, BlockKind, Document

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
_LONE_CR = re.compile(rb"\r(?!\n)")
_ANCHOR = re.compile(r" \{ ?#[^{}]*\}$")  # `## Title {#anchor}`
_PARAGRAPH = {"Start": "Paragraph"}
_WHOLE = ("CodeBlock", "List", "Table")


def parse_markdown(text: str) -> Document:
    data = text.encode()
    if b"\r" in data:
        data = _LONE_CR.sub(b"\n", data)
    blocks: list[Block] = []
    is_ascii = len(data) == len(text)
    byte = char = 0
    for start, kind, level, title in _top_level_blocks(data):
        if blocks and kind == blocks[-1].kind == BlockKind.PROSE:
            continue
        start = max(byte, data.rfind(b"\n", byte, start) + 1)
        char += start - byte if is_ascii else len(data[byte:start].decode())
        byte = start
        if blocks and blocks[-1].start == char:
            blocks.pop()
        blocks.append(Block(char, kind, level, title))
    return Document(text, blocks)


def _top_level_blocks(data: bytes) -> Iterator[Block]:
    """Blocks with offsets in bytes."""
    front_matter = _FRONT_MATTER.match(data)
    skipped = front_matter.end() if front_matter else 0
    if skipped:
        yield Block(0, BlockKind.HIDDEN)
    body = data[skipped:]
    events: Iterator[Any] = iter(pyromark.events_with_range(body.decode(), options=_OPTIONS))
    end = 0
    name = ""
    for event, span in events:
        start = span["start"]
        if start < end or (event != "Rule" and "Start" not in event):
            continue
        if name == "Paragraph" and start - end <= 2 and event == _PARAGRAPH:  # more prose
            end = span["end"]
            continue
        yield from _link_definitions(body[end:start], skipped + end)
        end = span["end"]
        tag = event if event == "Rule" else event["Start"]
        name = tag if isinstance(tag, str) else next(iter(tag))
        if name == "Heading":
            title = _heading_title(events)
            kind = BlockKind.HEADING if title else BlockKind.HIDDEN
            level = int(tag[name]["level"][1]) if title else 0
            yield Block(skipped + start, kind, level, title or None)
        elif name == "HtmlBlock":
            yield _html_block(body[start:end].decode(), skipped + start)
        elif name == "Rule":
            yield Block(skipped + start, BlockKind.HIDDEN)
        else:
            yield Block(skipped + start, BlockKind.WHOLE if name in _WHOLE else BlockKind.PROSE)
    yield from _link_definitions(body[end:], skipped + end)


def _link_definitions(gap: bytes, start: int) -> tuple[Block, ...]:
    """The parser reports nothing for `[name]: address` lines."""
    rest = gap.lstrip()
    return (Block(start + len(gap) - len(rest), BlockKind.HIDDEN),) if rest else ()


def _heading_title(events: Iterator[Any]) -> str:
    """The plain text of the events up to the heading's end."""
    parts = []
    for event, _ in events:
        if isinstance(event, str):  # a line break
            parts.append(" ")
        elif "Heading" in event.get("End", ()):
            break
        else:
            parts.append(event.get("Text") or event.get("Code") or "")
    return _ANCHOR.sub("", " ".join("".join(parts).split()))


def _html_block(markup: str, start: int) -> Block:
    from hacseg.formats.html import parse_html

    blocks = parse_html(markup).blocks
    if len(blocks) == 1:
        return blocks[0]._replace(start=start)
    return Block(start, BlockKind.WHOLE if blocks else BlockKind.HIDDEN)
