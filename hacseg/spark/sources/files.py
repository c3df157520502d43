"""Getting files to the Python workers that parse them.

Workers open local files themselves. From any other file system the JVM hands them the bytes.
"""

import pickle
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from pyspark.sql import Column, DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from hacseg.errors import InputError
from hacseg.formats.batches import InputRow, batch_schema, to_batches
from hacseg.formats.documents import largest_file
from hacseg.formats.names import COMPRESSION_SUFFIXES, format_of
from hacseg.formats.rows import can_split
from hacseg.settings import FILE_FORMATS, JobSettings
from hacseg.spark.sources.frames import Batches, union
from hacseg.spark.sources.listing import File
from hacseg.spark.sources.parsing import Parser, Piece, file_reject
from hacseg.store.folders import WritableFolder

TASK_BYTES = 32 << 20
_OPEN_BYTES = 4096  # opening a file costs about as much as reading this
_SCHEME_AND_HOST = r"^[a-zA-Z][\w+.-]*:(//[^/]*)?"


def file_rows(
    spark: SparkSession, folder: WritableFolder, files: list[File], parser: Parser
) -> DataFrame:
    """The files' input rows, spread over all cores even if one file holds most of them."""
    total = sum(map(_unpacked_size, files))
    tasks = task_count(spark, total)
    split = {file for file in files if file.size > TASK_BYTES and _can_split(folder, file, parser)}
    read = _local_rows if folder.local_path else _remote_rows
    rows = read(spark, folder, files, split, tasks, parser)
    whole = (file for file in files if file.format not in FILE_FORMATS and file not in split)
    largest = max(map(_unpacked_size, whole), default=0)
    return rows.repartition(tasks) if is_lopsided(largest, total, tasks) else rows


def shared_out(
    spark: SparkSession,
    items: list[Any],
    parse: Callable[[Any], Iterable[InputRow]],
    job: JobSettings,
    tasks: int = 1,
) -> DataFrame:
    """The input rows that `parse` makes of each of the driver's items."""
    tasks = max(min(tasks, len(items)), 1)
    shares = [zlib.compress(pickle.dumps(items[task::tasks]), 1) for task in range(tasks)]

    def parse_shares(numbers: Iterator[tuple]) -> Iterator[InputRow]:
        for (number,) in numbers:
            for item in pickle.loads(zlib.decompress(shares[number])):
                yield from parse(item)

    return _parsed(spark.range(0, tasks, 1, tasks), parse_shares, job)


def task_count(spark: SparkSession, size: int) -> int:
    return max(spark.sparkContext.defaultParallelism, -(-size // TASK_BYTES))


def is_lopsided(largest: int, total: int, tasks: int) -> bool:
    """Whether work that cannot be split would keep the other cores waiting."""
    return largest > max(1 << 20, 1.5 * total / tasks)


def reader(spark: SparkSession) -> DataFrameReader:
    """A reader that takes paths literally, and skips nothing whatever the session says."""
    return spark.read.options(
        __globPaths__="false",
        recursiveFileLookup="true",
        ignoreCorruptFiles="false",
        ignoreMissingFiles="false",
    )


def is_awkward(path: str) -> bool:
    """Whether Spark would drop this file, or fail on its name."""
    name = path.rpartition("/")[2]
    is_unicode = path.isascii() or not re.search("[\ud800-\udfff]", path)
    return (
        name.startswith(("_", ".")) or name.endswith("._COPYING_") or ":" in name or not is_unicode
    )


def source_column(folder: WritableFolder) -> Column:
    """The path, under the folder, of the file that a scanned row is from."""
    path = F.regexp_replace("_metadata.file_path", _SCHEME_AND_HOST, "")
    decoded = F.url_decode(F.replace(path, F.lit("+"), F.lit("%2B")))
    prefix = re.sub(_SCHEME_AND_HOST, "", folder.address("x"))
    return F.substr(decoded, F.lit(len(prefix)))


def _is_compressed(file: File) -> bool:
    return file.source.lower().rpartition(".")[2] in COMPRESSION_SUFFIXES


def _unpacked_size(file: File) -> int:
    """A guess, for sharing out work."""
    return _OPEN_BYTES + file.size * (4 if _is_compressed(file) else 1)


def _can_split(folder: WritableFolder, file: File, parser: Parser) -> bool:
    try:
        with folder.open(file.source) as stream:
            return can_split(stream, file.format, parser.settings)
    except (OSError, InputError):
        return False


def _parsed(
    frame: DataFrame, parse: Callable[[Iterator[tuple]], Iterator[InputRow]], job: JobSettings
) -> DataFrame:
    """`parse` turns each partition's rows, as tuples, into input rows."""

    def run(batches: Batches) -> Batches:
        rows = (
            row
            for batch in batches
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
        )
        return to_batches(parse(rows), job)

    return frame.mapInArrow(run, from_arrow_schema(batch_schema(job)))


def _local_rows(
    spark: SparkSession,
    folder: WritableFolder,
    files: list[File],
    split: set[File],
    tasks: int,
    parser: Parser,
) -> DataFrame:
    pieces = []
    for file in sorted(files, key=_unpacked_size, reverse=True):
        starts = range(0, file.size, TASK_BYTES)
        spans = [(at, min(at + TASK_BYTES, file.size)) for at in starts] if file in split else [()]
        pieces += [Piece(file.source, file.format, *span) for span in spans]
    base = folder.location
    return shared_out(
        spark, pieces, lambda piece: parser.local_rows(base, piece), parser.job, tasks
    )


def _remote_rows(
    spark: SparkSession,
    folder: WritableFolder,
    files: list[File],
    split: set[File],
    tasks: int,
    parser: Parser,
) -> DataFrame:
    """A failure of the file system fails the task, which Spark tries again. It is no reject."""
    settings, job = parser.settings, parser.job
    whole, fetched, rejects, streamed = [], [], [], []
    for file in files:
        has_lines = file.format in ("jsonl", "csv", "tsv") and not is_awkward(file.source)
        # Python names the damage in a compressed file, where Hadoop would fail the job.
        if has_lines and file.size > TASK_BYTES * (4 if _is_compressed(file) else 1):
            streamed.append(file)
        elif file.format in FILE_FORMATS and file.size > largest_file(file.format, settings):
            rejects.append(file_reject(file.source, file.format, settings.too_large))
        elif file.size > largest_file("pdf", settings):
            reason = "too large to read whole, and Spark cannot read its name or its column types"
            rejects.append(file_reject(file.source, file.format, reason))
        elif is_awkward(file.source) or not file.size:
            fetched.append((file.source, file.format, folder.read(file.source)))
        else:
            whole.append(file)

    def parse_contents(rows: Iterator[tuple]) -> Iterator[InputRow]:
        for source, content in rows:
            format = settings.format or format_of(source, settings) or ""
            yield from parser.content_rows(source, format, content)

    parts = [shared_out(spark, rejects, lambda row: [row], job)] if rejects else []
    if fetched:
        parts.append(
            shared_out(spark, fetched, lambda item: parser.content_rows(*item), job, tasks)
        )
    if whole:
        paths = [folder.address(file.source) for file in whole]
        contents = reader(spark).format("binaryFile").load(paths)
        contents = contents.select(source_column(folder).alias("source"), "content").coalesce(tasks)
        parts.append(_parsed(contents, parse_contents, job))
    if streamed:
        parts += _streamed_rows(spark, folder, streamed, split, parser)
    return union(parts)


def _streamed_rows(
    spark: SparkSession, folder: WritableFolder, files: list[File], split: set[File], parser: Parser
) -> Iterator[DataFrame]:
    """Large files of rows, which Spark reads as raw lines and the worker joins up again."""
    formats = {file.source: file.format for file in files}

    def parse(lines: Iterator[tuple]) -> Iterator[InputRow]:
        for (source, start), group in groupby(lines, lambda line: line[:2]):
            yield from parser.line_rows(source, formats[source], (row[2] for row in group), start)

    # Hadoop reads a `.gz` file in one task, so its lines are in order already.
    in_order = {file for file in files if file in split or file.source.endswith(".gz")}
    for group in filter(None, [in_order, set(files) - in_order]):
        paths = sorted(folder.address(file.source) for file in group)
        lines = (
            reader(spark)
            .text(paths, lineSep="\n")
            .select(
                source_column(folder).alias("source"),
                F.col("_metadata.file_block_start").alias("start"),
                F.col("value").cast("binary"),
            )
        )
        if group is not in_order:
            lines = (
                lines.withColumn("order", F.monotonically_increasing_id())
                .repartition(len(group), "source")
                .sortWithinPartitions("source", "start", "order")
                .select("source", F.lit(0), "value")
            )
        yield _parsed(lines, parse, parser.job)
