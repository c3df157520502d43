"""Commit files. A run exists from the moment that its commit file does."""

import json
import re
from typing import Any

from hacseg.errors import InputError
from hacseg.store.folders import Folder

FORMAT_VERSION = 1
TABLES = ("documents", "segments", "outline", "chunks", "rejects", "changes", "idf")
# Each kind of row in `changes`, with its table and the column of its id.
KINDS = {
    "document": ("documents", "doc_id"),
    "segment": ("segments", "segment_id"),
    "chunk": ("chunks", "chunk_id"),
}

Commit = dict[str, Any]


def run_path(run: int) -> str:
    return f"runs/{run:06d}"


def commit_path(run: int) -> str:
    return f"commits/{run:06d}.json"


def numbers_in(folder: Folder, path: str, suffix: str = "") -> list[int]:
    """The run numbers among a subfolder's names, in order."""
    pattern = re.compile(rf"([0-9]{{6}}|[1-9][0-9]{{6,}}){re.escape(suffix)}")
    return sorted(int(found[1]) for found in map(pattern.fullmatch, folder.names(path)) if found)


def committed_runs(folder: Folder) -> list[int]:
    return numbers_in(folder, "commits", ".json")


def latest_run(folder: Folder) -> int | None:
    return max(committed_runs(folder), default=None)


def read_commit(folder: Folder, run: int | None = None) -> Commit:
    """A run's commit file; by default the current run's."""
    runs = committed_runs(folder)
    if not runs:
        raise InputError(f"there is no finished run in {folder.location}")
    run = runs[-1] if run is None else run
    if run not in runs:
        raise InputError(
            f"run {run!r} is not in {folder.location}: it was pruned or never finished "
            f"(the oldest run kept is {runs[0]}, the newest {runs[-1]})"
        )
    where = f"{folder.location}/{commit_path(run)}"
    try:
        commit = json.loads(folder.read(commit_path(run)))
        is_newer = commit["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{where} is not a commit file of hacseg, or is damaged") from error
    if is_newer:
        raise InputError(
            f"{where} has format version {commit['format_version']}, and this release of hacseg "
            f"reads up to version {FORMAT_VERSION}: upgrade hacseg"
        )
    return commit
