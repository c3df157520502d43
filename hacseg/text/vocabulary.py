"""What is known of each distinct spelling. Python meets a spelling once; kernels do the rest."""

from typing import NamedTuple

import numpy as np

from hacseg.text.buffers import Strings, extended
from hacseg.text.forms import word_forms
from hacseg.text.hashing import KeyTable, hash_spans
from hacseg.text.idf import Idf
from hacseg.text.languages import ENGLISH
from hacseg.text.model_words import ModelWords
from hacseg.text.stemming import stems_of
from hacseg.text.title_model import VOICES, title_model
from hacseg.text.words import Words, spelling_lines, strings_in


class Spellings(NamedTuple):
    """Columns indexed by spelling number."""

    stems: np.ndarray  # the stem's number, or -1 for a word that the filter drops
    model_rows: np.ndarray  # the word's place among a model's, from 1, or 0
    capitalized: np.ndarray
    classes: np.ndarray  # from `tags`
    endings: np.ndarray  # the bytes that a title leaves off, such as a Korean particle's
    stem_keys: np.ndarray
    naming_weights: np.ndarray  # how good a name for a section it is; 0 for a function word
    stock_rows: np.ndarray  # its stem's embedding in the stock-heading classifier


class Vocabulary:
    """The spellings met so far in one language, and the IDF of their stems."""

    def __init__(self, idf: Idf, language: str, filtered: bool, model_words: ModelWords) -> None:
        self._model_words = model_words
        self._idf, self._language, self._filtered = idf, language, filtered
        self._spelling_table, self._stem_table = KeyTable(), KeyTable()
        types = (np.int32, np.int32, np.bool_, np.uint8, np.uint8, np.uint64, np.float32, np.int32)
        self.spellings = Spellings(*(np.zeros(1, kind) for kind in types))
        self.spellings = self.spellings._replace(naming_weights=np.zeros((1, VOICES), np.float32))
        self.stem_idf = np.zeros(1)

    @property
    def size(self) -> int:
        return self._spelling_table.size

    def known_numbers(self, texts: Strings, words: Words) -> np.ndarray:
        """The spelling number of most words met before, else -1. Another thread may be adding."""
        return self._spelling_table.find_spans(texts.data, words.starts, words.ends)

    def add_missing(self, texts: Strings, words: Words, numbers: np.ndarray) -> None:
        """Complete `numbers`, and describe the spellings that are new."""
        missed = (numbers < 0).nonzero()[0]
        keys = hash_spans(texts.data, words.starts[missed], words.ends[missed])
        numbers[missed], firsts = self._spelling_table.add(keys)
        if len(firsts):
            new = self._describe(spelling_lines(texts, words, missed[firsts]))
            columns = zip(self.spellings, new, strict=True)
            self.spellings = Spellings(*(extended(old, self.size, more) for old, more in columns))

    def _describe(self, lines: str) -> Spellings:
        """Works on all the new spellings at once, given a line each, with no loop in Python."""
        forms = word_forms(lines, self._language)
        stem_keys = self._stem_keys(forms.words, forms.keys)
        stems = self._number_stems(stem_keys)
        model = title_model(self._language)
        return Spellings(
            np.where(forms.is_open, stems, -1) if self._filtered else stems,
            self._model_words.rows_of(forms.words, forms.keys, self._language == ENGLISH),
            forms.capitalized,
            forms.classes,
            forms.endings,
            stem_keys,
            model.naming_weights(forms, self.stem_idf[stems]),
            model.stock_rows(stem_keys),
        )

    def _stem_keys(self, words: Strings, word_keys: np.ndarray) -> np.ndarray:
        """Only words that no table knows are stemmed."""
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
        return keys

    def _number_stems(self, keys: np.ndarray) -> np.ndarray:
        numbers, firsts = self._stem_table.add(keys)
        size = self._stem_table.size
        self.stem_idf = extended(
            self.stem_idf, size, self._idf.weights(keys[firsts], self._language)
        )
        return numbers
