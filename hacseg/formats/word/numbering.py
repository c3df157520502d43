"""The numbers that Word shows before paragraphs. The file holds only the rules for counting."""

import re
from typing import NamedTuple

from hacseg.formats.notation import numeral
from hacseg.formats.word.package import Element, W, is_on, number, value
from hacseg.formats.word.styles import ParagraphStyle

_NUMERAL_STYLES = {"lowerRoman": "i", "upperRoman": "I", "lowerLetter": "a", "upperLetter": "A"}
_PLACEHOLDER = re.compile(r"%([1-9])")
_LONGEST_PATTERN = 100


class _Level(NamedTuple):
    start: int = 1
    format: str = "bullet"
    pattern: str = ""  # such as "Article %1.%2"
    restart_after: int = 9  # counting starts again after a paragraph above this level
    is_legal: bool = False  # all of its numbers are in digits
    style: str | None = None


class _List(NamedTuple):
    levels: dict[int, _Level]
    counts: dict[int, int]  # shared by the lists of one definition
    restarts: set[int]  # the levels that start again at this list's first paragraph in them


class Numbering:
    def __init__(self, root: Element | None) -> None:
        self._lists: dict[str | None, _List] = {}
        if root is None:
            return
        definitions = root.findall(f"{W}abstractNum")
        by_style = {value(item, "styleLink"): item for item in definitions}
        shared: dict[str, _List] = {}
        for definition in definitions:
            link = value(definition, "numStyleLink")
            source = by_style.get(link, definition) if link else definition
            source_id = source.get(f"{W}abstractNumId")
            if source_id not in shared:
                shared[source_id] = _List(_levels(source), {}, set())
            shared[definition.get(f"{W}abstractNumId")] = shared[source_id]
        for instance in root.iterchildren(f"{W}num"):
            if base := shared.get(value(instance, "abstractNumId") or ""):
                self._lists[instance.get(f"{W}numId")] = _overridden(base, instance)

    def label(self, style: ParagraphStyle) -> str:
        """Count a paragraph and give its number, which is empty for a bullet."""
        if style.list_id not in self._lists:
            return ""
        levels, counts, restarts = self._lists[style.list_id]
        index = style.list_level
        if index is None:
            index = next((at for at, level in levels.items() if level.style == style.name), 0)
        level = levels.get(index, _Level())
        if index in restarts:
            restarts.remove(index)
            counts.pop(index, None)
        counts[index] = counts.get(index, level.start - 1) + 1
        for other, rule in levels.items():
            if other < index:
                counts.setdefault(other, rule.start)
            elif other > index and index < rule.restart_after:
                counts.pop(other, None)
        if level.format == "bullet":
            return ""

        def written(placeholder: re.Match[str]) -> str:
            at = int(placeholder[1]) - 1
            rule = levels.get(at, _Level())
            return _written(
                counts.get(at, rule.start), "decimal" if level.is_legal else rule.format
            )

        return _PLACEHOLDER.sub(written, level.pattern).strip()


def _levels(parent: Element) -> dict[int, _Level]:
    levels = {}
    for level in parent.iter(f"{W}lvl"):
        if (index := level.get(f"{W}ilvl")) in tuple("012345678"):
            format = next(level.iter(f"{W}numFmt"), None)
            levels[int(index)] = _Level(
                number(level, "start", 0),
                "decimal" if format is None else format.get(f"{W}val"),
                (value(level, "lvlText") or "")[:_LONGEST_PATTERN],
                number(level, "lvlRestart", 9),
                any(map(is_on, level.iterchildren(f"{W}isLgl"))),
                value(level, "pStyle") or "",
            )
    return levels


def _overridden(base: _List, instance: Element) -> _List:
    levels = base.levels | _levels(instance)
    restarts = set()
    for override in instance.iterchildren(f"{W}lvlOverride"):
        index, start = override.get(f"{W}ilvl", ""), number(override, "startOverride", -1)
        if start >= 0 and index in map(str, levels):
            levels[int(index)] = levels[int(index)]._replace(start=start)
            restarts.add(int(index))
    return _List(levels, base.counts, restarts)


def _written(count: int, format: str) -> str:
    if format in ("none", "bullet"):
        return ""
    if format == "decimalZero":
        return f"{count:02}"
    if format == "ordinal":
        ending = {1: "st", 2: "nd", 3: "rd"}.get(count % 10) if count // 10 % 10 != 1 else None
        return f"{count}{ending or 'th'}"
    if format in ("lowerLetter", "upperLetter") and 26 < count < 780:  # z, aa, bb
        return _written((count - 1) % 26 + 1, format) * ((count + 25) // 26)
    return numeral(count, _NUMERAL_STYLES.get(format, "1"))
