"""Choosing each section's title: the best option that says something its relatives do not."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hacseg.compiled import in_place, step
from hacseg.structure.keywords import KEYWORDS
from hacseg.structure.outline import Sections
from hacseg.structure.phrases import FEATURE_OFFSETS, FEATURES, Candidates
from hacseg.structure.windows import INFERRED, Windows
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import PADDING, Strings
from hacseg.text.characters import decode, is_space
from hacseg.text.hashing import claim, empty_slots, mix
from hacseg.text.languages import TURKISH
from hacseg.text.title_model import TitleModel

# Scores are logits of a title's expected overlap with the heading that an author would write.
# The second of each pair applies directly under an author's heading. That already names the
# subject, so a title there has to be specific.
_SURE = np.array([-1.6, -0.7])  # below this, no stock heading is used
_PHRASE_BONUS = np.array([0.15, 0.9])  # two words or more tell a reader more than a bare noun
_ADDRESSING_BONUS = 0.35  # more of that, in text that addresses its reader
_STOCK_BONUS = 0.45  # a stock heading is always well worded, so it gets that bonus and this
_TRIES = 8  # phrases, before bare keywords
_LONGEST, _MOST_DIGITS = 120, 4  # bytes of a phrase; the digits after it, as in "GPLv3"
_COMPARED, _FOLDED_CODES = 100, 0x2000  # titles are compared by so many letters, without case
_LENGTH, _TWO_WORDS = 1, 8  # the feature that holds four times the words, plus the kind of link
_ZERO, _NINE, _S, _BLANK = b"09s "
_IS_LOWER = np.array([bytes([byte]).islower() for byte in range(256)])
_IS_UPPER = np.array([bytes([byte]).isupper() for byte in range(256)])
_CASE_BIT = ord("a") - ord("A")


class Options(NamedTuple):
    stock_headings: np.ndarray  # per section
    stock_scores: np.ndarray
    candidates: Candidates
    keywords: np.ndarray  # (sections, KEYWORDS): words that could stand alone, or -1


def choose_titles(
    analysis: Analysis,
    sections: Sections,
    windows: Windows,
    options: Options,
    given: Strings,
    model: TitleModel,
) -> Strings:
    """`given` has the documents' titles, then the authors'. With no option, a title is empty."""
    count, (offsets, spans, features) = len(windows.firsts), options.candidates
    scores, language = np.empty(offsets[-1], np.float32), analysis.language
    parents, voices = sections.parents, windows.voices
    is_under_author = ((parents >= 0) & (sections.heading_blocks[parents] >= 0)).astype(np.intp)
    is_sure = options.stock_scores >= _SURE[is_under_author]
    bonuses = np.maximum(
        _PHRASE_BONUS[is_under_author], _PHRASE_BONUS[0] + _ADDRESSING_BONUS * voices
    )
    stock_scores = np.where(is_sure, options.stock_scores + bonuses + _STOCK_BONUS, -np.inf)
    _score(offsets, features, voices, model.phrase_weights, bonuses, scores)
    size = len(given.data) + (count + 1) * _LONGEST + PADDING
    titles = Strings(np.empty(size, np.uint8), np.zeros(count + 1, np.int32))
    _choose(
        analysis.texts.data,
        analysis.words.starts,
        analysis.words.ends,
        analysis.word_spellings,
        analysis.spellings.endings,
        analysis.units.starts[sections.end_units],
        sections.parents,
        sections.heading_blocks,
        windows.documents,
        offsets,
        spans,
        scores,
        options.keywords,
        options.stock_headings,
        stock_scores,
        *model.stock.titles,
        *given,
        len(sections.offsets) - 1,
        language != TURKISH,
        _folded_codes(),
        np.empty((count + len(sections.offsets) - 1, _COMPARED + 1), np.uint16),
        empty_slots(count),
        *titles,
    )
    return titles


@cache
def _folded_codes() -> np.ndarray:
    """Each character's lower case, or 0 for one that is neither a letter nor a digit."""
    characters = np.arange(_FOLDED_CODES, dtype="<u4").view("<U1")
    is_kept = np.strings.isalnum(characters) | (np.arange(_FOLDED_CODES) >= 0x900)
    return (np.strings.lower(characters).view("<u4") * is_kept).astype(np.uint16)


@in_place
def _score(
    offsets: np.ndarray,
    features: np.ndarray,
    voices: np.ndarray,
    weights: np.ndarray,
    bonuses: np.ndarray,
    scores: np.ndarray,
) -> None:
    for section in range(len(voices)):
        voice = np.uint64(voices[section])
        for row in range(np.uint64(offsets[section]), np.uint64(offsets[section + 1])):
            score = np.float32(bonuses[section] if features[row, _LENGTH] >= _TWO_WORDS else 0)
            for feature in range(FEATURES):
                score += weights[
                    voice, np.uint64(FEATURE_OFFSETS[feature] + features[row, feature])
                ]
            scores[row] = score


@in_place
def _choose(
    data: np.ndarray,
    word_starts: np.ndarray,
    word_ends: np.ndarray,
    word_spellings: np.ndarray,
    endings: np.ndarray,
    limits: np.ndarray,
    parents: np.ndarray,
    heading_blocks: np.ndarray,
    documents: np.ndarray,
    offsets: np.ndarray,
    spans: np.ndarray,
    scores: np.ndarray,
    keywords: np.ndarray,
    stock_headings: np.ndarray,
    stock_scores: np.ndarray,
    stock_data: np.ndarray,
    stock_offsets: np.ndarray,
    given_data: np.ndarray,
    given_offsets: np.ndarray,
    document_count: int,
    capitalizes: bool,
    codes: np.ndarray,
    folded: np.ndarray,
    taken: np.ndarray,
    out: np.ndarray,
    out_offsets: np.ndarray,
) -> None:
    """Write the titles to `out`.

    `folded` has a row for each section's title, then each document's. `taken` is a set of
    (title, parent) keys.
    """
    count = len(parents)
    next_given = document_count
    for document in range(document_count):
        start, end = np.int64(given_offsets[document]), np.int64(given_offsets[document + 1])
        _fold(given_data, start, end, codes, folded, count + document)
    for section in range(count):
        opening = size = np.int64(out_offsets[section])
        if heading_blocks[section] >= 0:
            start, end = (
                np.int64(given_offsets[next_given]),
                np.int64(given_offsets[next_given + 1]),
            )
            for position in range(start, end):
                out[size], size = given_data[position], size + 1
            next_given += 1
        stock_score, parent = stock_scores[section], np.int64(parents[section])
        for attempt in range(_TRIES + KEYWORDS if heading_blocks[section] == INFERRED else 0):
            best, score = -1, -np.inf
            for candidate in range(offsets[section], offsets[section + 1]):
                if scores[candidate] > score:
                    best, score = candidate, scores[candidate]
            source, first, last = data, -1, -1
            if attempt >= _TRIES:
                first = last = keywords[section, attempt - _TRIES]
            elif best >= 0 and score >= stock_score:
                first, last, scores[best] = spans[best, 0], spans[best, 1], -np.inf
            if first >= 0:
                start = np.int64(word_starts[first])
                end = np.int64(word_ends[last] - endings[word_spellings[last]])
                digits_end = min(limits[section], end + _MOST_DIGITS)
                while end < digits_end and _ZERO <= data[end] <= _NINE:
                    end += 1
            elif stock_score > -np.inf:
                source, stock_score = stock_data, -np.inf
                start = np.int64(stock_offsets[stock_headings[section]])
                end = np.int64(stock_offsets[stock_headings[section] + 1])
            else:
                continue
            key = _fold(source, start, end, codes, folded, section)
            is_refused = end - start > _LONGEST or _is_within(
                folded, section, count + documents[section]
            )
            ancestor = parent
            while ancestor >= 0:
                is_refused |= _is_within(folded, section, ancestor)
                ancestor = np.int64(parents[ancestor])
            if not is_refused and (parent < 0 or claim(taken, mix(key, np.uint64(parent)))):
                size = _append(source, start, end, out, size)
                break
        is_lower = (
            size > opening + 1 and _IS_LOWER[out[opening]] and not _IS_UPPER[out[opening + 1]]
        )
        if capitalizes and is_lower and heading_blocks[section] < 0:
            out[opening] -= _CASE_BIT
        _fold(out, opening, size, codes, folded, section)
        out_offsets[section + 1] = size


@step
def _append(source: np.ndarray, start: int, end: int, out: np.ndarray, size: int) -> int:
    """Copy a span, with one space for any run of white space."""
    was_space = False
    while start < end:
        code, following = decode(source, start)
        if not is_space(code):
            for position in range(start, following):
                out[size], size = source[position], size + 1
        elif not was_space:
            out[size], size = _BLANK, size + 1
        start, was_space = following, is_space(code)
    return size


@step
def _fold(
    source: np.ndarray, start: int, end: int, codes: np.ndarray, folded: np.ndarray, row: int
) -> np.uint64:
    """Write a span's number of letters and digits, then those in lower case. Gives their key."""
    size: Any = 0
    key = np.uint64(0)
    while start < end and size < _COMPARED:
        code, start = decode(source, start)
        code = np.int64(codes[code]) if code < _FOLDED_CODES else code * (code >= 0x3040)
        folded[row, size + 1] = code
        size += code > 0
        key = key * np.uint64(0x100000001B3) + np.uint64(code)
    folded[row, 0] = size
    return key


@step
def _is_within(folded: np.ndarray, row: int, other: int) -> bool:
    """Whether one title is part of another. A final s is left out, so that plurals match."""
    size = np.int64(folded[row, 0])
    size -= size > 3 and folded[row, size] == _S
    for shift in range(np.int64(folded[other, 0]) - size + 1):
        place = 1
        while place <= size and folded[row, place] == folded[other, shift + place]:
            place += 1
        if place > size:
            return True
    return False
