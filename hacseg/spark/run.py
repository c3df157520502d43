"""One run of the job, in the order in which the data flows.

list input -> read what changed -> diff -> IDF -> segment -> write and carry -> check -> commit
"""

from collections import Counter
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema

from hacseg import __version__
from hacseg.errors import HacsegError
from hacseg.pipeline.segmenter import Segmenter
from hacseg.spark import changes, checks, decisions
from hacseg.spark import diff as diffs
from hacseg.spark.carrying import Carried, carry
from hacseg.spark.decisions import IdfChoice
from hacseg.spark.diff import DiffCounts
from hacseg.spark.previous import Previous
from hacseg.spark.progress import Stages
from hacseg.spark.reading import Job, Read, read_what_changed
from hacseg.spark.scan import (
    KEYS_SCHEMA,
    cached,
    count_idf,
    metadata_columns,
    metadata_types,
)
from hacseg.spark.segmenting import document_schemas, segment_rows
from hacseg.spark.sources.files import reader
from hacseg.spark.sources.frames import arrow_schema, union, widest_types, with_types
from hacseg.spark.writing import Written, encoded, write_files, write_table
from hacseg.store.commits import (
    COUNTED,
    FILES,
    FORMAT_VERSION,
    KEYS,
    KINDS,
    Commit,
    DataFile,
    IdfReport,
    LostFilesError,
    run_path,
)
from hacseg.store.idf_files import read_idf
from hacseg.store.publishing import Draft, now
from hacseg.store.tables import CHANGES_SCHEMA, SKIPPED_SCHEMA
from hacseg.text.batches import REJECTS_SCHEMA
from hacseg.text.idf import Idf

_ROWS_PER_TASK = 500_000  # of a table of ids
_STAMPS_SCHEMA = pa.schema([("source", pa.string()), ("stamp", pa.string())])


def write_run(job: Job, draft: Draft, pinned: Idf | None, stages: Stages) -> Commit:
    """Write every table into the draft, and give its commit file."""
    previous = _last_run(job, draft)
    last = previous.commit if previous else None
    checks.check_metadata_kept(last, job.options)
    choice = decisions.choose_idf(last, job.settings, job.options)
    idf = pinned
    if last and choice.origin == "kept":
        idf = read_idf(draft.folder, run_path(last["run"]))

    with stages.timed("read" if idf else "idf"):
        read, choice = read_what_changed(job, draft, previous, idf, choice)
        checks.refuse_accidents(read.diff, last, job.options)
    if idf is None or choice.origin == "counted":
        with stages.timed("idf"):
            idf = _count_idf(job, read, previous)

    segmenter = Segmenter(job.settings, idf)
    redone = decisions.reason_to_redo(
        last, _fingerprints(segmenter, read.scan.rows), job.settings, job.options
    )
    with stages.timed("segment"):
        rows = _rows_to_segment(job, read, previous, bool(redone))
        schemas = document_schemas(rows)
        all_are_new = not previous or not (redone or read.diff.counts.superseded)
        segmented = []
        if redone or read.diff.counts.changed:
            segmented = write_files(draft, segment_rows(rows, segmenter, schemas, all_are_new))

    with stages.timed("write"):
        carried, feed = _carry_and_compare(
            job, draft, read, previous, segmented, schemas, bool(redone)
        )
        kept_idf = previous if choice.origin == "kept" else None
        rest = _write_the_rest(draft, read, carried, feed, kept_idf, idf)
        written = _with_empty_tables(draft, [*segmented, *carried.linked, *rest], schemas)

    counts = checks.checked_counts(read.diff.counts, segmented, carried.rows, written, bool(redone))
    return Commit(
        format_version=FORMAT_VERSION,
        run=draft.run,
        previous=last["run"] if last else None,
        started=draft.started,
        finished=now(),
        hacseg_version=__version__,
        counts=counts | {"opened_files": read.opened},
        skipped_types=dict(Counter(map(_type_of, read.skipped)).most_common()),
        idf=_idf_report(choice, idf, read.diff.counts, draft.run, last),
        redone=redone,
        fingerprints=_fingerprints(segmenter, rows),
        settings=decisions.recorded(job.settings),
        job=decisions.recorded(job.options),
        timings=stages.timings(),
        files=written,
    )


def _last_run(job: Job, draft: Draft) -> Previous | None:
    """With --full and the whole collection, a run that has lost files is only left behind."""
    try:
        return Previous(job.spark, draft.folder, draft.follows) if draft.follows else None
    except LostFilesError as error:
        if job.options.full and not job.options.append:
            return None
        raise HacsegError(
            f"{error}. Restore its files, or give --full and every document"
        ) from error


def _count_idf(job: Job, read: Read, previous: Previous | None) -> Idf:
    without, also = diffs.idf_corrections(read.diff, read.scan.rows, job.caches)
    if previous and read.diff.counts.kept:
        also.append(_kept_rows(job, read, previous))
    return count_idf(read.scan, without, also, job.settings, job.options.max_idf_words)


def _rows_to_segment(
    job: Job, read: Read, previous: Previous | None, everything: bool
) -> DataFrame:
    """When all is redone, kept documents are too, so that a run never mixes settings."""
    rows, counts = read.scan.rows, read.diff.counts
    if everything or counts.changed:
        rows = diffs.rows_to_segment(read.diff, rows, everything, job.caches)
    if not everything:
        # Each of the input's tasks would otherwise write tiny files of its own.
        return rows.hint("rebalance") if 4 * counts.changed < counts.opened_rows else rows
    if previous and counts.kept:
        parts = [rows, _kept_rows(job, read, previous)]
        types = widest_types([metadata_types(part) for part in parts])
        rows = union(with_types(part, types) for part in parts)
    return rows


def _kept_rows(job: Job, read: Read, previous: Previous) -> DataFrame:
    rows = previous.input_rows(diffs.kept_ids(read.diff), job.options).toDF(*read.scan.rows.columns)
    new = [name for name, type in metadata_types(rows).items() if type == T.NullType()]
    return with_types(rows, {name: read.scan.rows.schema[name].dataType for name in new})


def _carry_and_compare(
    job: Job,
    draft: Draft,
    read: Read,
    previous: Previous | None,
    segmented: list[Written],
    schemas: dict[str, pa.Schema],
    is_redone: bool,
) -> tuple[Carried, list[DataFrame]]:
    """The last run's rows that still hold, and the `changes` that the workers have not listed."""
    nothing = Carried([], [], Counter())
    if previous is None:
        return nothing, []
    new, is_listed = {}, any(label.table == "changes" for label, _ in segmented)
    for table, _ in () if is_listed else KINDS.values():
        names = [file["name"] for label, file in segmented if label.table == table]
        if paths := [draft.folder.address(draft.path(f"{table}/{name}")) for name in names]:
            new[table] = (
                reader(job.spark).schema(from_arrow_schema(schemas[table], True)).parquet(*paths)
            )
    if is_redone:
        return nothing, changes.all_changes(previous, new)
    edits = None
    if read.diff.counts.superseded or read.diff.counts.amended:
        edits = cached(diffs.edits(read.diff), job.caches)
        edits.count()  # so that Spark knows whether to broadcast them
    carried = carry(job.spark, draft, previous, edits, schemas, job.caches)
    return carried, changes.edited_changes(previous, edits, new)


def _write_the_rest(
    draft: Draft,
    read: Read,
    carried: Carried,
    feed: list[DataFrame],
    kept_idf: Previous | None,
    idf: Idf,
) -> list[Written]:
    """One job writes the carried files and the tables of ids, and the driver its own tables."""
    counts = read.diff.counts
    tasks = 1 + max(counts.rows, counts.counted) // _ROWS_PER_TASK
    tables = {KEYS: diffs.keys_to_store(read.diff, draft.run)}
    if counts.rejected_rows or counts.missing:
        tables["rejects"] = diffs.rejects(read.diff)
    if kept_idf:
        tables[COUNTED] = kept_idf.counted()
    files = [encoded(name, rows.coalesce(tasks)) for name, rows in tables.items()]
    files += [encoded("changes", union(feed))] if feed else []
    written = write_files(draft, union([*carried.files, *files]))
    own = {
        "idf": idf.table(),
        "skipped": pa.table([[*read.skipped], [*read.skipped.values()]], schema=SKIPPED_SCHEMA),
        FILES: pa.table([[*read.stamps], [*read.stamps.values()]], schema=_STAMPS_SCHEMA),
    }
    if kept_idf and not any(label.table == COUNTED for label, _ in written):
        own[COUNTED] = arrow_schema(tables[COUNTED].schema).empty_table()
    return written + [write_table(draft, name, rows) for name, rows in own.items()]


def _with_empty_tables(
    draft: Draft, written: list[Written], schemas: dict[str, pa.Schema]
) -> dict[str, list[DataFile]]:
    """Each table's files. A table without rows gets one, which keeps its columns."""
    schemas = schemas | {
        "rejects": REJECTS_SCHEMA,
        "changes": CHANGES_SCHEMA,
        KEYS: pa.schema([*KEYS_SCHEMA, ("since", pa.int32())]),
    }
    files: dict[str, list[DataFile]] = {}
    for label, file in written:
        files.setdefault(label.table, []).append(file)
    for table in schemas.keys() - files.keys():
        files[table] = [write_table(draft, table, schemas[table].empty_table()).file]
    return dict(sorted(files.items()))


def _fingerprints(segmenter: Segmenter, rows: DataFrame) -> dict[str, Any]:
    return segmenter.fingerprints | {"columns": metadata_columns(rows)}


def _idf_report(
    choice: IdfChoice, idf: Idf, counts: DiffCounts, run: int, last: Commit | None
) -> IdfReport:
    before = last["idf"]["counted_in_run"] if last else None
    return IdfReport(
        origin=choice.origin,
        reason=choice.reason,
        fingerprint=idf.fingerprint,
        counted_in_run={"counted": run, "kept": before, "pinned": None}[choice.origin],
        changed_share=counts.changed_share if last else 0.0,
        documents=idf.documents,
    )


def _type_of(source: str) -> str:
    if source.endswith("/"):
        return "folders"
    return PurePosixPath(source).suffix.lower() or "no extension"
