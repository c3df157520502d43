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
from hacseg.spark.hadoop import FileSystemError
from hacseg.spark.sources.files import is_awkward, reader, source_column
from hacseg.spark.sources.frames import rows_from_frame
from hacseg.spark.sources.listing import File
from hacseg.store.folders import WritableFolder

_WIDER_TYPES = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.string_view(): pa.string(),
}
_DAMAGE = (pa.ArrowException, OSError, UnicodeError)


class Footer(NamedTuple):
    """`fields` are the wanted columns, or None where Python has to read or reject the file."""

    file: File
    names: tuple[str, ...] = ()
    fields: tuple[T.StructField, ...] | None = None
    rows: int = 0
    largest_group: int = 0  # unpacked bytes
    unpacked: int = 0


def read_footers(folder: WritableFolder, files: list[File], job: JobSettings) -> list[Footer]:
    with ThreadPoolExecutor(8) as pool:
        parquet = [file for file in files if file.format == "parquet"]
        return list(pool.map(partial(_footer, folder, job), parquet))


def parquet_rows(
    spark: SparkSession,
    folder: WritableFolder,
    footers: list[Footer],
    settings: Settings,
    job: JobSettings,
) -> list[DataFrame]:
    """A DataFrame of input rows for each schema among the files."""
    frames, source = [], source_column(folder)
    for frame in _scans(spark, folder, footers):
        absent = {name for name in optional_columns(job) if not find_column(name, frame.columns)}
        from_folders = (_folder_value(name, source).alias(name) for name in absent)
        frame = frame.select("*", source.alias("__source"), *from_folders)
        frames.append(rows_from_frame(frame, settings, job, F.col("__source")))
    return frames


def damaged_files(spark: SparkSession, folder: WritableFolder, footers: list[Footer]) -> set[File]:
    """The files that cannot be decoded to their end. This reads them all.

    Spark, told to pass over corrupt files, passes over a network error too. So it only finds the
    suspects, and the driver reads those again, where the two can be told apart.
    """
    counts: dict[str, int] = {}
    for frame in _scans(spark, folder, footers, ignoreCorruptFiles="true"):
        decoded = F.count(F.when(F.to_json(F.struct("*")) != "", 1))  # touches every column
        counts.update(map(tuple, frame.groupBy(source_column(folder)).agg(decoded).collect()))
    suspects = [footer for footer in footers if counts.get(footer.file.source, 0) != footer.rows]
    return {footer.file for footer in suspects if footer.fields and _is_damaged(folder, footer)}


def _is_damaged(folder: WritableFolder, footer: Footer) -> bool:
    columns = [field.name for field in footer.fields or ()]
    try:
        with folder.open(footer.file.source) as stream:
            file = pq.ParquetFile(stream, page_checksum_verification=True)
            return sum(map(len, file.iter_batches(64, columns=columns))) != footer.rows
    except FileSystemError:
        raise
    except _DAMAGE:
        return True


def _scans(
    spark: SparkSession, folder: WritableFolder, footers: list[Footer], **options: str
) -> list[DataFrame]:
    by_schema = defaultdict(list)
    for footer in footers:
        if footer.fields:
            by_schema[footer.fields].append(folder.address(footer.file.source))
    return [
        reader(spark).schema(T.StructType(list(fields))).options(**options).parquet(*paths)
        for fields, paths in by_schema.items()
    ]


def _folder_value(name: str, source: Column) -> Column:
    value = F.regexp_extract(source, f"(?i)(?:^|/){re.escape(name)}=([^/]*)/", 1)
    escaped = F.regexp_replace(F.regexp_replace(value, r"%(?![0-9a-fA-F]{2})", "%25"), r"\+", "%2B")
    return F.when(~value.isin("", NULL_FOLDER), F.url_decode(escaped))


def _footer(folder: WritableFolder, job: JobSettings, file: File) -> Footer:
    try:
        with folder.open(file.source) as stream:
            metadata = pq.read_metadata(stream)
        names = tuple(metadata.schema.to_arrow_schema().names)
    except FileSystemError:
        raise
    except _DAMAGE:
        return Footer(file)
    if is_awkward(folder.address(file.source)):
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
