"""The phrase around a keyword that reads best as a title."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import in_place, inlined
from hacseg.text.tags import ADJECTIVE, PLURAL, UNKNOWN, VERB
from hacseg.text.units import Units
from hacseg.text.vocabulary import Spellings
from hacseg.text.words import Words

_OCCURRENCES, _SEARCHED = 4, 300  # of the keyword are looked at, within this many words
_REACH = 2  # words on either side of the keyword
_UNSPACED_REACH = 5  # characters
_LONGEST, _MOST_DIGITS = 100, 4  # bytes
_GRAMMAR_IDF, _VAGUE_IDF = 0.2, 1.0  # below these lie words like "also", and like "different"
_SPACE, _HYPHEN = ord(" "), ord("-")


class Wording(NamedTuple):
    """A batch's words with what a title needs to know of them."""

    data: np.ndarray
    words: Words
    word_terms: np.ndarray
    word_spellings: np.ndarray
    spellings: Spellings
    term_idf: np.ndarray


@in_place
def best_phrase(
    wording: Wording, keyword: int, units: Units, first_unit: int, end_unit: int, found: np.ndarray
) -> tuple[np.int64, np.int64]:
    """The bytes of a phrase for the term that a section first uses at word `keyword`.

    A phrase that the section repeats wins; failing that, an early name or noun phrase.
    `found` is from `occurrence_scratch`.
    """
    count, term, end = 0, wording.word_terms[keyword], units.words[end_unit]
    limit = min(end, keyword + _SEARCHED)
    for place in range(np.uint64(keyword), np.uint64(limit)):
        if wording.word_terms[place] == term:
            found[count] = place
            count += 1
            if count == len(found):
                break
    section, best_score = (units.words[first_unit], end), -np.inf
    first = last = keyword
    for index in range(count):
        word = found[index]
        before, before_score = _reach(wording, found[:count], word, -1, section)
        after, after_score = _reach(wording, found[:count], word, 1, section)
        ends_well = _is_nominal(wording, word + after, section)
        score = (1 + before_score + after_score) * (1.0 if ends_well else 0.2) / (2 + index)
        size = wording.words.ends[word + after] - wording.words.starts[word - before]
        if score > best_score and size <= _LONGEST:
            first, last, best_score = word - before, word + after, score
    stop = np.int64(wording.words.ends[last])
    for _ in range(_MOST_DIGITS):  # as in "GPLv3"
        stop += stop < units.starts[end_unit] and ord("0") <= wording.data[stop] <= ord("9")
    return np.int64(wording.words.starts[first]), stop


def occurrence_scratch() -> np.ndarray:
    return np.empty(_OCCURRENCES, np.int32)


@inlined
def _reach(
    wording: Wording, occurrences: np.ndarray, word: int, step: int, section: tuple[int, int]
) -> tuple[int, float]:
    """How many words to take on one side of a keyword, and what they add to the phrase."""
    taken, taken_score, score = 0, 0.0, 0.0
    for distance in range(1, _UNSPACED_REACH + 1):
        neighbour = word + step * distance
        if not section[0] <= neighbour < section[1] or wording.word_terms[neighbour] < 0:
            break
        left = min(neighbour, neighbour - step)
        gap_start, gap_end = wording.words.ends[left], wording.words.starts[left + 1]
        overlaps = gap_end < gap_start
        separator = wording.data[gap_start] if gap_end == gap_start + 1 else 0
        hyphenated = separator == _HYPHEN
        if not (overlaps or hyphenated or (separator == _SPACE and distance <= _REACH)):
            break
        repeats = _repeats(wording, occurrences, neighbour - word, neighbour, section)
        is_usual = repeats > 1 and 2 * repeats >= len(occurrences)
        belongs = is_usual if overlaps else _belongs(wording, word, neighbour, is_usual, section)
        if not (hyphenated or belongs):
            break
        score += (repeats - 1) + 0.3 * (distance == 1) - 0.3 * (distance > 1) - 0.4 * hyphenated
        if hyphenated or step < 0 or _is_nominal(wording, neighbour, section):
            taken, taken_score = distance, score
    return taken, taken_score


@inlined
def _repeats(
    wording: Wording, occurrences: np.ndarray, shift: int, neighbour: int, section: tuple[int, int]
) -> int:
    """How many of the keyword's occurrences have the same neighbour at the same distance."""
    repeats = 0
    for index in range(len(occurrences)):
        other = occurrences[index] + shift
        repeats += (
            section[0] <= other < section[1]
            and wording.word_terms[other] == wording.word_terms[neighbour]
        )
    return repeats


@inlined
def _belongs(
    wording: Wording, word: int, neighbour: int, is_usual: bool, section: tuple[int, int]
) -> bool:
    """Whether a neighbour is part of the keyword's noun phrase or name."""
    own, other = wording.word_spellings[word], wording.word_spellings[neighbour]
    spellings = wording.spellings
    idf = wording.term_idf[wording.word_terms[neighbour]]
    if spellings.lengths[other] < 3 or idf < _GRAMMAR_IDF:
        return False
    word_class = spellings.classes[other]
    if spellings.capitalized[own] and spellings.capitalized[other] and word_class < VERB:
        return True  # a name
    earlier = neighbour if neighbour < word else neighbour - 1
    if spellings.classes[wording.word_spellings[earlier]] == PLURAL:
        return False  # what follows a plural is mostly a verb, as in "mites breed"
    if word_class == UNKNOWN:
        return is_usual and spellings.lengths[other] > 3
    fits = _is_nominal(wording, neighbour, section) or (
        word_class == ADJECTIVE and neighbour < word
    )
    return fits and (is_usual or idf > _VAGUE_IDF)


@inlined
def _is_nominal(wording: Wording, word: int, section: tuple[int, int]) -> bool:
    """Whether a word is a noun. A verb after an adjective is one, as in "solar eclipse"."""
    classes, spellings = wording.spellings.classes, wording.word_spellings
    if classes[spellings[word]] == VERB and word > section[0]:
        is_next = wording.words.starts[word] == wording.words.ends[word - 1] + 1
        return is_next and classes[spellings[word - 1]] == ADJECTIVE
    return UNKNOWN <= classes[spellings[word]] <= PLURAL
