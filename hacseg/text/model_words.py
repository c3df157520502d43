"""Which row of a model's word vectors each word has."""

import numpy as np

from hacseg.text.buffers import Strings
from hacseg.text.hashing import KeyTable, hash_spans

_LONGEST_ENDING = 12  # bytes
_SHORTEST_STEM = 5  # bytes: five Latin letters, three Cyrillic ones or two Korean syllables


class ModelWords:
    """Row 0 is for unknown words. A word and its translations may share a row."""

    def __init__(self, keys: np.ndarray, rows: np.ndarray, strips_endings: bool) -> None:
        self._table = KeyTable(keys)
        self._rows, self._strips_endings = np.append(rows, np.int32(0)), strips_endings

    def rows_of_keys(self, keys: np.ndarray) -> np.ndarray:
        return self._rows[self._table.find(keys)]

    def rows_of(self, words: Strings, keys: np.ndarray, is_english: bool) -> np.ndarray:
        """An unknown word takes the row of its longest known prefix, unless the text is English.

        No list could hold all the forms of a Korean, Turkish or Polish word.
        """
        rows = self.rows_of_keys(keys)
        if is_english or not self._strips_endings:
            return rows
        data, starts, ends = words.data, words.offsets[:-1], words.offsets[1:].copy()
        unknown = np.arange(len(rows))
        for _ in range(_LONGEST_ENDING):
            unknown = unknown[rows[unknown] == 0]
            ends[unknown] -= 1
            unknown = unknown[ends[unknown] - starts[unknown] >= _SHORTEST_STEM]
            if not len(unknown):
                break
            # A prefix that ends inside a character is simply not found.
            rows[unknown] = self.rows_of_keys(hash_spans(data, starts[unknown], ends[unknown]))
        return rows


NO_WORDS = ModelWords(np.empty(0, np.uint64), np.empty(0, np.int32), strips_endings=False)
