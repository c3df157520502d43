"""Claiming a run's folder, publishing it, and pruning old runs.

No lock is held, so a killed run blocks nobody, and no step needs an exclusive create, which
several of Hadoop's file systems only imitate.
"""

import contextlib
import json
import random
import re
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

from hacseg.errors import HacsegError
from hacseg.store.commits import (
    FORMAT_VERSION,
    TABLES,
    Commit,
    commit_path,
    committed_runs,
    latest_run,
    numbers_in,
    read_commit,
    run_path,
)
from hacseg.store.folders import Folder

WORK = "_work"  # a run's intermediate files
COUNTED = "_counted"  # the documents that a kept IDF was counted from
_CLAIM, _PENDING = "_claimed_by_hacseg_", "_pending_commit"
_TABLE_FILE = re.compile(r"\.?(part-\d+.*\.parquet|_SUCCESS)(\.crc)?|_temporary|__magic.*")


class Draft:
    """A run that is being written. On leaving its `with` block unpublished, it is removed."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        latest = latest_run(folder)
        self.previous = None if latest is None else read_commit(folder, latest)
        self._follows = latest
        self._started = _now()
        repair_link(folder)
        self.run = self._claim()
        self.path = run_path(self.run)

    def __enter__(self) -> "Draft":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        with contextlib.suppress(OSError):
            if self.run not in committed_runs(self.folder):
                _remove_run(self.folder, self.run)
                if isinstance(error, Exception):  # a winner removes the loser's files under it
                    self._check_not_overtaken()

    def publish(self, contents: Commit) -> Commit:
        """Make this the current run, unless another has been published since it began.

        Each contender writes a pending commit, deletes all others, checks the current run, and
        moves its own into place. Of any two, one sees the other's commit or loses its own file.
        """
        self.folder.delete(f"{self.path}/{WORK}")
        commit: Commit = {
            "format_version": FORMAT_VERSION,
            "run": self.run,
            "previous": self._follows,
        }
        commit |= {"started": self._started, "finished": _now(), **contents}
        pending = f"{self.path}/{_PENDING}"
        while True:
            self.folder.write(pending, json.dumps(commit, indent=2).encode() + b"\n")
            if self._delete_rival_commits():
                time.sleep(random.uniform(1, 2))  # an object store may be copying one just now
            self._check_not_overtaken()
            try:
                self.folder.move(pending, commit_path(self.run))
                return commit
            except OSError:
                if self.run in committed_runs(self.folder):
                    return commit
                if _PENDING in self.folder.names(self.path):
                    raise

    def _claim(self) -> int:
        """Mark the next unused folder as ours. Whoever sees another's mark there moves on."""
        mark = _CLAIM + uuid.uuid4().hex
        run = self._follows or 0
        while True:
            run += 1
            if run in numbers_in(self.folder, "runs"):
                continue
            self.folder.write(f"{run_path(run)}/{mark}", b"")
            if [name for name in self.folder.names(run_path(run)) if name[0] != "."] == [mark]:
                return run
            self.folder.delete(f"{run_path(run)}/{mark}")

    def _delete_rival_commits(self) -> bool:
        rivals = [
            run_path(run)
            for run in numbers_in(self.folder, "runs")
            if (self._follows or 0) < run != self.run
            and _PENDING in self.folder.names(run_path(run))
        ]
        for rival in rivals:
            self.folder.delete(f"{rival}/{_PENDING}")
        return bool(rivals)

    def _check_not_overtaken(self) -> None:
        latest = latest_run(self.folder)
        if latest != self._follows:
            raise HacsegError(
                f"another job published run {latest} in {self.folder.location} while this one was "
                "running, so this one published nothing: run it again"
            )


def prune(folder: Folder, keep_runs: int, keep_hours: float) -> None:
    """Remove expired runs, and the unfinished ones that a later run has overtaken."""
    runs = committed_runs(folder)
    for run in runs[:-keep_runs]:
        age = datetime.now(UTC) - datetime.fromisoformat(read_commit(folder, run)["finished"])
        if age.total_seconds() >= keep_hours * 3600:
            folder.delete(commit_path(run))  # first, so that no reader opens half a run
    kept = set(committed_runs(folder))
    for run in numbers_in(folder, "runs"):
        if run < runs[-1] and run not in kept:
            _remove_run(folder, run)


def repair_link(folder: Folder) -> None:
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
            fresh = folder.local_path / target / f".current-{uuid.uuid4().hex}"
            fresh.symlink_to(target)
            fresh.replace(link)


def _remove_run(folder: Folder, run: int) -> None:
    """Delete what a job wrote in a run's folder, and leave whatever others have put there."""
    path = run_path(run)
    names = folder.names(path)
    claims = [name for name in names if name.startswith(_CLAIM)]
    if not claims:
        return
    for table in set(names) & {*TABLES, COUNTED}:
        files = folder.names(f"{path}/{table}")
        ours = [f"{table}/{name}" for name in files if _TABLE_FILE.fullmatch(name)]
        for name in [table] if len(ours) == len(files) else ours:
            folder.delete(f"{path}/{name}")
    for name in (WORK, _PENDING, *claims):
        folder.delete(f"{path}/{name}")
    if not folder.names(path):
        folder.delete(path)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
