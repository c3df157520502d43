"""Each section's keywords: the terms that are frequent in it, rare elsewhere, and good names."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.structure.outline import Sections
from hacseg.text.analysis import Analysis
from hacseg.text.tags import UNKNOWN
from hacseg.text.terms import Entries, Terms
from hacseg.text.vocabulary import Spellings

KEYWORDS = 5
_LONGEST_KEYWORD = 40  # letters

# By word class, in the order of `tags`: nouns make the best names.
_CLASS_WEIGHTS = np.array([0.01, 1.0, 1.0, 0.5, 0.2, 0.02], np.float32)
_IDF_FLOOR, _IDF_CEILING = 0.5, 3.0  # being rare beyond this makes no better a name
_BASE_HEADING_RATE = 0.01
_OPENING_BONUS = 1.0  # occurrences' worth, for a term in the section's first unit


class Keywords(NamedTuple):
    """Per section, its best `KEYWORDS` terms, best first."""

    words: np.ndarray  # each term's first word in the section, or -1
    scores: np.ndarray


def naming_weights(analysis: Analysis) -> np.ndarray:
    """Per term, how well it would name a section, wherever it occurs."""
    return _naming_weights(
        analysis.terms, analysis.entries, analysis.word_spellings, analysis.spellings
    )


@kernel
def _naming_weights(
    terms: Terms, entries: Entries, word_spellings: np.ndarray, spellings: Spellings
) -> np.ndarray:
    first_words = np.empty(len(terms.idf), np.int32)
    for entry in range(len(entries.terms) - 1, -1, -1):
        first_words[np.uint64(entries.terms[entry])] = entries.words[entry]
    weights = np.empty(len(terms.idf), np.float32)
    for term in range(len(weights)):
        spelling = np.uint64(word_spellings[np.uint64(first_words[term])])
        word_class, length = spellings.classes[spelling], spellings.lengths[spelling]
        weight = _CLASS_WEIGHTS[np.uint64(word_class)]
        # Where no lexicon helps, short words in lower case are mostly function words.
        is_plain = (word_class == UNKNOWN) & (not spellings.capitalized[spelling])
        weight *= min(length / 7, 1) ** 2 if is_plain else min(length / 3, 1) ** 2
        weight *= length <= _LONGEST_KEYWORD
        weight *= _IDF_FLOOR * (terms.idf[term] > 0.1) + min(terms.idf[term], _IDF_CEILING) + 1e-3
        rate = _BASE_HEADING_RATE + spellings.heading_rates[spelling]
        weights[term] = weight * np.sqrt(rate / terms.counts[term])
    return weights


@kernel
def find_keywords(sections: Sections, entries: Entries, weights: np.ndarray) -> Keywords:
    size = len(sections.levels)
    keywords = Keywords(
        np.full((size, KEYWORDS), -1, np.int32), np.zeros((size, KEYWORDS), np.float32)
    )
    counts, firsts = np.zeros(len(weights), np.float32), np.empty(len(weights) + 1, np.int32)
    for section in range(size):
        start = np.uint64(entries.offsets[sections.start_units[section]])
        opening_end = entries.offsets[sections.start_units[section] + 1]
        distinct = 0
        for entry in range(start, np.uint64(entries.offsets[sections.end_units[section]])):
            term = np.uint64(entries.terms[entry])
            firsts[np.uint64(distinct)] = entry
            distinct += counts[term] == 0
            counts[term] += entries.counts[entry]
        lowest = np.float32(0)
        for index in range(distinct):
            entry = np.uint64(firsts[index])
            term = np.uint64(entries.terms[entry])
            count = counts[term] + np.float32(_OPENING_BONUS) * (firsts[index] < opening_end)
            score = count * weights[term]
            counts[term] = 0
            if score > lowest:
                lowest = _insert(keywords, section, entries.words[entry], score)
    return keywords


@inlined
def _insert(keywords: Keywords, section: int, word: int, score: float) -> float:
    """Put a word in its place among a section's best; give the lowest score left."""
    words, scores, place = keywords.words, keywords.scores, KEYWORDS - 1
    while place and scores[section, place - 1] < score:
        words[section, place], scores[section, place] = (
            words[section, place - 1],
            scores[section, place - 1],
        )
        place -= 1
    words[section, place], scores[section, place] = word, score
    return scores[section, KEYWORDS - 1]
