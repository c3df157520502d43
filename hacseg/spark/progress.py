"""The job's stages: their timings, and a progress bar where someone is watching."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import SparkSession

from hacseg.progress_bar import ProgressBar

TITLES = {
    "read": "Reading",
    "idf": "Counting words",
    "segment": "Segmenting",
    "write": "Writing",
}
_PATIENCE = 10  # seconds that cancelled tasks get to stop


class Stages:
    def __init__(self, spark: SparkSession, started: float, submitted: bool) -> None:
        self._context, self._started = spark.sparkContext, started
        self._submitted, self._show_progress = submitted, not submitted and sys.stderr.isatty()
        self._seconds = {"start": time.monotonic() - started}

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        began, done = time.monotonic(), threading.Event()
        bar = threading.Thread(target=self._draw, args=(TITLES[name], done), daemon=True)
        if self._show_progress:
            bar.start()
        if self._submitted and name not in self._seconds:  # a landmark in Spark's log
            print(f"hacseg: {TITLES[name]}", file=sys.stderr, flush=True)
        try:
            yield
        finally:
            done.set()
            if self._show_progress:
                bar.join()
            self._seconds[name] = self._seconds.get(name, 0) + time.monotonic() - began

    def timings(self) -> dict[str, float]:
        seconds = self._seconds | {"total": time.monotonic() - self._started}
        return {name: round(value, 2) for name, value in seconds.items()}

    def cancel(self) -> None:
        """Stop all tasks and wait for them, so that none writes into a folder being removed."""
        tracker = self._context._jsc.sc().statusTracker()
        deadline = time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            self._context.cancelAllJobs()
            time.sleep(0.2)
            if not any(executor.numRunningTasks() for executor in tracker.getExecutorInfos()):
                return

    def _draw(self, title: str, done: threading.Event) -> None:
        tracker, seen = self._context.statusTracker(), set()
        layout = "{desc:15}{percentage:3.0f}%|{bar}| {n}/{total} tasks [{elapsed}]"
        with ProgressBar(desc=title, total=1, leave=False, bar_format=layout) as bar:
            while not done.wait(0.5):
                seen.update(tracker.getActiveStageIds())
                stages = [stage for stage in map(tracker.getStageInfo, seen) if stage]
                bar.n = sum(min(stage.numCompletedTasks, stage.numTasks) for stage in stages)
                bar.total = sum(stage.numTasks for stage in stages) or 1
                bar.refresh()
