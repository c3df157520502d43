"""Commit files. A run exists from the moment that its commit file does."""

import json
import re
import warnings
from typing import Any, NotRequired, TypedDict

import pyarrow as pa
import pyarrow.parquet as pq

from hacseg.errors import InputError
from hacseg.store.folders import Folder, parquet_files

FORMAT_VERSION = 2
TABLES = ("documents", "segments", "outline", "chunks", "rejects", "skipped", "changes", "idf")
# What a run keeps for the next one: the stamps of the input's files, the keys of its rows, and the
# documents that a kept IDF was counted from.
FILES, KEYS, COUNTED = STATE_TABLES = ("_files", "_keys", "_counted")
# Each kind of row in `changes`, with its table and the column of its id.
KINDS = {
    "document": ("documents", "doc_id"),
    "segment": ("segments", "segment_id"),
    "chunk": ("chunks", "chunk_id"),
}


class DataFile(TypedDict):
    name: str
    rows: int
    bytes: int


class IdfReport(TypedDict):
    origin: str  # counted, kept or pinned
    reason: str
    fingerprint: str
    counted_in_run: int | None
    changed_share: float
    documents: int


class Commit(TypedDict):
    """docs/output.md describes each key. Those that are not required came with format 2."""

    format_version: int
    run: int
    previous: int | None
    started: str
    finished: str
    hacseg_version: str
    counts: dict[str, int]
    skipped_types: NotRequired[dict[str, int]]
    idf: IdfReport
    redone: str | None
    fingerprints: dict[str, Any]
    settings: dict[str, Any]
    job: dict[str, Any]
    timings: dict[str, float]
    files: NotRequired[dict[str, list[DataFile]]]


class TornCommitError(InputError):
    """A commit file was not written to its end, as after a power cut."""


class LostFilesError(InputError):
    """A run's files are not those that its commit file lists."""


def run_path(run: int) -> str:
    return f"runs/{run:06d}"


def commit_path(run: int) -> str:
    return f"commits/{run:06d}.json"


def numbers_in(folder: Folder, path: str, suffix: str = "") -> list[int]:
    """The run numbers among a subfolder's names, in order."""
    pattern = re.compile(rf"([0-9]{{6}}|[1-9][0-9]{{6,}}){re.escape(suffix)}")
    return sorted(int(found[1]) for found in map(pattern.fullmatch, folder.names(path)) if found)


def committed_runs(folder: Folder) -> list[int]:
    """The runs that have a commit file, which may be torn."""
    return numbers_in(folder, "commits", ".json")


def latest_commit(folder: Folder) -> Commit | None:
    """The current run's commit file: the newest that is whole."""
    for run in reversed(committed_runs(folder)):
        try:
            return _parsed(folder, run)
        except TornCommitError as error:
            warnings.warn(f"{error}, so run {run} counts as unfinished", stacklevel=1)
    return None


def latest_run(folder: Folder) -> int | None:
    commit = latest_commit(folder)
    return commit["run"] if commit else None


def read_commit(folder: Folder, run: int | None = None) -> Commit:
    """A run's commit file; by default the current run's."""
    if run is None and (commit := latest_commit(folder)):
        return commit
    runs = committed_runs(folder)
    if run is None or not runs:
        raise InputError(f"there is no finished run in {folder.location}")
    if run not in runs:
        raise InputError(
            f"run {run!r} is not in {folder.location}: it was pruned or never finished "
            f"(the oldest run kept is {runs[0]}, the newest {runs[-1]})"
        )
    return _parsed(folder, run)


def table_files(folder: Folder, commit: Commit, table: str) -> list[DataFile]:
    """A table's files, checked against the commit file, so that a lost one is not fewer rows."""
    path = f"{run_path(commit['run'])}/{table}"
    sizes = {file.name: file.size for file in parquet_files(folder, path)}
    if "files" in commit:
        files = commit["files"][table]
        lost = [file["name"] for file in files if sizes.get(file["name"]) != file["bytes"]]
        state = "not whole" if lost and lost[0] in sizes else "missing"
        problem = f"{lost[0]} is {state}" if lost else ""
    else:
        files = [
            DataFile(name=name, rows=_row_count(folder, f"{path}/{name}"), bytes=size)
            for name, size in sizes.items()
        ]
        rows = sum(file["rows"] for file in files)
        expected = commit["counts"].get(table, rows)
        problem = f"it has {rows:,} of {expected:,} rows" if rows != expected or not files else ""
    if not problem:
        return files
    if commit["run"] not in committed_runs(folder):  # pruning removes the commit file first
        raise InputError(f"run {commit['run']} of {folder.location} has been pruned")
    raise LostFilesError(
        f"run {commit['run']} of {folder.location} has lost files of its table {table}: {problem}"
    )


def _row_count(folder: Folder, path: str) -> int:
    try:
        with folder.open(path) as stream:
            return pq.read_metadata(stream).num_rows
    except pa.ArrowInvalid:  # cut short
        return 0


def _parsed(folder: Folder, run: int) -> Commit:
    where = f"{folder.location}/{commit_path(run)}"
    try:
        commit = json.loads(folder.read(commit_path(run)))
        is_newer = commit["format_version"] > FORMAT_VERSION
    except ValueError as error:
        raise TornCommitError(f"{where} is cut short or damaged") from error
    except (KeyError, TypeError) as error:
        raise InputError(f"{where} is not a commit file of hacseg") from error
    if is_newer:
        raise InputError(
            f"{where} has format version {commit['format_version']}, and this release of hacseg "
            f"reads up to version {FORMAT_VERSION}: upgrade hacseg"
        )
    return commit
