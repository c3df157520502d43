"""From each gap's chances of a heading to boundaries and their levels."""

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.structure.learned.network import ANY_HEADING, TOP_HEADING, UPPER_HEADING

# F1 is best where a cut needs about half the F1 that one can reach.
_ANY_THRESHOLD, _TOP_THRESHOLD = 0.32, 0.27
_PK_WEIGHT = 0.6
_WIDEST_WINDOW = 64  # units
_HOPELESS = 0.05


def proposed_levels(documents: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Per gap: the level of the heading that an author would put there, or 0."""
    heading = chances[:, ANY_HEADING]
    levels = np.where(2 * chances[:, UPPER_HEADING] > heading, 2, 3) * (heading > _ANY_THRESHOLD)
    levels[_top_boundaries(documents, chances[:, TOP_HEADING].copy())] = 1
    levels[documents[:-1]] = 0
    return levels.astype(np.int8)


@kernel
def _top_boundaries(documents: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The gaps with the best mix of expected hits and expected Pk, by dynamic programming.

    Pk makes one cut stand for a cluster of doubtful neighbours, which a threshold cannot.
    """
    chosen = np.zeros(len(chances), np.bool_)
    gains, best = np.zeros(len(chances)), np.zeros(len(chances))
    previous = np.empty(len(chances), np.int64)
    for document in range(len(documents) - 1):
        first, last = documents[document], documents[document + 1]
        window = _window_gains(chances, first, last, gains)
        distant = final = first  # the best last cut out of the window's reach, and of all
        for gap in range(first + 1, last):
            if gap - window > first and best[gap - window] > best[distant]:
                distant = gap - window
            best[gap] = -np.inf
            if chances[gap] < _HOPELESS:
                continue
            reach = max(gap - window, first)
            for other in range(reach, gap):
                earlier = distant if other == reach else other
                value = best[earlier] + _PK_WEIGHT * (gains[gap] - gains[other])
                if value + chances[gap] - _TOP_THRESHOLD > best[gap]:
                    best[gap], previous[gap] = value + chances[gap] - _TOP_THRESHOLD, earlier
            if best[gap] > best[final]:
                final = gap
        while final != first:
            chosen[final], final = True, previous[final]
    return chosen


@inlined
def _window_gains(chances: np.ndarray, first: int, last: int, gains: np.ndarray) -> int:
    """Pk's expected window. `gains[u]` sums what cuts gain in the windows starting before u."""
    segments = 1.0
    for gap in range(first + 1, last):
        segments += chances[gap]
    window = max(1, min(int((last - first) / segments / 2 + 0.5), _WIDEST_WINDOW))
    for start in range(first, last - 1):
        uncut = 1.0
        for gap in range(start + 1, min(start + window + 1, last)):
            uncut *= 1 - chances[gap]
        gains[start + 1] = gains[start] + (1 - 2 * uncut) / window * (start + window < last)
    return window
