"""A DataFrame of ids and texts as input rows. Plain text never leaves the JVM."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type

from hacseg.errors import InputError
from hacseg.formats import parse_text
from hacseg.formats.columns import (
    ColumnError,
    find_column,
    metadata_fields,
    require_columns,
    wanted_columns,
)
from hacseg.formats.rows import INVALID_UTF8, MISSING_ID
from hacseg.settings import JobSettings, Settings
from hacseg.text.document import INPUT_SCHEMA

_TEXT_TYPES = (T.StringType, T.CharType, T.VarcharType, T.BinaryType, T.NullType)


def rows_from_frame(
    frame: DataFrame, settings: Settings, job: JobSettings, source: Column | None = None
) -> DataFrame:
    """The columns of INPUT_SCHEMA, then the metadata columns. Works on Spark Connect too."""
    metadata = dict(zip(job.metadata_columns, metadata_fields(job), strict=True))
    schema = frame.schema
    require_columns(wanted_columns(job), schema.names)
    fields = {name: schema[find_column(name, schema.names) or ""] for name in wanted_columns(job)}
    text_type = fields[job.text_column].dataType
    if not isinstance(text_type, _TEXT_TYPES):
        raise ColumnError(f"column {job.text_column!r} holds {text_type.simpleString()}, not text")

    doc_id = _id(fields[job.id_column])
    text = named(fields[job.text_column].name).cast("string")
    has_id = F.coalesce(F.regexp_like(doc_id, F.lit(r"(?U)\S")), F.lit(False))
    # The core checks plain text itself, many times faster than the JVM would on every pass.
    is_valid = F.lit(True) if job.text_format == "text" else F.is_valid_utf8(text)
    reason = (
        F.when(~has_id, MISSING_ID)
        .when(F.octet_length(text) > settings.max_document_bytes, settings.too_large)
        .when(~F.is_valid_utf8(doc_id) | ~is_valid, INVALID_UTF8)
    )
    without_mark = F.when(text.startswith("\ufeff"), F.substr(text, F.lit(2))).otherwise(text)
    columns = {
        "doc_id": F.when(has_id, F.try_validate_utf8(doc_id)),
        "source": source,
        "language": _valid(fields[job.language_column]) if job.language_column else None,
        "text": F.when(reason.isNull(), without_mark),
        "reason": reason,
    }
    rows = frame.select(
        *input_columns(columns),
        *(_valid(fields[name]).alias(alias) for name, alias in metadata.items()),
    )
    if job.text_format == "text":
        return rows
    return rows.mapInArrow(partial(_parse_texts, format=job.text_format), _nullable(rows.schema))


def input_columns(given: dict[str, Column | None]) -> list[Column]:
    """Every column of INPUT_SCHEMA, null unless it is given."""
    return [
        (F.lit(None) if (column := given.get(field.name)) is None else column)
        .cast(from_arrow_type(field.type))
        .alias(field.name)
        for field in INPUT_SCHEMA
    ]


def named(name: str) -> Column:
    """A column by its literal name, dots and all."""
    return F.col("`" + name.replace("`", "``") + "`")


def _id(field: T.StructField) -> Column:
    column = named(field.name)
    if not isinstance(field.dataType, T.FractionalType):
        return column.cast("string")
    whole = column.try_cast("decimal(38,0)")
    return F.when(whole == column, whole.cast("string")).when(
        whole.isNotNull(), column.cast("string")
    )


def _valid(field: T.StructField) -> Column:
    """Invalid UTF-8 would make the whole output unreadable to other tools."""
    column = named(field.name)
    if isinstance(field.dataType, T.NullType):
        return column.cast("string")
    return F.make_valid_utf8(column) if isinstance(field.dataType, T.StringType) else column


def _nullable(schema: T.StructType) -> T.StructType:
    return T.StructType([T.StructField(field.name, field.dataType) for field in schema])


def _parse_texts(batches: Iterator[pa.RecordBatch], format: str) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        texts, reasons = batch["text"].to_pylist(), batch["reason"].to_pylist()
        blocks: list = [None] * len(texts)
        for index, text in enumerate(texts):
            if text is not None:
                try:
                    texts[index], blocks[index], *_ = parse_text(text, format)
                except InputError as error:
                    texts[index], reasons[index] = None, str(error)
        for name, values in (("text", texts), ("blocks", blocks), ("reason", reasons)):
            field = batch.schema.field(name)
            position = batch.schema.get_field_index(name)
            batch = batch.set_column(
                position, field.with_nullable(True), pa.array(values, field.type)
            )
        yield batch
