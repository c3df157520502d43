"""From whatever callers pass as texts to input batches."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from hacseg.errors import InputError, SettingsError
from hacseg.settings import Settings
from hacseg.text.buffers import text_array
from hacseg.text.document import (
    BLOCK_TYPE,
    INPUT_SCHEMA,
    PLAIN_TEXT,
    PROPERTIES_TYPE,
    Block,
    BlockKind,
    Document,
)

_BATCH_CHARACTERS = 1 << 20
_BATCH_BYTES = 1 << 26


def input_batches(texts: Any, settings: Settings) -> Iterator[pa.RecordBatch]:
    """Batches from an Arrow table or array, or from any iterable of what `as_document` takes."""
    if isinstance(texts, str | bytes | Document):
        raise InputError("expected a collection of texts, not a single text")
    if hasattr(texts, "isna") and not hasattr(texts, "columns"):  # a pandas column, NaN for null
        texts = texts.to_numpy(object, na_value=None)
    if hasattr(texts, "columns") and not isinstance(texts, pa.Table | pa.RecordBatch):
        texts = (
            pa.Table.from_pandas(texts, preserve_index=False)
            if hasattr(texts, "isna")
            else pa.table(texts)
        )
    if isinstance(texts, pa.Array | pa.ChunkedArray):
        is_plain = settings.format in (None, "text") and not pa.types.is_nested(texts.type)
        texts = pa.table({"text": texts}) if is_plain else texts.to_pylist()
    if isinstance(texts, pa.Table | pa.RecordBatch):
        return _table_batches(pa.table(texts), settings)
    return _document_batches(texts, settings)


def as_document(text: Any, settings: Settings) -> Document:
    """A `str` in the settings' format, or a list of ready-made units, as a `Document`."""
    if isinstance(text, Document):
        return text
    if isinstance(text, str):
        if settings.format in (None, "text"):
            return Document(text)
        from hacseg.formats.documents import STRING_FORMATS, parse_text

        if settings.format not in STRING_FORMATS:
            raise SettingsError(f"a str can be {', '.join(STRING_FORMATS)}, not {settings.format}")
        return parse_text(text, settings.format, settings)
    if text is None:
        raise InputError("the text is null")
    units = list(text) if isinstance(text, list | tuple | np.ndarray) else [text]
    for unit in units:
        if not isinstance(unit, str):
            raise InputError(f"a text is a str or a list of str, not {type(unit).__name__}")
    starts = itertools.accumulate((len(unit) + 2 for unit in units[:-1]), initial=0)
    return Document("\n\n".join(units), [Block(start, BlockKind.WHOLE) for start in starts])


def batch_of(documents: list[Document | InputError], **columns: pa.Array) -> pa.RecordBatch:
    """An input batch, with any further input columns. An error becomes its row's `reason`."""
    readable = [item if isinstance(item, Document) else Document("") for item in documents]
    columns["text"] = text_array([document.text for document in readable])
    if any(document.blocks for document in readable):
        columns["blocks"] = pa.array([list(item.blocks) for item in readable], pa.list_(BLOCK_TYPE))
    if any(document.page_starts for document in readable):
        columns["page_starts"] = pa.array(
            [item.page_starts for item in readable], pa.list_(pa.int32())
        )
    if any(document.properties != PLAIN_TEXT for document in readable):
        columns["_properties"] = pa.array([item.properties for item in readable], PROPERTIES_TYPE)
    if any(isinstance(item, InputError) for item in documents):
        reasons = [str(item) if isinstance(item, InputError) else None for item in documents]
        columns["reason"] = pa.array(reasons, pa.string())
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def _document_batches(texts: Iterable[Any], settings: Settings) -> Iterator[pa.RecordBatch]:
    pending: list[Document | InputError] = []
    characters = 0
    for text in texts:
        try:
            document = as_document(text, settings)
            if len(document.text) > settings.max_document_bytes:
                raise InputError(settings.too_large)
            pending.append(document)
            characters += len(document.text)
        except InputError as error:
            pending.append(error)
        if characters >= _BATCH_CHARACTERS:
            yield batch_of(pending)
            pending, characters = [], 0
    if pending:
        yield batch_of(pending)


def _table_batches(table: pa.Table, settings: Settings) -> Iterator[pa.RecordBatch]:
    if "text" not in table.column_names:
        raise InputError(f"no column 'text' among {', '.join(table.column_names)}")
    if "doc_id" not in table.column_names and "id" in table.column_names:
        table = table.rename_columns({"id": "doc_id"})
    if settings.format not in (None, "text"):
        parsed = _document_batches(table["text"].to_pylist(), settings)
        others = table.drop_columns([n for n in INPUT_SCHEMA.names[3:] if n in table.column_names])
        for batch in parsed:
            rows, others = others.slice(0, len(batch)), others.slice(len(batch))
            for name, column in zip(rows.column_names, rows.columns, strict=True):
                batch = batch.append_column(name, column.combine_chunks())
            yield batch
        return
    rows_per_batch = max(1, len(table) * _BATCH_BYTES // max(table.nbytes, 1))
    yield from table.to_batches(max_chunksize=rows_per_batch)
