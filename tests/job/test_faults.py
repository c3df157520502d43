"""Real processes that are killed, race each other, or run out of disk, while a reader polls."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import nights
import pytest

import hacseg
from hacseg.cli import main

pytestmark = pytest.mark.slow

_WRITTEN = ("segments", "chunks", "documents", "outline", "rejects", "changes")
# What appears in the output (`{}` is the new run's number), and the seconds until the kill.
MOMENTS = [
    *(("runs/{}", delay) for delay in (0, 1, 3)),
    *(("runs/{}/_work/*/_temporary", delay) for delay in (0, 0.5)),
    *((f"runs/{{}}/{table}", 0) for table in ("segments", "documents", "changes", "idf", "_files")),
    ("runs/{}/segments", 1),
    *(("commits/{}.json", delay) for delay in (0, 0.002, 0.02)),
]


def flags(input, out):
    return ["run", "--input", str(input), "--output", str(out), "--max-chars=300"]


def start(input, out):
    return subprocess.Popen(
        [sys.executable, "-m", "hacseg", *flags(input, out)],
        cwd=Path(hacseg.__file__).parent.parent,
        env=os.environ | {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"},  # starts sooner
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def wait_for(out, pattern, driver):
    while not any(out.glob(pattern)):
        assert driver.poll() is None, driver.stderr.read()
        time.sleep(0.002)


def next_night(rows, input):
    rows[0]["text"] += " Again."
    return nights.write_parquet(input, rows)


@contextlib.contextmanager
def polling_reader(out):
    """Fails if any read fails, or sees tables that do not belong together."""
    done, reads, problems = threading.Event(), [], []

    def poll():
        while not done.wait(0.25):
            try:
                output = hacseg.open_output(out)
                characters = sum(output.table("documents", ["characters"])[0].to_pylist())
                assert (
                    sum(map(len, output.table("segments", ["text"])[0].to_pylist())) == characters
                )
                for name in _WRITTEN:
                    assert output.dataset(name).count_rows() == output.commit["counts"][name]
                assert list(out.glob("current/segments/*.parquet"))
                reads.append(output.run)
            except Exception as error:
                problems.append(error)

    reader = threading.Thread(target=poll)
    reader.start()
    try:
        yield
    finally:
        done.set()
        reader.join()
    assert not problems
    assert reads and reads == sorted(reads)


def test_the_driver_is_killed_at_many_moments(tmp_path):
    rows, input, out = nights.corpus(30), tmp_path / "in", tmp_path / "out"
    assert start(next_night(rows, input), out).wait() == 0
    with polling_reader(out):
        for index, (sign, delay) in enumerate(MOMENTS):
            run = max(int(path.name) for path in (out / "runs").iterdir()) + 1
            driver = start(next_night(rows, input), out)
            wait_for(out, sign.format(f"{run:06d}"), driver)
            time.sleep(delay)
            kill = os.killpg if index % 2 else os.kill  # with its JVM, or leaving that to notice
            kill(driver.pid, signal.SIGKILL)
            assert driver.wait() == -signal.SIGKILL
        assert start(next_night(rows, input), out).wait() == 0
    output = hacseg.open_output(out)
    nights.assert_equals_the_api(output, rows)
    nights.assert_changes_catch_up(output, since=1)
    assert (out / "current").resolve().name == f"{output.run:06d}"


def test_of_two_jobs_at_once_one_wins_and_the_other_says_so(spark, tmp_path):
    rows, input, out = nights.corpus(10), tmp_path / "in", tmp_path / "out"
    slower = start(next_night(rows, input), out)
    while not list(out.glob("runs/000001/_claimed*")):
        assert slower.poll() is None
        time.sleep(0.01)
    slower.send_signal(signal.SIGSTOP)
    try:
        output = nights.run(input, out)
    finally:
        slower.send_signal(signal.SIGCONT)
    line = slower.communicate()[1].splitlines()[-1]
    assert slower.returncode == 1
    assert "another job published run 2" in line
    assert [path.name for path in (out / "runs").iterdir()] == ["000002"]
    nights.assert_equals_the_api(output, rows)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stopped_job_removes_its_run_and_exits_quietly(tmp_path, number):
    driver = start(next_night(nights.corpus(10), tmp_path / "in"), tmp_path / "out")
    wait_for(tmp_path / "out", "runs/000001/segments", driver)
    driver.send_signal(number)
    assert "Traceback" not in driver.communicate()[1]
    assert driver.returncode == 128 + number
    assert not list((tmp_path / "out" / "runs").iterdir())


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_the_disk_fills_up_at_any_point(spark, tmp_path, small_disk, capsys):
    rows, input, out = nights.corpus(30), tmp_path / "in", small_disk / "out"
    assert main(flags(next_night(rows, input), out)) == 0
    filler, failures = small_disk / "filler", 0
    with polling_reader(out):
        for room in range(0, 1 << 20, 24 << 10):
            filler.write_bytes(b"")
            filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - room))
            if main(flags(next_night(rows, input), out)) == 0:
                break
            [line] = capsys.readouterr().err.splitlines()
            assert "No space left" in line
            assert hacseg.open_output(out).run == 1
            failures += 1
    assert failures >= 5
    assert len(list((out / "runs").iterdir())) == 2
    nights.assert_equals_the_api(hacseg.open_output(out), rows)
    print(f"{failures} runs failed for want of room")
