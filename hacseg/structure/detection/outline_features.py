"""What the run of a document's headings says of each one's level, where they all look alike."""

import numpy as np

from hacseg.structure.detection.document_features import combined
from hacseg.structure.detection.line_features import LAYOUT, LOG_SCALE

_ROW_BITS = 16
ROWS = 1 << _ROW_BITS
_WORD_COUNT, _CAPITALIZED, _DIGITS = 1, 4, 6  # columns of `line_features`, as are these
_FIRST_WORD, _LAST_WORD, _NEXT_WORDS = LAYOUT, LAYOUT + 1, (-1, -2)
_NEIGHBOURS = np.array([-2, -1, 0, 1])[:, None]


def outline_features(headings: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Each heading's rows of an embedding, from its `CANDIDATE` and its `line_features`."""
    documents, places = headings["document"], np.arange(len(headings))
    firsts, ends = (documents.searchsorted(documents, side) for side in ("left", "right"))  # type: ignore[call-overload]
    has_child = np.append(headings["after"][:-1] == headings["first"][1:], False)
    is_child = np.append(False, has_child[:-1])
    columns = features.T.astype(np.int64)
    titles, count = headings["text"].view(np.int64), columns[_WORD_COUNT]
    form = 4 * count + 2 * has_child + is_child
    own = np.array([titles, columns[_FIRST_WORD], columns[_LAST_WORD], form, columns[_DIGITS]])
    others = places + _NEIGHBOURS
    around = own.take(others, axis=1, mode="clip")
    shared = (around[1:3] == own[1:3, None]) * np.array([1, 2])[:, None, None]
    around = np.concatenate([around, [shared.sum(axis=0) + 4 * (around[3] >> 2 == count)]])
    around *= (firsts <= others) & (others < ends)
    # The last heading that was followed at once by another is known to have children.
    parents = np.maximum.accumulate(np.where(np.roll(has_child & ~is_child, 1), places - 1, -1))
    has_parent, stacks = parents >= firsts, np.append(0, has_child.cumsum())
    sizes = (np.roll(headings["title_start"], -1) - headings["title_end"]) * (places + 1 < ends)
    rest = [
        *columns[[*_NEXT_WORDS, _CAPITALIZED]],
        titles[parents] * has_parent,
        np.minimum(places - parents, 9) * has_parent,
        8 * (places - firsts) // (ends - firsts) + 8 * np.minimum((ends - firsts) // 4, 6),
        np.minimum(ends - places, 6),
        20 * (stacks[ends] - stacks[firsts]) // (ends - firsts),
        LOG_SCALE.take(sizes // 16, mode="clip") // 2,
    ]
    values = np.concatenate([around.reshape(-1, len(places)), rest]).T
    keys = combined(np.arange(1, 1 + values.shape[1], dtype=np.uint64), values)
    return (keys >> np.uint64(64 - _ROW_BITS)).astype(np.uint16, order="C")
