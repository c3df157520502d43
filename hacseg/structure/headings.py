"""The author's headings, placed on units and nested."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import kernel
from hacseg.structure.merging import HIGHEST_TIER
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import sizes_of
from hacseg.text.characters import skip_space
from hacseg.text.document import BlockKind

_DEEPEST_TIERED = 12  # the tiers below belong to the methods


class Headings(NamedTuple):
    """In text order. Several may open one unit, each deeper than the last."""

    blocks: np.ndarray
    units: np.ndarray
    depths: np.ndarray  # 1 for the outermost, whatever level the author started from


_NO_HEADINGS = Headings(*np.empty((3, 0), np.int64))


def place_headings(analysis: Analysis, wanted: bool) -> Headings:
    blocks = analysis.blocks
    if not (wanted and len(blocks.kinds)):
        return _NO_HEADINGS
    chosen = np.flatnonzero(blocks.kinds == BlockKind.HEADING)
    openings = _openings(analysis.texts.data, blocks.starts[chosen], blocks.ends[chosen])
    units = np.searchsorted(analysis.units.starts[:-1], openings, side="right") - 1
    documents = np.searchsorted(blocks.offsets, chosen, side="right")
    return Headings(chosen, units, heading_depths(documents, blocks.levels[chosen]))


def lone_top_headings(headings: Headings, documents: np.ndarray) -> np.ndarray:
    """Per document, the block of a heading that opens it and spans all of it, or -1."""
    is_top = headings.depths == 1
    units, blocks = headings.units[is_top], headings.blocks[is_top]
    firsts = units.searchsorted(documents)
    is_lone = (sizes_of(firsts) == 1) & (np.append(units, -1)[firsts[:-1]] == documents[:-1])
    return np.where(is_lone, np.append(blocks, -1)[firsts[:-1]], -1)


def heading_tiers(headings: Headings, documents: np.ndarray) -> np.ndarray:
    """Per gap, 0 or a tier that keeps it open until all within the heading's section has merged."""
    tiers = np.zeros(documents[-1], np.int8)
    if not len(headings.units):
        return tiers
    ranked = HIGHEST_TIER + 1 - np.minimum(headings.depths, _DEEPEST_TIERED)
    np.maximum.at(tiers, headings.units, ranked.astype(np.int8))
    tiers[documents[:-1]] = 0
    return tiers


@kernel
def _openings(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Where blocks begin after their indent, which belongs to the unit before."""
    for block in range(len(starts)):
        opening = skip_space(data, np.int64(starts[block]), np.int64(ends[block]))[0]
        if opening < ends[block]:
            starts[block] = opening
    return starts


@kernel
def heading_depths(documents: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """How many headings of its document are open at each one, itself included."""
    depths, open_levels = np.empty(len(levels), np.int64), np.empty(len(levels), np.int8)
    depth = 0
    for heading in range(len(levels)):
        if heading and documents[heading] != documents[heading - 1]:
            depth = 0
        while depth and open_levels[depth - 1] >= levels[heading]:
            depth -= 1
        open_levels[depth] = levels[heading]
        depths[heading] = depth = depth + 1
    return depths
