"""Tonight's ids and keys beside the last run's: what is unchanged, new, missing or stale."""

from functools import reduce
from typing import NamedTuple

from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from hacseg.spark.duplicates import Census
from hacseg.spark.keys import id_list
from hacseg.spark.snapshot import Previous

MISSING_FROM_SOURCE = "missing from its source, which could not be read in full"


class Tally(NamedTuple):
    rows: int  # in tonight's input
    without_id: int
    repeated: int
    unchanged: int
    renamed: int  # unchanged, but under another source or no longer stale
    others: int  # ids in the input that are not unchanged
    absent: int  # the last run's ids that the input lacks
    kept: int  # of the absent
    kept_stale: int
    counted: int  # documents that the IDF was counted from
    drifted: int  # documents added, edited or removed since then

    @property
    def most_superseded(self) -> int:
        return self.others + self.absent


class Ledger:
    """One row per id, and one per source and reason for input whose id could not be read.

    It stays on the executors: the driver sees only its tally.
    """

    def __init__(self, rows: DataFrame, previous: Previous, append: bool) -> None:
        self._previous, self._append = previous, append
        self._stored = _entries(rows, previous).persist(StorageLevel.MEMORY_AND_DISK)
        self._entries = self._stored.withColumns(
            {"kept": _is_absent() & F.lit(append), "stale": F.col("old.stale")}
        )
        self.tally = self._tallied()
        if self.tally.without_id and self.tally.absent and not append:
            self._entries = _keep_from_corrupt_sources(self._entries)
            self.tally = self._tallied()

    def census(self) -> Census:
        ids = self._entries.where(_is_repeated()).select("doc_id")
        return Census(self.tally.rows, self.tally.repeated, ids)

    def without_unchanged(self, rows: DataFrame) -> DataFrame:
        """The rows to segment. Those without an id stay, to become rejects."""
        wanted = self._entries.where((F.col("copies") > 0) & ~_is_unchanged())
        ids = wanted.select(F.col("doc_id").alias("__wanted")).distinct()
        matches = F.col("doc_id").eqNullSafe(F.col("__wanted"))
        changed = rows.join(id_list(ids, self.tally.others + 1), matches, "left_semi")
        # Each of the input's tasks would otherwise write tiny files of its own.
        return changed.hint("rebalance") if 4 * self.tally.others < self.tally.rows else changed

    def kept(self) -> DataFrame:
        """The absent documents that stay: `doc_id` and `stale`."""
        return self._entries.where("kept").select("doc_id", "stale")

    def kept_rejects(self) -> DataFrame:
        """The rows of `rejects` that say why kept documents are stale."""
        stale = self._entries.where(F.col("kept") & F.col("stale"))
        if self._append:
            rejects = self._previous.table("rejects")
            return rejects.join(stale, "doc_id", "left_semi").select(*rejects.columns)
        return stale.select("old.source", "doc_id", F.lit(MISSING_FROM_SOURCE).alias("reason"))

    def spoiled(self, rejects: DataFrame) -> DataFrame:
        """The last run's documents that are rejected tonight: `doc_id` and `stale`."""
        known = self._entries.where(F.col("old").isNotNull() & (F.col("copies") > 0))
        return known.join(rejects, "doc_id", "left_semi").select(
            "doc_id", F.lit(True).alias("stale")
        )

    def superseded(self, spoiled: DataFrame | None) -> DataFrame:
        """The ids whose earlier rows are not carried over."""
        gone = F.col("old").isNotNull() & ~_is_unchanged() & ~F.col("kept")
        ids = self._entries.where(gone).select("doc_id")
        ids = ids if spoiled is None else ids.join(spoiled, "doc_id", "left_anti")
        return id_list(ids, self.tally.most_superseded)

    def amendments(self, spoiled: DataFrame | None) -> DataFrame:
        """Carried documents whose `source` or `stale` differs tonight, with the new values."""
        entries = self._entries
        renamed = entries.where(_is_renamed()).select(
            "doc_id", "new.source", F.lit(False).alias("stale")
        )
        fresh = entries.where(~F.col("old.stale"))
        stale = fresh.where(F.col("kept") & F.col("stale"))
        if spoiled is not None:
            stale = stale.union(fresh.join(spoiled, "doc_id", "left_semi"))
        return renamed.union(stale.select("doc_id", "old.source", F.lit(True)))

    def unpersist(self) -> None:
        self._stored.unpersist()

    def _tallied(self) -> Tally:
        has_id, is_kept = F.col("doc_id").isNotNull(), F.col("kept")
        is_present = has_id & (F.col("copies") > 0)
        # An input that is rejected night after night is no change.
        is_rejected_again = F.col("old").isNull() & (F.col("old_rejects") > 0)
        text_key = F.when(F.col("readable") & ~is_rejected_again, F.col("new.text_key")).when(
            is_present | is_kept, F.col("old.text_key")
        )
        [sums] = self._entries.agg(
            F.sum("copies"),
            F.sum(F.when(~has_id, F.col("copies"))),
            F.count_if(_is_repeated()),
            F.count_if(_is_unchanged()),
            F.count_if(_is_renamed()),
            F.count_if(is_present & ~_is_unchanged()),
            F.count_if(_is_absent()),
            F.count_if(is_kept),
            F.count_if(is_kept & F.col("stale")),
            F.count("counted_key"),
            F.count_if(~text_key.eqNullSafe(F.col("counted_key"))),
        ).collect()
        return Tally(*(value or 0 for value in sums))


def _entries(rows: DataFrame, previous: Previous) -> DataFrame:
    has_no_id = F.col("doc_id").isNull()
    place = [F.col("doc_id"), F.when(has_no_id, F.struct("source", "reason")).alias("trouble")]
    keys = ["source", "input_key", "text_key"]
    sides = [
        rows.select(*place, F.struct(*keys).alias("new"), "reason"),
        previous.table("documents").select("doc_id", F.struct(*keys, "stale").alias("old")),
        previous.table("rejects").select(*place, F.lit(1).alias("old_reject")),
        previous.counted().select("doc_id", F.col("text_key").alias("counted_key")),
    ]
    agree = F.min("new.text_key") == F.max("new.text_key")
    return (
        reduce(lambda left, right: left.unionByName(right, allowMissingColumns=True), sides)
        .groupBy("doc_id", "trouble")
        .agg(
            F.count("new").alias("copies"),
            F.min("new").alias("new"),  # the copy that the rule for duplicates keeps
            F.coalesce(agree & (F.count("reason") == 0), F.lit(False)).alias("readable"),
            F.max("old").alias("old"),
            F.count("old_reject").alias("old_rejects"),
            F.max("counted_key").alias("counted_key"),
        )
    )


def _keep_from_corrupt_sources(entries: DataFrame) -> DataFrame:
    """Keep the absent documents that may be among their source's unreadable rows.

    One that was read last night cannot be in a row that was already bad then in the same way.
    """
    sources = (
        entries.where(F.col("doc_id").isNull() & (F.col("copies") > 0))
        .groupBy(F.col("trouble.source").alias("corrupt"))
        .agg(F.bool_or(F.col("copies") > F.col("old_rejects")).alias("is_worse"))
    )
    is_suspect = F.col("corrupt").isNotNull() & (F.col("is_worse") | F.col("old.stale"))
    return entries.join(sources, F.col("old.source") == F.col("corrupt"), "left").withColumns(
        {"kept": _is_absent() & is_suspect, "stale": F.lit(True)}
    )


def _is_absent() -> Column:
    return F.col("old").isNotNull() & (F.col("copies") == 0)


def _is_repeated() -> Column:
    return F.col("doc_id").isNotNull() & (F.col("copies") > 1)


def _is_unchanged() -> Column:
    same_text = F.col("new.text_key").eqNullSafe(F.col("old.text_key"))
    return F.col("readable") & same_text & F.col("new.input_key").eqNullSafe(F.col("old.input_key"))


def _is_renamed() -> Column:
    same_source = F.col("new.source").eqNullSafe(F.col("old.source"))
    return _is_unchanged() & (F.col("old.stale") | ~same_source)
