"""Cutting the tree: which gaps become boundaries, and how they rank in the outline."""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from hacseg.compiled import kernel
from hacseg.settings import Settings
from hacseg.structure.merging import Merges
from hacseg.text.analysis import Analysis

LEARNED_LEVELS = 3
_BLANK = ord(" ")
_PIECES_OF_LONG_SECTION = 12  # at most, in one that is just long enough to be divided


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
    is_cut = is_author | _inferred_cuts(clustering, analysis, is_author, settings.subdivide_words)
    if settings.n_segments or settings.granularity != 1:
        wanted = _segments_wanted(is_cut, is_author, units.offsets, settings)
        _cut_into(wanted, units.offsets, order, is_cut)
    if settings.method == "paper":
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order), 0, -1)
    else:
        ranks = np.where(proposed > 0, proposed, LEARNED_LEVELS).astype(np.int32)
    return ranks * is_cut


def _inferred_cuts(
    clustering: Clustering, analysis: Analysis, is_author: np.ndarray, long_section: int
) -> np.ndarray:
    """Those proposed in a document with no headings, and some in each long section of prose."""
    is_proposed = clustering.proposed_levels > 0
    if not is_author.any():
        return is_proposed
    units, opens = analysis.units, is_author.copy()
    opens[units.offsets[:-1]] = True
    edges = np.append(np.flatnonzero(opens), len(opens))
    is_headed = np.append(is_author, False)[edges]
    is_headed = is_headed[:-1] | is_headed[1:]
    is_cut = is_proposed & np.repeat(~is_headed, np.diff(edges))
    is_long = np.diff(units.words[edges]) >= (long_section or np.inf)
    for section in np.flatnonzero(is_headed & is_long).tolist():
        first, last = edges[section : section + 2]
        if _is_prose(analysis, units.words[first], units.words[last]):
            shortest = long_section // _PIECES_OF_LONG_SECTION
            is_cut[_spaced_cuts(clustering, units.words, first, last, shortest)] = True
    return is_cut


def _spaced_cuts(
    clustering: Clustering, words: np.ndarray, first: int, last: int, shortest: int
) -> list[int]:
    """The proposed cuts, strongest first, that leave `shortest` words on both sides."""
    levels = clustering.proposed_levels
    gaps = first + 1 + np.flatnonzero(levels[first + 1 : last])
    gaps = gaps[np.lexsort((clustering.merges.proximities[gaps], levels[gaps]))]
    edges, cuts = words[[first, last]].tolist(), []
    for gap, word in zip(gaps.tolist(), words[gaps].tolist(), strict=True):
        after = bisect(edges, word, hi=len(edges) - 1)
        if min(word - edges[after - 1], edges[after] - word) >= shortest:
            edges.insert(after, word)
            cuts.append(gap)
    return cuts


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
