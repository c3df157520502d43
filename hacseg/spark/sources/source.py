"""From the `input` setting to rows."""

import re
from functools import reduce
from typing import NamedTuple

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from hacseg.errors import InputError, SettingsError, import_extra
from hacseg.formats.columns import (
    ColumnError,
    folder_values,
    has_wanted_columns,
    metadata_fields,
    optional_columns,
    require_columns,
    wanted_columns,
)
from hacseg.formats.decoding import check_encoding, one_line
from hacseg.formats.rows import probe_columns
from hacseg.settings import FILE_FORMATS, JobSettings, Settings
from hacseg.spark.sources.disks import locate
from hacseg.spark.sources.files import file_rows, is_lopsided, task_count
from hacseg.spark.sources.frames import named, rows_from_frame
from hacseg.spark.sources.listing import File, Listing, list_input
from hacseg.spark.sources.parquet import Footer, damaged_files, parquet_rows, read_footers
from hacseg.spark.sources.parsing import file_reject
from hacseg.spark.sources.workers import reject_rows

_PROBED_FILES = 20
_PARSER_OF_EXTRA = {"docx": "docx", "pdf": "pypdfium2"}


class Source(NamedTuple):
    rows: DataFrame  # the columns of INPUT_SCHEMA, then the metadata columns
    skipped: int  # files of other types
    costly: bool  # computing `rows` runs Python or a shuffle, so it is worth storing


def read_source(
    spark: SparkSession, settings: Settings, job: JobSettings, verify: bool = False
) -> Source:
    """The job's input. `verify` first reads all Parquet files, to reject those damaged inside."""
    if not job.input:
        raise SettingsError("input is not set: give a file, folder, glob or catalog table")
    metadata_fields(job)  # refuses a repeated name before any work
    check_encoding(settings)
    if settings.format == "table":
        return _table(spark, job.input, settings, job)
    disk, path = locate(spark, job.input)
    output = locate(spark, job.output)[1] if job.output else None
    listing = list_input(disk, path, settings.format, output)
    if listing is not None:
        return _files(spark, listing, settings, job, verify)
    if re.fullmatch(r"[^\W\d]\w*(\.\w+){0,2}", job.input) and _is_table(spark, job.input):
        return _table(spark, job.input, settings, job)
    raise InputError(f"the input {job.input} does not exist, or matches no file")


def is_read_failure(error: BaseException) -> bool:
    """Whether a job failed on a damaged file, so that a try with `verify` is worth making."""
    return "FAILED_READ_FILE" in str(error)


def _is_table(spark: SparkSession, name: str) -> bool:
    try:
        return spark.catalog.tableExists(name)
    except AnalysisException:
        return False


def _table(spark: SparkSession, name: str, settings: Settings, job: JobSettings) -> Source:
    try:
        frame = spark.table(name)
    except AnalysisException as error:
        raise InputError(f"cannot read the table {name}: {one_line(error)}") from None
    return Source(rows_from_frame(frame, settings, job, F.lit(name)), 0, job.text_format != "text")


def _files(
    spark: SparkSession, listing: Listing, settings: Settings, job: JobSettings, verify: bool
) -> Source:
    for extra in _PARSER_OF_EXTRA.keys() & {file.format for file in listing.files}:
        import_extra(_PARSER_OF_EXTRA[extra], extra)
    footers = read_footers(listing, job)
    _check_columns(listing, footers, settings, job)
    damaged = damaged_files(spark, listing, footers) if verify else set()
    unreadable = {footer.file for footer in footers if not footer.names}
    footers = [footer for footer in footers if footer.fields and footer.file not in damaged]
    taken = damaged | {footer.file for footer in footers}
    others = [file for file in listing.files if file not in taken]

    parts = parquet_rows(spark, listing, footers, settings, job)
    unpacked = sum(footer.unpacked for footer in footers)
    largest = max((footer.largest_group for footer in footers), default=0)
    lopsided = is_lopsided(largest, unpacked, spark.sparkContext.defaultParallelism)
    if lopsided:
        parts = [part.repartition(task_count(spark, unpacked)) for part in parts]
    if others:
        rows = file_rows(spark, listing, others, settings, job)
        # A stray README or a broken file must not turn the Parquet files' metadata into text.
        has_values = any(
            file.format not in FILE_FORMATS and file not in unreadable for file in others
        )
        parts.append(_like(rows, parts[0], job) if parts and not has_values else rows)
    if damaged or not parts:
        reason = "a broken Parquet file: some of its rows cannot be read"
        rejects = [file_reject(file.source, file.format, reason) for file in sorted(damaged)]
        rows = reject_rows(spark, rejects, job)
        parts.append(_like(rows, parts[0], job) if parts else rows)
    costly = bool(others) or lopsided or job.text_format != "text"
    return Source(_union(parts, job), listing.skipped, costly)


def _like(rows: DataFrame, model: DataFrame, job: JobSettings) -> DataFrame:
    for name in metadata_fields(job):
        type = model.schema[name].dataType
        value = named(name) if isinstance(type, T.StringType) else F.lit(None).cast(type)
        rows = rows.withColumn(name, value)
    return rows


def _union(parts: list[DataFrame], job: JobSettings) -> DataFrame:
    """A metadata column whose type differs between files becomes text, unless all are numbers."""
    for name in metadata_fields(job):
        types = {part.schema[name].dataType for part in parts}
        if len(types) > 1 and not all(isinstance(type, T.NumericType) for type in types):
            parts = [part.withColumn(name, named(name).cast("string")) for part in parts]
    return reduce(lambda left, right: left.union(right), parts)


def _check_columns(
    listing: Listing, footers: list[Footer], settings: Settings, job: JobSettings
) -> None:
    """Refuse a column that no file shows. A file that differs from the rest is only a reject."""
    tabular = [file for file in listing.files if file.format not in FILE_FORMATS]
    names = [name for footer in footers for name in footer.names]
    if optional_columns(job):
        names += [name for file in listing.files for name in folder_values(file.source)]
    errors = []
    unseen = [file for file in tabular if file.format != "parquet"]
    for file in unseen[:: -(-len(unseen) // _PROBED_FILES) or 1]:
        if has_wanted_columns(names, job):
            return
        try:
            names += _columns_of(listing, file, settings, job)
        except ColumnError as error:
            errors.append(error)
    found = list({name.strip().casefold(): name for name in names}.values())
    is_tabular = 2 * sum(file.size for file in tabular) > sum(file.size for file in listing.files)
    try:
        if is_tabular and errors and not found:
            raise errors[0]
        if found if is_tabular else listing.files:
            require_columns(wanted_columns(job) if is_tabular else optional_columns(job), found)
    except ColumnError as error:
        raise ColumnError(f"{job.input}: {error}") from None


def _columns_of(listing: Listing, file: File, settings: Settings, job: JobSettings) -> list[str]:
    try:
        with listing.disk.open(listing.base + file.source) as stream:
            return probe_columns(stream, file.format, settings, job)
    except ColumnError:
        raise
    except (InputError, OSError):
        return []  # it becomes a reject
