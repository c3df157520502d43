"""`hacseg run` and `hacseg idf`, embedded or under spark-submit."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import pyarrow as pa
from pyspark.sql import SparkSession

from hacseg.errors import HacsegError, InputError, SettingsError
from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import JobSettings, Settings
from hacseg.spark.duplicates import distinct_rows
from hacseg.spark.hadoop import open_folder
from hacseg.spark.night import Night
from hacseg.spark.progress import Stages
from hacseg.spark.session import SPARK_ERRORS, has_local_workers, is_submitted, job_session
from hacseg.spark.sources import Source, is_read_failure, read_source
from hacseg.spark.stages import count_idf
from hacseg.store.commits import Commit, run_path
from hacseg.store.idf_files import idf_target, read_idf, write_idf
from hacseg.store.publishing import Draft, prune, repair_link
from hacseg.store.reports import closing_summary
from hacseg.text.idf import Idf

Result = TypeVar("Result")

_REHEARSAL = "Bees visit flowers.\n\nBees make honey.\n\nShips cross seas.\n\nShips carry salt."


def run_job(settings: Settings, job: JobSettings) -> Commit:
    """Publish one run, in the active session if there is one, and print its summary."""
    _check_job(job)
    with _started(Segmenter(settings)) as (spark, stages):
        folder = open_folder(spark, job.output or "")
        pinned = read_idf(open_folder(spark, job.idf)) if job.idf else None

        def attempt(source: Source) -> Commit:
            with Draft(folder) as draft:
                night = Night(spark, draft, settings, job, stages)
                try:
                    contents = night.write(source, pinned)
                except BaseException:
                    with suppress(*SPARK_ERRORS, OSError):
                        stages.cancel()
                    raise
                finally:
                    with suppress(*SPARK_ERRORS, OSError):
                        night.release()
                return draft.publish(contents | {"timings": stages.timings()})

        commit = _with_source(spark, settings, job, stages, attempt)
        repair_link(folder)
        try:
            prune(folder, job.keep_runs, job.keep_hours)
        except (OSError, HacsegError) as error:  # the run itself is published
            print(f"hacseg: old runs could not be pruned: {error}", file=sys.stderr)
    print(closing_summary(commit, f"{folder.location}/{run_path(commit['run'])}"))
    return commit


def run_idf(settings: Settings, job: JobSettings) -> None:
    """Count the input's IDF table into one Parquet file."""
    _check_job(job)
    with _started(Segmenter(settings)) as (spark, stages):
        parent, name = idf_target(open_folder(spark, job.output or ""))

        def count(source: Source) -> Idf:
            with stages.timed("idf"):
                rows = distinct_rows(source.rows.persist() if source.costly else source.rows)
                return count_idf(rows, settings, job.max_idf_words)

        idf = _with_source(spark, settings, job, stages, count)
        if not idf.documents:
            raise InputError(f"the input {job.input} holds no readable documents")
        write_idf(open_folder(spark, parent), name, idf)
    print(f"Counted {idf.documents:,} documents and {len(idf.table()):,} words: {parent}/{name}")


def _check_job(job: JobSettings) -> None:
    for name in ("input", "output"):
        if not getattr(job, name):
            raise SettingsError(f"{name} is not set: give --{name}, or set it in a --config file")
    if job.idf and job.refresh_idf:
        raise SettingsError("--idf pins a table and --refresh-idf counts one: give only one")


@contextmanager
def _started(segmenter: Segmenter) -> Iterator[tuple[SparkSession, Stages]]:
    """A session. While it starts, the kernels compile once for this machine's workers."""
    started = time.monotonic()
    rehearsal = threading.Thread(target=_rehearse, args=(segmenter,), daemon=True)
    if has_local_workers():
        rehearsal.start()
    with job_session() as spark, _signals_unwind():
        if rehearsal.is_alive():
            rehearsal.join()
        yield spark, Stages(spark, started, is_submitted())


def _rehearse(segmenter: Segmenter) -> None:
    batch = pa.record_batch({"doc_id": ["0"], "text": [_REHEARSAL]})
    with suppress(HacsegError):  # for the job itself to report
        Idf.fit(batch, language=segmenter.settings.language)
        segmenter.tables([batch])


@contextmanager
def _signals_unwind() -> Iterator[None]:
    """Let Ctrl-C, or a scheduler's SIGTERM, remove the unfinished run on the way out."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(number: int, frame: object) -> None:
        logging.disable()  # py4j would print a trace
        raise KeyboardInterrupt(number)  # the one exception after which py4j still works

    before = {
        number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    except KeyboardInterrupt as stopped:
        if stopped.args == (signal.SIGTERM,):
            sys.exit(128 + signal.SIGTERM)
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _with_source(
    spark: SparkSession,
    settings: Settings,
    job: JobSettings,
    stages: Stages,
    work: Callable[[Source], Result],
) -> Result:
    """Damage inside a Parquet file shows only on reading it. Then check all files, and redo."""

    def source(verify: bool) -> Source:
        with stages.timed("read"):
            return read_source(spark, settings, job, verify)

    try:
        return work(source(verify=False))
    except SPARK_ERRORS as error:
        if not is_read_failure(error):
            raise
    return work(source(verify=True))
