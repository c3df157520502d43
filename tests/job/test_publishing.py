"""Claims, commits and pruning, without Spark."""

import json
import random
import threading
import time

import pytest

from hacseg import HacsegError, open_output
from hacseg.store.commits import committed_runs, read_commit
from hacseg.store.folders import ArrowFolder
from hacseg.store.publishing import Draft, prune, repair_link


class Killed(BaseException):
    pass


class Watched(ArrowFolder):
    """Calls `before` ahead of every change to the folder."""

    def __init__(self, path, before):
        super().__init__(path)
        self.before = before

    def write(self, path, data):
        self.before()
        super().write(path, data[: len(data) // 2])
        self.before()
        super().write(path, data)

    def move(self, path, target):
        self.before()
        super().move(path, target)

    def delete(self, path):
        self.before()
        super().delete(path)


def write_table(draft):
    draft.folder.write(f"{draft.path}/segments/part-00000.parquet", b"rows")


def publish(folder, keep_runs=7, keep_hours=48):
    with Draft(folder) as draft:
        write_table(draft)
        draft.publish({})
    repair_link(folder)
    prune(folder, keep_runs, keep_hours)


def names(path):
    return sorted(entry.name for entry in path.iterdir())


def test_a_death_at_any_step_leaves_whole_runs_and_blocks_nobody(tmp_path):
    for steps in range(100):
        out = tmp_path / str(steps)
        folder, left = ArrowFolder(out), iter(range(steps))
        publish(folder)

        def die(left=left):
            if next(left, None) is None:
                raise Killed

        try:
            publish(Watched(out, die), keep_runs=1, keep_hours=0)
            break
        except Killed:
            pass
        assert committed_runs(folder)
        for run in committed_runs(folder):
            assert read_commit(folder, run)["run"] == run
            assert folder.read(f"runs/{run:06d}/segments/part-00000.parquet") == b"rows"
        publish(folder, keep_runs=1, keep_hours=0)
        assert list(out.glob("runs/*/segments")) == [(out / "current" / "segments").resolve()]
    assert 10 < steps < 99


@pytest.mark.parametrize("winner", [0, 1])
def test_of_two_runs_at_once_the_first_to_finish_wins(tmp_path, winner):
    folder = ArrowFolder(tmp_path)
    drafts = [Draft(folder), Draft(folder)]
    drafts[winner].publish({})
    with pytest.raises(HacsegError, match="another job published run"), drafts[1 - winner] as loser:
        write_table(loser)
        loser.publish({})
    assert committed_runs(folder) == [drafts[winner].run]
    assert names(tmp_path / "runs") == [f"{drafts[winner].run:06d}"]


@pytest.mark.parametrize("seed", range(10))
def test_racing_runs_have_exactly_one_winner(tmp_path, seed, monkeypatch):
    chance, pause, ready, outcomes = random.Random(seed), time.sleep, threading.Barrier(4), []
    monkeypatch.setattr(time, "sleep", lambda seconds: pause(seconds / 50))

    def contend():
        folder = Watched(tmp_path, lambda: pause(chance.random() / 500))
        try:
            with Draft(folder) as draft:
                ready.wait(30)
                outcomes.append(draft.publish({})["run"])
        except HacsegError:
            outcomes.append(None)

    threads = [threading.Thread(target=contend) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert outcomes.count(None) == 3
    assert committed_runs(ArrowFolder(tmp_path)) == list(filter(None, outcomes))


def test_retention_keeps_the_latest_runs_and_the_young_ones(tmp_path):
    folder = ArrowFolder(tmp_path)
    for _ in range(5):
        publish(folder, keep_runs=2)
    assert committed_runs(folder) == [1, 2, 3, 4, 5]
    for run in (1, 2, 4, 5):
        aged = read_commit(folder, run) | {"finished": "2001-01-01T00:00:00+00:00"}
        folder.write(f"commits/{run:06d}.json", json.dumps(aged).encode())
    prune(folder, keep_runs=2, keep_hours=48)
    assert names(tmp_path / "runs") == ["000003", "000004", "000005"]
    with pytest.raises(HacsegError, match=r"run 2 is not in .* pruned"):
        open_output(tmp_path).changes(since=2)


def test_nothing_that_the_job_did_not_write_is_deleted(tmp_path):
    folder = ArrowFolder(tmp_path)
    theirs = ["current/a", "runs/000001/segments/part-00000.parquet", "runs/x", "commits/notes"]
    for path in theirs:
        folder.write(path, b"theirs")
    publish(folder)
    for path in ("runs/000002/notes.txt", "runs/000002/segments/sample.parquet"):
        theirs.append(path)
        folder.write(path, b"theirs")
    publish(folder, keep_runs=1, keep_hours=0)
    assert committed_runs(folder) == [3]
    assert names(tmp_path / "runs/000002/segments") == ["sample.parquet"]
    assert all(folder.read(path) == b"theirs" for path in theirs)


def test_a_run_first_repairs_the_link(tmp_path):
    folder = ArrowFolder(tmp_path)
    publish(folder)
    Draft(folder).publish({})
    assert (tmp_path / "current").resolve().name == "000001"
    with Draft(folder):
        assert (tmp_path / "current").resolve().name == "000002"


def test_a_newer_format_is_refused_by_readers_and_writers(tmp_path):
    folder = ArrowFolder(tmp_path)
    folder.write("commits/000001.json", b'{"format_version": 2}')
    for attempt in (lambda: open_output(tmp_path), lambda: Draft(folder)):
        with pytest.raises(HacsegError, match=r"format version 2.*upgrade hacseg"):
            attempt()
