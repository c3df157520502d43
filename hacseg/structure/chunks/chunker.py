"""From the chunk settings and an outlined batch to the columns of the `chunks` table."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hacseg.errors import SettingsError
from hacseg.settings import Settings
from hacseg.structure.batch import StructuredBatch
from hacseg.structure.chunks.blocks import at_line_starts, keep_together, table_headers, units_at
from hacseg.structure.chunks.breaks import Measured, character_ruler, overlap_starts
from hacseg.structure.chunks.packing import gaps_of, holding_sections, pack, per_unit
from hacseg.structure.chunks.pieces import CapCheck, Openings, Pieces
from hacseg.structure.chunks.prefixes import heading_prefixes
from hacseg.structure.chunks.tokens import TokenCounter, load_counter
from hacseg.structure.ids import piece_ids
from hacseg.text.buffers import gather, number_array
from hacseg.text.characters import character_classes
from hacseg.text.hashing import hash_spans

_MIN_SHARE = 4  # by default a chunk fills at least a quarter of its room
_PREFIX_SHARE = 3  # a heading path takes at most a third
_CHARACTER_TOKENS = 4  # a byte-level tokenizer may need this many for one character
_EDGE_TOKENS = 2  # a chunk's first word and last space may cost this much more than in context


@dataclass(frozen=True)
class Chunker:
    """Checked chunk settings with their tokenizer. Sizes are in tokens if there is one."""

    cap: int
    counter: TokenCounter | None
    min_size: int | None
    overlap: int
    heading_prefix: bool

    @property
    def fingerprint(self) -> str:
        """Changes with the settings and with the tokenizer's content, but not with its name."""
        described = {**vars(self), "counter": self.counter and self.counter.fingerprint}
        return hashlib.sha256(repr(described).encode()).hexdigest()[:16]

    @property
    def special_tokens(self) -> int:
        return self.counter.special_tokens if self.counter else 0

    @property
    def room(self) -> int:
        """What the cap leaves for a chunk's heading path and its own text."""
        return self.cap - self.special_tokens - self.overlap

    def count(self, texts: list[str]) -> np.ndarray:
        """Each text's size, special tokens left out."""
        if self.counter:
            return self.counter.count(texts)
        return np.fromiter(map(len, texts), np.int32, len(texts))

    def cut(self, outlined: StructuredBatch) -> tuple[dict[str, pa.Array], np.ndarray]:
        """The `chunks` columns but `doc_id` and `ordinal`, and each row's document in the batch."""
        texts, units = outlined.analysis.texts, outlined.analysis.units
        blocks = outlined.analysis.blocks
        characters = character_ruler(texts.data)
        estimate = self.counter.estimate(texts) if self.counter else None
        gaps = gaps_of(outlined)
        weakness = np.zeros(len(units.start_chars), np.int32)
        weakness[gaps.closing] = np.arange(len(gaps.closing))
        ruler = estimate.ruler if estimate else characters
        text = Measured(texts.data, ruler, character_classes(), units.starts, weakness)
        prefixes, prefix_sizes = self._prefixes(outlined)
        reserved = self._reserved(outlined, prefix_sizes)
        slack = _EDGE_TOKENS if self.counter and self.counter.counts_spaces else 0
        rooms = np.maximum(min(self.room, 2**30) - slack - reserved, 1)
        unit_rooms = per_unit(outlined, rooms)
        # To stay whole, a block may also take the place of the overlap.
        most = min(self.cap, 2**30) - self.special_tokens
        text, tables = keep_together(text, blocks, per_unit(outlined, most - reserved))
        headers = table_headers(text, tables if self.heading_prefix else tables[:0], unit_rooms)
        unit_rooms[units_at(text, headers.starts)] -= headers.sizes[:-1]
        edges = pack(outlined, text, gaps, rooms, unit_rooms, self._least)

        starts, cuts, ends = edges[:-1], edges[:-1], edges[1:]
        sections = holding_sections(outlined, cuts, ends)
        spare = most - prefix_sizes[sections] - (ruler[ends] - ruler[cuts])
        repeated = headers.at(cuts)
        repeated[headers.sizes[repeated] > spare] = -1
        if self.overlap:
            previous = np.where(np.isin(cuts, texts.offsets), cuts, np.roll(cuts, 1))
            overlaps = np.where(repeated < 0, np.minimum(spare, min(self.overlap, most)), 0)
            starts = overlap_starts(text, previous, cuts, overlaps.astype(np.int32))
            starts = np.minimum(at_line_starts(text, blocks, starts), cuts)
        sizes = self.special_tokens + prefix_sizes[sections] + ruler[ends] - ruler[starts]
        sizes += headers.sizes[repeated]
        pieces = Pieces(starts, cuts, ends, sections, sections, repeated, sizes)
        openings = None if prefixes is None else Openings(prefixes, headers)
        if self.counter and estimate:
            check = CapCheck(self.counter, estimate, self.cap, outlined, text, characters, openings)
            pieces = check.within_cap(pieces)
        return _columns(outlined, pieces, openings, characters)

    @property
    def _least(self) -> int:
        if self.min_size is None:
            return min(self.room, 2**30) // _MIN_SHARE
        return max(min(self.min_size, 2**30) - self.special_tokens, 0)

    def _prefixes(self, outlined: StructuredBatch) -> tuple[pa.StringArray | None, np.ndarray]:
        """Each section's prefix, then an empty one, and the sections' sizes."""
        if not self.heading_prefix:
            return None, np.zeros(len(outlined.ids), np.int32)
        limit = self.room // _PREFIX_SHARE
        prefixes, sizes = heading_prefixes(outlined, self.count, limit)
        return pa.array([*prefixes, ""], pa.string()), sizes

    def _reserved(self, outlined: StructuredBatch, prefix_sizes: np.ndarray) -> np.ndarray:
        """Per section, the size of its prefix or any ancestor's, which a chunk may get."""
        reserved, parents = prefix_sizes.copy(), outlined.sections.parents
        for level in range(2, outlined.sections.levels.max() + 1 if self.heading_prefix else 0):
            inner = outlined.sections.levels == level
            reserved[inner] = np.maximum(reserved[inner], reserved[parents[inner]])
        return reserved


def chunker_for(settings: Settings) -> Chunker | None:
    """The chunker that the settings ask for, or None if they set no cap."""
    if settings.max_chars and settings.max_tokens:
        raise SettingsError("give max_chars or max_tokens, not both")
    cap = settings.max_chars or settings.max_tokens
    if not cap:
        return None
    if settings.max_tokens and not settings.tokenizer:
        raise SettingsError("max_tokens needs a tokenizer: a Hugging Face name or a tokenizer.json")
    if settings.max_chars and settings.tokenizer:
        raise SettingsError("a tokenizer counts for max_tokens, but the cap is max_chars")
    if settings.overlap >= cap:
        raise SettingsError(f"overlap must be less than the cap of {cap}, not {settings.overlap}")
    if (settings.min_size or 0) > cap:
        raise SettingsError(f"min_size must be at most the cap of {cap}, not {settings.min_size}")
    counter = load_counter(settings.tokenizer) if settings.tokenizer else None
    chunker = Chunker(cap, counter, settings.min_size, settings.overlap, settings.heading_prefix)
    if counter and chunker.room < _CHARACTER_TOKENS:
        raise SettingsError(
            f"max_tokens must be at least {cap - chunker.room + _CHARACTER_TOKENS}, to hold one"
            f" character beside {counter.special_tokens} special tokens and an overlap of"
            f" {settings.overlap}"
        )
    return chunker


def _columns(
    outlined: StructuredBatch,
    pieces: Pieces,
    openings: Openings | None,
    characters: np.ndarray,
) -> tuple[dict[str, pa.Array], np.ndarray]:
    texts = outlined.analysis.texts
    owners = np.searchsorted(texts.offsets, pieces.cuts, side="right") - 1
    # Inverted, so that a chunk which is a whole segment does not share that segment's id.
    keys = ~hash_spans(texts.data, pieces.starts, pieces.ends)
    ids, rows = piece_ids(outlined.document_keys[owners], keys), np.arange(len(owners))
    origins = characters[texts.offsets[owners]]
    columns = {
        "chunk_id": ids,
        "section_id": outlined.ids.take(number_array(pieces.sections)),
        "previous_id": ids.take(number_array(rows - 1, np.diff(owners, prepend=-1) == 0)),
        "next_id": ids.take(number_array(rows + 1, np.diff(owners, append=-1) == 0)),
        "start_char": number_array(characters[pieces.starts] - origins),
        "end_char": number_array(characters[pieces.ends] - origins),
        "size": number_array(pieces.sizes),
        "heading_path": outlined.heading_paths().take(number_array(pieces.sections)),
        "text": pieces.prefixed(gather(texts.data, pieces.starts, pieces.ends), openings),
    }
    return columns, owners
