"""Cutting the tree: which gaps become boundaries, and how they rank in the outline."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import kernel
from hacseg.settings import Settings
from hacseg.structure.merging import Merges
from hacseg.text.analysis import Analysis

LEARNED_LEVELS = 3
_BLANK = ord(" ")


class Clustering(NamedTuple):
    """What a method makes of a batch. It is stored whole, so that it can be cut again."""

    merges: Merges
    proposed_levels: np.ndarray  # per gap: 0 for no boundary; the paper's rules say only 1


def cut_ranks(
    clustering: Clustering, analysis: Analysis, author_tiers: np.ndarray, settings: Settings
) -> np.ndarray:
    """Per gap, 0 for no boundary, else a rank: within a section the lowest ranks split it first."""
    order, proposed = clustering.merges.order, clustering.proposed_levels
    units, is_author = analysis.units, author_tiers > 0
    may_be_cut = _may_be_cut(analysis, is_author, settings.subdivide_words)
    is_cut = is_author | ((proposed > 0) & may_be_cut)
    if settings.n_segments or settings.granularity != 1:
        wanted = _segments_wanted(is_cut, is_author, units.offsets, settings)
        _cut_into(wanted, units.offsets, order, is_cut)
    if settings.method == "paper":
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order), 0, -1)
    else:
        ranks = np.where(proposed > 0, proposed, LEARNED_LEVELS).astype(np.int32)
    return ranks * is_cut


def _may_be_cut(analysis: Analysis, is_author: np.ndarray, long_section: int) -> np.ndarray:
    """Per gap, whether it lies in a long section of prose, or in a document with no headings."""
    if not is_author.any():
        return ~is_author
    units, opens = analysis.units, is_author.copy()
    opens[units.offsets[:-1]] = True
    edges = np.append(np.flatnonzero(opens), len(opens))
    is_divided = np.append(is_author, False)[edges]
    words = units.words[edges]
    is_long = np.diff(words) >= (long_section or np.inf)
    for section in np.flatnonzero(is_long).tolist():
        is_long[section] = _is_prose(analysis, words[section], words[section + 1])
    return np.repeat(is_long | ~(is_divided[:-1] | is_divided[1:]), np.diff(edges))


def _is_prose(analysis: Analysis, first: int, last: int) -> bool:
    """Whether most words lead straight to the next. In an index, a table or code, few do."""
    ends = analysis.words.ends[first : last - 1]
    gaps = analysis.words.starts[first + 1 : last] - ends
    is_running = (gaps <= 0) | ((gaps == 1) & (analysis.texts.data[ends] <= _BLANK))
    return 2 * int(np.count_nonzero(is_running)) >= len(ends)


def _segments_wanted(
    is_cut: np.ndarray, is_author: np.ndarray, documents: np.ndarray, settings: Settings
) -> np.ndarray:
    if settings.n_segments:
        return np.full(len(documents) - 1, min(settings.n_segments, len(is_cut)))
    found, written = (
        1 + np.add.reduceat(gaps, documents[:-1], dtype=int) for gaps in (is_cut, is_author)
    )
    scaled = np.rint(np.minimum(found * settings.granularity, len(is_cut)))
    return np.maximum(scaled.astype(int), written)


@kernel
def _cut_into(
    wanted: np.ndarray, documents: np.ndarray, order: np.ndarray, is_cut: np.ndarray
) -> None:
    """Drop the boundaries that merged first, or add the gaps that merged last."""
    for document in range(len(wanted)):
        first, last = documents[document], documents[document + 1]
        segments = 1
        for gap in range(first + 1, last):
            segments += is_cut[gap]
        for step in range(first + 1, last):
            if segments > wanted[document] and is_cut[order[step]]:
                is_cut[order[step]] = False
                segments -= 1
        for step in range(last - 1, first, -1):
            if segments < wanted[document] and not is_cut[order[step]]:
                is_cut[order[step]] = True
                segments += 1
