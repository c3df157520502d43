"""Getting files to the Python workers that parse them.

Workers open local files themselves. From any other file system the JVM hands them the bytes.
"""

import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from hacseg.errors import InputError
from hacseg.formats.batches import InputRow, batch_schema, to_batches
from hacseg.formats.decoding import GZIP_MAGIC, too_large, wide_encoding
from hacseg.formats.documents import largest_file
from hacseg.formats.names import FORMAT_OF_SUFFIX
from hacseg.formats.rows import stream_rows
from hacseg.settings import FILE_FORMATS, JobSettings, Settings
from hacseg.spark.sources import parsing
from hacseg.spark.sources.disks import LocalDisk
from hacseg.spark.sources.listing import File, Listing
from hacseg.spark.sources.parsing import Piece
from hacseg.spark.sources.readers import is_awkward, reader, source_column

TASK_BYTES = 32 << 20
_OPEN_BYTES = 4096  # opening a file costs about as much as reading this


def task_count(spark: SparkSession, size: int) -> int:
    return max(spark.sparkContext.defaultParallelism, -(-size // TASK_BYTES))


def unpacked_size(file: File | Piece) -> int:
    """A guess, for sharing out work."""
    return _OPEN_BYTES + file.size * (4 if file.source.lower().endswith(".gz") else 1)


def file_rows(
    spark: SparkSession, listing: Listing, files: list[File], settings: Settings, job: JobSettings
) -> DataFrame:
    """The files' rows, spread over all cores even if one file holds most of them."""
    total = sum(map(unpacked_size, files))
    tasks = task_count(spark, total)
    split = {
        file
        for file in files
        if file.size > TASK_BYTES and file.format == "jsonl" and _can_split(listing, file, settings)
    }
    if isinstance(listing.disk, LocalDisk):
        pieces = [piece for file in files for piece in _pieces(file, file in split)]
        rows = _local(spark, listing.base, pieces, tasks, settings, job)
    else:
        rows = _remote(spark, listing, files, split, tasks, settings, job)
    whole = (file for file in files if file.format not in FILE_FORMATS and file not in split)
    largest = max(map(unpacked_size, whole), default=0)
    return rows.repartition(tasks) if is_lopsided(largest, total, tasks) else rows


def is_lopsided(largest: int, total: int, tasks: int) -> bool:
    """Whether work that cannot be split would keep the other cores waiting."""
    return largest > max(1 << 20, 1.5 * total / tasks)


def reject_rows(spark: SparkSession, rejects: list[InputRow], job: JobSettings) -> DataFrame:
    schema = batch_schema(job)
    table = pa.Table.from_batches(to_batches(rejects, job)) if rejects else schema.empty_table()
    return spark.createDataFrame(table, from_arrow_schema(schema))


def _can_split(listing: Listing, file: File, settings: Settings) -> bool:
    try:
        with listing.disk.open(listing.base + file.source) as stream:
            return not wide_encoding(stream, settings) and stream.read(2) != GZIP_MAGIC
    except (OSError, InputError):
        return False


def _pieces(file: File, split: bool) -> Iterable[Piece]:
    if not split:
        return (Piece(*file),)
    return (
        Piece(file.source, TASK_BYTES, file.format, start, min(start + TASK_BYTES, file.size))
        for start in range(0, file.size, TASK_BYTES)
    )


def _parsed(
    frame: DataFrame, parse: Callable[[Iterator[tuple]], Iterator[InputRow]], job: JobSettings
) -> DataFrame:
    """`parse` turns each partition's rows, as tuples, into input rows."""

    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rows = (
            row
            for batch in batches
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
        )
        return to_batches(parse(rows), job)

    return frame.mapInArrow(run, from_arrow_schema(batch_schema(job)))


def _local(
    spark: SparkSession,
    base: str,
    pieces: list[Piece],
    tasks: int,
    settings: Settings,
    job: JobSettings,
) -> DataFrame:
    def parse(shares: Iterator[tuple]) -> Iterator[InputRow]:
        for (share,) in shares:
            for piece in pickle.loads(zlib.decompress(share)):
                yield from parsing.local_rows(base, Piece(*piece), settings, job)

    # One packed row a task: a row a file would cost more than reading the files.
    pieces.sort(key=unpacked_size, reverse=True)
    tasks = min(tasks, len(pieces))
    shares = [
        (zlib.compress(pickle.dumps(list(map(tuple, pieces[task::tasks]))), 1),)
        for task in range(tasks)
    ]
    frame = spark.createDataFrame(spark.sparkContext.parallelize(shares, tasks), "share binary")
    return _parsed(frame, parse, job)


def _remote(
    spark: SparkSession,
    listing: Listing,
    files: list[File],
    split: set[File],
    tasks: int,
    settings: Settings,
    job: JobSettings,
) -> DataFrame:
    whole, streamed, rejects = [], [], []
    for file in files:
        can_stream = file.format in ("jsonl", "csv", "tsv") and not is_awkward(file.source)
        if can_stream and file.size > TASK_BYTES:
            streamed.append(file)
        elif file.format in FILE_FORMATS and file.size > largest_file(file.format, settings):
            rejects.append(parsing.file_reject(file.source, file.format, too_large(settings)))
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
    return _parsed(frame.select("source", "format", "problem", content), parse, job)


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
    while folders and not folders[-1].startswith("_"):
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

    lines: Any = reader(spark).text([listing.base + file.source for file in files], lineSep="\n")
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
    return _parsed(lines, parse, job)
