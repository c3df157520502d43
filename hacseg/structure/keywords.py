"""Each section's keywords: good names that it uses early and often.

Nothing outside a section is read, so that an edit elsewhere cannot change them.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hacseg.compiled import in_place
from hacseg.structure.windows import Windows
from hacseg.structure.wording import GLUE, Wording
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import gather, list_array, offsets_of, string_array
from hacseg.text.title_model import TitleModel

KEYWORDS = 5
MOST_COUNTED = 15
_WRITTEN_IN_PAIRS, _MOST_PAIRS = ("ja", "zh"), 16
_CODE_FACTOR = 0.01  # words in code blocks are a last resort


class Bags(NamedTuple):
    """Section `s` has the distinct terms `offsets[s]:offsets[s + 1]`."""

    offsets: np.ndarray
    words: np.ndarray  # the term's first word in the section
    counts: np.ndarray


class Keywords(NamedTuple):
    """Shape (sections, KEYWORDS), best first."""

    words: np.ndarray  # the term's first word in the section, or -1
    odds: np.ndarray  # that an author's heading would hold it


def count_section_terms(wording: Wording, windows: Windows) -> Bags:
    firsts, ends = windows.firsts, windows.ends
    capacity = int((ends - firsts).sum()) + 1
    bags = Bags(np.zeros(len(firsts) + 1, np.int64), *np.empty((2, capacity), np.int32))
    counts = np.zeros(2 * wording.term_count + 1, np.int32)
    _count(wording.terms, firsts, ends, counts, *bags)
    return bags


def find_keywords(
    analysis: Analysis,
    wording: Wording,
    bags: Bags,
    windows: Windows,
    model: TitleModel,
) -> Keywords:
    shape = (len(windows.firsts), KEYWORDS)
    keywords = Keywords(np.full(shape, -1, np.int32), np.zeros(shape, np.float32))
    _rank(
        *bags,
        windows.firsts,
        windows.sizes,
        windows.voices,
        wording.terms,
        wording.term_count,
        analysis.word_spellings,
        analysis.spellings.naming_weights,
        model.position_factors,
        model.count_factors,
        *keywords,
    )
    return keywords


def spelled_keywords(analysis: Analysis, wording: Wording, keywords: np.ndarray) -> pa.ListArray:
    """Each section's keywords as the text spells them."""
    is_keyword, words = keywords >= 0, analysis.words
    firsts = lasts = keywords[is_keyword]
    if analysis.language in _WRITTEN_IN_PAIRS:
        firsts, lasts = _whole_words(analysis, wording, firsts)
    ends = words.ends[lasts] - analysis.spellings.endings[analysis.word_spellings[lasts]]
    spelled = string_array(gather(analysis.texts.data, words.starts[firsts], ends))
    lists = list_array(spelled, offsets_of(is_keyword.sum(axis=1)))
    if analysis.language in _WRITTEN_IN_PAIRS:  # several pairs may come from one word
        return pa.array([list(dict.fromkeys(each)) for each in lists.to_pylist()], lists.type)
    return lists


def _whole_words(
    analysis: Analysis, wording: Wording, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first and last of the overlapping pairs of letters that make one word with each pair."""
    words = analysis.words
    continues = np.append(words.ends[:-1] > words.starts[1:], False) & (wording.joints == GLUE)
    breaks = np.append(-1, np.flatnonzero(~continues))
    after = breaks.searchsorted(pairs)
    firsts, lasts = breaks[after - 1] + 1, breaks[after]
    is_word = lasts - firsts < _MOST_PAIRS
    return np.where(is_word, firsts, pairs), np.where(is_word, lasts, pairs)


@in_place
def _count(
    terms: np.ndarray,
    firsts: np.ndarray,
    ends: np.ndarray,
    counts: np.ndarray,
    offsets: np.ndarray,
    bag_words: np.ndarray,
    bag_counts: np.ndarray,
) -> None:
    """`counts` has a place for each term, after one for -1. Writes are unconditional, for speed."""
    size, counts[0] = np.uint64(0), 1
    for section in range(len(firsts)):
        start = size
        for word in range(np.uint64(firsts[section]), np.uint64(ends[section])):
            place = np.uint64(terms[word] + 1)
            bag_words[size] = word
            size += np.uint64(counts[place] == 0)
            counts[place] = min(counts[place] + 1, MOST_COUNTED)
        for entry in range(start, size):
            place = np.uint64(terms[np.uint64(bag_words[entry])] + 1)
            bag_counts[entry], counts[place] = counts[place], 0
        offsets[section + 1] = size


@in_place
def _rank(
    offsets: np.ndarray,
    bag_words: np.ndarray,
    bag_counts: np.ndarray,
    firsts: np.ndarray,
    sizes: np.ndarray,
    voices: np.ndarray,
    terms: np.ndarray,
    term_count: int,
    word_spellings: np.ndarray,
    naming_weights: np.ndarray,
    position_factors: np.ndarray,
    count_factors: np.ndarray,
    best_words: np.ndarray,
    best_odds: np.ndarray,
) -> None:
    """Keep each section's best terms in order, by insertion."""
    for section in range(len(firsts)):
        first, size, lowest = firsts[section], np.uint64(sizes[section]), np.float32(0)
        voice = np.uint64(voices[section])
        for entry in range(np.uint64(offsets[section]), np.uint64(offsets[section + 1])):
            word = bag_words[entry]
            odds = (
                naming_weights[np.uint64(word_spellings[np.uint64(word)]), voice]
                * position_factors[voice, np.uint64(word - first)]
                * count_factors[voice, size, np.uint64(bag_counts[entry])]
                * np.float32(1 if terms[np.uint64(word)] < term_count else _CODE_FACTOR)
            )
            if odds > lowest:
                place = KEYWORDS - 1
                while place and odds > best_odds[section, place - 1]:
                    best_odds[section, place] = best_odds[section, place - 1]
                    best_words[section, place] = best_words[section, place - 1]
                    place -= 1
                best_odds[section, place], best_words[section, place] = odds, word
                lowest = best_odds[section, KEYWORDS - 1]
