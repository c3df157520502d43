"""The paper's figures 2 and 3. Unit `u` stands at x = u + 1, so boundary `b` is at b + 0.5."""

from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from hacseg.display.document import SegmentedDocument
from hacseg.display.plot_titles import add_titles
from hacseg.display.rules import rules_of
from hacseg.errors import InputError, SettingsError, import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SEGMENT_COLOURS = ("#2563a8", "#1b9483")
_GREY, _REFERENCE_COLOUR = "#7b8494", "#c2410c"
_RULE_STYLES = {"notch": ("o", "#2563a8"), "cliff": ("s", "#b7791f")}


def plot(
    doc: SegmentedDocument,
    kind: str = "dendrogram",
    ax: "Axes | None" = None,
    reference: Iterable[int] | SegmentedDocument | None = None,
) -> "Axes":
    """Draw the `dendrogram` or the outline of `depths`, on `ax` or else on a new figure.

    `reference` is another segmentation of the same units, or its boundaries.
    """
    if kind not in ("dendrogram", "depths"):
        raise SettingsError(f"kind must be dendrogram or depths, not {kind!r}")
    expected = None if reference is None else _reference_boundaries(reference, doc)
    if ax is None:
        pyplot = import_extra("matplotlib.pyplot", "plot")
        ax = pyplot.subplots(figsize=(10, 4.8), layout="constrained")[1]
    unit_count = len(doc.unit_starts)
    points_a_unit = ax.bbox.width * 72 / ax.figure.dpi / unit_count
    line_width = float(np.clip(points_a_unit / 4, 0.6, 1.6))
    (_draw_dendrogram if kind == "dendrogram" else _draw_depths)(ax, doc, line_width)
    _draw_boundaries(ax, doc, line_width)
    if expected is not None:
        _draw_reference(ax, expected, line_width)
    _draw_frame(ax, doc)
    add_titles(ax, doc)
    return ax


def _reference_boundaries(
    reference: Iterable[int] | SegmentedDocument, doc: SegmentedDocument
) -> list[int]:
    boundaries = list(reference) if isinstance(reference, Iterable) else reference.boundaries
    last = len(doc.unit_starts) - 1
    for boundary in boundaries:
        if not isinstance(boundary, Integral) or not 0 <= boundary <= last:
            raise InputError(f"a reference boundary must be from 1 to {last}, not {boundary!r}")
    return [boundary for boundary in boundaries if boundary]


def _draw_dendrogram(ax: "Axes", doc: SegmentedDocument, line_width: float) -> None:
    """A bracket for each merge: coloured within a segment, grey where it joins segments."""
    from matplotlib.collections import LineCollection

    tree, unit_count = doc.tree, len(doc.unit_starts)
    places = np.arange(1.0, 2 * unit_count)
    segments = np.searchsorted(doc.boundaries, np.arange(len(places)), side="right")
    brackets, colours = [], []
    for node, (left, right) in enumerate(zip(tree.left, tree.right, strict=True), unit_count):
        places[node] = (places[left] + places[right]) / 2
        segments[node] = segments[left] if segments[left] == segments[right] else -1
        corners = [(left, left), (left, node), (right, node), (right, right)]
        brackets.append([(places[x], tree.heights[y]) for x, y in corners])
        colours.append(_GREY if segments[node] < 0 else _SEGMENT_COLOURS[segments[node] % 2])
    ax.add_collection(LineCollection(brackets, colors=colours, linewidths=line_width, zorder=3))
    ax.set(ylabel="Height", ylim=(0, 1.06 * max(tree.heights[-1], 1)))


def _draw_depths(ax: "Axes", doc: SegmentedDocument, line_width: float) -> None:
    """A plateau at each unit's depth, and between two units a dip to the depth of their merge."""
    tree, unit_count = doc.tree, len(doc.unit_starts)
    merge_depths = np.zeros(unit_count)
    merge_depths[tree.gaps] = tree.depths[unit_count:]
    leaf_depths = tree.depths[:unit_count]
    x = (np.arange(unit_count)[:, None] + [0.5, 0.72, 1.28]).ravel()[1:]
    y = np.column_stack([merge_depths, leaf_depths, leaf_depths]).ravel()[1:]
    ax.plot(x, y, color=_SEGMENT_COLOURS[0], linewidth=line_width, zorder=3)
    ax.fill_between(x, y, color=_SEGMENT_COLOURS[0], alpha=0.12, linewidth=0)
    rules = rules_of(doc)
    for rule, (marker, colour) in _RULE_STYLES.items():
        if gaps := [gap for gap in rules if rules[gap] == rule]:
            style: dict = {"color": colour, "markersize": 4 * line_width, "clip_on": False}
            ax.plot(np.add(gaps, 0.5), merge_depths[gaps], marker, label=rule, zorder=4, **style)
    ax.set(ylabel="Depth", ylim=(0, 1.06 * max(leaf_depths.max(), 1)))


def _draw_boundaries(ax: "Axes", doc: SegmentedDocument, line_width: float) -> None:
    top = {section.start_unit for section in doc.outline}
    groups = {
        "boundary": (sorted(top - {0}), 1.0),
        "boundary within a section": (sorted(set(doc.boundaries) - top), 0.3 * line_width),
    }
    for label, (boundaries, opacity) in groups.items():
        if boundaries:
            ax.vlines(
                np.add(boundaries, 0.5),
                0,
                1,
                transform=ax.get_xaxis_transform(),
                colors=_GREY,
                linestyles="dashed",
                linewidths=0.9,
                alpha=opacity,
                label=label,
            )


def _draw_reference(ax: "Axes", boundaries: list[int], line_width: float) -> None:
    ax.plot(
        np.add(boundaries, 0.5),
        np.full(len(boundaries), 0.975),
        "v",
        transform=ax.get_xaxis_transform(),
        color=_REFERENCE_COLOUR,
        markersize=2.5 + 3 * line_width,
        markeredgewidth=0,
        zorder=5,
        label="reference",
    )


def _draw_frame(ax: "Axes", doc: SegmentedDocument) -> None:
    from matplotlib.ticker import MaxNLocator
    from matplotlib.transforms import offset_copy

    ax.set_xlim(0.5, len(doc.unit_starts) + 0.5)
    ax.set_xlabel(doc.unit.capitalize(), loc="left")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5]))
    ax.spines[["top", "right"]].set_visible(False)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(
            loc="upper right",
            bbox_to_anchor=(1, 0),
            bbox_transform=offset_copy(ax.transAxes, ax.get_figure(), y=-18, units="points"),  # type: ignore[arg-type]
            borderaxespad=0,
            ncols=5 if ax.bbox.width / ax.figure.dpi > 6 else 2,
            frameon=False,
            fontsize="small",
        )
