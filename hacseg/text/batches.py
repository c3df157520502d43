"""Input batches: setting aside the rows that cannot be segmented, and grouping the rest."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from hacseg.errors import SettingsError
from hacseg.settings import Settings
from hacseg.text.buffers import numbers_of, string_offsets, strings_of, text_array
from hacseg.text.characters import blank_strings
from hacseg.text.detection import detect_languages
from hacseg.text.document import INPUT_SCHEMA
from hacseg.text.languages import AUTO, language_code

REJECTS_SCHEMA = pa.schema([(name, pa.string()) for name in ("source", "doc_id", "reason")])
_INPUT_TYPES = {field.name: field.type for field in INPUT_SCHEMA}
_SLICE_BYTES = 1_250_000  # small enough for the processor's caches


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
    reasons = _text_problems(batch["text"], settings)
    languages = _languages(batch, settings, reasons)
    if batch["reason"].null_count < len(batch):
        reasons |= {row: why for row, why in enumerate(batch["reason"].to_pylist()) if why}
    batch = batch.set_column(INPUT_SCHEMA.get_field_index("language"), "language", languages)
    if not reasons:
        return batch, batch.select(REJECTS_SCHEMA.names).slice(0, 0)
    rows = sorted(reasons)
    rejected = batch.select(["source", "doc_id"]).take(rows)
    rejects = rejected.append_column("reason", pa.array([reasons[row] for row in rows]))
    return batch.take(np.setdiff1d(np.arange(len(batch)), rows)), rejects


def by_language(batch: pa.RecordBatch) -> Iterator[tuple[str, pa.RecordBatch]]:
    """A screened batch's rows, a language at a time."""
    encoded = batch["language"].dictionary_encode()
    for index, language in enumerate(encoded.dictionary.to_pylist()):
        is_only = len(encoded.dictionary) == 1
        yield language, batch if is_only else batch.filter(numbers_of(encoded.indices) == index)


def slices(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Consecutive rows with about a megabyte of text, or one longer document."""
    offsets, start = string_offsets(batch["text"]), 0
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
