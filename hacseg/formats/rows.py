"""Any file as input rows: one for a document, many for JSON, CSV, TSV and Parquet."""

import json
import os
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from hacseg.errors import InputError
from hacseg.formats.batches import InputRow, to_batches
from hacseg.formats.columns import (
    find_column,
    folder_values,
    has_wanted_columns,
    optional_columns,
    require_columns,
    wanted_columns,
)
from hacseg.formats.decoding import is_compressed, peek, read_errors, unzipped, wide_encoding
from hacseg.formats.delimited import read_delimited
from hacseg.formats.documents import parse_text
from hacseg.formats.jsonl import is_json_array, read_json_array, read_jsonl
from hacseg.formats.names import format_of
from hacseg.formats.records import Record
from hacseg.settings import ROW_FORMATS, JobSettings, Settings
from hacseg.text.document import Document

MISSING_ID = "no id"
INVALID_UTF8 = "invalid UTF-8"
_PROBED_RECORDS = 2000
_KEPT_OF_BAD_ROW = 10_000  # characters


def read_rows(
    path: str | os.PathLike[str], settings: Settings, job: JobSettings
) -> Iterator[pa.RecordBatch]:
    """A local file of rows, as batches of INPUT_SCHEMA and the metadata columns, which are text.

    A bad row has a `reason`. A file that cannot be opened, or lacks a column, raises InputError.
    """
    file = Path(path)
    format = settings.format or format_of(file)
    if format not in ROW_FORMATS:
        raise InputError(f"not a file of rows: set format to one of {', '.join(ROW_FORMATS)}")
    with read_errors():
        with file.open("rb") as stream:
            names = probe_columns(stream, format, settings, job)
        if names:
            require_columns(wanted_columns(job), names)
        with file.open("rb") as stream:
            yield from to_batches(stream_rows(stream, file.name, format, settings, job), job)


def probe_columns(
    stream: IO[bytes], format: str, settings: Settings, job: JobSettings
) -> list[str]:
    """The columns in a file's first records, which are read until all the wanted ones show."""
    names: dict[str, None] = {}
    for _, record in zip(
        range(_PROBED_RECORDS), _records(stream, format, settings, job), strict=False
    ):
        if not record.problem:
            names.update(dict.fromkeys(record.values))
            if format != "jsonl" or has_wanted_columns(names, job):
                break
    return list(names)


def can_split(stream: IO[bytes], format: str, settings: Settings) -> bool:
    """Whether `stream_rows` can read a file in parts that are cut at any line end."""
    return format == "jsonl" and not (
        is_compressed(peek(stream, 10))
        or wide_encoding(stream, settings)
        or is_json_array(stream, settings)
    )


def stream_rows(
    stream: IO[bytes],
    source: str,
    format: str,
    settings: Settings,
    job: JobSettings,
    offset: int = 0,
) -> Iterator[InputRow]:
    """A file's rows. A bad row with no id has its own content as `text`, beside its `reason`.

    If the file breaks off, the rows so far are followed by a reject with neither id nor text.
    """
    defaults = folder_values(source)
    try:
        for record in _records(stream, format, settings, job, offset, source):
            yield _row(record, source, defaults, settings, job)
    except InputError as error:
        yield InputRow(None, source, reason=str(error))


def document_row(
    doc_id: str, source: str, document: Document, optional: list[str | None], job: JobSettings
) -> InputRow:
    """`optional` holds the values of the optional columns."""
    language = optional.pop(0) if job.language_column else None
    text, blocks, page_starts, properties = document
    return InputRow(
        doc_id,
        source,
        language,
        text,
        blocks or None,
        page_starts or None,
        properties,
        None,
        optional,
    )


def _records(
    stream: IO[bytes],
    format: str,
    settings: Settings,
    job: JobSettings,
    offset: int = 0,
    source: str = "",
) -> Iterator[Record]:
    with read_errors():
        stream = stream if offset else unzipped(stream)
        if format == "parquet":
            from hacseg.formats.parquet import read_parquet

            yield from read_parquet(stream, job)
        elif format != "jsonl":
            yield from read_delimited(stream, settings, job, source)
        elif not offset and is_json_array(stream, settings):
            yield from read_json_array(stream, settings)
        else:
            yield from read_jsonl(stream, settings, offset)


def _row(
    record: Record, source: str, defaults: Mapping[str, Any], settings: Settings, job: JobSettings
) -> InputRow:
    values = record.values
    doc_id = None
    try:
        doc_id = _id(_lookup(job.id_column, values, {}))
        if record.problem:
            raise InputError(record.problem)
        text = _lookup(job.text_column, values, {})
        if text is None:
            require_columns([job.text_column], values)
        if doc_id is None:
            raise InputError(MISSING_ID)
        if not isinstance(text, str | bytes | None):
            raise InputError(f"{job.text_column!r} holds {type(text).__name__}, not text")
        optional = [
            _as_text(_lookup(name, values, defaults), "replace") for name in optional_columns(job)
        ]
        if text is None:
            return document_row(doc_id, source, Document(""), optional, job)._replace(text=None)
        if (
            len(text if isinstance(text, bytes) or text.isascii() else text.encode())
            > settings.max_document_bytes
        ):
            raise InputError(settings.too_large)
        document = parse_text(
            text.decode() if isinstance(text, bytes) else text, job.text_format, settings
        )
        return document_row(doc_id, source, document, optional, job)
    except (InputError, UnicodeError) as error:
        reason = INVALID_UTF8 if isinstance(error, UnicodeError) else str(error)
        content = None if doc_id else (record.raw or repr(values))[:_KEPT_OF_BAD_ROW]
        return InputRow(
            doc_id,
            source,
            text=_as_text(content, "replace"),
            reason=_as_text(f"{record.place}: {reason}", "replace"),
        )


def _lookup(wanted: str, values: Mapping[str, Any], defaults: Mapping[str, Any]) -> Any:
    name = wanted if wanted in values else find_column(wanted, values)
    return defaults.get(wanted.casefold()) if name is None else values[name]


def _id(value: Any) -> str | None:
    """An id as exact text. 7.0, which pandas writes for 7 in a column with gaps, is `7`."""
    if isinstance(value, float | Decimal):
        number = Decimal(value)
        if not number.is_finite():
            return None
        if number.adjusted() < 38 and number == number.to_integral_value():
            value = int(number)
    text = _as_text(value, "strict")
    return text if text and not text.isspace() else None


def _as_text(value: Any, errors: str) -> str | None:
    if value is None:
        return None
    if isinstance(value, bytes):
        return value.decode(errors=errors)
    if isinstance(value, bool | list | dict):
        value = json.dumps(value, ensure_ascii=False, default=_plain)
    return str(value).encode(errors=errors).decode()


def _plain(value: Any) -> float | str:
    return float(value) if isinstance(value, Decimal) else str(value)
