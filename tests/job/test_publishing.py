"""Claims, commits and pruning, without Spark."""

import itertools
import json
import random
import threading
import time
from contextlib import ExitStack, suppress

import pytest

from hacseg import HacsegError, Idf, open_output
from hacseg.store.commits import committed_runs, latest_run, read_commit
from hacseg.store.folders import LocalFolder
from hacseg.store.idf_files import write_idf
from hacseg.store.publishing import new_run, now, prune, publish, repair_link

TABLE_FILE = "segments/part-00000.parquet"


class Killed(BaseException):
    pass


class Watched(LocalFolder):
    """Calls `before` ahead of every change to the folder."""

    def __init__(self, path, before):
        super().__init__(path)
        self.before = before

    def write(self, path, data):
        self.before()
        super().write(path, data[: len(data) // 2])
        self.before()
        super().write(path, data)

    def link(self, path, target):
        self.before()
        return super().link(path, target)

    def move(self, path, target):
        self.before()
        super().move(path, target)

    def delete(self, path):
        self.before()
        super().delete(path)


def finish(draft):
    draft.folder.write(draft.path(TABLE_FILE), b"rows")
    files = {"segments": [{"name": "part-00000.parquet"}]}
    publish(draft, {"format_version": 2, "run": draft.run, "finished": now(), "files": files})


def night(folder, keep_runs=7, keep_hours=48):
    with new_run(folder) as draft:
        finish(draft)
    repair_link(folder)
    prune(folder, keep_runs, keep_hours)


def names(path):
    return sorted(entry.name for entry in path.iterdir())


def test_a_death_at_any_step_leaves_whole_runs_and_blocks_nobody(tmp_path):
    for steps in range(100):
        out = tmp_path / str(steps)
        folder, left = LocalFolder(out), iter(range(steps))
        night(folder)

        def die(left=left):
            if next(left, None) is None:
                raise Killed

        try:
            night(Watched(out, die), keep_runs=1, keep_hours=0)
            break
        except Killed:
            pass
        assert committed_runs(folder)
        for run in committed_runs(folder):
            assert read_commit(folder, run)["run"] == run
            assert folder.read(f"runs/{run:06d}/segments/part-00000.parquet") == b"rows"
        night(folder, keep_runs=1, keep_hours=0)
        assert list(out.glob("runs/*/segments")) == [(out / "current" / "segments").resolve()]
    assert 10 < steps < 99


@pytest.mark.parametrize("winner", [0, 1])
def test_of_two_runs_at_once_the_first_to_finish_wins(tmp_path, winner):
    folder = LocalFolder(tmp_path)
    with pytest.raises(HacsegError, match="another job published run"), ExitStack() as stack:
        drafts = [stack.enter_context(new_run(folder)) for _ in range(2)]
        finish(drafts[winner])
        prune(folder, keep_runs=7, keep_hours=48)
        finish(drafts[1 - winner])
    assert committed_runs(folder) == [drafts[winner].run]
    assert names(tmp_path / "runs") == [f"{drafts[winner].run:06d}"]


@pytest.mark.parametrize("seed", range(10))
def test_racing_runs_have_exactly_one_winner(tmp_path, seed):
    chance, pause, ready, outcomes = random.Random(seed), time.sleep, threading.Barrier(4), []

    def contend():
        folder = Watched(tmp_path, lambda: pause(chance.random() / 500))
        try:
            with new_run(folder) as draft:
                ready.wait(30)
                finish(draft)
            outcomes.append(draft.run)
        except HacsegError:
            outcomes.append(None)

    threads = [threading.Thread(target=contend) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert outcomes.count(None) == 3
    assert committed_runs(LocalFolder(tmp_path)) == list(filter(None, outcomes))


def test_retention_keeps_the_latest_runs_and_the_young_ones(tmp_path):
    folder = LocalFolder(tmp_path)
    for _ in range(5):
        night(folder, keep_runs=2)
    assert committed_runs(folder) == [1, 2, 3, 4, 5]
    for run in (1, 2, 4, 5):
        aged = read_commit(folder, run) | {"finished": "2001-01-01T00:00:00+00:00"}
        folder.write(f"commits/{run:06d}.json", json.dumps(aged).encode())
    prune(folder, keep_runs=2, keep_hours=48)
    assert names(tmp_path / "runs") == ["000003", "000004", "000005"]
    with pytest.raises(HacsegError, match=r"run 2 is not in .* pruned"):
        open_output(tmp_path).changes(since=2)


def test_nothing_that_the_job_did_not_write_is_deleted(tmp_path):
    folder = LocalFolder(tmp_path)
    theirs = ["current/a", "runs/000001/segments/part-00000.parquet", "runs/x", "commits/notes"]
    for path in theirs:
        folder.write(path, b"theirs")
    night(folder)
    for path in ("runs/000002/notes.txt", "runs/000002/segments/sample.parquet"):
        theirs.append(path)
        folder.write(path, b"theirs")
    night(folder, keep_runs=1, keep_hours=0)
    assert committed_runs(folder) == [3]
    assert names(tmp_path / "runs/000002/segments") == ["sample.parquet"]
    assert all(folder.read(path) == b"theirs" for path in theirs)


def test_a_run_first_repairs_the_link(tmp_path):
    folder = LocalFolder(tmp_path)
    night(folder)
    with new_run(folder) as draft:
        finish(draft)
    assert (tmp_path / "current").resolve().name == "000001"
    with new_run(folder):
        assert (tmp_path / "current").resolve().name == "000002"


def test_a_newer_format_is_refused_by_readers_and_writers(tmp_path):
    folder = LocalFolder(tmp_path)
    folder.write("commits/000001.json", b'{"format_version": 3}')
    for attempt in (lambda: open_output(tmp_path), lambda: night(folder)):
        with pytest.raises(HacsegError, match=r"format version 3.*upgrade hacseg"):
            attempt()


@pytest.mark.parametrize("content", [b"", b'{"format_version": 2, "ru', bytes(300)])
def test_a_torn_commit_file_counts_as_an_unfinished_run(tmp_path, content):
    folder = LocalFolder(tmp_path)
    night(folder)
    night(folder)
    folder.write("commits/000002.json", content)
    with pytest.warns(UserWarning, match="run 2 counts as unfinished"):
        assert open_output(tmp_path).run == 1
        with new_run(folder) as draft:
            assert (draft.run, draft.follows["run"]) == (3, 1)
            assert (tmp_path / "current").resolve().name == "000001"
            finish(draft)
    assert latest_run(folder) == 3
    prune(folder, keep_runs=1, keep_hours=0)
    assert names(tmp_path / "commits") + names(tmp_path / "runs") == ["000003.json", "000003"]


def test_data_reaches_the_disk_before_the_commit_file_appears(tmp_path):
    synced = []

    class Syncing(LocalFolder):
        def sync(self, path):
            synced.append((path, bool(committed_runs(self))))
            super().sync(path)

    night(Syncing(tmp_path))
    before = {path for path, was_committed in synced if not was_committed}
    assert {f"runs/000001/{TABLE_FILE}", "runs/000001/segments", "runs/000001/", "runs"} <= before
    assert any(path.startswith("commits/_000001.json") for path in before)
    assert synced[-1] == ("commits", True)


def test_a_failed_write_of_an_idf_table_leaves_one_of_the_two(tmp_path):
    old, new = Idf.fit(["Bees fly."]), Idf.fit(["Ships sail.", "Bees fly."])
    for step in range(10):
        write_idf(LocalFolder(tmp_path), "idf.parquet", old)
        calls = itertools.count()

        def fail_once(step=step, calls=calls):
            if next(calls) == step:
                raise OSError("the disk is full")

        with suppress(OSError):
            write_idf(Watched(tmp_path, fail_once), "idf.parquet", new)
        assert Idf.load(tmp_path / "idf.parquet").documents == (1 if step < 4 else 2)
