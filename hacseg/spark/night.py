"""One run of the job: from tonight's input and the last run to a whole new snapshot."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pyspark.sql import SparkSession
from pyspark.sql import types as T

from hacseg import __version__
from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import JobSettings, Settings
from hacseg.spark.assembly import Assembly
from hacseg.spark.fresh import StackedRows, WrittenRows
from hacseg.spark.intake import Intake
from hacseg.spark.progress import Stages
from hacseg.spark.session import is_local
from hacseg.spark.snapshot import Previous, Snapshot
from hacseg.spark.sources import Source
from hacseg.spark.stages import count_idf
from hacseg.store import decisions
from hacseg.store.commits import TABLES, Commit, run_path
from hacseg.store.folders import without_secrets
from hacseg.store.idf_files import read_idf
from hacseg.store.publishing import COUNTED, Draft
from hacseg.text.idf import Idf


class Night:
    def __init__(
        self,
        spark: SparkSession,
        draft: Draft,
        settings: Settings,
        job: JobSettings,
        stages: Stages,
    ) -> None:
        self._spark, self._draft, self._stages = spark, draft, stages
        self._settings, self._job = settings, job
        self._snapshot = Snapshot(spark, draft.folder, draft.run)
        self._previous = Previous(spark, draft.folder, draft.previous) if draft.previous else None
        self._intake: Intake | None = None
        self._fresh: StackedRows | WrittenRows | None = None

    def write(self, source: Source, pinned: Idf | None) -> Commit:
        """Write every table into the draft, and give its commit file's contents."""
        job, settings, last = self._job, self._settings, self._draft.previous
        decisions.check_metadata_kept(last, job)
        with self._stages.timed("read"):
            self._intake = intake = Intake(source, self._snapshot, job)
            intake.survey(self._previous)
        with self._stages.timed("idf"):
            idf, idf_report = self._idf(intake, pinned)
        segmenter = Segmenter(settings, idf)
        prints = decisions.fingerprints(segmenter, intake.schema.simpleString())
        redo = decisions.reason_to_redo(last, prints, settings, job)
        self._fresh = self._place_for(segmenter, intake.schema)
        assembly = Assembly(self._fresh, settings, job, self._previous, intake.ledger, not redo)
        with self._stages.timed("segment"):
            assembly.segment(intake.whole if redo else intake.changed())
        with self._stages.timed("write"):
            written = self._write_tables(assembly, idf, idf_report["origin"] == "kept")
        counts = Counter(
            {"input": intake.census.rows, "skipped": source.skipped, **assembly.counts}
        )
        counts.update(written)
        counts["duplicates"] = intake.census.rows - assembly.accounted_for
        return {
            "hacseg_version": __version__,
            "counts": dict(counts),
            "idf": idf_report,
            "redone": redo,
            "fingerprints": prints,
            "settings": vars(settings),
            "job": {
                name: without_secrets(value) if isinstance(value, str) else value
                for name, value in vars(job).items()
            },
        }

    def release(self) -> None:
        if self._intake:
            self._intake.release()
        if self._fresh:
            self._fresh.release()

    def _place_for(self, segmenter: Segmenter, schema: T.StructType) -> StackedRows | WrittenRows:
        output = self._draft.folder.local_path
        is_shared = is_local(self._spark.sparkContext.master or "")
        if not (output and is_shared and WrittenRows.can_hold(schema)):
            return StackedRows(segmenter)
        folder = output / self._draft.path
        return WrittenRows(segmenter, schema, self._snapshot, folder, not self._previous)

    def _idf(self, intake: Intake, pinned: Idf | None) -> tuple[Idf, dict[str, Any]]:
        last, ledger, job = self._draft.previous, intake.ledger, self._job
        share = ledger.tally.drifted / max(ledger.tally.counted, 1) if ledger else 0.0
        choice = decisions.choose_idf(last, self._settings, job, share)
        if pinned:
            idf, counted_in = pinned, None
        elif last and choice.origin == "kept":
            idf = read_idf(self._draft.folder, run_path(last["run"]))
            counted_in = last["idf"]["counted_in_run"]
        else:
            rows = intake.whole
            if self._previous and ledger and ledger.tally.kept:
                rows = rows.union(self._previous.input_rows(ledger.kept(), rows.schema, job))
            idf, counted_in = count_idf(rows, self._settings, job.max_idf_words), self._draft.run
        return idf, {
            **choice._asdict(),
            "fingerprint": idf.fingerprint,
            "counted_in_run": counted_in,
            "changed_share": share,
            "documents": idf.documents,
        }

    def _write_tables(self, assembly: Assembly, idf: Idf, keeps_idf: bool) -> dict[str, int]:
        tables = assembly.tables(self._spark.sparkContext.defaultParallelism)
        if self._previous and keeps_idf:
            tables[COUNTED] = self._previous.counted()
        with ThreadPoolExecutor(len(TABLES)) as pool:
            try:
                writes = {
                    name: pool.submit(self._snapshot.write, name, tables[name]) for name in tables
                }
                path = f"{self._draft.path}/idf/part-00000.parquet"
                self._draft.folder.write(path, idf.to_bytes())
                counts = {name: write.result() for name, write in writes.items()}
            except BaseException:
                self._stages.cancel()
                raise
        return {name: count for name, count in counts.items() if name != COUNTED}
