"""From ranked boundaries and the author's headings to nested sections."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.structure.headings import Headings

INFERRED, OPENING_TEXT = -1, -2  # in place of a heading's block


class Sections(NamedTuple):
    """Sections, each before its children; document `d` has `offsets[d]:offsets[d + 1]`."""

    offsets: np.ndarray
    start_units: np.ndarray
    end_units: np.ndarray
    levels: np.ndarray
    parents: np.ndarray  # -1 at level 1
    heading_blocks: np.ndarray  # the author's heading, or else one of the two above


def leaves_of(sections: Sections) -> np.ndarray:
    """The sections that are segments."""
    is_leaf = np.ones(len(sections.levels), np.bool_)
    is_leaf[:-1] = sections.levels[1:] <= sections.levels[:-1]
    return is_leaf.nonzero()[0].astype(np.int32)


def nest_sections(
    documents: np.ndarray, ranks: np.ndarray, headings: Headings, max_levels: int
) -> Sections:
    if len(headings.units):  # `n_segments` may have merged across some
        kept = (ranks[headings.units] > 0) | np.isin(headings.units, documents)
        headings = Headings(*(column[kept] for column in headings))
    capacity = 2 * (np.count_nonzero(ranks) + len(headings.units) + len(documents))
    sections = Sections(np.zeros(len(documents), np.int32), *np.empty((5, capacity), np.int32))
    _open_sections(sections, documents, ranks, headings, max_levels)
    sections = Sections(
        sections.offsets, *(column[: sections.offsets[-1]] for column in sections[1:])
    )
    _close_sections(sections, documents)
    return sections


@kernel
def _open_sections(
    sections: Sections,
    documents: np.ndarray,
    ranks: np.ndarray,
    headings: Headings,
    max_levels: int,
) -> None:
    """Write each section's start and level, one stretch between headings at a time."""
    gap_levels = np.zeros(len(ranks), np.int32)
    count = heading = 0
    for document in range(len(documents) - 1):
        start, last = np.int64(documents[document]), np.int64(documents[document + 1])
        while start < last:
            level, levels_left, end = 0, max_levels, last
            while heading < len(headings.units) and headings.units[heading] == start:
                level = headings.depths[heading]
                count = _open(sections, count, start, level, headings.blocks[heading])
                heading += 1
            if heading < len(headings.units) and headings.units[heading] < last:
                end = headings.units[heading]
                if headings.depths[heading] > level:  # the text before a first subheading
                    level, levels_left = level + 1, max(max_levels - 1, 1)
                    kind = OPENING_TEXT if level > 1 else INFERRED
                    count = _open(sections, count, start, level, kind)
            if level > 1:  # under deep headings, inference adds few levels
                levels_left = max(min(levels_left, max_levels + 1 - level), 1)
            _assign_levels(ranks, gap_levels, start, end, levels_left)
            count = _open_inferred(sections, count, gap_levels, start, end, level)
            start = end
        sections.offsets[document + 1] = count


@inlined
def _open(sections: Sections, count: int, unit: int, level: int, block: int) -> int:
    sections.start_units[count], sections.levels[count] = unit, level
    sections.heading_blocks[count] = block
    return count + 1


@inlined
def _assign_levels(ranks: np.ndarray, levels: np.ndarray, start: int, end: int, limit: int) -> None:
    """Split each section at its lowest-ranked boundaries; the last level takes all that remain."""
    for level in range(1, limit + 1):
        opening, lowest = start, 0
        for gap in range(start + 1, end + 1):
            if gap == end or levels[gap]:
                for inner in range(opening + 1, gap):
                    if ranks[inner] and (ranks[inner] == lowest or level == limit):
                        levels[inner] = level
                opening, lowest = gap, 0
            elif ranks[gap] and (not lowest or ranks[gap] < lowest):
                lowest = ranks[gap]


@inlined
def _open_inferred(
    sections: Sections, count: int, levels: np.ndarray, start: int, end: int, base: int
) -> int:
    """Open the sections of `start:end` under `base`. A segment is as deep as its deeper edge."""
    opening = start
    for gap in range(start + 1, end + 1):
        if gap == end or levels[gap]:
            deepest = max(levels[opening], levels[gap] if gap < end else 0, 0 if base else 1)
            for level in range(max(levels[opening], 1), deepest + 1):
                count = _open(sections, count, opening, base + level, INFERRED)
            opening = gap
    return count


@kernel
def _close_sections(sections: Sections, documents: np.ndarray) -> None:
    """Write each section's parent and end."""
    for document in range(len(documents) - 1):
        innermost = -1
        for section in range(sections.offsets[document], sections.offsets[document + 1]):
            while innermost >= 0 and sections.levels[innermost] >= sections.levels[section]:
                sections.end_units[innermost] = sections.start_units[section]
                innermost = sections.parents[innermost]
            sections.parents[section] = innermost
            sections.end_units[section] = documents[document + 1]
            innermost = section
