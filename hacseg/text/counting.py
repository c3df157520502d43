"""Counting the documents that hold each word."""

import numpy as np
import pyarrow as pa

from hacseg.compiled import in_place
from hacseg.settings import Settings
from hacseg.text.batches import by_language, conformed, screened, slices
from hacseg.text.blocks import blocks_of, visible_words
from hacseg.text.buffers import (
    extended,
    number_array,
    string_array,
    string_offsets,
    strings_of,
    text_array,
)
from hacseg.text.hashing import KeyTable, hash_strings
from hacseg.text.words import normalized, spelling_lines, strings_in

# The empty word, which every document holds, carries the number of documents.
COUNTS_SCHEMA = pa.schema(
    [("language", pa.string()), ("word", pa.string()), ("document_count", pa.int64())]
)
LONGEST_COUNTED = 255  # bytes; longer runs of letters would only bloat the table


class DocumentCounter:
    """Document frequencies over any number of input batches, per language."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._languages: dict[str, _LanguageCounter] = {}

    @property
    def size(self) -> int:
        """The distinct spellings held; each takes about 150 bytes."""
        return sum(counter.spellings.size for counter in self._languages.values())

    def add(self, batch: pa.RecordBatch) -> None:
        """Count the rows of an input batch that would be segmented."""
        for piece in slices(conformed(batch)):
            for language, rows in by_language(screened(piece, self._settings)[0]):
                if language not in self._languages:
                    self._languages[language] = _LanguageCounter()
                self._languages[language].add(rows)

    def drain(self) -> pa.Table:
        """The counts so far, in `COUNTS_SCHEMA`; counting then starts afresh."""
        counters, self._languages = self._languages, {}
        tables = [counter.table(language) for language, counter in counters.items()]
        return pa.concat_tables(tables) if tables else COUNTS_SCHEMA.empty_table()


class _LanguageCounter:
    def __init__(self) -> None:
        self.spellings, self.words = KeyTable(), KeyTable()
        self.word_arrays: list[pa.StringArray] = []
        self.word_of_spelling = np.zeros(0, np.int32)
        self.tallies = np.zeros((0, 2), np.int64)  # per word: its count, and its last document
        self.documents = 0

    def add(self, batch: pa.RecordBatch) -> None:
        texts = strings_of(batch["text"])
        words = visible_words(texts, blocks_of(texts, batch["blocks"]))
        spellings, firsts = self.spellings.add_spans(texts.data, words.starts, words.ends)
        if len(firsts):
            candidates = string_array(strings_in(normalized(spelling_lines(texts, words, firsts))))
            numbers, new = self.words.add(hash_strings(candidates))
            self.word_arrays.append(candidates.take(number_array(new)))
            self.word_of_spelling = extended(self.word_of_spelling, self.spellings.size, numbers)
            self.tallies = extended(self.tallies, self.words.size, np.zeros((len(new), 2)))
        _tally(spellings, words.offsets, self.word_of_spelling, self.tallies, self.documents)
        self.documents += len(batch)

    def table(self, language: str) -> pa.Table:
        words = pa.concat_arrays([text_array([""]), *self.word_arrays])
        counts = np.append(self.documents, self.tallies[: self.words.size, 0])
        table = pa.table([pa.repeat(language, len(words)), words, counts], schema=COUNTS_SCHEMA)
        return table.filter(np.diff(string_offsets(words)) <= LONGEST_COUNTED)


@in_place
def _tally(
    spellings: np.ndarray,
    offsets: np.ndarray,
    word_of_spelling: np.ndarray,
    tallies: np.ndarray,
    documents_before: int,
) -> None:
    for document in range(len(offsets) - 1):
        stamp = documents_before + document + 1
        for token in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
            word = np.uint64(word_of_spelling[np.uint64(spellings[token])])
            tallies[word, 0] += tallies[word, 1] != stamp
            tallies[word, 1] = stamp
