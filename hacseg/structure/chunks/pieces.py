"""Chunks as spans of bytes, and the check that makes a cap of tokens hard."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.errors import SettingsError
from hacseg.structure.batch import StructuredBatch
from hacseg.structure.chunks.breaks import Measured, best_cut, overlap_starts
from hacseg.structure.chunks.packing import holding_sections
from hacseg.structure.chunks.tokens import Estimate, TokenCounter
from hacseg.text.buffers import Strings, gather, number_array, string_array


class Pieces(NamedTuple):
    """Chunk `c` is a prefix, then the bytes `starts[c]:ends[c]`, its own from `cuts[c]` on."""

    starts: np.ndarray
    cuts: np.ndarray
    ends: np.ndarray
    sections: np.ndarray
    prefixes: np.ndarray  # its section, or -1 if it had to give up its prefix
    sizes: np.ndarray

    def take(self, rows: np.ndarray) -> "Pieces":
        return Pieces(*(column[rows] for column in self))

    def prefixed(self, bodies: Strings, prefixes: pa.StringArray | None) -> pa.StringArray:
        """Each one's prefix and body. `prefixes` has each section's, then an empty one."""
        if prefixes is None:
            return string_array(bodies)
        openings = prefixes.take(number_array(self.prefixes % len(prefixes)))
        return pc.binary_join_element_wise(openings, string_array(bodies), "")


class CapCheck(NamedTuple):
    """Counts exactly what will be embedded, and cuts again the few that are too large."""

    counter: TokenCounter
    estimate: Estimate
    cap: int
    outlined: StructuredBatch
    text: Measured
    characters: np.ndarray  # a ruler
    prefixes: pa.StringArray | None

    def within_cap(self, pending: Pieces) -> Pieces:
        done = []
        while len(pending.cuts):
            pending.sizes[:] = self._sizes(pending)
            done.append(pending.take(pending.sizes <= self.cap))
            pending = self._reduced(pending.take(pending.sizes > self.cap))
        pieces = Pieces(
            *(np.concatenate(parts, dtype=np.int32) for parts in zip(*done, strict=True))
        )
        return pieces.take(np.argsort(pieces.cuts))

    def _sizes(self, pieces: Pieces) -> np.ndarray:
        """Tokenize each piece but for its middle, where the words' own counts are known to hold."""
        first, last = self.counter.known_middles(self.estimate, pieces.starts, pieces.ends)
        starts, ends = np.ravel([pieces.starts, last], "F"), np.ravel([first, pieces.ends], "F")
        data, offsets = gather(self.text.data, starts, ends)
        rest = pieces.prefixed(Strings(data, offsets[::2].copy()), self.prefixes).to_pylist()
        middles = self.estimate.ruler[last] - self.estimate.ruler[first]
        return self.counter.special_tokens + self.counter.count(rest) + middles

    def _reduced(self, over: Pieces) -> Pieces:
        if not len(over.cuts):
            return over
        olds = np.column_stack(over).tolist()
        rows = np.array([row for old in olds for row in self._smaller(*old)], np.int32)
        starts, cuts, ends, has_prefix = rows.T
        sections = holding_sections(self.outlined, cuts, ends)
        prefixes = np.where(has_prefix, sections, -1)
        return Pieces(starts, cuts, ends, sections, prefixes, np.zeros_like(cuts))

    def _smaller(
        self, start: int, cut: int, end: int, _section: int, prefix: int, size: int
    ) -> list[tuple[int, int, int, bool]]:
        """Shorten the overlap if that may do, else halve the text, and last drop the prefix."""
        overlap = int(self.text.ruler[cut] - self.text.ruler[start])
        length, excess = int(self.characters[end] - self.characters[cut]), size - self.cap
        if start < cut and (excess <= overlap or length == 1):
            return [(self._overlap_start(start, cut, overlap - excess), cut, end, True)]
        if length > 1:
            in_characters = self.text._replace(ruler=self.characters)
            middle = best_cut(in_characters, cut, end, length - 1, length // 3)
            second_start = self._overlap_start(cut, middle, overlap) if overlap else middle
            return [(start, cut, middle, True), (second_start, middle, end, True)]
        if self.prefixes and prefix >= 0:
            return [(cut, cut, end, False)]
        character = self.text.data[cut:end].tobytes().decode()
        raise SettingsError(f"max_tokens={self.cap} is too small: {character!r} alone takes {size}")

    def _overlap_start(self, previous: int, cut: int, size: int) -> int:
        places = np.array([[previous], [cut]], np.int32)
        return overlap_starts(self.text, places[0], places[1], size)[0] if size > 0 else cut
