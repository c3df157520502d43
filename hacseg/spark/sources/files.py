"""Getting files to the Python workers that parse them.

Workers open local files themselves. From any other file system the JVM hands them the bytes.
"""

import pickle
import zlib
from collections.abc import Iterable, Iterator

from pyspark.sql import DataFrame, SparkSession

from hacseg.errors import InputError
from hacseg.formats.batches import InputRow
from hacseg.formats.decoding import GZIP_MAGIC, wide_encoding
from hacseg.settings import FILE_FORMATS, JobSettings, Settings
from hacseg.spark.sources import parsing
from hacseg.spark.sources.disks import LocalDisk
from hacseg.spark.sources.listing import File, Listing
from hacseg.spark.sources.parsing import Piece
from hacseg.spark.sources.remote import remote_rows
from hacseg.spark.sources.workers import parsed_rows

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
    large = {file for file in files if file.size > TASK_BYTES}
    split = {
        file for file in large if file.format == "jsonl" and _can_split(listing, file, settings)
    }
    if isinstance(listing.disk, LocalDisk):
        pieces = [piece for file in files for piece in _pieces(file, file in split)]
        rows = _local(spark, listing.base, pieces, tasks, settings, job)
    else:
        rows = remote_rows(spark, listing, files, large, split, tasks, settings, job)
    whole = (file for file in files if file.format not in FILE_FORMATS and file not in split)
    largest = max(map(unpacked_size, whole), default=0)
    return rows.repartition(tasks) if is_lopsided(largest, total, tasks) else rows


def is_lopsided(largest: int, total: int, tasks: int) -> bool:
    """Whether work that cannot be split would keep the other cores waiting."""
    return largest > max(1 << 20, 1.5 * total / tasks)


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
    return parsed_rows(frame, parse, job)
