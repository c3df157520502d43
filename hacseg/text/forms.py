"""What can be told of a spelling from its letters, without its context or a corpus."""

from typing import NamedTuple

import numpy as np

from hacseg.text.buffers import Strings
from hacseg.text.frequencies import general_frequencies
from hacseg.text.grammar import ending_sizes, guessed_classes
from hacseg.text.hashing import hash_spans
from hacseg.text.languages import ENGLISH
from hacseg.text.tags import CLOSED, UNKNOWN, english_classes
from hacseg.text.words import normalized, strings_in

_LONGEST_NAME = 40  # letters
_ALPHABETS_END = "\u2e80"  # from here on, one letter is a syllable or a word


class Forms(NamedTuple):
    """Columns with a row for each spelling."""

    words: Strings  # lower-cased and composed
    keys: np.ndarray  # of `words`
    classes: np.ndarray  # from `tags`
    is_open: np.ndarray  # whether the open-class filter keeps it
    capitalized: np.ndarray
    is_upper: np.ndarray
    lengths: np.ndarray  # in letters, of which a syllable counts as three
    endings: np.ndarray  # the bytes that a title leaves off


def word_forms(lines: str, language: str) -> Forms:
    """Describe the spellings on these lines. For English, no loop runs in Python."""
    lowered = normalized(lines)
    data, offsets = words = strings_in(lowered)
    keys = hash_spans(data, offsets[:-1], offsets[1:])
    letters = np.frombuffer(lines.encode("utf-32-le"), "<U1")
    ends = (letters == "\n").nonzero()[0]
    starts = np.concatenate(([0], ends[:-1] + 1))
    initials, lengths = letters[starts], ends - starts
    capitalized = np.strings.isupper(initials)
    is_upper = capitalized & np.strings.isupper(letters[ends - 1])
    if language == ENGLISH:
        classes, is_open = english_classes(words, keys, capitalized)
        endings = np.zeros(len(keys), np.uint8)
    else:
        general, listed = general_frequencies(language), lowered.split("\n")[:-1]
        rows = general.rows_of(keys)
        classes = guessed_classes(
            listed, capitalized, general.is_function_word[rows], rows >= 0, language
        )
        is_open = np.ones(len(keys), np.bool_)
        # A syllable that is spelled in parts cannot be cut by counting its composed bytes.
        endings = ending_sizes(listed, language) * (lengths == list(map(len, listed)))
    is_unfit = (lengths < 2) | (lengths > _LONGEST_NAME) | ~np.strings.isalpha(initials)
    classes[is_unfit & (classes >= UNKNOWN)] = CLOSED
    lengths[initials >= _ALPHABETS_END] *= 3
    return Forms(words, keys, classes, is_open, capitalized, is_upper, lengths, endings)
