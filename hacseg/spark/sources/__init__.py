"""The job's input, whatever its format and file system, as one DataFrame of input rows."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from hacseg.errors import InputError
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
from hacseg.formats.documents import require_parser
from hacseg.formats.rows import probe_columns
from hacseg.settings import FILE_FORMATS, JobSettings, Settings
from hacseg.spark.hadoop import open_folder
from hacseg.spark.sources.files import file_rows, is_lopsided, shared_out, task_count
from hacseg.spark.sources.frames import (
    input_columns,
    input_metadata_types,
    rows_from_frame,
    union,
    widest_types,
    with_types,
)
from hacseg.spark.sources.listing import File, Listing, list_files
from hacseg.spark.sources.parquet import Footer, damaged_files, parquet_rows, read_footers
from hacseg.spark.sources.parsing import Parser, file_reject

_PROBED_FILES = 20


class Source(NamedTuple):
    rows: DataFrame  # the columns of INPUT_SCHEMA, then the metadata columns
    costly: bool  # computing `rows` runs Python or a shuffle, so it is worth caching
    least_rows: int = 0  # what the listing and Parquet's footers promise


def list_input(spark: SparkSession, settings: Settings, job: JobSettings) -> Listing | None:
    """The input's files, or None for a table of the catalog."""
    metadata_fields(job)  # refuses a repeated name before any work
    check_encoding(settings)
    if settings.format == "table":
        return None
    location = job.input or ""
    output = open_folder(spark, job.output) if job.output else None
    listing = list_files(open_folder(spark, location), output, settings, job)
    if listing is None and not _is_table(spark, location):
        raise InputError(f"the input {location} does not exist, or matches no file")
    return listing


def read_input(
    spark: SparkSession,
    listing: Listing | None,
    files: list[File],
    settings: Settings,
    job: JobSettings,
    earlier_types: Mapping[str, T.DataType] | None = None,
    careful: bool = False,
) -> Source:
    """The rows of some listed files, or of the table. Metadata is widened to hold `earlier_types`.

    `careful` is for a second try: it finds the Parquet files that are damaged inside, and the
    documents that crash their parser, and rejects them.
    """
    earlier = [earlier_types] if earlier_types else []
    if listing is None:
        rows = rows_from_frame(_table(spark, job.input or ""), settings, job, F.lit(job.input))
        types = widest_types([input_metadata_types(rows, job), *earlier])
        return Source(with_types(rows, types), job.text_format != "text")

    folder = listing.folder
    for format in {file.format for file in files}.intersection(FILE_FORMATS):
        require_parser(format)
    footers = read_footers(folder, files, job)
    if len(files) == len(listing.files):
        _check_columns(listing, footers, settings, job)
    damaged = damaged_files(spark, folder, footers) if careful else set()
    broken = {footer.file for footer in footers if not footer.names}
    footers = [footer for footer in footers if footer.fields and footer.file not in damaged]
    taken = damaged | {footer.file for footer in footers}
    others = [file for file in files if file not in taken]

    parts = parquet_rows(spark, folder, footers, settings, job)
    unpacked = sum(footer.unpacked for footer in footers)
    largest = max((footer.largest_group for footer in footers), default=0)
    lopsided = is_lopsided(largest, unpacked, spark.sparkContext.defaultParallelism)
    if lopsided:
        parts = [part.repartition(task_count(spark, unpacked)) for part in parts]
    typed = [*earlier, *(input_metadata_types(part, job) for part in parts)]
    if others:
        parts.append(file_rows(spark, folder, others, Parser(settings, job, careful)))
        if any(_may_hold_metadata(file, job) for file in others if file not in broken):
            typed.append(input_metadata_types(parts[-1], job))
    if damaged:
        reason = "a broken Parquet file: some of its rows cannot be read"
        rejects = [file_reject(file.source, file.format, reason) for file in sorted(damaged)]
        parts.append(shared_out(spark, rejects, lambda row: [row], job))
    types = widest_types(typed)
    return Source(
        union(_with_metadata(part, types) for part in parts or [_no_rows(spark, job)]),
        bool(others) or lopsided or job.text_format != "text",
        sum(footer.rows for footer in footers)
        + sum(file.format in FILE_FORMATS for file in others),
    )


def _is_table(spark: SparkSession, name: str) -> bool:
    try:
        return bool(re.fullmatch(r"[^\W\d]\w*(\.\w+){0,2}", name)) and spark.catalog.tableExists(
            name
        )
    except AnalysisException:
        return False


def _table(spark: SparkSession, name: str) -> DataFrame:
    try:
        return spark.table(name)
    except AnalysisException as error:
        raise InputError(f"cannot read the table {name}: {one_line(error)}") from None


def _no_rows(spark: SparkSession, job: JobSettings) -> DataFrame:
    metadata = (F.lit(None).cast("string").alias(name) for name in metadata_fields(job))
    return spark.range(0).select(*input_columns({}), *metadata)


def _may_hold_metadata(file: File, job: JobSettings) -> bool:
    """A stray README must not turn the Parquet files' metadata into text."""
    if file.format not in FILE_FORMATS:
        return file.size > 0
    return any(name.casefold() in folder_values(file.source) for name in job.metadata_columns)


def _with_metadata(rows: DataFrame, types: Mapping[str, T.DataType]) -> DataFrame:
    """A column of text that is to get another type has only nulls, which no cast would accept."""
    for name, type in types.items():
        if rows.schema[name].dataType == T.StringType() != type:
            rows = rows.withColumn(name, F.lit(None).cast(type))
    return with_types(rows, types)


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
        with listing.folder.open(file.source) as stream:
            return probe_columns(stream, file.format, settings, job)
    except ColumnError:
        raise
    except (InputError, OSError):
        return []  # it becomes a reject
