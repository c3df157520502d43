"""What is known of each distinct spelling. Python meets a spelling once; kernels do the rest."""

from typing import NamedTuple

import numpy as np

from hacseg.text.buffers import Strings, extended
from hacseg.text.frequencies import general_frequencies
from hacseg.text.hashing import KeyTable, hash_spans
from hacseg.text.idf import Idf
from hacseg.text.languages import ENGLISH
from hacseg.text.naming import naming_weights
from hacseg.text.stemming import stems_of
from hacseg.text.tags import CLOSED, UNKNOWN, word_classes
from hacseg.text.words import Words, normalized, spelling_lines, strings_in


class Spellings(NamedTuple):
    """Columns indexed by spelling number."""

    stems: np.ndarray  # the stem's number, or -1 for a word that the filter drops
    model_rows: np.ndarray  # the word's place among a model's, from 1, or 0
    classes: np.ndarray  # from `tags`
    capitalized: np.ndarray
    lengths: np.ndarray  # in letters; 0 for a lone mark
    naming_weights: np.ndarray


class Vocabulary:
    """The spellings met so far in one language, and the IDF of their stems."""

    def __init__(self, idf: Idf, language: str, filtered: bool, model_words: KeyTable) -> None:
        self._model_words = model_words
        self._idf, self._language, self._filtered = idf, language, filtered
        self._spelling_table, self._stem_table = KeyTable(), KeyTable()
        types = (np.int32, np.int32, np.int8, np.bool_, np.int32, np.float32)
        self.spellings = Spellings(*(np.zeros(1, kind) for kind in types))
        self.stem_idf = np.zeros(1)
        self.stem_scratch = np.zeros(1, np.int32)

    @property
    def size(self) -> int:
        return self._spelling_table.size

    def identify(self, texts: Strings, words: Words) -> np.ndarray:
        """The spelling number of each word."""
        numbers, firsts = self._spelling_table.add_spans(texts.data, words.starts, words.ends)
        if len(firsts):
            new = self._describe(spelling_lines(texts, words, firsts))
            columns = zip(self.spellings, new, strict=True)
            self.spellings = Spellings(*(extended(old, self.size, more) for old, more in columns))
        return numbers

    def _describe(self, lines: str) -> Spellings:
        """Works on all the new spellings at once, given a line each, with no loop in Python."""
        lowered = normalized(lines)
        data, offsets = strings_in(lowered)
        keys = hash_spans(data, offsets[:-1], offsets[1:])
        stems = self._number_stems(Strings(data, offsets), keys)
        general = general_frequencies(self._language)
        rows = general.rows_of(keys)
        if self._language == ENGLISH:
            classes = word_classes(keys)
        else:
            classes = np.where(general.is_function_word[rows], CLOSED, UNKNOWN).astype(np.int8)
        letters = np.frombuffer(lines.encode("utf-32-le"), "<U1")
        ends = (letters == "\n").nonzero()[0]
        starts = np.append(0, ends[:-1] + 1)
        capitalized = np.strings.isupper(letters[starts])
        is_acronym = capitalized & np.strings.isupper(letters[ends - 1])
        lengths = (ends - starts) * np.strings.isalpha(letters[starts])
        rates = np.where(rows < 0, 0, general.heading_rates[rows])
        is_filtered = self._filtered and self._language == ENGLISH
        return Spellings(
            np.where(classes == CLOSED, -1, stems) if is_filtered else stems,
            self._model_words.find(keys) + 1,
            classes,
            capitalized,
            lengths,
            naming_weights(classes, capitalized, is_acronym, lengths, self.stem_idf[stems], rates),
        )

    def _number_stems(self, words: Strings, word_keys: np.ndarray) -> np.ndarray:
        """Each word's stem number. Only words that no table knows are stemmed."""
        keys = np.zeros(len(word_keys), np.uint64)
        unknown = np.arange(len(word_keys))
        for counts in self._idf.tables_of(self._language):
            rows = counts.rows_of(word_keys[unknown])
            keys[unknown] = counts.stem_keys[rows]
            unknown = unknown[rows < 0]
        if len(unknown):
            spans = Words(words.offsets[:-1], words.offsets[1:], words.offsets[:0])
            stems = stems_of(spelling_lines(words, spans, unknown).split("\n")[:-1], self._language)
            data, offsets = strings_in("\n".join(stems) + "\n")
            keys[unknown] = hash_spans(data, offsets[:-1], offsets[1:])
        numbers, firsts = self._stem_table.add(keys)
        size = self._stem_table.size
        self.stem_idf = extended(
            self.stem_idf, size, self._idf.weights(keys[firsts], self._language)
        )
        self.stem_scratch = extended(self.stem_scratch, size, np.full(len(firsts), -1))
        return numbers
