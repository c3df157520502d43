"""What a paragraph or a run is, from its own properties and the styles that it inherits."""

import re
from typing import Any, NamedTuple

from hacseg.formats.word.package import Element, W, is_on, number, value

_CODE_STYLE = re.compile(r"\bcode\b|preformatted|macro")
_HEADING_STYLE = re.compile(r"heading ?([1-9])")
_LONGEST_CHAIN = 20  # styles can be based on each other in a circle


class RunStyle(NamedTuple):
    size: float = 10  # in points
    bold: bool = False
    hidden: bool = False
    position: str | None = None  # "superscript" or "subscript"


class ParagraphStyle(NamedTuple):
    role: str = "prose"  # or heading, title, code, caption, contents
    level: int = 0  # of a heading
    list_id: str | None = None
    list_level: int | None = None
    name: str | None = None  # the style's id
    runs: RunStyle = RunStyle()


class Styles:
    def __init__(self, root: Element | None) -> None:
        styles = [] if root is None else list(root.iterchildren(f"{W}style"))
        self._by_id = {style.get(f"{W}styleId"): style for style in styles}
        defaults = None if root is None else root.find(f"{W}docDefaults/{W}rPrDefault/{W}rPr")
        self._runs = RunStyle(**_run_changes(defaults))
        self._default_id = None
        for style in styles:
            if style.get(f"{W}type") == "paragraph" and style.get(f"{W}default") in ("1", "true"):
                self._default_id = style.get(f"{W}styleId")
        self._paragraph_styles: dict[str | None, ParagraphStyle] = {}
        self._character_styles: dict[str | None, dict[str, Any]] = {}

    def of_paragraph(self, properties: Element | None) -> ParagraphStyle:
        name = value(properties, "pStyle") or self._default_id
        if name not in self._paragraph_styles:
            self._paragraph_styles[name] = self._resolve(name)
        style = self._paragraph_styles[name]
        return style if properties is None else _changed(style, properties, style.role == "heading")

    def of_run(self, properties: Element, inherited: RunStyle) -> RunStyle:
        name = value(properties, "rStyle")
        if name not in self._character_styles:
            self._character_styles[name] = {}
            for style in self._chain(name):
                self._character_styles[name] |= _run_changes(style.find(f"{W}rPr"))
        changes = self._character_styles[name] | _run_changes(properties)
        return inherited._replace(**changes) if changes else inherited

    def _resolve(self, name: str | None) -> ParagraphStyle:
        resolved = ParagraphStyle(name=name, runs=self._runs)
        chain = self._chain(name)
        for style in chain:
            if (properties := style.find(f"{W}pPr")) is not None:
                resolved = _changed(resolved, properties)
            runs = resolved.runs._replace(**_run_changes(style.find(f"{W}rPr")))
            resolved = _named(resolved._replace(runs=runs), value(style, "name"))
        return resolved if chain else _named(resolved, name)

    def _chain(self, name: str | None) -> list[Element]:
        """A style, after those that it is based on."""
        chain: list[Element] = []
        while name and name in self._by_id and len(chain) < _LONGEST_CHAIN:
            chain.append(self._by_id[name])
            name = value(chain[-1], "basedOn")
        return chain[::-1]


def _named(style: ParagraphStyle, name: str | None) -> ParagraphStyle:
    """The role that a style's name gives. Built-in names are English in every locale."""
    name = (name or "").lower()
    if heading := _HEADING_STYLE.fullmatch(name):
        return style._replace(role="heading", level=int(heading[1]))
    if name.startswith("toc ") or name == "table of figures":
        return style._replace(role="contents", level=0)
    if name in ("title", "subtitle", "caption", "author", "date"):
        return style._replace(role="title" if name == "title" else "caption", level=0)
    return style._replace(role="code", level=0) if _CODE_STYLE.search(name) else style


def _changed(style: ParagraphStyle, properties: Element, keep_role: bool = False) -> ParagraphStyle:
    for child in properties.iterchildren(f"{W}numPr", f"{W}outlineLvl"):
        if child.tag == f"{W}numPr":
            level = number(child, "ilvl", -1)
            style = style._replace(
                list_id=value(child, "numId") or style.list_id,
                list_level=min(level, 8) if level >= 0 else style.list_level,
            )
        elif not keep_role:
            level = number(properties, "outlineLvl", 9) + 1
            if level <= 9:
                style = style._replace(role="heading", level=level)
            elif style.role == "heading":
                style = style._replace(role="prose", level=0)
    return style


def _run_changes(properties: Element | None) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    tags = (f"{W}b", f"{W}vanish", f"{W}sz", f"{W}vertAlign")
    for child in () if properties is None else properties.iterchildren(*tags):
        if child.tag == tags[0]:
            changes["bold"] = is_on(child)
        elif child.tag == tags[1]:
            changes["hidden"] = is_on(child)
        elif child.tag == tags[3]:
            changes["position"] = child.get(f"{W}val")
        elif half_points := number(properties, "sz", 0):
            changes["size"] = half_points / 2
    return changes
