"""`hacseg run` and `hacseg idf`, embedded or under spark-submit."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import pyarrow as pa

from hacseg.errors import HacsegError, InputError, SettingsError
from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import JobSettings, Settings
from hacseg.spark.diff import idf_corrections
from hacseg.spark.hadoop import open_folder
from hacseg.spark.progress import Stages
from hacseg.spark.reading import Job, read_and_diff
from hacseg.spark.run import write_run
from hacseg.spark.scan import count_idf
from hacseg.spark.session import SPARK_ERRORS, has_local_workers, is_submitted, job_session
from hacseg.spark.sources import list_input
from hacseg.store.commits import Commit, run_path
from hacseg.store.idf_files import idf_target, read_idf, write_idf
from hacseg.store.publishing import new_run, prune, publish, repair_link
from hacseg.store.reports import closing_summary
from hacseg.text.idf import Idf

_PROSE = "Bees visit flowers, and make honey from what they find there. Ships carry salt. " * 3
# Between them these reach the kernels for headings, paragraphs, sentences and other languages.
_WARM_UP_TEXTS = [
    "".join(f"{number}. Bees and ships\n\n{_PROSE}\n\n{_PROSE}\n\n" for number in (1, 2, 3)),
    f"{_PROSE}\n\n" * 6,
    _PROSE * 30,
    "Die Bienen besuchen die Blüten, und sie machen daraus den Honig.\n\n" * 4,
]


def run_job(settings: Settings, options: JobSettings) -> Commit:
    """Publish one run, in the active session if there is one, and print its summary."""
    with _started(settings, options) as (job, stages):
        folder = open_folder(job.spark, options.output or "")
        pinned = read_idf(open_folder(job.spark, options.idf)) if options.idf else None
        with new_run(folder) as draft:
            try:
                commit = write_run(job, draft, pinned, stages)
            except BaseException:
                with suppress(*SPARK_ERRORS, OSError):
                    stages.cancel()
                raise
            publish(draft, commit)
        repair_link(folder)
        try:
            prune(folder, options.keep_runs, options.keep_hours)
        except (OSError, HacsegError) as error:  # the run itself is published
            print(f"hacseg: old runs could not be pruned: {error}", file=sys.stderr)
    print(closing_summary(commit, f"{folder.location}/{run_path(commit['run'])}"))
    return commit


def run_idf(settings: Settings, options: JobSettings) -> None:
    """Count the input's IDF table into one Parquet file."""
    with _started(settings, options) as (job, stages):
        parent, name = idf_target(open_folder(job.spark, options.output or ""))
        with stages.timed("idf"):
            read = read_and_diff(job, list_input(job.spark, settings, options), counts_words=True)
            without, also = idf_corrections(read.diff, read.scan.rows, job.caches)
            idf = count_idf(read.scan, without, also, settings, options.max_idf_words)
        if not idf.documents:
            raise InputError(f"the input {options.input} holds no readable documents")
        write_idf(open_folder(job.spark, parent), name, idf)
    print(f"Counted {idf.documents:,} documents and {len(idf.table()):,} words: {parent}/{name}")


def _check_job(job: JobSettings) -> None:
    for name in ("input", "output"):
        if not getattr(job, name):
            raise SettingsError(f"{name} is not set: give --{name}, or set it in a --config file")
    if job.idf and job.refresh_idf:
        raise SettingsError("--idf pins a table and --refresh-idf counts one: give only one")


@contextmanager
def _started(settings: Settings, options: JobSettings) -> Iterator[tuple[Job, Stages]]:
    """A session. While it starts, the kernels compile once for this machine's workers."""
    _check_job(options)
    started, caches = time.monotonic(), ExitStack()
    Segmenter(settings)  # a wrong model, tokenizer or titler fails before Spark starts
    compiling = threading.Thread(target=warm_up, args=(settings,), daemon=True)
    if has_local_workers():
        compiling.start()
    with job_session(with_hive=settings.format == "table") as spark, _signals_unwind():
        if compiling.is_alive():
            compiling.join()
        try:
            yield Job(spark, settings, options, caches), Stages(spark, started, is_submitted())
        finally:
            with suppress(*SPARK_ERRORS, OSError):
                caches.close()


def warm_up(settings: Settings) -> None:
    """Run both passes on a few words, which compiles the kernels that these settings need."""
    batch = pa.record_batch({"doc_id": list("abcd"), "text": _WARM_UP_TEXTS})
    with suppress(HacsegError):  # for the job itself to report
        idf = Idf.fit(batch, language=settings.language)
        Segmenter(replace(settings, titler=None), idf).tables([batch])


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
