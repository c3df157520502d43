"""Filling the holes in a run of numbered headings: 4.1 needs a 4 before it, and 3 a 2."""

import numpy as np

from hacseg.structure.detection.numbering import DECIMAL, PATH_BITS

# The least logits. A missing parent is nearly always there, and a missing sibling only often.
_LEAST_FOR_PARENT, _LEAST_FOR_SIBLING = -8.0, -3.0
_FARTHEST = 200  # numbered lines, which bounds the time


def with_missing_numbers(rows: np.ndarray, logits: np.ndarray, found: np.ndarray) -> np.ndarray:
    """`found` marks some `CANDIDATE`s as headings. Add the best line for each number they skip."""
    numbered = (rows["numbering"] == DECIMAL) & (logits > _LEAST_FOR_PARENT)
    if not (numbered & found).any():
        return found
    places = numbered.nonzero()[0]
    lines = rows[places][["document", "series", "depth", "path"]].tolist()
    scores, is_heading = logits[places].tolist(), found[places].tolist()
    for index in reversed(range(len(lines))):  # backwards, so that each addition is followed up
        if is_heading[index] and (best := _missing(index, lines, scores, is_heading)) is not None:
            is_heading[best] = True
    found = found.copy()
    found[places] = is_heading
    return found


def _missing(
    index: int, lines: list[tuple], scores: list[float], is_heading: list[bool]
) -> int | None:
    """The likeliest line with the number before this heading's, unless a heading has it."""
    document, series, depth, path = lines[index]
    has_sibling = path % (1 << PATH_BITS) > 1
    if not has_sibling and depth == 1:
        return None
    wanted = (depth, path - 1) if has_sibling else (depth - 1, path >> PATH_BITS)
    best, least = None, _LEAST_FOR_SIBLING if has_sibling else _LEAST_FOR_PARENT
    for other in range(index - 1, max(index - _FARTHEST, -1), -1):
        if lines[other][0] != document:
            break
        is_wanted = lines[other][2:] == wanted and (lines[other][1] == series or not has_sibling)
        if is_heading[other] and is_wanted:
            return None
        if is_heading[other] and (lines[other][2] <= depth or not has_sibling):
            break
        if is_wanted and scores[other] > least:
            best, least = other, scores[other]
    return best
