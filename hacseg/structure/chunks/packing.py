"""Packing units into chunks: gaps close in the tree's order for as long as the result fits.

Each decision looks only at two neighbours, so an edit leaves the chunks far from it alone.
"""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.structure.batch import StructuredBatch
from hacseg.structure.chunks.breaks import Measured, best_cut

_WITHIN_SEGMENT = np.iinfo(np.int16).max


class Gaps(NamedTuple):
    """The gaps before a batch's units, and one more at its end."""

    closing: np.ndarray  # those within documents: inner before outer, then as the tree merged
    levels: np.ndarray  # of the outermost section that opens there; 0 between documents


class _Chain(NamedTuple):
    """A linked list. Piece `p` has the bytes `starts[p]:starts[afters[p]]`."""

    starts: np.ndarray
    levels: np.ndarray  # of the gap that opens it
    rooms: np.ndarray
    befores: np.ndarray
    afters: np.ndarray  # -1 once it is part of an earlier piece


def gaps_of(outlined: StructuredBatch) -> Gaps:
    sections, documents = outlined.sections, outlined.analysis.units.offsets
    levels = np.full(documents[-1] + 1, _WITHIN_SEGMENT, np.int16)
    np.minimum.at(levels, sections.start_units, sections.levels.astype(np.int16))
    levels[documents] = 0
    order = outlined.clustering.merges.order
    order = order[levels[order] > 0]
    return Gaps(order[np.argsort(-levels[order], kind="stable")], levels)


def per_unit(outlined: StructuredBatch, values: np.ndarray) -> np.ndarray:
    """For each unit, the value of its segment, among values per section."""
    sections, leaves = outlined.sections, outlined.leaves
    return np.repeat(values[leaves], sections.end_units[leaves] - sections.start_units[leaves])


def pack(
    outlined: StructuredBatch,
    text: Measured,
    gaps: Gaps,
    rooms: np.ndarray,
    unit_rooms: np.ndarray,
    least: int,
) -> np.ndarray:
    """The bytes at which chunks start, then the batch's end. `rooms` is the limit per section."""
    starts, firsts = _split_units(text, unit_rooms, least)
    count = len(starts)
    levels = np.full(count, _WITHIN_SEGMENT, np.int16)
    levels[firsts] = gaps.levels
    piece_rooms = np.repeat(unit_rooms, np.diff(firsts))
    pieces = _Chain(starts, levels, piece_rooms, np.arange(-1, count), np.arange(1, count + 1))
    is_firm = _firm_gaps(outlined, text, gaps, rooms)
    _join_neighbours(text.ruler, pieces, firsts[gaps.closing[~is_firm[gaps.closing]]])
    _absorb_scraps(text, pieces, firsts[gaps.closing], least)
    return starts[pieces.afters >= 0]


def holding_sections(outlined: StructuredBatch, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Per byte span, the smallest section that holds it, or else the top one at its middle."""
    sections, leaves, unit_starts = (
        outlined.sections,
        outlined.leaves,
        outlined.analysis.units.starts,
    )
    firsts, lasts = unit_starts[sections.start_units], unit_starts[sections.end_units]
    held = leaves[np.searchsorted(firsts[leaves], starts + (ends - starts) // 2, side="right") - 1]
    while True:
        climbs = ((firsts[held] > starts) | (lasts[held] < ends)) & (sections.parents[held] >= 0)
        if not climbs.any():
            return held
        held[climbs] = sections.parents[held[climbs]]


def _firm_gaps(
    outlined: StructuredBatch, text: Measured, gaps: Gaps, rooms: np.ndarray
) -> np.ndarray:
    """Authors' headings and top-level boundaries, unless all that surrounds them fits one chunk."""
    sections, units = outlined.sections, outlined.analysis.units
    marks = text.ruler[units.starts]
    sizes = marks[sections.end_units] - marks[sections.start_units]
    whole = np.repeat(np.diff(marks[units.offsets]), np.diff(sections.offsets))
    is_split = np.where(sections.parents >= 0, sizes[sections.parents], whole) > rooms
    is_outermost = sections.levels == gaps.levels[sections.start_units]
    is_major = (sections.levels == 1) | (sections.heading_blocks >= 0)
    is_firm = np.zeros(len(gaps.levels), np.bool_)
    is_firm[sections.start_units[is_outermost & is_major & is_split]] = True
    return is_firm


@kernel
def _split_units(text: Measured, rooms: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The starts of pieces that each fit, and each unit's first piece. Both close with the end."""
    starts = np.empty(len(text.data) + len(rooms), np.int32)
    firsts, count = np.empty(len(rooms) + 1, np.int64), 0
    for unit in range(len(rooms)):
        start, end = np.int64(text.unit_starts[unit]), np.int64(text.unit_starts[unit + 1])
        firsts[unit], starts[count] = count, start
        count += 1
        while text.ruler[end] - text.ruler[start] > rooms[unit]:
            starts[count] = start = best_cut(text, start, end, np.int64(rooms[unit]), least)
            count += start < end
    firsts[-1], starts[count] = count, text.unit_starts[-1]
    return starts[: count + 1].copy(), firsts


@kernel
def _join_neighbours(ruler: np.ndarray, pieces: _Chain, closing: np.ndarray) -> None:
    """Join what fits. Across a section boundary that is only whole sections of one parent."""
    for right in closing:
        left, after = pieces.befores[right], pieces.afters[right]
        if max(pieces.levels[left], pieces.levels[after]) <= pieces.levels[right]:
            _join_if_fitting(ruler, pieces, right)


@kernel
def _absorb_scraps(text: Measured, pieces: _Chain, closing: np.ndarray, least: int) -> None:
    """Join each piece under `least` to a neighbour, or else share the two's text more evenly."""
    ruler, starts = text.ruler, pieces.starts
    for right in closing:
        if pieces.afters[right] < 0:
            continue
        left = pieces.befores[right]
        start, end = np.int64(starts[left]), np.int64(starts[pieces.afters[right]])
        smaller = _smaller_side(ruler, start, starts[right], end)
        if smaller >= least or _join_if_fitting(ruler, pieces, right):
            continue
        room = np.int64(min(pieces.rooms[left], pieces.rooms[right]))
        if smaller < room // 2:
            cut = best_cut(text, start, end, room, max(least, ruler[end] - ruler[start] - room))
            if ruler[end] - ruler[cut] <= room and _smaller_side(ruler, start, cut, end) > smaller:
                starts[right] = cut
                pieces.rooms[left] = pieces.rooms[right] = room


@inlined
def _smaller_side(ruler: np.ndarray, start: int, cut: int, end: int) -> int:
    return min(ruler[cut] - ruler[start], ruler[end] - ruler[cut])


@inlined
def _join_if_fitting(ruler: np.ndarray, pieces: _Chain, right: int) -> bool:
    left, after = pieces.befores[right], pieces.afters[right]
    room = min(pieces.rooms[left], pieces.rooms[right])
    if ruler[pieces.starts[after]] - ruler[pieces.starts[left]] > room:
        return False
    pieces.rooms[left], pieces.afters[left], pieces.befores[after] = room, after, left
    pieces.afters[right] = -1
    return True
