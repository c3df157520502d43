"""DataFrames of input rows: made from a caller's columns, and joined across differing types."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema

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

Batches = Iterator[pa.RecordBatch]

_TEXT_TYPES = (T.StringType, T.CharType, T.VarcharType, T.BinaryType, T.NullType)
# Parquet has no plain form of these, so metadata of such a type is kept as text.
_UNUSUAL_TYPE = re.compile(
    r'(?<!"name":)"(void|variant|udt|interval[a-z ]*|(var)?char\(\d+\)|time\(\d\)|geo\w+\(.*\))"'
)


def rows_from_frame(
    frame: DataFrame, settings: Settings, job: JobSettings, source: Column | None = None
) -> DataFrame:
    """The columns of INPUT_SCHEMA, then the metadata columns. Works on Spark Connect too."""
    schema = frame.schema
    require_columns(wanted_columns(job), schema.names)
    fields = {name: schema[find_column(name, schema.names) or ""] for name in wanted_columns(job)}
    text_type = fields[job.text_column].dataType
    if not isinstance(text_type, _TEXT_TYPES):
        raise ColumnError(f"column {job.text_column!r} holds {text_type.simpleString()}, not text")

    text = named(fields[job.text_column].name).cast("string")
    given = {
        "doc_id": _id(fields[job.id_column]),
        "source": source,
        "language": named(fields[job.language_column].name) if job.language_column else None,
        "text": F.when(text.startswith("\ufeff"), F.substr(text, F.lit(2))).otherwise(text),
    }
    metadata = zip(job.metadata_columns, metadata_fields(job), strict=True)
    rows = frame.select(
        *input_columns(given), *(_storable(fields[name]).alias(alias) for name, alias in metadata)
    )
    if job.text_format == "text":
        return rows
    parse = partial(_parse_texts, format=job.text_format, settings=settings)
    nullable = T.StructType([T.StructField(field.name, field.dataType) for field in rows.schema])
    return map_batches(rows, parse, nullable)


def input_columns(given: Mapping[str, Column | None]) -> list[Column]:
    """Every column of INPUT_SCHEMA, null unless it is given."""
    return [
        (F.lit(None) if (column := given.get(field.name)) is None else column)
        .cast(from_arrow_type(field.type))
        .alias(field.name)
        for field in INPUT_SCHEMA
    ]


def validated(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Spark does not check UTF-8. A row with a bad id gets a reason, and other values are mended.

    The core's `screened` checks the text.
    """
    ids, reasons = batch["doc_id"], batch["reason"]
    if not _is_valid(ids):
        is_invalid = pa.array([not _is_valid(ids.slice(row, 1)) for row in range(len(ids))])
        ids, reasons = (
            pc.if_else(is_invalid, None, ids),
            pc.if_else(is_invalid, INVALID_UTF8, reasons),
        )
    has_id = pc.fill_null(pc.not_equal(pc.utf8_trim_whitespace(ids), ""), False)
    if has_id.false_count:
        ids = pc.if_else(has_id, ids, None)
        reasons = pc.if_else(has_id, reasons, pc.fill_null(reasons, MISSING_ID))
    columns = dict(zip(batch.schema.names, batch.columns, strict=True))
    columns |= {"doc_id": ids, "reason": reasons}
    for name, column in columns.items():
        if name != "text" and column.type == pa.string() and not _is_valid(column):
            values = column.view(pa.binary()).to_pylist()
            mended = [
                value if value is None else value.decode(errors="replace") for value in values
            ]
            columns[name] = pa.array(mended, pa.string())
    return pa.record_batch(columns)


def input_metadata_types(rows: DataFrame, job: JobSettings) -> dict[str, T.DataType]:
    return {name: rows.schema[name].dataType for name in metadata_fields(job)}


def widest_types(each: Sequence[Mapping[str, T.DataType]]) -> dict[str, T.DataType]:
    """For each column, a type that holds the values of all its types: a number, or else text."""
    names = {name for types in each for name in types}
    return {name: _widest([types[name] for types in each if name in types]) for name in names}


def with_types(rows: DataFrame, types: Mapping[str, T.DataType]) -> DataFrame:
    differ = [name for name, type in types.items() if rows.schema[name].dataType != type]
    return (
        rows.withColumns({name: named(name).cast(types[name]) for name in differ})
        if differ
        else rows
    )


def map_batches(rows: DataFrame, work: Callable[[Batches], Batches], schema: Any) -> DataFrame:
    """`mapInArrow`, which by itself fails on a column with a dot in its name."""
    names = rows.columns
    numbered = rows.toDF(*map(str, range(len(names))))
    return numbered.mapInArrow(
        lambda batches: work(batch.rename_columns(names) for batch in batches), schema
    )


def union(parts: Iterable[DataFrame]) -> DataFrame:
    return reduce(lambda left, right: left.union(right), parts)


def named(name: str) -> Column:
    """A column by its literal name, dots and all."""
    return F.col(_quoted(name))


def arrow_schema(schema: T.StructType) -> pa.Schema:
    """Spark 4.2 began to ask for a time zone, which before was always UTC."""
    has_zone = "timezone" in inspect.signature(to_arrow_schema).parameters
    converted = to_arrow_schema(schema, timezone="UTC") if has_zone else to_arrow_schema(schema)
    return pa.schema([pa.field(field.name, field.type) for field in converted])


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _id(field: T.StructField) -> Column:
    """A whole number is written without a point, whatever its type."""
    column = named(field.name)
    if not isinstance(field.dataType, T.FractionalType):
        return column.cast("string")
    whole = F.expr(f"try_cast({_quoted(field.name)} as decimal(38, 0))")
    return F.when(whole == column, whole.cast("string")).when(
        whole.isNotNull(), column.cast("string")
    )


def _storable(field: T.StructField) -> Column:
    column = named(field.name)
    return column.cast("string") if _UNUSUAL_TYPE.search(field.dataType.json()) else column


def _widest(types: list[T.DataType]) -> T.DataType:
    if len({type.simpleString() for type in types}) == 1:
        return types[0]
    if not all(isinstance(type, T.NumericType) for type in types):
        return T.StringType()
    if any(isinstance(type, T.FloatType | T.DoubleType) for type in types):
        return T.DoubleType()
    decimals = [type for type in types if isinstance(type, T.DecimalType)]
    if not decimals:
        return T.LongType()
    scale = max(type.scale for type in decimals)
    digits = scale + max(19, *(type.precision - type.scale for type in decimals))
    return T.DecimalType(digits, scale) if digits <= 38 else T.StringType()


def _is_valid(strings: pa.Array) -> bool:
    try:
        strings.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _parse_texts(batches: Batches, format: str, settings: Settings) -> Batches:
    for batch in batches:
        parsed = [
            _parsed(text, format, settings) for text in batch["text"].view(pa.binary()).to_pylist()
        ]
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        for name in ("text", "blocks", "_properties", "reason"):
            columns[name] = pa.array([row.get(name) for row in parsed], columns[name].type)
        yield pa.record_batch(columns)


def _parsed(text: bytes | None, format: str, settings: Settings) -> dict[str, object]:
    if text is None:
        return {}
    if len(text) > settings.max_document_bytes:
        return {"text": "", "reason": settings.too_large}
    try:
        document = parse_text(text.decode(), format, settings)
    except (InputError, UnicodeError) as error:
        return {"text": "", "reason": str(error) if isinstance(error, InputError) else INVALID_UTF8}
    return {
        "text": document.text,
        "blocks": document.blocks or None,
        "_properties": document.properties,
    }
