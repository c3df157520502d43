"""Markdown as HTML that holds only our own tags. Its links, pictures and HTML become text."""

import re
from html import escape
from typing import Any

import pyromark

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
_ELEMENTS = {
    "Paragraph": ("<p>", "</p>"),
    "Heading": ('<p class="heading">', "</p>"),
    "BlockQuote": ("<blockquote>", "</blockquote>"),
    "CodeBlock": ("<pre><code>", "</code></pre>"),
    "HtmlBlock": ('<pre class="aside">', "</pre>"),
    "Item": ("<li>", "</li>"),
    "Table": ('<div class="table"><table>', "</table></div>"),
    "TableHead": ("<thead><tr>", "</tr></thead>"),
    "TableRow": ("<tr>", "</tr>"),
    "Emphasis": ("<em>", "</em>"),
    "Strong": ("<strong>", "</strong>"),
    "Strikethrough": ("<del>", "</del>"),
}
_EMPTY_ELEMENTS = {"SoftBreak": " ", "HardBreak": "<br>", "Rule": "<hr>"}
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_DEFINITION = re.compile(r"^ {0,3}\[([^\]\n^][^\]\n]*)\]:[ \t]*\S.*", re.MULTILINE)
_LABEL = re.compile(r"\[([^\][]+)\]")


def link_definitions(text: str) -> dict[str, str]:
    """A document's `[label]: address` lines, by label."""
    return {found[1].casefold(): found[0] for found in _DEFINITION.finditer(text)}


def markdown_html(text: str, definitions: dict[str, str]) -> str:
    """One part of a document, whose links may be defined in another."""
    if definitions and not text.lstrip().startswith(("```", "~~~", "<")):
        labels = {label.casefold() for label in _LABEL.findall(text)} & definitions.keys()
        text = "\n\n".join([text, *map(definitions.__getitem__, sorted(labels))])
    parts: list[str] = []
    closers: list[str] = []
    events: Any = pyromark.events(text, options=_OPTIONS)
    for event in events:
        kind, value = _named(event)
        if kind == "Start":
            opener, closer = _element(*_named(value), _ELEMENTS["TableHead"][1] in closers[-1:])
            parts.append(opener)
            closers.append(closer)
        else:
            parts.append(closers.pop() if kind == "End" else _leaf(kind, value))
    return "".join(parts)


def _named(value: Any) -> tuple[str, Any]:
    """The parser gives a name alone, or a dict from a name to its details."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def _element(name: str, details: Any, in_table_head: bool) -> tuple[str, str]:
    match name:
        case "List":
            return ("<ul>", "</ul>") if details is None else (f'<ol start="{details:d}">', "</ol>")
        case "TableCell":
            return ("<th>", "</th>") if in_table_head else ("<td>", "</td>")
        case "Link" | "Image":
            return f'<span class="{name.lower()}" title="{escape(details["dest_url"])}">', "</span>"
        case "FootnoteDefinition":
            return f'<div class="footnote"><sup>{escape(details)}</sup>', "</div>"
    return _ELEMENTS.get(name, ("", ""))


def _leaf(kind: str, value: Any) -> str:
    match kind:
        case "Code":
            return f"<code>{escape(value)}</code>"
        case "InlineHtml" if _LINE_BREAK.fullmatch(value):
            return "<br>"
        case "InlineHtml":
            return f'<code class="aside">{escape(value)}</code>'
        case "FootnoteReference":
            return f"<sup>{escape(value)}</sup>"
        case "TaskListMarker":
            return "☑ " if value else "☐ "
    return _EMPTY_ELEMENTS.get(kind) or escape(value, quote=False)
