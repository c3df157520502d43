"""A run's tables, put together from rows segmented tonight and rows carried over."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from hacseg.pipeline.schemas import SCHEMAS
from hacseg.settings import JobSettings, Settings
from hacseg.spark import changes
from hacseg.spark.fresh import StackedRows, WrittenRows
from hacseg.spark.keys import are_few, id_list
from hacseg.spark.ledger import Ledger
from hacseg.spark.snapshot import Previous
from hacseg.spark.sources.frames import named
from hacseg.store.commits import KINDS
from hacseg.store.decisions import is_mostly_rejects, too_many_rejects

_FILE_BYTES = 256 << 20  # of rows in memory, for each file written
_TASK_BYTES = 16 << 20  # less than this is not worth a core and a file of its own
_CHANGE_BYTES = 80


class Assembly:
    """With `carry`, the last run's rows still hold. Without, even stale texts are cut afresh."""

    def __init__(
        self,
        fresh: StackedRows | WrittenRows,
        settings: Settings,
        job: JobSettings,
        previous: Previous | None,
        ledger: Ledger | None,
        carry: bool,
    ) -> None:
        self._fresh, self._sizes, self._settings, self._job = fresh, fresh.sizes, settings, job
        self._previous, self._ledger, self._carry = previous, ledger, carry
        self._spoiled: DataFrame | None = None
        self.counts: dict[str, int] = {}
        self.accounted_for = 0  # input rows that became a document or a reject

    def segment(self, rows: DataFrame) -> None:
        ledger = self._ledger
        self._fresh.add(rows)
        unchanged = ledger.tally.unchanged if ledger and self._carry else 0
        accepted, rejects = self._sizes["documents"].rows + unchanged, self._sizes["rejects"].rows
        self.accounted_for = accepted + rejects
        self._check_rejects(rejects, accepted)
        kept = stale = 0
        if self._previous and ledger:
            staying = ledger.kept()
            spoiled = ledger.spoiled(self._fresh.table("rejects"))
            if stale := spoiled.count() if rejects > ledger.tally.without_id else 0:
                self._spoiled, staying = spoiled, staying.union(spoiled)
            kept, stale = ledger.tally.kept + stale, ledger.tally.kept_stale + stale
            if kept and not self._carry:
                self._fresh.add(self._previous.input_rows(staying, rows.schema, self._job))
        self.counts = {
            "segmented": self._sizes["documents"].rows,
            "carried": unchanged + kept if self._carry else 0,
            "stale": stale,
            "text_bytes": self._sizes["segments"].bytes,
        }

    def tables(self, cores: int) -> dict[str, DataFrame]:
        """The rows that are left for Spark to write, the largest table first."""
        names = sorted(SCHEMAS, key=lambda name: -self._sizes[name].bytes)
        fresh = {name: self._fresh.table(name) for name in names}
        more = self._from_last_run(fresh, cores)
        in_place = self._fresh.finish()
        self.counts |= in_place
        if "changes" not in in_place.keys() | more:
            ids = sum(self._sizes[table].rows for table, _ in KINDS.values())
            more["changes"] = _sized(changes.all_added(fresh), ids * _CHANGE_BYTES, cores)
        tables = {
            name: _sized(fresh[name], self._sizes[name].bytes, cores)
            for name in names
            if name not in in_place and (self._sizes[name].rows or name not in more)
        }
        return tables | {
            name: rows.union(tables[name]) if name in tables else rows
            for name, rows in more.items()
        }

    def _from_last_run(self, fresh: changes.Tables, cores: int) -> dict[str, DataFrame]:
        """The carried rows that are not in place, the stale documents' rejects, and `changes`."""
        previous, ledger = self._previous, self._ledger
        if not (previous and ledger):
            return {}
        tables = {"rejects": ledger.kept_rejects().coalesce(1)} if ledger.tally.kept_stale else {}
        if not self._carry:
            old = {table: previous.table(table) for table, _ in KINDS.values()}
            return tables | {"changes": self._differences(previous, old, fresh)}
        amended = ledger.tally.renamed + self.counts["stale"]
        carried, old = self._carried(previous, ledger, cores, amended > 0)
        differences = self._differences(previous, old, fresh)
        if amended:
            amendments = ledger.amendments(self._spoiled)
            carried["documents"] = _amended(carried["documents"], id_list(amendments, amended))
            moved = changes.listed(amendments, "document", "moved")
            differences = differences.union(
                moved.coalesce(1 + amended * _CHANGE_BYTES // _FILE_BYTES)
            )
        return tables | carried | {"changes": differences}

    def _carried(
        self, previous: Previous, ledger: Ledger, cores: int, amends_documents: bool
    ) -> tuple[dict[str, DataFrame], changes.Tables]:
        """The last run's rows that Spark has to copy, and those that are superseded.

        On a local disk pyarrow does the copying, at a fraction of the JVM's cost.
        """
        superseded = ledger.superseded(self._spoiled)
        names = [name for name in SCHEMAS if name != "rejects"]
        for name in names:
            previous.check_whole(name)
        old = {}
        if isinstance(self._fresh, WrittenRows) and are_few(ledger.tally.most_superseded):
            ids = superseded.toArrow()["doc_id"].combine_chunks()
            as_they_are = [name for name in names if name != "documents" or not amends_documents]
            old = self._fresh.carry(previous, as_they_are, ids, cores)
        carried = {}
        for name in (name for name in names if name not in old):
            old[name] = previous.table(name).join(superseded, "doc_id", "left_semi")
            if previous.commit["counts"][name]:
                carried[name] = previous.table(name).join(superseded, "doc_id", "left_anti")
        return carried, old

    def _differences(
        self, previous: Previous, old: changes.Tables, new: changes.Tables
    ) -> DataFrame:
        had_prefixes = previous.commit["settings"]["heading_prefix"]
        return changes.differences(old, new, had_prefixes or self._settings.heading_prefix)

    def _check_rejects(self, rejects: int, accepted: int) -> None:
        if self._ledger and not self._job.append:
            rejects += self._ledger.tally.kept
        if is_mostly_rejects(rejects, accepted, self._job):
            [(source, doc_id, reason)] = self._fresh.table("rejects").take(1)
            name = source if doc_id in (None, source) else f"{doc_id!r} in {source}"
            raise too_many_rejects(rejects, accepted, f"{name} ({reason})")


def _sized(rows: DataFrame, size: int, cores: int) -> DataFrame:
    return rows.coalesce(max(-(-size // _FILE_BYTES), min(size // _TASK_BYTES, cores), 1))


def _amended(documents: DataFrame, amendments: DataFrame) -> DataFrame:
    joined = documents.join(amendments.toDF("doc_id", "__source", "__stale"), "doc_id", "left")
    return joined.select(
        *(
            F.coalesce(f"__{name}", name).alias(name)
            if name in ("source", "stale")
            else named(name)
            for name in documents.columns
        )
    )
