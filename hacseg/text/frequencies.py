"""One language's document frequencies, and equation 1 over them."""

from functools import cache, cached_property
from importlib import resources

import numpy as np
import pyarrow as pa

from hacseg.text.buffers import numbers_of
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
    def heading_rates(self) -> np.ndarray:
        """How often authors name a section after each row's word; only general tables know."""
        return numbers_of(self.table["heading_rate"].combine_chunks())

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
        np.maximum.at(highest, stems.find(self.stem_keys), counts)
        return stems, np.log(self.documents / highest)


@cache
def general_frequencies(language: str) -> Frequencies:
    """The shipped table for a language, or else the English one."""
    path = resources.files("hacseg") / "data" / f"general_{language}.arrow"
    if not path.is_file() and language != ENGLISH:
        return general_frequencies(ENGLISH)
    table = pa.ipc.open_file(path.read_bytes()).read_all()
    return Frequencies(language, table, int(table.schema.metadata[b"documents"]))
