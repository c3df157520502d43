"""Files on a Hadoop file system, whose bytes the JVM hands to the Python workers."""

import re
from collections.abc import Iterator
from itertools import groupby

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from hacseg.errors import InputError
from hacseg.formats.batches import InputRow
from hacseg.formats.documents import largest_file
from hacseg.formats.names import FORMAT_OF_SUFFIX
from hacseg.formats.rows import stream_rows
from hacseg.settings import FILE_FORMATS, JobSettings, Settings
from hacseg.spark.sources import parsing
from hacseg.spark.sources.listing import File, Listing
from hacseg.spark.sources.readers import is_awkward, reader, source_column
from hacseg.spark.sources.workers import parsed_rows, reject_rows

_UNLISTED_FOLDER = re.compile(r"_(?!metadata|common_metadata)[^=]*")  # Spark's rule


def remote_rows(
    spark: SparkSession,
    listing: Listing,
    files: list[File],
    large: set[File],
    split: set[File],
    tasks: int,
    settings: Settings,
    job: JobSettings,
) -> DataFrame:
    """`large` files are streamed if they hold lines, and `split` ones in several tasks."""
    whole, streamed, rejects = [], [], []
    for file in files:
        can_stream = file.format in ("jsonl", "csv", "tsv") and not is_awkward(file.source)
        if can_stream and file in large:
            streamed.append(file)
        elif file.format in FILE_FORMATS and file.size > largest_file(file.format, settings):
            rejects.append(parsing.file_reject(file.source, file.format, settings.too_large))
        elif file.size > largest_file("pdf", settings):
            reason = "too large to read whole, and Spark cannot read its name or its column types"
            rejects.append(parsing.file_reject(file.source, file.format, reason))
        else:
            whole.append(file)
    rows = reject_rows(spark, rejects, job)
    if whole:
        rows = rows.union(_whole_files(spark, listing, whole, tasks, settings, job))
    # Hadoop reads a `.gz` file in one task, so its lines are in order already.
    in_order = {file for file in streamed if file in split or file.source.endswith(".gz")}
    for group, needs_sort in ((in_order, False), (set(streamed) - in_order, True)):
        if group:
            rows = rows.union(_streamed(spark, listing, sorted(group), needs_sort, settings, job))
    return rows


def _whole_files(
    spark: SparkSession,
    listing: Listing,
    files: list[File],
    tasks: int,
    settings: Settings,
    job: JobSettings,
) -> DataFrame:
    """The listing, joined with what Spark reads, so that a file it drops becomes a reject."""

    def parse(rows: Iterator[tuple]) -> Iterator[InputRow]:
        for source, format, problem, content in rows:
            if content is None:
                yield parsing.file_reject(source, format, problem or "cannot be read")
            else:
                yield from parsing.content_rows(content, source, format, settings, job)

    contents, problems = zip(*(_read_by_driver(listing, file) for file in files), strict=True)
    listed = pa.table(
        {
            "source": [file.source for file in files],
            "format": [file.format for file in files],
            "problem": pa.array(problems, pa.string()),
            "fetched": pa.array(contents, pa.binary()),
        }
    )
    frame = spark.createDataFrame(listed).repartition(tasks, "source")
    content = F.col("fetched")
    scanned = [file for file in files if file.size and not is_awkward(file.source)]
    if scanned:
        frame = frame.join(
            _scan(spark, listing, scanned).repartition(tasks, "source").hint("merge"),
            "source",
            "left",
        )
        content = F.coalesce("fetched", "content")
    return parsed_rows(frame.select("source", "format", "problem", content), parse, job)


def _read_by_driver(listing: Listing, file: File) -> tuple[bytes | None, str | None]:
    """The content of a file that Spark's reader would drop, or why there is none."""
    if file.size == 0:
        return b"", None
    if not is_awkward(file.source):
        return None, None
    try:
        with listing.disk.open(listing.base + file.source) as stream:
            return stream.read(file.size), None
    except InputError as error:
        return None, str(error)


def _scan(spark: SparkSession, listing: Listing, files: list[File]) -> DataFrame:
    """Columns `source` and `content`, for these files and perhaps for others beside them."""
    roots = (
        {_root(file.source) for file in files}
        if len(files) > 20
        else {file.source for file in files}
    )
    scan = (
        reader(spark)
        .format("binaryFile")
        .option("ignoreCorruptFiles", "true")
        .option("ignoreMissingFiles", "true")
    )
    suffixes = {file.source.rpartition("/")[2].rpartition(".")[2] for file in files}
    if all(suffix.lower() in (*FORMAT_OF_SUFFIX, "gz") for suffix in suffixes):
        scan = scan.option("pathGlobFilter", "*{" + ",".join(sorted(suffixes)) + "}")
    frame = scan.load([listing.base + root for root in sorted(roots)])
    frame = frame.where(F.col("length") <= max(file.size for file in files))
    return frame.select(source_column(listing).alias("source"), "content").where(
        ~F.col("source").rlike(":[^/]*$")
    )


def _root(source: str) -> str:
    """The highest folder, under the base, from which Spark's listing reaches a file."""
    folders = source.split("/")[:-1]
    while folders and not _UNLISTED_FOLDER.fullmatch(folders[-1]):
        folders.pop()
    return "/".join(folders)


def _streamed(
    spark: SparkSession,
    listing: Listing,
    files: list[File],
    needs_sort: bool,
    settings: Settings,
    job: JobSettings,
) -> DataFrame:
    """Large files of rows, which Spark reads as raw lines and the worker joins up again."""
    formats = {file.source: file.format for file in files}

    def joined(lines: Iterator[tuple]) -> Iterator[bytes]:
        for index, (_, _, line) in enumerate(lines):
            yield b"\n" + line if index else line

    def parse(lines: Iterator[tuple]) -> Iterator[InputRow]:
        for (source, start), group in groupby(lines, lambda line: line[:2]):
            stream = parsing.chunk_stream(joined(group))
            yield from stream_rows(stream, source, formats[source], settings, job, start)

    lines = reader(spark).text([listing.base + file.source for file in files], lineSep="\n")
    lines = lines.select(
        source_column(listing).alias("source"),
        F.col("_metadata.file_block_start").alias("start"),
        F.col("value").cast("binary"),
    )
    if needs_sort:
        lines = (
            lines.withColumn("order", F.monotonically_increasing_id())
            .repartition(len(files), "source")
            .sortWithinPartitions("source", "start", "order")
            .select("source", F.lit(0), "value")
        )
    return parsed_rows(lines, parse, job)
