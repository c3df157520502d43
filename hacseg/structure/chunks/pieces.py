"""Chunks as spans of bytes, and the check that makes a cap of tokens hard."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.errors import SettingsError
from hacseg.structure.batch import StructuredBatch
from hacseg.structure.chunks.blocks import Headers
from hacseg.structure.chunks.breaks import Measured, best_cut, overlap_starts
from hacseg.structure.chunks.packing import holding_sections
from hacseg.structure.chunks.tokens import Estimate, TokenCounter
from hacseg.text.buffers import Strings, gather, number_array, string_array

_NOTHING, _PREFIX, _HEADER = range(3)  # how much of its opening a chunk may keep


class Openings(NamedTuple):
    """What may stand before a chunk's own text."""

    prefixes: pa.StringArray  # each section's, then an empty one
    headers: Headers


class Pieces(NamedTuple):
    """Chunk `c` is its opening, then the bytes `starts[c]:ends[c]`, its own from `cuts[c]` on."""

    starts: np.ndarray
    cuts: np.ndarray
    ends: np.ndarray
    sections: np.ndarray
    prefixes: np.ndarray  # its section, or -1 if it had to give up its prefix
    headers: np.ndarray  # of the table that it continues, or -1
    sizes: np.ndarray

    def take(self, rows: np.ndarray) -> "Pieces":
        return Pieces(*(column[rows] for column in self))

    def prefixed(self, bodies: Strings, openings: Openings | None) -> pa.StringArray:
        """Each one's prefix, header and body."""
        if openings is None:
            return string_array(bodies)
        prefixes, headers = (
            texts.take(number_array(chosen % len(texts)))
            for texts, chosen in (
                (openings.prefixes, self.prefixes),
                (openings.headers.texts, self.headers),
            )
        )
        return pc.binary_join_element_wise(prefixes, headers, string_array(bodies), "")


class CapCheck(NamedTuple):
    """Counts exactly what will be embedded, and cuts again the few that are too large."""

    counter: TokenCounter
    estimate: Estimate
    cap: int
    outlined: StructuredBatch
    text: Measured
    characters: np.ndarray  # a ruler
    openings: Openings | None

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
        rest = pieces.prefixed(Strings(data, offsets[::2].copy()), self.openings).to_pylist()
        middles = self.estimate.ruler[last] - self.estimate.ruler[first]
        return self.counter.special_tokens + self.counter.count(rest) + middles

    def _reduced(self, over: Pieces) -> Pieces:
        if not len(over.cuts):
            return over
        olds = np.column_stack(over).tolist()
        rows = np.array([row for old in olds for row in self._smaller(*old)], np.int32)
        starts, cuts, ends, kept = rows.T
        sections = holding_sections(self.outlined, cuts, ends)
        prefixes = np.where(kept >= _PREFIX, sections, -1)
        headers = np.full_like(cuts, -1)
        if self.openings:
            headers = np.where(kept == _HEADER, self.openings.headers.at(cuts), headers)
        return Pieces(starts, cuts, ends, sections, prefixes, headers, np.zeros_like(cuts))

    def _smaller(
        self, start: int, cut: int, end: int, _section: int, prefix: int, header: int, size: int
    ) -> list[tuple[int, int, int, int]]:
        """Shorten the overlap if that may do, else halve the text, and last drop the prefix."""
        overlap = int(self.text.ruler[cut] - self.text.ruler[start])
        length, excess = int(self.characters[end] - self.characters[cut]), size - self.cap
        text = self.text._replace(ruler=self.characters)
        middle = best_cut(text, cut, end, length - 1, length // 3) if length > 1 else end
        if start < cut and (excess <= overlap or middle == end):
            return [(self._overlap_start(start, cut, overlap - excess), cut, end, _PREFIX)]
        if middle == end and header >= 0:
            return [(cut, cut, end, _PREFIX)]
        if middle == end and length > 1:  # a span that fits by the estimate, but not in fact
            middle = best_cut(_by_line(text, cut, end), cut, end, length - 1, length // 3)
        if middle < end:
            second_start = self._overlap_start(cut, middle, overlap)
            kept = _PREFIX if overlap else _HEADER
            return [(start, cut, middle, kept), (second_start, middle, end, kept)]
        if self.openings and prefix >= 0:
            return [(cut, cut, end, _NOTHING)]
        character = self.text.data[cut:end].tobytes().decode()
        raise SettingsError(f"max_tokens={self.cap} is too small: {character!r} alone takes {size}")

    def _overlap_start(self, previous: int, cut: int, size: int) -> int:
        return overlap_starts(self.text, *np.array([[previous], [cut], [size]], np.int32))[0]


def _by_line(text: Measured, start: int, end: int) -> Measured:
    """The text with a span for each line of `start:end`, or with none if that is one line."""
    lines = re.finditer(rb"[^\r\n]+[\r\n]*", text.data[start:end].tobytes().rstrip())
    spans = start + np.array([line.span() for line in lines], np.int32).reshape(-1, 2)
    starts, ends = (spans if len(spans) > 1 else spans[:0]).T.copy()
    return text._replace(span_starts=starts, span_ends=ends)
