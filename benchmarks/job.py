"""The whole job beside a do-nothing `mapInArrow` copy, and the look-up of one document.

python -m benchmarks.job --data DATA --gb 1 [flags of `hacseg run`]
"""

import argparse
import contextlib
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

import hacseg
from benchmarks.corpus import add_arguments, write_corpus

# The copy gets the job's own session, so that only the work differs.
_COPY = """
import sys
from hacseg.spark.session import job_session
with job_session() as spark:
    rows = spark.read.parquet(sys.argv[1])
    rows.mapInArrow(lambda batches: batches, rows.schema).write.parquet(sys.argv[2])
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    driver_mb: float  # peak resident memory of the Python driver
    jvm_mb: float
    worker_mb: float  # of the largest Python worker

    def __str__(self) -> str:
        return (
            f"{self.seconds:6.1f} s, {self.cpu_seconds:6.1f} CPU s; peak MB: driver "
            f"{self.driver_mb:,.0f}, JVM {self.jvm_mb:,.0f}, worker {self.worker_mb:,.0f}"
        )


def measured(*arguments: object) -> Cost:
    """Run Python with Spark on two cores, from the start of the process to its exit."""
    environment = {"PYSPARK_SUBMIT_ARGS": "--master local[2] pyspark-shell"} | dict(os.environ)
    command = [sys.executable, *map(str, arguments)]
    cpu: dict[int, float] = {}
    peaks = dict.fromkeys(("driver", "java", "worker"), 0.0)
    began = time.perf_counter()
    driver = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    while driver.poll() is None:
        with contextlib.suppress(psutil.Error):
            for process in (driver, *driver.children(recursive=True)):
                role = "java" if process.name() == "java" else "worker"
                role = "driver" if process is driver else role
                peaks[role] = max(peaks[role], process.memory_info().rss / 1e6)
                cpu[process.pid] = sum(process.cpu_times()[:2])
        with contextlib.suppress(psutil.TimeoutExpired):
            driver.wait(0.25)
    if driver.returncode:
        raise SystemExit(f"failed: {' '.join(command)}")
    return Cost(time.perf_counter() - began, sum(cpu.values()), *peaks.values())


def run_job(corpus: Path, output: Path, flags: list[str]) -> Cost:
    return measured("-m", "hacseg", "run", "--input", corpus, "--output", output, *flags)


def warm_up(folder: Path, flags: list[str]) -> None:
    """Compile the kernels, which happens once on a machine."""
    run_job(Path(__file__).parent.parent / "samples" / "corpus", folder / "warm", flags)


def report_lookup(output: Path) -> None:
    ids = hacseg.open_output(output).table("documents", ["doc_id"])["doc_id"].to_pylist()
    hacseg.open_output(output).document(ids[0])
    began = time.perf_counter()
    hacseg.open_output(output).table("segments")
    whole = time.perf_counter() - began
    times = []
    for doc_id in random.Random(0).choices(ids, k=20):
        began = time.perf_counter()
        hacseg.open_output(output).document(doc_id)
        times.append(time.perf_counter() - began)
    one = statistics.median(times)
    print(f"document(id) {one:.3f} s, all of segments {whole:.2f} s: {one / whole:.3f} of it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add_arguments(parser, gb=1)
    arguments, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus = folder / "corpus"
        write_corpus(arguments.data, corpus, arguments.gb, arguments.growing, arguments.skew)
        warm_up(folder, flags)
        copy = measured("-c", _COPY, corpus, folder / "copy")
        print(f"copy {copy}")
        job = run_job(corpus, folder / "out", flags)
        print(f"job  {job}")
        print(f"{job.seconds / copy.seconds:.2f} times the copy, on {arguments.gb:g} GB")
        print("stages", hacseg.open_output(folder / "out").commit["timings"])
        report_lookup(folder / "out")


if __name__ == "__main__":
    main()
