"""From each gap's probabilities of a heading to boundaries and their levels."""

from typing import Any, NamedTuple

import numpy as np

from hacseg.compiled import in_place, inlined
from hacseg.structure.learned.network import ANY_HEADING, TOP_HEADING, UPPER_HEADING
from hacseg.text.buffers import sizes_of

_WIDEST_WINDOW = 64  # units
_LEAST_PROBABILITY = 0.05  # of a gap worth considering, in a document that the model is sure of
_USUAL_CONFIDENCE, _PRIOR_BOUNDARIES = 0.4, 0.5


class Decoding(NamedTuple):
    """How probabilities become boundaries. A model's file holds its own, so its results last."""

    # F1 is best where a cut needs about half the F1 that one can reach.
    any_threshold: float = 0.32
    top_threshold: float = 0.27
    pk_weight: float = 0.6  # how much Pk counts beside hits, at the top level
    adaptation: float = 0.6  # from 0 to 1: how far the thresholds fall where the model is unsure
    most_words: float = 3000.0  # a longer segment is always cut


def proposed_levels(
    documents: np.ndarray, words: np.ndarray, probabilities: np.ndarray, decoding: Decoding
) -> np.ndarray:
    """Per gap: the level of the heading that an author would put there, or 0.

    Unit `u` has the words `words[u]:words[u + 1]`.
    """
    heading, top = (probabilities[:, column].copy() for column in (ANY_HEADING, TOP_HEADING))
    is_cut, is_top = np.zeros((2, len(heading)), np.bool_)
    scratch = *np.zeros((2, len(heading))), np.empty(len(heading), np.int64)
    for values, threshold, pk_weight, chosen in (
        (heading, decoding.any_threshold, 0.0, is_cut),
        (top, decoding.top_threshold, decoding.pk_weight, is_top),
    ):
        _choose(documents, values, threshold, pk_weight, decoding.adaptation, *scratch, chosen)
    is_cut |= is_top
    if words[-1] - words[0] > decoding.most_words:
        is_cut[documents[:-1]] = True
        _cut_long_segments(is_cut, words, heading, decoding.most_words)
    levels = (
        np.where(2 * probabilities[:, UPPER_HEADING] > heading, np.int8(2), np.int8(3)) * is_cut
    )
    levels[is_top] = 1
    levels[documents[:-1]] = 0
    return levels


def _cut_long_segments(
    is_cut: np.ndarray, words: np.ndarray, probabilities: np.ndarray, most_words: float
) -> None:
    """Cut each at the likeliest gap away from its ends, until all are short enough."""
    edges = np.append(np.flatnonzero(is_cut), len(is_cut))
    long = np.flatnonzero(sizes_of(words[edges]) > most_words)
    pending = list(zip(edges[long], edges[long + 1], strict=True))
    while pending:
        start, end = pending.pop()
        if words[end] - words[start] > most_words and end - start > 1:
            margin = (end - start) // 5
            first = start + 1 + margin
            gap = first + probabilities[first : end - margin].argmax()
            is_cut[gap] = True
            pending += [(start, gap), (gap, end)]


@in_place
def _choose(
    documents: np.ndarray,
    probabilities: np.ndarray,
    threshold: float,
    pk_weight: float,
    adaptation: float,
    gains: np.ndarray,
    best: np.ndarray,
    previous: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Mark the gaps with the best mix of expected hits and expected Pk, by dynamic programming.

    Pk makes one cut stand for a cluster of doubtful neighbours, which a threshold cannot. In
    speech no single gap is likely, so there a cut with no other near it needs less.
    """
    for document in range(len(documents) - 1):
        first: Any = np.int64(documents[document])
        last: Any = np.int64(documents[document + 1])
        expected = squares = 0.0
        for gap in range(first + 1, last):
            expected += probabilities[gap]
            squares += probabilities[gap] * probabilities[gap]
        confidence = (squares / _USUAL_CONFIDENCE + _PRIOR_BOUNDARIES) / (
            expected + _PRIOR_BOUNDARIES
        )
        relief = adaptation * max(1 - confidence, 0.0)
        window = max(1, min(int((last - first) / (expected + 1) / 2 + 0.5), _WIDEST_WINDOW))
        _window_gains(probabilities, first, last, window, gains)
        distant = final = first  # the best last cut out of the window's reach, and of all
        for gap in range(first + 1, last):
            if gap - window > first and best[gap - window] > best[distant]:
                distant = gap - window
            best[gap] = -np.inf
            if probabilities[gap] < _LEAST_PROBABILITY * (1 - relief):
                continue
            reach = max(gap - window, first)
            for other in range(reach, gap):
                earlier = distant if other == reach else other
                value = best[earlier] + pk_weight * (gains[gap] - gains[other])
                value += probabilities[gap] - threshold * (1 - relief * (other == gap - window))
                if value > best[gap]:
                    best[gap], previous[gap] = value, earlier
            if best[gap] > best[final]:
                final = gap
        while final != first:
            chosen[final], final = True, previous[final]


@inlined
def _window_gains(
    probabilities: np.ndarray, first: int, last: int, window: int, gains: np.ndarray
) -> None:
    """`gains[u]` sums what cuts gain in expected Pk, in the windows that start before `u`."""
    for start in range(first, last - 1):
        uncut = 1.0
        for gap in range(start + 1, min(start + window + 1, last)):
            uncut *= 1 - probabilities[gap]
        gains[start + 1] = gains[start] + (1 - 2 * uncut) / window * (start + window < last)
