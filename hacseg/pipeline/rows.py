"""From an outlined batch to the rows of the output tables."""

import hashlib
import itertools

import numpy as np
import pyarrow as pa

from hacseg.pipeline.citations import citation_columns
from hacseg.pipeline.outline_json import outline_json
from hacseg.pipeline.schemas import SCHEMAS
from hacseg.structure.batch import StructuredBatch
from hacseg.structure.chunks import Chunker
from hacseg.structure.ids import text_hashes
from hacseg.text.blocks import list_offsets
from hacseg.text.buffers import (
    Strings,
    list_array,
    number_array,
    numbers_of,
    sizes_of,
    string_array,
    strings_of,
    text_array,
)
from hacseg.text.document import INPUT_SCHEMA, PLAIN_TEXT, Properties
from hacseg.text.paragraphs import UNIT_NAMES

Columns = dict[str, pa.Array | np.ndarray]

_UNIT_NAMES = text_array(list(UNIT_NAMES))
_ORIGINS = text_array(["inferred", "author"])


def _rows_of(
    table: str, columns: Columns, documents: np.ndarray, batch: pa.RecordBatch, schema: pa.Schema
) -> pa.RecordBatch:
    """A table's rows from its own columns. Each row gets the id and metadata of its document."""
    index = number_array(documents)
    own = [columns[name] for name in SCHEMAS[table].names[1:]]
    own = [number_array(column) if isinstance(column, np.ndarray) else column for column in own]
    wanted = len(schema) - 1 - len(own)
    metadata = batch.columns[len(INPUT_SCHEMA) :][:wanted]
    arrays = [batch["doc_id"].take(index), *own, *(column.take(index) for column in metadata)]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def _ordinals(documents: np.ndarray) -> np.ndarray:
    """Each row's place within its document, for rows sorted by document."""
    return (np.arange(len(documents)) - np.searchsorted(documents, documents)).astype(np.int32)


def structure_tables(
    batch: pa.RecordBatch, outlined: StructuredBatch, method: str, schemas: dict[str, pa.Schema]
) -> dict[str, pa.RecordBatch]:
    """The rows of `documents`, `segments` and `outline`."""
    everyone = np.arange(len(batch))
    owners = np.repeat(everyone, sizes_of(outlined.sections.offsets))
    parents = outlined.sections.parents
    outline = section_columns(batch, outlined, owners)
    outline["parent_id"] = outlined.ids.take(number_array(parents, parents >= 0))
    outline["ordinal"] = _ordinals(owners)
    segments = _segment_columns(outlined, outline, owners[outlined.leaves])
    documents = _document_columns(batch, outlined, method)
    return {
        "documents": _rows_of("documents", documents, everyone, batch, schemas["documents"]),
        "segments": _rows_of(
            "segments", segments, owners[outlined.leaves], batch, schemas["segments"]
        ),
        "outline": _rows_of("outline", outline, owners, batch, schemas["outline"]),
    }


def chunk_rows(
    batch: pa.RecordBatch, outlined: StructuredBatch, chunker: Chunker, schema: pa.Schema
) -> pa.RecordBatch:
    columns, owners = chunker.cut(outlined)
    starts, ends = numbers_of(columns["start_char"]), numbers_of(columns["end_char"])
    texts = strings_of(columns["text"])
    columns |= citation_columns(batch, owners, starts, ends) | {
        "ordinal": _ordinals(owners),
        "text_hash": text_hashes(texts),
        "language": batch["language"].take(number_array(owners)),
    }
    return _rows_of("chunks", columns, owners, batch, schema)


def section_columns(
    batch: pa.RecordBatch, outlined: StructuredBatch, owners: np.ndarray
) -> Columns:
    """What each section says of itself. `owners` are the sections' documents."""
    sections, units = outlined.sections, outlined.analysis.units
    first_units = units.offsets[owners]
    starts, ends = units.start_chars[sections.start_units], units.end_chars[sections.end_units - 1]
    is_first = sections.start_units == first_units
    return {
        "section_id": outlined.ids,
        "level": sections.levels,
        "start_char": starts,
        "end_char": ends,
        "start_unit": sections.start_units - first_units,
        "end_unit": sections.end_units - first_units,
        **citation_columns(batch, owners, starts, ends),
        "title": outlined.titles,
        "keywords": outlined.keywords,
        "origin": _ORIGINS.take(number_array((sections.heading_blocks >= 0).view(np.int8))),
        "strength": np.where(is_first, 1, outlined.strengths[sections.start_units]),
    }


def tree_columns(outlined: StructuredBatch) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The lists that hold each document's units, tree and cuts, as values and offsets."""
    units, (merges, proposed_levels) = outlined.analysis.units, outlined.clustering
    first_units = np.repeat(units.offsets[:-1], sizes_of(units.offsets))
    is_gap = np.arange(len(first_units)) != first_units
    gaps, gap_offsets = merges.order[is_gap], units.offsets - np.arange(len(units.offsets))
    cuts = outlined.sections.start_units[outlined.leaves]
    cuts = cuts[is_gap[cuts]]
    return {
        "boundaries": (cuts - first_units[cuts], cuts.searchsorted(units.offsets)),
        "unit_starts": (units.start_chars, units.offsets),
        "merges": (gaps - first_units[is_gap], gap_offsets),
        "proximities": (merges.proximities[gaps], gap_offsets),
        "proposed_levels": (proposed_levels[gaps], gap_offsets),
    }


def _segment_columns(outlined: StructuredBatch, outline: Columns, owners: np.ndarray) -> Columns:
    leaves, analysis = outlined.leaves, outlined.analysis
    index = number_array(leaves)
    edges = np.append(outlined.sections.start_units[leaves], -1)
    texts = Strings(analysis.texts.data, analysis.units.starts[edges])
    shared = ("start_page", "end_page", "start_time", "end_time", "title", "keywords")
    return {
        "segment_id": outlined.ids.take(index),
        "ordinal": _ordinals(owners),
        **{n: outline[n][leaves] for n in ("start_char", "end_char", "start_unit", "end_unit")},
        **{n: outline[n].take(index) for n in shared},
        "heading_path": outlined.heading_paths().take(index),
        "text": string_array(texts),
        "text_hash": text_hashes(texts),
    }


def _document_columns(batch: pa.RecordBatch, outlined: StructuredBatch, method: str) -> Columns:
    analysis, units = outlined.analysis, outlined.analysis.units
    properties = dict(zip(Properties._fields, batch["_properties"].flatten(), strict=True))
    formats = [name or PLAIN_TEXT.format for name in properties["format"].to_pylist()]
    return {
        **{name: _never_null(properties[name]) for name in ("pages_without_text", "cues")},
        "title": outlined.document_titles,
        "format": text_array(formats),
        "detected_blocks": outlined.detected_blocks or pa.nulls(len(batch), batch["blocks"].type),
        **{name: batch[name] for name in ("source", "language", "blocks", "page_starts")},
        "content_hash": _content_hashes(analysis.texts),
        "method": text_array([method]).take(number_array(np.zeros(len(batch), np.int8))),
        "unit": _UNIT_NAMES.take(number_array(analysis.unit_kinds)),
        "characters": units.end_chars[units.offsets[1:] - 1],
        "outline": outline_json(outlined),
        **{
            name: list_array(number_array(values), offsets)
            for name, (values, offsets) in tree_columns(outlined).items()
        },
    }


def _never_null(lists: pa.ListArray) -> pa.ListArray:
    return list_array(lists.flatten(), list_offsets(lists))


def _content_hashes(texts: Strings) -> pa.StringArray:
    """SHA-256 in hex, as Spark's `sha2(text, 256)` gives it."""
    data, spans = texts.data.data, itertools.pairwise(texts.offsets.tolist())
    return text_array([hashlib.sha256(data[start:end]).hexdigest() for start, end in spans])
