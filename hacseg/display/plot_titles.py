"""Section titles along the top of a plot: as many as there is room to read."""

import bisect
import textwrap
from typing import TYPE_CHECKING

from hacseg.display.contents import label_of
from hacseg.display.document import SegmentedDocument
from hacseg.pipeline.pieces import Section

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FONT_SIZE = 9  # points, as are the next two
_LETTER_WIDTH = 0.6 * _FONT_SIZE
_SLANTED_SPACING = 1.9 * _FONT_SIZE
_LONGEST_SLANTED = 26  # letters
_MOST_LINES = 3


def add_titles(ax: "Axes", doc: SegmentedDocument) -> None:
    """Title the finest level of the outline that fits, level if possible and else slanted."""
    width = ax.bbox.width * 72 / ax.figure.dpi
    points_a_unit = width / len(doc.unit_starts)
    sections = _finest_level(doc.outline, most=width / _SLANTED_SPACING * 0.75)
    labels = [_wrapped(section, points_a_unit) for section in sections]
    style: dict = {"multialignment": "center"}
    if not all(labels):
        sections = _spaced(sections, _SLANTED_SPACING / points_a_unit)
        labels = [_shortened(label_of(section)) for section in sections]
        style = {"rotation": 40, "horizontalalignment": "left", "rotation_mode": "anchor"}
    top = ax.secondary_xaxis("top")
    top.spines["top"].set_visible(False)
    top.tick_params(length=0, pad=7)
    top.set_ticks(
        list(map(_middle, sections)), labels, fontsize=_FONT_SIZE, parse_math=False, **style
    )
    # A rule over each titled section shows how far its title reaches.
    inset = min(1.5 / points_a_unit, 0.4)
    ax.hlines(
        [1.012] * len(sections),
        [section.start_unit + 0.5 + inset for section in sections],
        [section.end_unit + 0.5 - inset for section in sections],
        transform=ax.get_xaxis_transform(),
        colors=ax.xaxis.label.get_color(),
        linewidths=2,
        alpha=0.6,
        clip_on=False,
    ).set_in_layout(False)


def _finest_level(sections: list[Section], most: float) -> list[Section]:
    """Replace the longest section by its children, for as long as there is room."""
    while divisible := [
        section
        for section in sections
        if section.children
        and (len(sections) + len(section.children) <= most or _dominates(section, sections))
    ]:
        place = sections.index(max(divisible, key=_length))
        sections = [*sections[:place], *sections[place].children, *sections[place + 1 :]]
    return sections


def _dominates(section: Section, sections: list[Section]) -> bool:
    """One title over most of the plot says less than a selection of its children's."""
    return 2 * _length(section) > sections[-1].end_unit


def _spaced(sections: list[Section], distance: float) -> list[Section]:
    """The longest sections whose middles are at least `distance` apart."""
    kept: list[Section] = []
    for section in sorted(sections, key=_length, reverse=True):
        if all(abs(_middle(section) - _middle(other)) >= distance for other in kept):
            bisect.insort(kept, section, key=_middle)
    return kept


def _wrapped(section: Section, points_a_unit: float) -> str:
    """The title in lines no wider than its section, or nothing if it does not fit."""
    room = max(int(_length(section) * points_a_unit / _LETTER_WIDTH), 1)
    lines = textwrap.wrap(label_of(section), room, break_long_words=False)
    fits = len(lines) <= _MOST_LINES and all(len(line) <= room for line in lines)
    return "\n".join(lines) if fits else ""


def _shortened(title: str) -> str:
    return title if len(title) <= _LONGEST_SLANTED else title[: _LONGEST_SLANTED - 1].rstrip() + "…"


def _length(section: Section) -> int:
    return section.end_unit - section.start_unit


def _middle(section: Section) -> float:
    return (section.start_unit + section.end_unit + 1) / 2
