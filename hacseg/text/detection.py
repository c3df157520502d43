"""Which language a text is in: naive Bayes over the common words and the scripts of a sample."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hacseg.compiled import kernel
from hacseg.text.buffers import Strings, numbers_of, strings_of, text_array
from hacseg.text.characters import MARK, OTHER, character_classes, decode
from hacseg.text.data_files import read_data_file
from hacseg.text.hashing import KeyTable, hash_span
from hacseg.text.languages import AUTO, language_code

SCRIPT_SIZE = 128  # Unicode gives most scripts whole blocks of this many code points
SCRIPTS = 0x10000 // SCRIPT_SIZE
SCORE_UNIT = 16  # stored scores are log probabilities times this
_WINDOW = 256  # bytes
_MOST_WINDOWS, _FEWEST_WINDOWS, _BYTES_PER_WINDOW = 16, 4, 1500
_SEEN_SLOTS = 4096  # for telling which words repeat; a rare collision costs one word
_LETTERS_PER_WORD = 4  # so many letters of a script count as one word
# English stands unless another language is ahead by a sum that grows with the words read.
_LEAD, _LEAD_PER_WORD = 8 * SCORE_UNIT, SCORE_UNIT // 8


class _Detector(NamedTuple):
    languages: list[str]  # English first
    spellings: KeyTable
    rows: np.ndarray  # per spelling, its row of `scores`; the last serves unknown spellings
    scores: np.ndarray  # (SCRIPTS + words + 1, languages)


def detect_languages(texts: Strings) -> list[str]:
    """Each text's ISO 639-1 code. A text with too little evidence counts as English."""
    detector = _detector()
    keys, offsets, scores = _sample(*texts, character_classes(), detector.scores)
    rows = detector.rows[detector.spellings.find(keys)]
    best = _best_languages(keys, rows, offsets, scores, detector.scores)
    return [detector.languages[index] for index in best.tolist()]


def language_of(text: str, setting: str) -> str:
    """The code of the language that the setting names, or for `auto` that of the text."""
    code = language_code(setting)
    return detect_languages(strings_of(text_array([text])))[0] if code == AUTO else code


@cache
def _detector() -> _Detector:
    table: Any = read_data_file("languages")
    languages = table.schema.metadata[b"languages"].decode().split()
    scores = numbers_of(table["scores"].flatten()).reshape(len(table), len(languages))
    keys = table["spelling_keys"]
    rows = np.append(numbers_of(keys.value_parent_indices()), len(table)).astype(np.int32)
    scores = np.concatenate([scores, np.zeros_like(scores[:1])])
    return _Detector(languages, KeyTable(numbers_of(keys.flatten())), rows, scores)


@kernel
def _sample(
    data: np.ndarray, documents: np.ndarray, classes: np.ndarray, script_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Read evenly spaced windows of each document.

    Gives the words' keys, each document's first word, and its scripts' score for each language.
    """
    count = len(documents) - 1
    keys = np.empty(
        min(len(data), count * _MOST_WINDOWS * _WINDOW) // 2 + count * _MOST_WINDOWS, np.uint64
    )
    offsets = np.zeros(count + 1, np.int32)
    scores = np.zeros((count, script_scores.shape[1]), np.int32)
    words = 0
    for document in range(count):
        first, size = np.int64(documents[document]), documents[document + 1] - documents[document]
        windows = min(
            _FEWEST_WINDOWS + size // _BYTES_PER_WINDOW, _MOST_WINDOWS, size // _WINDOW + 1
        )
        for window in range(windows):
            position = start = first + size * window // windows
            end = min(position + _WINDOW, first + size * (window + 1) // windows)
            is_whole = window == 0  # a later window may begin inside a word
            while position < end:
                code, following = decode(data, position)
                if classes[code] == OTHER:
                    if is_whole and position > start:
                        keys[words] = hash_span(data, start, position)
                        words += 1
                    start, is_whole = following, True
                elif 0xC0 <= code < SCRIPTS * SCRIPT_SIZE and classes[code] != MARK:
                    for language in range(script_scores.shape[1]):
                        scores[document, language] += script_scores[code // SCRIPT_SIZE, language]
                position = following
        offsets[document + 1] = words
    return keys[:words], offsets, scores


@kernel
def _best_languages(
    keys: np.ndarray, rows: np.ndarray, offsets: np.ndarray, totals: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """Add the words' scores to the scripts'. A word counts once, so that no list or code wins."""
    best = np.zeros(len(totals), np.int32)
    last_seen = np.zeros(_SEEN_SLOTS, np.int32)
    for document in range(len(best)):
        lead = _LEAD
        for word in range(offsets[document], offsets[document + 1]):
            row, slot = np.uint64(rows[word]), keys[word] % np.uint64(_SEEN_SLOTS)
            if last_seen[slot] <= document:
                last_seen[slot] = document + 1
                lead += _LEAD_PER_WORD
                for language in range(scores.shape[1]):
                    totals[document, language] += _LETTERS_PER_WORD * scores[row, language]
        highest = totals[document, 0] + _LETTERS_PER_WORD * lead
        for language in range(scores.shape[1]):
            if totals[document, language] > highest:
                best[document], highest = language, totals[document, language]
    return best
