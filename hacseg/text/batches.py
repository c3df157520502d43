"""Input batches: setting aside the rows that cannot be segmented, and grouping the rest."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from hacseg.errors import SettingsError
from hacseg.settings import Settings
from hacseg.text.buffers import numbers_of, sizes_of, string_offsets, strings_of, text_array
from hacseg.text.characters import blank_strings
from hacseg.text.detection import detect_languages
from hacseg.text.document import INPUT_SCHEMA
from hacseg.text.languages import AUTO, language_code

REJECTS_SCHEMA = pa.schema([(name, pa.string()) for name in ("source", "doc_id", "reason")])
_INPUT_TYPES = {field.name: field.type for field in INPUT_SCHEMA}
_SLICE_BYTES = 1_250_000  # small enough for the processor's caches
# A document's id and metadata are repeated in every one of its sections and chunks.
MOST_ID_BYTES, MOST_METADATA_BYTES = 4096, 100_000
_MOST_REPEATED_BYTES = 1 << 30  # half of what an Arrow array holds
_SMALL_SECTION = 100  # bytes


def conformed(batch: pa.RecordBatch) -> pa.RecordBatch:
    """The batch with the input columns first, null where it lacks them, then its metadata."""
    given = dict(zip(batch.schema.names, batch.columns, strict=True))
    columns = [
        _cast(given.pop(name), type) if name in given else pa.nulls(len(batch), type)
        for name, type in _INPUT_TYPES.items()
    ]
    return pa.RecordBatch.from_arrays([*columns, *given.values()], [*_INPUT_TYPES, *given])


def screened(batch: pa.RecordBatch, settings: Settings) -> tuple[pa.RecordBatch, pa.RecordBatch]:
    """Of a conformed batch: the rows to segment, each with its language's code, and the rejects."""
    reasons = _size_problems(batch, settings) | _text_problems(batch["text"], settings)
    languages = _languages(batch, settings, reasons)
    if batch["reason"].null_count < len(batch):
        reasons |= {row: why for row, why in enumerate(batch["reason"].to_pylist()) if why}
    batch = batch.set_column(INPUT_SCHEMA.get_field_index("language"), "language", languages)
    if not reasons:
        return batch, batch.select(REJECTS_SCHEMA.names).slice(0, 0)
    rows = sorted(reasons)
    rejected = batch.select(["source", "doc_id"]).take(rows)
    ids = [name and name[:MOST_ID_BYTES] for name in rejected["doc_id"].to_pylist()]
    rejected = rejected.set_column(1, "doc_id", pa.array(ids, pa.string()))
    rejects = rejected.append_column("reason", pa.array([reasons[row] for row in rows]))
    return batch.take(np.setdiff1d(np.arange(len(batch)), rows)), rejects


def by_language(batch: pa.RecordBatch) -> Iterator[tuple[str, pa.RecordBatch]]:
    """A screened batch's rows, a language at a time."""
    encoded = batch["language"].dictionary_encode()
    for index, language in enumerate(encoded.dictionary.to_pylist()):
        is_only = len(encoded.dictionary) == 1
        yield language, batch if is_only else batch.filter(numbers_of(encoded.indices) == index)


def slices(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Consecutive rows with about a megabyte of text, or one longer document.

    Ids and metadata count as often as they are likely to be repeated.
    """
    sizes = sizes_of(string_offsets(batch["text"])).astype(np.int64)
    sizes += (_value_sizes(batch["doc_id"]) + _metadata_sizes(batch)) * (1 + sizes // 4096)
    offsets, start = np.concatenate(([0], sizes.cumsum())), 0
    while start < len(batch):
        limit = int(offsets[start]) + _SLICE_BYTES
        end = max(int(np.searchsorted(offsets, limit, side="right")) - 1, start + 1)
        yield batch.slice(start, end - start)
        start = end


def _cast(column: pa.Array, wanted: pa.DataType) -> pa.Array:
    if column.type == wanted:
        return column
    if wanted == pa.string() and (
        pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type)
    ):
        return column.cast(pa.binary()).view(wanted)  # `screened` finds the invalid rows
    return column.cast(wanted)


def _size_problems(batch: pa.RecordBatch, settings: Settings) -> dict[int, str]:
    ids, metadata = _value_sizes(batch["doc_id"]), _metadata_sizes(batch)
    piece = min(settings.max_chars or settings.max_tokens or _SMALL_SECTION, _SMALL_SECTION)
    repeated = (ids + metadata) * (sizes_of(string_offsets(batch["text"])) // piece)
    problems = {
        "its id and metadata would take over 1 GB, repeated in each of its pieces": (
            repeated > _MOST_REPEATED_BYTES
        ),
        f"its metadata takes over {MOST_METADATA_BYTES:,} bytes": metadata > MOST_METADATA_BYTES,
        f"its id takes over {MOST_ID_BYTES:,} bytes": ids > MOST_ID_BYTES,
    }
    return {row: why for why, found in problems.items() for row in found.nonzero()[0].tolist()}


def _metadata_sizes(batch: pa.RecordBatch) -> np.ndarray:
    metadata = batch.columns[len(_INPUT_TYPES) :]
    return sum(map(_value_sizes, metadata), np.zeros(len(batch), np.int64))


def _value_sizes(column: pa.Array) -> np.ndarray:
    """The bytes of each value, or 0 where its type has a fixed size."""
    if column.type in (pa.string(), pa.binary()):
        return sizes_of(string_offsets(column)).astype(np.int64)
    if pa.types.is_dictionary(column.type):
        return _value_sizes(column.dictionary_decode())
    if pa.types.is_primitive(column.type) or pa.types.is_null(column.type):
        return np.zeros(len(column), np.int64)
    return np.array([column.slice(row, 1).nbytes for row in range(len(column))], np.int64)


def _text_problems(texts: pa.StringArray, settings: Settings) -> dict[int, str]:
    data, offsets = strings_of(texts)
    sizes = np.diff(offsets)
    reasons = {
        row: "the text is blank" if sizes[row] else "the text is empty"
        for row in np.flatnonzero(blank_strings(data, offsets)).tolist()
    }
    too_long = np.flatnonzero(sizes > settings.max_document_bytes).tolist()
    reasons |= dict.fromkeys(too_long, settings.too_large)
    if not _is_valid(texts):
        invalid = [row for row in range(len(texts)) if not _is_valid(texts.slice(row, 1))]
        reasons |= dict.fromkeys(invalid, "the text is not valid UTF-8")
    if texts.null_count:
        nulls = np.flatnonzero(texts.is_null().to_numpy(zero_copy_only=False)).tolist()
        reasons |= dict.fromkeys(nulls, "the text is null")
    return reasons


def _is_valid(texts: pa.StringArray) -> bool:
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _languages(batch: pa.RecordBatch, settings: Settings, reasons: dict[int, str]) -> pa.Array:
    """Each row's language code. Rows that name no known language are added to `reasons`."""
    codes = []
    for row, name in enumerate(batch["language"].to_pylist()):
        try:
            codes.append(language_code((name or "").strip() or settings.language))
        except SettingsError as error:
            codes.append("")
            reasons[row] = str(error)
    if AUTO in codes:
        detected = detect_languages(strings_of(batch["text"]))
        codes = [
            found if code == AUTO else code for code, found in zip(codes, detected, strict=True)
        ]
    return text_array(codes)
