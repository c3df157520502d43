"""Timing a call in this process, or a whole command."""

import contextlib
import os
import subprocess
import sys
import time
from typing import NamedTuple

import psutil

ONE_THREAD = {
    "TOKENIZERS_PARALLELISM": "false",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


def cpu_seconds(work, *arguments, rounds=3):
    """The best of some rounds."""
    times = []
    for _ in range(rounds):
        began = time.process_time()
        work(*arguments)
        times.append(time.process_time() - began)
    return min(times)


def wall_seconds(*arguments, rounds=1):
    """The best of some runs of Python, from the start of the process to its exit."""
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL
        )
        times.append(time.perf_counter() - began)
    return min(times)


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


def measured(*arguments: object, cores: int = 2) -> Cost:
    """Run Python with Spark on some cores, from the start of the process to its exit."""
    master = {"PYSPARK_SUBMIT_ARGS": f"--master local[{cores}] pyspark-shell"}
    command = [sys.executable, *map(str, arguments)]
    cpu: dict[int, float] = {}
    peaks = dict.fromkeys(("driver", "java", "worker"), 0.0)
    os.sync()  # the last step's writing is not this one's cost
    began = time.perf_counter()
    driver = psutil.Popen(command, env=master | dict(os.environ), stdout=subprocess.DEVNULL)
    driver.cpu_affinity(driver.cpu_affinity()[:cores])  # the JVM and the workers inherit it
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
