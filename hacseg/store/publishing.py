"""Claiming a run's folder, publishing it, and pruning old runs.

No lock is held, so a killed run blocks nobody.
"""

import contextlib
import json
import re
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from hacseg.errors import HacsegError
from hacseg.store.commits import (
    STATE_TABLES,
    TABLES,
    Commit,
    TornCommitError,
    commit_path,
    committed_runs,
    latest_commit,
    latest_run,
    numbers_in,
    read_commit,
    run_path,
)
from hacseg.store.folders import WritableFolder

WORK = "_work"  # a run's intermediate files
_CLAIM = "_claimed_by_hacseg_"
_TABLE_FILE = re.compile(r"\.?(part-\d+.*\.parquet|_SUCCESS)(\.crc)?|_temporary|__magic.*")


class Draft(NamedTuple):
    """A run that is being written, and the run that was current when it began."""

    folder: WritableFolder
    run: int
    follows: Commit | None
    started: str

    def path(self, name: str) -> str:
        return f"{run_path(self.run)}/{name}"


@contextlib.contextmanager
def new_run(folder: WritableFolder) -> Iterator[Draft]:
    """Claim the next run's folder, and remove it again unless the block publishes it."""
    _commit_successor(folder, latest_run(folder))
    follows = latest_commit(folder)
    repair_link(folder)
    draft = Draft(folder, _claim(folder), follows, now())
    try:
        yield draft
    except BaseException as error:
        with contextlib.suppress(OSError):
            _commit_successor(folder, _followed_run(draft))
            if draft.run not in committed_runs(folder):
                _remove_run(folder, draft.run, is_ours=True)  # a winner may have taken the claim
                if isinstance(error, Exception):  # a winner removes the loser's files under it
                    _check_not_overtaken(draft)
        raise


def publish(draft: Draft, commit: Commit) -> None:
    """Make this the current run, unless another has been published since it began.

    Rivals have different numbers, and so different commit files. They therefore compete to create
    one file that is named after the run they follow. It holds the winner's commit, so that anyone
    can finish the job for a winner that is killed.
    """
    folder, follows = draft.folder, _followed_run(draft)
    folder.delete(draft.path(WORK))
    tables = commit["files"]
    files = [f"{table}/{file['name']}" for table in tables for file in tables[table]]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(folder.sync, [*map(draft.path, [*files, *tables, ""]), "runs", ""]))
    while True:
        folder.create(_successor_path(follows), json.dumps(commit, indent=2).encode() + b"\n")
        _commit_successor(folder, follows)
        if draft.run in committed_runs(folder):
            return
        _check_not_overtaken(draft)


def prune(folder: WritableFolder, keep_runs: int, keep_hours: float) -> None:
    """Remove expired runs, and the unfinished ones that a later run has overtaken."""
    runs = committed_runs(folder)
    for run in runs[:-keep_runs]:
        if _hours_since(folder, run) >= keep_hours:
            folder.delete(commit_path(run))  # first, so that no reader opens half a run
    kept = set(committed_runs(folder))
    for run in numbers_in(folder, "runs"):
        if run < runs[-1] and run not in kept:
            _remove_run(folder, run)


def repair_link(folder: WritableFolder) -> None:
    """Point `current` at the current run, where links exist and the name is not someone else's."""
    if folder.local_path is None:
        return
    link = folder.local_path / "current"
    with contextlib.suppress(OSError):
        while run := latest_run(folder):
            target = Path(run_path(run))
            if link.is_symlink():
                if link.readlink() == target or link.readlink().parent != target.parent:
                    return
            elif link.exists():
                return
            partial = folder.local_path / target / f".current-{uuid.uuid4().hex}"
            partial.symlink_to(target)
            partial.replace(link)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _claim(folder: WritableFolder) -> int:
    """Mark the next unused folder as ours. Whoever sees another's mark there moves on."""
    mark = _CLAIM + uuid.uuid4().hex
    run = max(committed_runs(folder), default=0)
    while True:
        run += 1
        if run in numbers_in(folder, "runs"):
            continue
        folder.write(f"{run_path(run)}/{mark}", b"")
        if [name for name in folder.names(run_path(run)) if name[0] != "."] == [mark]:
            return run
        folder.delete(f"{run_path(run)}/{mark}")


def _followed_run(draft: Draft) -> int | None:
    return draft.follows["run"] if draft.follows else None


def _successor_path(follows: int | None) -> str:
    return f"commits/_after_{follows or 0:06d}"


def _commit_successor(folder: WritableFolder, follows: int | None) -> None:
    """Create the commit file of the run that has won the right to follow a run, if one has."""
    try:
        content = folder.read(_successor_path(follows))
    except FileNotFoundError:
        return
    # Checked after the read: a loser may have created the file again after the winner removed it.
    if latest_run(folder) == follows:
        with contextlib.suppress(ValueError):  # torn, on a file system without an atomic create
            folder.create(commit_path(json.loads(content)["run"]), content)
    folder.delete(_successor_path(follows))


def _check_not_overtaken(draft: Draft) -> None:
    latest = latest_run(draft.folder)
    if latest != _followed_run(draft):
        raise HacsegError(
            f"another job published run {latest} in {draft.folder.location} while this one was "
            "running, so this one published nothing: run it again"
        )


def _hours_since(folder: WritableFolder, run: int) -> float:
    try:
        finished = datetime.fromisoformat(read_commit(folder, run)["finished"])
    except TornCommitError:
        return float("inf")
    return (datetime.now(UTC) - finished).total_seconds() / 3600


def _remove_run(folder: WritableFolder, run: int, is_ours: bool = False) -> None:
    """Delete what a job wrote in a run's folder, and leave whatever others have put there."""
    path = run_path(run)
    names = folder.names(path)
    claims = [name for name in names if name.startswith(_CLAIM)]
    if not (is_ours or claims or WORK in names):
        return
    for table in set(names) & {*TABLES, *STATE_TABLES}:
        files = folder.names(f"{path}/{table}")
        ours = [f"{table}/{name}" for name in files if _TABLE_FILE.fullmatch(name)]
        for name in [table] if len(ours) == len(files) else ours:
            folder.delete(f"{path}/{name}")
    for name in (WORK, *claims):
        folder.delete(f"{path}/{name}")
    if not folder.names(path):
        folder.delete(path)
