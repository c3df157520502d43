"""From an outlined batch to the rows of the output tables."""

import hashlib
import itertools

import numpy as np
import pyarrow as pa

from hacseg.outline_json import outline_json
from hacseg.structure.chunks import Chunker
from hacseg.structure.outlined import Outlined
from hacseg.text.blocks import list_offsets
from hacseg.text.buffers import (
    Strings,
    list_array,
    number_array,
    numbers_of,
    offsets_of,
    string_array,
)
from hacseg.text.document import INPUT_SCHEMA
from hacseg.text.paragraphs import UNIT_NAMES
from hacseg.text.words import word_array

Columns = dict[str, pa.Array]

_UNIT_NAMES = word_array(list(UNIT_NAMES))
_ORIGINS = word_array(["inferred", "author"])


def rows_of(
    columns: Columns, documents: np.ndarray, batch: pa.RecordBatch, schema: pa.Schema
) -> pa.RecordBatch:
    """A table's rows from its own columns. Each row gets the id and metadata of its document."""
    index = number_array(documents)
    own = [columns[name] for name in schema.names[1 : 1 + len(columns)]]
    wanted = len(schema) - 1 - len(own)
    metadata = batch.columns[len(INPUT_SCHEMA) :][:wanted]
    arrays = [batch["doc_id"].take(index), *own, *(column.take(index) for column in metadata)]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def ordinals(documents: np.ndarray) -> pa.Array:
    """Each row's place within its document, for rows sorted by document."""
    return number_array(
        (np.arange(len(documents)) - np.searchsorted(documents, documents)).astype(np.int32)
    )


def structure_tables(
    batch: pa.RecordBatch, outlined: Outlined, method: str, schemas: dict[str, pa.Schema]
) -> dict[str, pa.RecordBatch]:
    """The rows of `documents`, `segments` and `outline`."""
    everyone = np.arange(len(batch))
    owners = np.repeat(everyone, np.diff(outlined.sections.offsets))
    outline = _outline_columns(batch, outlined, owners)
    segments = _segment_columns(outlined, outline, owners[outlined.leaves])
    documents = _document_columns(batch, outlined, owners[outlined.leaves], method)
    return {
        "documents": rows_of(documents, everyone, batch, schemas["documents"]),
        "segments": rows_of(segments, owners[outlined.leaves], batch, schemas["segments"]),
        "outline": rows_of(outline, owners, batch, schemas["outline"]),
    }


def chunk_rows(
    batch: pa.RecordBatch, outlined: Outlined, chunker: Chunker, schema: pa.Schema
) -> pa.RecordBatch:
    columns, owners = chunker.cut(outlined)
    return rows_of({**columns, "ordinal": ordinals(owners)}, owners, batch, schema)


def _outline_columns(batch: pa.RecordBatch, outlined: Outlined, owners: np.ndarray) -> Columns:
    sections, units = outlined.sections, outlined.analysis.units
    first_units = units.offsets[owners]
    starts, ends = units.start_chars[sections.start_units], units.end_chars[sections.end_units - 1]
    return {
        "section_id": outlined.ids,
        "parent_id": outlined.ids.take(number_array(sections.parents, sections.parents >= 0)),
        "level": number_array(sections.levels),
        "ordinal": ordinals(owners),
        "start_char": number_array(starts),
        "end_char": number_array(ends),
        "start_unit": number_array(sections.start_units - first_units),
        "end_unit": number_array(sections.end_units - first_units),
        "start_page": _pages(batch["page_starts"], owners, starts),
        "end_page": _pages(batch["page_starts"], owners, ends - 1),
        "title": outlined.titles,
        "keywords": outlined.keywords,
        "origin": _ORIGINS.take(number_array((sections.heading_blocks >= 0).view(np.int8))),
        "strength": number_array(
            np.where(
                sections.start_units > first_units, outlined.strengths[sections.start_units], 1
            )
        ),
    }


def _pages(page_starts: pa.ListArray, owners: np.ndarray, characters: np.ndarray) -> pa.Array:
    """The page, counted from 1, that holds each character; null in a document without pages."""
    offsets = list_offsets(page_starts)
    if not offsets[-1]:
        return pa.nulls(len(owners), pa.int32())
    counts = np.diff(offsets)
    starts = np.repeat(np.arange(len(counts)) << 32, counts) + numbers_of(page_starts.flatten())
    pages = np.searchsorted(starts, (owners << 32) + characters, side="right") - offsets[owners]
    return number_array(np.maximum(pages, 1).astype(np.int32), counts[owners] > 0)


def _segment_columns(outlined: Outlined, outline: Columns, owners: np.ndarray) -> Columns:
    leaves, analysis = number_array(outlined.leaves), outlined.analysis
    shared = ("start_char", "end_char", "start_unit", "end_unit", "start_page", "end_page")
    edges = np.append(outlined.sections.start_units[outlined.leaves], -1)
    return {
        "segment_id": outlined.ids.take(leaves),
        "ordinal": ordinals(owners),
        **{name: outline[name].take(leaves) for name in (*shared, "title", "keywords")},
        "heading_path": outlined.heading_paths.take(leaves),
        "text": string_array(Strings(analysis.texts.data, analysis.units.starts[edges])),
    }


def _document_columns(
    batch: pa.RecordBatch, outlined: Outlined, segment_owners: np.ndarray, method: str
) -> Columns:
    analysis, (merges, proposed_levels) = outlined.analysis, outlined.clustering
    units = analysis.units
    first_units = np.repeat(units.offsets[:-1], np.diff(units.offsets))
    gaps = np.flatnonzero(np.arange(len(first_units)) != first_units)
    gap_offsets = units.offsets - np.arange(len(units.offsets))
    openings = outlined.sections.start_units[outlined.leaves]
    boundaries = openings - first_units[openings]
    return {
        "source": batch["source"],
        "content_hash": _content_hashes(analysis.texts),
        "language": batch["language"],
        "method": word_array([method]).take(number_array(np.zeros(len(batch), np.int8))),
        "unit": _UNIT_NAMES.take(number_array(analysis.unit_kinds)),
        "characters": number_array(units.end_chars[units.offsets[1:] - 1]),
        "boundaries": list_array(
            number_array(boundaries[boundaries > 0]), offsets_of(np.bincount(segment_owners) - 1)
        ),
        "outline": outline_json(outlined),
        "unit_starts": list_array(number_array(units.start_chars), units.offsets),
        "merges": list_array(number_array((merges.order - first_units)[gaps]), gap_offsets),
        "proximities": list_array(
            number_array(merges.proximities[merges.order[gaps]]), gap_offsets
        ),
        "proposed_levels": list_array(
            number_array(proposed_levels[merges.order[gaps]]), gap_offsets
        ),
        "blocks": batch["blocks"],
        "page_starts": batch["page_starts"],
    }


def _content_hashes(texts: Strings) -> pa.StringArray:
    """SHA-256 in hex, as Spark's `sha2(text, 256)` gives it."""
    data, spans = texts.data.data, itertools.pairwise(texts.offsets.tolist())
    return word_array([hashlib.sha256(data[start:end]).hexdigest() for start, end in spans])
