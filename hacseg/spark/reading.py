"""Reading what has changed in the input, and comparing all of it with the last run."""

from collections.abc import Collection
from contextlib import ExitStack
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import FILE_FORMATS, JobSettings, Settings
from hacseg.spark.checks import check_count
from hacseg.spark.decisions import IdfChoice, choose_idf, reads_as_before, reason_to_redo
from hacseg.spark.diff import Diff, diff_keys, keep_unreadable
from hacseg.spark.previous import Previous
from hacseg.spark.scan import Scan, cached, metadata_columns, scan_rows
from hacseg.spark.session import SPARK_ERRORS
from hacseg.spark.sources import list_input, read_input
from hacseg.spark.sources.files import reader
from hacseg.spark.sources.listing import File, Listing, unreachable_sources
from hacseg.spark.sources.parsing import SKIPPED, UNREAD, printable
from hacseg.spark.writing import write_table
from hacseg.store.commits import KEYS
from hacseg.store.publishing import WORK, Draft
from hacseg.text.idf import Idf


class Job(NamedTuple):
    """What every step of a run needs. Closing `caches` frees the executors' disks."""

    spark: SparkSession
    settings: Settings
    options: JobSettings
    caches: ExitStack


class Read(NamedTuple):
    scan: Scan
    diff: Diff
    opened: int  # files
    skipped: dict[str, str]  # the listing's, and the files that turned out to be of other types
    stamps: dict[str, str]  # of the files that need not be opened again while they keep them


def read_what_changed(
    job: Job, draft: Draft, previous: Previous | None, idf: Idf | None, choice: IdfChoice
) -> tuple[Read, IdfChoice]:
    """Open the changed files, and then any others that the comparison shows to be needed.

    Without an `idf`, or once it has drifted too far, all files are opened and their words counted.
    """
    spark, settings, options, _ = job
    listing = list_input(spark, settings, options)
    if previous is None or idf is None:
        return read_and_diff(job, listing, idf is None, draft, previous), choice

    last, unchanged = previous.commit, set()
    redone = reason_to_redo(last, Segmenter(settings, idf).fingerprints, settings, options)
    if listing and not redone and reads_as_before(last, settings, options):
        stamps = previous.stamps()
        files = (file for file in listing.files if file.stamp)
        unchanged = {f.source for f in files if stamps.get(printable(f.source)) == f.stamp}
    read = read_and_diff(job, listing, False, draft, previous, unchanged)

    choice = choose_idf(last, settings, options, read.diff.counts.changed_share)
    if choice.origin == "counted":
        read = read_and_diff(job, listing, True, draft, previous)
    elif unchanged and metadata_columns(read.scan.rows) != last["fingerprints"]["columns"]:
        read = read_and_diff(job, listing, False, draft, previous)
    elif needed := set(read.diff.counts.unopened_sources):
        unchanged = {source for source in unchanged if printable(source) not in needed}
        read = read_and_diff(job, listing, False, draft, previous, unchanged)
    return read, choice


def read_and_diff(
    job: Job,
    listing: Listing | None,
    counts_words: bool,
    draft: Draft | None = None,
    previous: Previous | None = None,
    unchanged: Collection[str] = (),
) -> Read:
    """Scan the input but for its `unchanged` files, whose keys the last run has.

    Damage inside a Parquet file, or a document that crashes its parser, shows only as a failed
    task. A second, careful try makes those rejects, and any failure that lasts is the run's.
    """
    arguments = (job, listing, counts_words, draft, previous, unchanged)
    try:
        return _read(*arguments, careful=False)
    except SPARK_ERRORS:
        return _read(*arguments, careful=True)


def _read(
    job: Job,
    listing: Listing | None,
    counts_words: bool,
    draft: Draft | None,
    previous: Previous | None,
    unchanged: Collection[str],
    careful: bool,
) -> Read:
    spark, settings, options, caches = job
    listed = listing.files if listing else []
    files = [file for file in listed if file.source not in unchanged]
    types = previous.metadata_types(options) if previous and (unchanged or options.append) else None
    source = read_input(spark, listing, files, settings, options, types, careful)
    rows = cached(source.rows, caches) if source.costly else source.rows
    scan = scan_rows(rows, settings, counts_words, caches)
    stored = _stored_keys(spark, draft, previous, unchanged) if draft and previous else None

    is_read = ~F.coalesce(F.col("reason").startswith(SKIPPED), F.lit(False))
    diff = diff_keys(scan.keys.where(is_read), stored, previous, options.append, caches)
    is_clean = not diff.counts.rejected_rows and all(file.format == "parquet" for file in files)
    troubles = {} if is_clean else _troubles(scan.keys)
    others = {
        name: why[len(SKIPPED) :] for name, why in troubles.items() if why.startswith(SKIPPED)
    }
    if (found := diff.counts.opened_rows + len(others)) < source.least_rows:
        check_count("rows were read", found, source.least_rows)
    lost = _lost_sources(listing, diff, options) if listing else []
    diff = keep_unreadable(diff, previous, draft.run if draft else 0, lost, options.append)

    stamps = {printable(file.source): file.stamp for file in listed if file.stamp}
    stamps = {name: stamp for name, stamp in stamps.items() if name not in troubles}
    skipped = {printable(name): why for name, why in listing.skipped.items()} if listing else {}
    return Read(scan, diff, len(files), dict(sorted((skipped | others).items())), stamps)


def _stored_keys(
    spark: SparkSession, draft: Draft, previous: Previous, unchanged: Collection[str]
) -> DataFrame | None:
    if not unchanged:
        return None
    names = pa.table({"source": pa.array(map(printable, unchanged), pa.string())})
    path = draft.path(f"{WORK}/{write_table(draft, WORK, names).file['name']}")
    sources = reader(spark).schema("source string").parquet(draft.folder.address(path))
    return previous.table(KEYS).join(sources, "source", "left_semi")


def _troubles(keys: DataFrame) -> dict[str, str]:
    """The files that are of another type, or could not be read: both are opened again next time."""
    is_trouble = F.col("reason").startswith(SKIPPED) | F.col("reason").startswith(UNREAD)
    return dict(map(tuple, keys.where(is_trouble).select("source", "reason").collect()))


def _lost_sources(listing: Listing, diff: Diff, options: JobSettings) -> list[str]:
    """The sources of absent documents that are files of no bytes, or under a broken link."""
    absent_from = set(diff.counts.absent_from)
    is_emptied = options.allow_empty and not diff.counts.rows
    empty = [printable(file.source) for file in listing.files if _is_empty_shard(file)]
    lost = [] if is_emptied else sorted(absent_from.intersection(empty))
    return lost + unreachable_sources(listing, sorted(absent_from))


def _is_empty_shard(file: File) -> bool:
    return not file.size and file.format not in FILE_FORMATS
