"""reStructuredText to text and blocks.

docutils parses the text, but runs almost none of its directives and roles. Those of Sphinx are
unknown to it, and some of its own read files, fetch addresses or change its global state.
"""

import re
from collections.abc import Iterator
from copy import copy
from functools import cache, partial
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states

from hacseg.errors import InputError
from hacseg.formats import notation
from hacseg.formats.extracted import LONGEST_TITLE, Cell, ExtractedText
from hacseg.text.document import BlockKind, Document

LONGEST_TEXT = 2_000_000  # characters; docutils takes seconds for each million
_LONGEST_MARKED_PARAGRAPH = 5000  # it takes quadratic time over inline markup

_RUN_BY_DOCUTILS = ("list-table", "csv-table", "replace", "unicode")
_CODE = re.compile(r"code|code-block|sourcecode|parsed-literal|math|doctest|ipython|productionlist")
_UNSEEN = re.compile(
    r"(?:literal)?include|raw|image|toctree|contents|index|meta|highlight\w*|(?:current)?module"
    r"|sectnum|(?:default-)?role|default-domain|title|header|footer|date|target-notes|program"
    r"|tabularcolumns|test(?:setup|cleanup)|\w+author|auto(?:summary|module)|rst-class|graphviz"
)
_ADMONITIONS = re.compile(
    r"note|warning|tip|hint|important|caution|danger|attention|error|seealso|todo|epigraph"
)
_UNSEEN_ARGUMENT = ("figure", "container", "only", "ifconfig")
_VERSION_NOTES = {
    "versionadded": "Added in version ",
    "versionchanged": "Changed in version ",
    "deprecated": "Deprecated since version ",
}
_OPTION = re.compile(r":[\w-]+:(?: |$)")
_LINK_TARGET = re.compile(r"\s+<[^<>]*>$")
_LISTS = (nodes.bullet_list, nodes.enumerated_list, nodes.definition_list, nodes.field_list)
_LABELS = (nodes.term, nodes.field_name, nodes.option_group, nodes.label)
_NUMERAL_STYLES = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}


def parse_rst(text: str) -> Document:
    if len(text) > LONGEST_TEXT:
        raise InputError(f"reStructuredText of over {LONGEST_TEXT:,} characters")
    tree = utils.new_document("", copy(_docutils_settings()))
    inliner: Any = states.Inliner()
    inliner.interpreted, inliner.parse = _role, partial(_inline_markup, inliner)
    parser = Parser(inliner=inliner)
    parser.state_classes = _STATE_CLASSES
    parser.parse(text.replace("\0", ""), tree)
    writer = _Writer(tree)
    writer.add_children(tree, level=0)
    return writer.extracted.document()


@cache
def _docutils_settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5  # never
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.line_length_limit = LONGEST_TEXT
    return settings


def _inline_markup(inliner: states.Inliner, text: str, *context: Any) -> tuple[list, list]:
    if len(text) > _LONGEST_MARKED_PARAGRAPH:
        return [nodes.Text(text)], []
    return states.Inliner.parse(inliner, text, *context)


def _role(source: str, text: str, role: str, line: int) -> tuple[list[nodes.Node], list]:
    """What any role shows: its text, or the label in ``:ref:`label <target>```."""
    text = utils.unescape(text)
    if role in ("sup", "superscript", "sub", "subscript"):
        text = (notation.RAISED if role[2] == "p" else notation.LOWERED) + text + notation.END
    elif role in ("pep", "rfc") and text[:1].isdigit():
        text = f"{role.upper()} {text}"
    elif role not in ("", "math", "code", "literal", "samp"):
        text = _LINK_TARGET.sub("", text).removeprefix("!")
        text = text.rpartition(".")[2].lstrip("~") if text.startswith("~") else text
    return [nodes.Text(text)], []


class _Directives:
    """For docutils' parser states: a directive gives the text that it holds, and does nothing."""

    def __init__(self: Any, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.nested_sm_kwargs = {"state_classes": _STATE_CLASSES, "initial_state": "Body"}
        self.nested_sm_cache = []  # type: ignore[var-annotated]  # not the one that all share

    def run_directive(self: Any, directive: Any, match: Any, name: str, presets: Any) -> Any:
        if name.lower() in _RUN_BY_DOCUTILS:
            return states.Body.run_directive(self, directive, match, name, presets)
        return self._read_directive(name.lower(), match.end())

    def unknown_directive(self: Any, name: str) -> Any:
        line = self.state_machine.line
        end = len(line) - len(line.partition("::")[2].lstrip())
        return self._read_directive(name.lower(), end)

    def _read_directive(self: Any, name: str, indent: int) -> tuple[list[nodes.Node], bool]:
        block, _, offset, blank_finish = self.state_machine.get_first_known_indented(
            indent, strip_top=False
        )
        if _UNSEEN.fullmatch(name):
            return [nodes.inline()], blank_finish  # a substitution may not be empty
        head = next((at for at, line in enumerate(block) if at and not line.strip()), len(block))
        options = next((at for at in range(1, head) if _OPTION.match(block[at])), head)
        argument = "\n".join(block[:options]).strip()
        content = block[head:]
        if _CODE.fullmatch(name):
            lines = [argument] if name == "math" else list(block[1:options])
            code = "\n".join([*lines, *content]).strip("\n")
            return [nodes.literal_block(code, code)], blank_finish
        holder = nodes.container()
        if _ADMONITIONS.fullmatch(name):
            self.nested_parse(block[:options], offset, holder)
        elif argument and name not in _UNSEEN_ARGUMENT:
            inline, _ = self.inline_text(_VERSION_NOTES.get(name, "") + argument, offset)
            holder += nodes.paragraph("", "", *inline)
        self.nested_parse(content, offset + head, holder)
        return [holder], blank_finish


_STATE_CLASSES = tuple(
    type(state.__name__, (_Directives, state), {}) for state in states.state_classes
)


class _Writer:
    def __init__(self, tree: nodes.document) -> None:
        self.extracted = ExtractedText()
        self._substitutions = {
            name: definition.astext()[:LONGEST_TITLE]
            for name, definition in tree.substitution_defs.items()
        }
        self._lines: list[str] | None = None  # of the list that is being gathered
        self._label = ""  # of an item whose text is still to come
        self._is_numbered = False

    def add_children(self, parent: Any, level: int) -> None:
        for node in parent.children:
            self._add(node, level)

    def _add(self, node: Any, level: int) -> None:
        if isinstance(node, nodes.system_message):  # holds the source that could not be parsed
            for source in node.findall(nodes.literal_block):
                self._add_line(source.astext())
        elif isinstance(node, nodes.Invisible | nodes.classifier | nodes.inline):
            return
        elif isinstance(node, nodes.title) and isinstance(node.parent, nodes.section):
            self.extracted.add(self._text(node), BlockKind.HEADING, level)
        elif isinstance(node, nodes.FixedTextElement):
            self._flush()
            self.extracted.add(node.astext(), BlockKind.CODE)
        elif isinstance(node, _LABELS):
            label = self._text(node)
            self._label += f"[{label}] " if isinstance(node, nodes.label) else f"{label}: "
        elif isinstance(node, nodes.TextElement | nodes.Text):
            self._add_line(self._text(node))
        elif isinstance(node, nodes.tgroup):
            self._flush()
            rows = [row for part in node.children for row in part.children]
            header = sum(isinstance(row.parent, nodes.thead) for row in rows)
            self.extracted.add_table((list(map(self._cell, row.children)) for row in rows), header)
        elif isinstance(node, (*_LISTS, nodes.option_list, nodes.line_block)):
            self._add_list(node, level)
        else:
            if isinstance(node, nodes.footnote) and node.get("auto"):
                self._label += f"[{(node['names'] or ['*'])[0]}] "
            self.add_children(node, level + isinstance(node, nodes.section))

    def _add_list(self, node: Any, level: int) -> None:
        is_outermost = self._lines is None
        if is_outermost:
            self._lines, self._is_numbered = [], "enumtype" in node
        for number, item in enumerate(node.children, node.get("start", 1)):
            if "enumtype" in node:
                written = notation.numeral(number, _NUMERAL_STYLES.get(node["enumtype"], "1"))
                self._label += f"{node['prefix']}{written}{node['suffix']} "
            self._add(item, level)
            self._add_line("")
        if is_outermost:
            self._flush()
            self._lines = None

    def _add_line(self, text: str) -> None:
        text, self._label = (self._label + text).strip(), ""
        if self._lines is None:
            self.extracted.add(text)
        elif text:
            self._lines.append(text)

    def _flush(self) -> None:
        self._add_line("")
        if self._lines:
            self.extracted.add_list(self._lines, self._is_numbered)
            self._lines = []

    def _cell(self, entry: Any) -> Cell:
        return Cell(self._text(entry), entry.get("morecols", 0) + 1, entry.get("morerows", 0) + 1)

    def _text(self, node: Any) -> str:
        return " ".join(notation.write_scripts("".join(self._inline(node))).split())

    def _inline(self, node: Any) -> Iterator[str]:
        if isinstance(node, nodes.Text):
            yield node.astext()
        elif isinstance(node, nodes.substitution_reference):
            yield self._substitutions.get(node["refname"], node.astext())
        elif isinstance(node, nodes.footnote_reference | nodes.citation_reference):
            yield f"[{node.astext() or node.get('refname', '*')}]"
        elif not isinstance(node, nodes.system_message | nodes.comment):
            for child in node.children:
                yield from self._inline(child)
            if (
                not isinstance(node, nodes.Inline | nodes.option | nodes.Part)
                or node.tagname == "line"
            ):
                yield " "
