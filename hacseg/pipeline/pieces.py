"""Sections and chunks as Python objects."""

from dataclasses import dataclass, field

import pyarrow as pa


@dataclass(slots=True)
class Section:
    """A node of the outline. Offsets are half-open; `strength` is that of its opening boundary."""

    section_id: str
    level: int
    title: str
    keywords: list[str]
    origin: str
    strength: float
    start_char: int
    end_char: int
    start_unit: int
    end_unit: int
    start_page: int | None
    end_page: int | None
    start_time: float | None
    end_time: float | None
    heading_path: list[str]
    children: list["Section"] = field(repr=False)
    _document_text: str = field(repr=False, compare=False)

    @property
    def text(self) -> str:
        return self._document_text[self.start_char : self.end_char]


@dataclass(frozen=True, slots=True)
class Chunk:
    """A piece under a size cap. `text` is what to embed, with the heading path if asked for."""

    doc_id: str
    chunk_id: str
    section_id: str
    previous_id: str | None
    next_id: str | None
    ordinal: int
    start_char: int
    end_char: int
    size: int
    heading_path: list[str]
    text: str
    text_hash: str | None = None
    start_page: int | None = None
    end_page: int | None = None
    start_time: float | None = None
    end_time: float | None = None
    language: str | None = None


def chunks_in(rows: pa.RecordBatch | pa.Table) -> list[Chunk]:
    """From rows of `chunks` that have no metadata."""
    return [Chunk(*values) for values in zip(*rows.to_pydict().values(), strict=True)]
