"""Parquet files, read by Spark after a look at each footer."""

import re
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type

from hacseg.errors import InputError
from hacseg.formats.columns import NULL_FOLDER, find_column, optional_columns, wanted_columns
from hacseg.settings import JobSettings, Settings
from hacseg.spark.sources.frames import rows_from_frame
from hacseg.spark.sources.listing import File, Listing
from hacseg.spark.sources.readers import is_awkward, reader, source_column

_WIDER_TYPES = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.string_view(): pa.string(),
}


class Footer(NamedTuple):
    """`fields` are the wanted columns, or None where Python has to read or reject the file."""

    file: File
    names: tuple[str, ...] = ()
    fields: tuple[T.StructField, ...] | None = None
    rows: int = 0
    largest_group: int = 0  # unpacked bytes
    unpacked: int = 0


def read_footers(listing: Listing, job: JobSettings) -> list[Footer]:
    files = [file for file in listing.files if file.format == "parquet"]
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(partial(_footer, listing, job), files))


def parquet_rows(
    spark: SparkSession,
    listing: Listing,
    footers: list[Footer],
    settings: Settings,
    job: JobSettings,
) -> list[DataFrame]:
    """A DataFrame for each schema among the files."""
    frames = []
    for fields, files in _by_schema(footers).items():
        frame = _scan(spark, listing, fields, files)
        source = source_column(listing)
        names = [field.name for field in fields]
        absent = {name for name in optional_columns(job) if find_column(name, names) is None}
        frame = frame.select(
            "*",
            source.alias("__source"),
            *(_folder_value(name, source).alias(name) for name in absent),
        )
        frames.append(rows_from_frame(frame, settings, job, F.col("__source")))
    return frames


def damaged_files(spark: SparkSession, listing: Listing, footers: list[Footer]) -> set[File]:
    """The files that give fewer rows than their footers promise. This reads them all."""
    counts: dict[str, int] = {}
    for fields, files in _by_schema(footers).items():
        frame = _scan(spark, listing, fields, files, ignoreCorruptFiles="true")
        counted = frame.groupBy(source_column(listing)).agg(
            F.count("*"),
            F.count(F.when(F.to_json(F.struct("*")) != "", 1)),  # decodes every column
        )
        counts.update((row[0], row[1]) for row in counted.collect())
    return {
        footer.file
        for footer in footers
        if footer.fields and counts.get(footer.file.source, 0) != footer.rows
    }


def _by_schema(footers: list[Footer]) -> dict[tuple[T.StructField, ...], list[File]]:
    groups = defaultdict(list)
    for footer in footers:
        if footer.fields:
            groups[footer.fields].append(footer.file)
    return groups


def _scan(
    spark: SparkSession,
    listing: Listing,
    fields: tuple[T.StructField, ...],
    files: list[File],
    **options: str,
) -> DataFrame:
    scan = reader(spark).schema(T.StructType(list(fields))).options(**options)
    return scan.parquet(*(listing.disk.address(listing.base + file.source) for file in files))


def _folder_value(name: str, source: Column) -> Column:
    value = F.regexp_extract(source, f"(?i)(?:^|/){re.escape(name)}=([^/]*)/", 1)
    return F.when(
        ~value.isin("", NULL_FOLDER), F.try_url_decode(F.replace(value, F.lit("+"), F.lit("%2B")))
    )


def _footer(listing: Listing, job: JobSettings, file: File) -> Footer:
    try:
        with listing.disk.open(listing.base + file.source) as stream:
            metadata = pq.read_metadata(stream)
        names = tuple(metadata.schema.to_arrow_schema().names)
    except (pa.ArrowException, OSError, InputError, UnicodeError):
        return Footer(file)
    if is_awkward(listing.base + file.source):
        return Footer(file, names)
    groups = [metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups)]
    fields = _spark_fields(metadata.schema, job)
    return Footer(file, names, fields, metadata.num_rows, max(groups, default=0), sum(groups))


def _spark_fields(schema: pq.ParquetSchema, job: JobSettings) -> tuple[T.StructField, ...] | None:
    """Only the wanted columns, so that a type Spark cannot read does no harm in another."""
    arrow = schema.to_arrow_schema()
    folded = [name.casefold() for name in arrow.names]
    int96 = {column.path for column in schema if column.physical_type == "INT96"}
    fields = {}
    try:
        for wanted in wanted_columns(job):
            name = find_column(wanted, arrow.names)
            if name is None and wanted not in (job.id_column, job.text_column):
                continue
            if name is None or folded.count(name.casefold()) > 1:
                return None
            fields[name] = (
                T.TimestampType() if name in int96 else _spark_type(arrow.field(name).type)
            )
    except (InputError, PySparkException):
        return None
    text_type = fields[find_column(job.text_column, arrow.names) or ""]
    if not isinstance(text_type, T.StringType | T.BinaryType):
        return None
    return tuple(T.StructField(name, type) for name, type in fields.items())


def _spark_type(type: pa.DataType) -> T.DataType:
    if re.search(r"timestamp\[ns|\btime\d|duration|extension", str(type)):
        raise InputError(f"Spark does not read {type}")
    type = type.value_type if pa.types.is_dictionary(type) else type
    if pa.types.is_null(type):
        return T.IntegerType()  # how Parquet stores a column of nulls
    return from_arrow_type(_WIDER_TYPES.get(type, type), prefer_timestamp_ntz=True)
