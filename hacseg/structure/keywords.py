"""Each section's keywords: good names that it uses early and often, and other sections less."""

from typing import Any

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.structure.outline import Sections
from hacseg.text.analysis import Analysis

KEYWORDS = 5

_LAST = 1023
_EARLINESS = ((np.arange(_LAST + 1) + 3) ** -0.6).astype(np.float32)  # by words into the section
_DISTINCTION = ((np.arange(_LAST + 1) + 1) ** -0.25).astype(np.float32)  # by count in the document


@kernel
def find_keywords(sections: Sections, analysis: Analysis) -> np.ndarray:
    """Shape (sections, KEYWORDS): the first word of each of the best terms, or -1."""
    entries, term_counts = analysis.entries, analysis.terms.counts
    keywords = np.full((len(sections.levels), KEYWORDS), -1, np.int32)
    counts, firsts = np.zeros(len(term_counts), np.int32), np.empty(len(term_counts) + 1, np.int32)
    scores = np.empty(len(term_counts), np.float32)
    score_bits = scores.view(np.int32)
    for section in range(len(keywords)):
        first_unit, distinct = sections.start_units[section], np.uint64(0)
        start, end = entries.offsets[first_unit], entries.offsets[sections.end_units[section]]
        for entry in range(np.uint64(start), np.uint64(end)):
            term = np.uint64(entries.terms[entry])
            firsts[distinct] = entry
            distinct += np.uint64(counts[term] == 0)
            counts[term] += entries.counts[entry]
        for index in range(distinct):
            first = np.uint64(firsts[index])
            term, word = np.uint64(entries.terms[first]), entries.words[first]
            scores[index] = (
                np.float32(counts[term])
                * analysis.spellings.naming_weights[
                    np.uint64(analysis.word_spellings[np.uint64(word)])
                ]
                * _EARLINESS[np.uint64(min(word - analysis.units.words[first_unit], _LAST))]
                * _DISTINCTION[np.uint64(min(term_counts[term], _LAST))]
            )
            counts[term] = 0
        for place in range(KEYWORDS):
            best = _take_best(score_bits, distinct)
            if best >= 0:
                keywords[section, place] = entries.words[firsts[best]]
    return keywords


@inlined
def _take_best(scores: np.ndarray, count: int) -> int:
    """Zero the first highest score and give its index, or -1 if all are zero.

    Positive floats order as their bits do, and a maximum of integers vectorizes.
    """
    best: Any = 0
    for index in range(count):
        best = max(best, np.int64(scores[index]) << 32 | (0xFFFFFFFF - np.int64(index)))
    if not best >> 32:
        return -1
    scores[0xFFFFFFFF - (best & 0xFFFFFFFF)] = 0
    return 0xFFFFFFFF - (best & 0xFFFFFFFF)
