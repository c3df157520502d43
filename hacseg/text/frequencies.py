"""One language's document frequencies, and equation 1 over them."""

from functools import cache

import numpy as np
import pyarrow as pa

from hacseg.lazy import cached_property
from hacseg.text.buffers import numbers_of
from hacseg.text.data_files import read_data_file
from hacseg.text.hashing import KeyTable, hash_strings
from hacseg.text.languages import ENGLISH


class Frequencies:
    """Words with their stems and `document_count`, out of `documents`. Look-ups go by key."""

    def __init__(self, language: str, table: pa.Table, documents: int) -> None:
        self.language, self.table, self.documents = language, table, documents

    def __reduce__(self) -> tuple:
        return Frequencies, (self.language, self.table, self.documents)

    def rows_of(self, word_keys: np.ndarray) -> np.ndarray:
        """Each word's row in the table, or -1."""
        return self._words.find(word_keys)

    @cached_property
    def stem_keys(self) -> np.ndarray:
        """The key of each row's stem."""
        return hash_strings(self.table["stem"].combine_chunks())

    @cached_property
    def is_function_word(self) -> np.ndarray:
        """For each row, and False for row -1. Only the general tables have this column."""
        flags = self.table["is_function_word"].combine_chunks().cast(pa.int8())
        return np.append(numbers_of(flags), 0).astype(np.bool_)

    def idf(self, stem_keys: np.ndarray) -> np.ndarray:
        """The lowest ln(N / N_i) among each stem's words, or ln N for an unseen stem."""
        stems, weights = self._stems
        return weights[stems.find(stem_keys)]

    @cached_property
    def _words(self) -> KeyTable:
        return KeyTable(hash_strings(self.table["word"].combine_chunks()))

    @cached_property
    def _stems(self) -> tuple[KeyTable, np.ndarray]:
        stems = KeyTable(self.stem_keys)
        highest = np.ones(stems.size + 1, np.int64)  # the last one serves row -1
        counts = numbers_of(self.table["document_count"].combine_chunks())
        np.maximum.at(highest, stems.find(self.stem_keys), counts.astype(np.int64))
        return stems, np.log(self.documents / highest)


@cache
def general_frequencies(language: str) -> Frequencies:
    """The shipped table for a language, or else the English one."""
    rows = read_data_file(f"general_{language}")
    if rows is None:
        return general_frequencies(ENGLISH)
    return Frequencies(language, pa.table(rows), int(rows.schema.metadata[b"documents"]))
