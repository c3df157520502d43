"""The phrase around a keyword that reads best as a title."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import in_place, inlined
from hacseg.text.tags import ADJECTIVE, NOUN, UNKNOWN
from hacseg.text.vocabulary import Spellings
from hacseg.text.words import Words

_OCCURRENCES = 8  # of the keyword, looked at
_REACH = 2  # words on either side of the keyword
_UNSPACED_REACH = 5  # characters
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
def best_phrase(wording: Wording, keyword: int, end: int, found: np.ndarray) -> tuple[int, int]:
    """The first and last word of a phrase for the term that first occurs at word `keyword`.

    The section's words stop at `end`, and `found` is scratch space from `occurrence_scratch`.
    A phrase that the section repeats wins; failing that, an early name or noun phrase.
    """
    count, term = 0, wording.word_terms[keyword]
    for word in range(np.uint64(keyword), np.uint64(end)):
        if wording.word_terms[word] == term:
            found[count] = word
            count += 1
            if count == len(found):
                break
    best, best_score = (keyword, keyword), -1.0
    for index in range(count):
        word = np.int64(found[index])
        before, before_score = _reach(wording, found[:count], word, -1, end)
        after, after_score = _reach(wording, found[:count], word, 1, end)
        ends_well = _is_nominal(wording, word + after)
        score = (1 + before_score + after_score) * (1.0 if ends_well else 0.2) / (2 + index)
        if score > best_score:
            best, best_score = (word - before, word + after), score
    return best


def occurrence_scratch() -> np.ndarray:
    return np.empty(_OCCURRENCES, np.int32)


@inlined
def _reach(
    wording: Wording, occurrences: np.ndarray, word: int, step: int, end: int
) -> tuple[int, float]:
    """How many words to take on one side of a keyword, and what they add to the phrase."""
    taken, taken_score, score = 0, 0.0, 0.0
    for distance in range(1, _UNSPACED_REACH + 1):
        neighbour = word + step * distance
        if not 0 <= neighbour < end or wording.word_terms[neighbour] < 0:
            break
        left = min(neighbour, neighbour - step)
        gap_start, gap_end = wording.words.ends[left], wording.words.starts[left + 1]
        overlaps = gap_end < gap_start
        separator = wording.data[gap_start] if gap_end == gap_start + 1 else 0
        hyphenated = separator == _HYPHEN
        if not (overlaps or hyphenated or (separator == _SPACE and distance <= _REACH)):
            break
        repeats = _repeats(wording, occurrences, neighbour - word, neighbour, end)
        is_usual = repeats > 1 and 2 * repeats >= len(occurrences)
        if not (hyphenated or _belongs(wording, word, neighbour, is_usual, overlaps)):
            break
        score += (repeats - 1) + 0.3 * (distance == 1) - 0.3 * (distance > 1) - 0.4 * hyphenated
        if hyphenated or step < 0 or _is_nominal(wording, neighbour):
            taken, taken_score = distance, score
    return taken, taken_score


@inlined
def _repeats(
    wording: Wording, occurrences: np.ndarray, shift: int, neighbour: int, end: int
) -> int:
    """How many of the keyword's occurrences have the same neighbour at the same distance."""
    repeats = 0
    for index in range(len(occurrences)):
        other = occurrences[index] + shift
        repeats += 0 <= other < end and wording.word_terms[other] == wording.word_terms[neighbour]
    return repeats


@inlined
def _belongs(wording: Wording, word: int, neighbour: int, is_usual: bool, overlaps: bool) -> bool:
    """Whether a neighbour is part of the keyword's noun phrase or name."""
    if overlaps:
        return is_usual
    own, other = wording.word_spellings[word], wording.word_spellings[neighbour]
    spellings = wording.spellings
    if spellings.lengths[other] < 3 or wording.term_idf[wording.word_terms[neighbour]] < 0.2:
        return False
    word_class = spellings.classes[other]
    if word_class == UNKNOWN:
        is_name = spellings.capitalized[own] and spellings.capitalized[other]
        return spellings.lengths[other] > 3 and (is_usual or is_name)
    return word_class == NOUN or (word_class == ADJECTIVE and neighbour < word)


@inlined
def _is_nominal(wording: Wording, word: int) -> bool:
    word_class = wording.spellings.classes[wording.word_spellings[word]]
    return (word_class == NOUN) | (word_class == UNKNOWN)
