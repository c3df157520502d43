"""The text that a reader sees in one paragraph."""

from collections import Counter
from typing import NamedTuple

from hacseg.formats import notation
from hacseg.formats.styled_headings import LONGEST_HEADING, Font
from hacseg.formats.word.equations import linear
from hacseg.formats.word.numbering import Numbering
from hacseg.formats.word.package import Element, M, Package, W
from hacseg.formats.word.styles import ParagraphStyle, RunStyle, Styles

FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
# Deleted and moved-away text, the second copy of each text box, and reading aids over a word.
UNSEEN = frozenset((f"{W}del", f"{W}moveFrom", FALLBACK, f"{W}rt", f"{W}pPr", f"{W}sdtPr"))
_RUN, _TEXT, _RUN_PROPERTIES, _BOX = f"{W}r", f"{W}t", f"{W}rPr", f"{W}txbxContent"
_FRAME = f"{W}framePr"
_CHARACTERS = {
    **{f"{W}tab": "\t", f"{W}ptab": "\t", f"{W}br": "\n", f"{W}cr": "\n"},
    f"{W}noBreakHyphen": "-",
}
_NOTES = {f"{W}footnoteReference": "footnote", f"{W}endnoteReference": "endnote"}
_MARKS = {"superscript": notation.RAISED, "subscript": notation.LOWERED}
# What the Symbol font shows for each of its codes.
_SYMBOLS = dict(
    zip(
        b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+-<=>()%"
        b"\xa2\xa3\xa5\xab\xac\xae\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd3\xd4\xd6\xd7\xde\xe5",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ+−<=>()%′≤∞↔←→°±≥×•÷≠≈®©™√⋅⇒∑",
        strict=True,
    )
)


class Paragraph(NamedTuple):
    text: str
    style: ParagraphStyle
    is_numbered: bool
    font: Font | None  # the least prominent one, if the text is short enough for a heading
    boxes: list[Element]  # the text boxes that are anchored in it
    runs_on: bool  # into the next paragraph, as a drop cap does


class ParagraphReader:
    """Reads a document's paragraphs in order, since each one's number depends on those before."""

    def __init__(self, package: Package) -> None:
        self.styles = Styles(package.part("styles"))
        self.characters: Counter[Font] = Counter()
        self.notes: dict[tuple[str, str], int] = {}  # the number of each kind and id of note
        self._package = package
        self._numbering: Numbering | None = None

    def read(self, paragraph: Element) -> Paragraph:
        properties = next(paragraph.iterchildren(f"{W}pPr"), None)
        style = self.styles.of_paragraph(properties)
        runs: list[tuple[str, RunStyle]] = []
        boxes: list[Element] = []
        self._gather(paragraph, style.runs, runs, boxes)
        text = notation.write_scripts(_joined(runs))
        fonts = []
        for run_text, run_style in runs:
            fonts += [Font(*run_style[:2])] if len(run_text) > 1 or run_text.isalnum() else []
            self.characters[Font(*run_style[:2])] += len(run_text)
        font = None
        if fonts and len(text) <= LONGEST_HEADING:
            font = Font(min(font.size for font in fonts), all(font.bold for font in fonts))
        runs_on = self._runs_on(properties, style)
        label = "" if runs_on and not text else self._label(style)
        text = f"{label} {text.lstrip()}" if label and text.strip() else text
        return Paragraph(text, style, bool(label), font, boxes, runs_on)

    def _label(self, style: ParagraphStyle) -> str:
        if style.list_id is None:
            return ""
        self._numbering = self._numbering or Numbering(self._package.part("numbering"))
        return self._numbering.label(style)

    def _runs_on(self, properties: Element | None, style: ParagraphStyle) -> bool:
        """Whether a paragraph is a drop cap, or its closing mark is deleted or hidden."""
        for child in () if properties is None else properties.iterchildren(_FRAME, _RUN_PROPERTIES):
            if child.get(f"{W}dropCap") in ("drop", "margin"):
                return True
            if child.tag == _RUN_PROPERTIES:
                is_deleted = any(change.tag in UNSEEN for change in child)
                return is_deleted or self.styles.of_run(child, style.runs).hidden
        return style.runs.hidden

    def _gather(
        self, parent: Element, style: RunStyle, runs: list[tuple[str, RunStyle]], boxes: list
    ) -> None:
        for child in parent.iterchildren("*"):
            tag = child.tag
            if tag == _TEXT:
                runs.append((child.text or "", style))
            elif tag == _RUN_PROPERTIES:
                style = self.styles.of_run(child, style)
                if style.hidden:
                    return
            elif tag == _RUN:
                if not style.hidden or child.find(_RUN_PROPERTIES) is not None:
                    self._gather(child, style, runs, boxes)
            elif tag in _CHARACTERS:
                runs.append((_CHARACTERS[tag], style))
            elif tag == _BOX:
                boxes.append(child)
            elif tag in (f"{M}oMath", f"{M}oMathPara"):
                runs.append((linear(child, runs[-1][0] if runs else ""), style))
            elif tag in _NOTES:
                key = _NOTES[tag], child.get(f"{W}id")
                number = self.notes.setdefault(key, len(self.notes) + 1)
                runs.append((notation.note_mark(str(number)), style._replace(position=None)))
            elif tag == f"{W}sym":
                runs.append((_symbol(child), style))
            elif tag not in UNSEEN:
                self._gather(child, style, runs, boxes)


def _joined(runs: list[tuple[str, RunStyle]]) -> str:
    """The runs' text, with a mark at each edge of what is raised or lowered."""
    parts = []
    opened = ""
    for text, style in runs:
        mark = _MARKS.get(style.position or "", "")
        if mark != opened and text:
            parts.append((opened and notation.END) + mark)
            opened = mark
        parts.append(text)
    return "".join(parts) + (opened and notation.END)


def _symbol(element: Element) -> str:
    """A character from the Symbol font. Other fonts' symbols are ornaments."""
    try:
        code = int(element.get(f"{W}char", ""), 16) & 0xFF
    except ValueError:
        return ""
    return _SYMBOLS.get(code, " ") if element.get(f"{W}font") == "Symbol" else " "
