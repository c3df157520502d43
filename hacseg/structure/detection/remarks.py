"""Telling a short remark, such as "Thanks!", from a heading."""

import numpy as np

from hacseg.structure.detection.lines import EDGE
from hacseg.structure.detection.shapes import QUESTION, STOP

_FEWEST_IN_OUTLINE = 3  # headings; among so many, one may end as a sentence does


def without_remarks(lines: np.ndarray, rows: np.ndarray, found: np.ndarray) -> np.ndarray:
    """`found` marks some `CANDIDATE`s as headings. Drop the plain sentences that stand alone."""
    headings = rows.compress(found)
    documents, first = headings["document"], lines.take(headings["first"])
    is_plain = (headings["mark"] | headings["underline"] | headings["numbering"]) == 0
    # A title line may ask or exclaim.
    is_sentence = (first["last"] == STOP) | (
        (first["last"] == QUESTION) & (first["blanks"] != EDGE)
    )
    is_alone = np.bincount(documents)[documents] < _FEWEST_IN_OUTLINE
    found = found.copy()
    found[found] = ~(is_plain & (headings["is_capitals"] == 0) & is_sentence & is_alone)
    return found
