"""What is known of each distinct spelling. Python meets a spelling once; kernels do the rest."""

from typing import NamedTuple

import numpy as np

from hacseg.text.buffers import Strings, extended, text_array
from hacseg.text.frequencies import general_frequencies
from hacseg.text.hashing import KeyTable, hash_strings
from hacseg.text.idf import Idf
from hacseg.text.languages import ENGLISH, stems_of
from hacseg.text.naming import naming_weights
from hacseg.text.tags import CLOSED, UNKNOWN, word_classes
from hacseg.text.words import Words, normalized, spellings_at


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
            new = self._describe(spellings_at(texts, words, firsts))
            columns = zip(self.spellings, new, strict=True)
            self.spellings = Spellings(*(extended(old, self.size, more) for old, more in columns))
        return numbers

    def _describe(self, spellings: list[str]) -> Spellings:
        words = normalized(spellings)
        keys = hash_strings(text_array(words))
        is_english = self._language == ENGLISH
        classes = word_classes(words) if is_english else np.full(len(words), UNKNOWN, np.int8)
        stems = self._number_stems(words, keys)
        general = general_frequencies(self._language)
        rows = general.rows_of(keys)
        capitalized = np.array([spelling[0].isupper() for spelling in spellings])
        is_acronym = np.array([spelling.isupper() for spelling in spellings])
        lengths = np.array([len(word) if word[0].isalpha() else 0 for word in words])
        rates = np.where(rows < 0, 0, general.heading_rates[rows])
        return Spellings(
            np.where(classes == CLOSED, -1, stems) if self._filtered else stems,
            self._model_words.find(keys) + 1,
            classes,
            capitalized,
            lengths,
            naming_weights(classes, capitalized, is_acronym, lengths, self.stem_idf[stems], rates),
        )

    def _number_stems(self, words: list[str], word_keys: np.ndarray) -> np.ndarray:
        """Each word's stem number. Only words that no table knows are stemmed."""
        keys = np.zeros(len(words), np.uint64)
        unknown = np.arange(len(words))
        for counts in self._idf.tables_of(self._language):
            rows = counts.rows_of(word_keys[unknown])
            keys[unknown] = counts.stem_keys[rows]
            unknown = unknown[rows < 0]
        stems = stems_of([words[index] for index in unknown.tolist()], self._language)
        keys[unknown] = hash_strings(text_array(stems))
        numbers, firsts = self._stem_table.add(keys)
        size = self._stem_table.size
        self.stem_idf = extended(
            self.stem_idf, size, self._idf.weights(keys[firsts], self._language)
        )
        self.stem_scratch = extended(self.stem_scratch, size, np.full(len(firsts), -1))
        return numbers
