"""Tonight's keys beside the last run's: which documents are unchanged, changed, gone or stale.

An id that is given more than once counts once if its texts are identical, and is rejected if not.
The comparison stays on the executors: the driver sees only its counts.
"""

from contextlib import ExitStack
from functools import reduce
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from hacseg.spark.previous import Previous
from hacseg.spark.scan import KEYS_SCHEMA, cached
from hacseg.spark.sources.frames import named, union
from hacseg.store.commits import KEYS

CONFLICT = "this id is given more than once, with different texts"
MISSING_FROM_SOURCE = "missing from its source, which could not be read in full"

_STATE = """case
    when doc_id is null then 'no id'
    when copies = 0 then if(old is null, 'forgotten', 'absent')
    when not readable then 'rejected'
    when new.text_key = old.text_key and new.input_key = old.input_key then 'unchanged'
    else 'changed'
end"""
# A CSV file that is cut short inside a cell ends in a row that has an id.
_UNREADABLE = "doc_id is null or contains(ifnull(reason, ''), 'an unclosed quote')"
_READABLE = "state in ('unchanged', 'changed')"
_REPEATED = "copies > 1 and doc_id is not null"
_SUPERSEDED = "old is not null and state != 'unchanged' and not kept"
_AMENDED = "(state = 'unchanged' or kept) and not (source <=> old.source and stale = old.stale)"
_MISSING = "state = 'absent' and kept and stale"
_TEXT_KEY = f"case when {_READABLE} then new.text_key when kept then old.text_key end"


class DiffCounts(NamedTuple):
    rows: int  # in tonight's input
    opened_rows: int  # of those, in the files that were opened tonight
    rejected_rows: int
    unreadable_rows: int  # those that may hide other rows
    duplicate_rows: int  # further copies of an id with the same text
    repeated: int  # ids that several rows have
    unchanged: int
    changed: int  # or new
    absent: int  # the last run's documents that the input lacks
    kept: int  # documents that are absent or rejected, and keep their rows
    kept_absent: int
    stale: int  # of the kept
    missing: int  # stale and absent
    superseded: int  # the last run's documents that lose their rows
    amended: int  # those that keep them, with another `source` or `stale`
    counted: int  # documents that the IDF was counted from
    drifted: int  # documents added, edited or removed since then
    absent_from: list[str]  # sources
    unopened_sources: list[str]  # of changed documents, as when a rival copy has been deleted

    @property
    def changed_share(self) -> float:
        return self.drifted / max(self.counted, 1)


_COUNTS = {
    "rows": "sum(copies)",
    "opened_rows": "sum(opened)",
    "rejected_rows": f"sum(if({_READABLE}, 0, copies))",
    "unreadable_rows": "sum(unreadable)",
    "duplicate_rows": f"sum(if({_READABLE}, copies - 1, 0))",
    "repeated": f"count_if({_REPEATED})",
    "unchanged": "count_if(state = 'unchanged')",
    "changed": "count_if(state = 'changed')",
    "absent": "count_if(state = 'absent')",
    "kept": "count_if(kept)",
    "kept_absent": "count_if(kept and state = 'absent')",
    "stale": "count_if(kept and stale)",
    "missing": f"count_if({_MISSING})",
    "superseded": f"count_if({_SUPERSEDED})",
    "amended": f"count_if({_AMENDED})",
    "counted": "count(counted_key)",
    "drifted": f"count_if(not ({_TEXT_KEY} <=> counted_key))",
    "absent_from": "collect_set(if(state = 'absent' and not kept, old.source, null))",
    "unopened_sources": "collect_set(if(state = 'changed' and not new.opened, new.source, null))",
}


class Diff(NamedTuple):
    keys: DataFrame  # a row for each input row: KEYS_SCHEMA, `since` and `opened`
    ids: DataFrame  # a row for each id, with its `state`, `kept`, `stale` and `source`
    counts: DiffCounts


def diff_keys(
    opened: DataFrame,
    unopened: DataFrame | None,
    previous: Previous | None,
    append: bool,
    caches: ExitStack,
) -> Diff:
    """From the keys of tonight's scan, and the stored keys of the files that were not opened."""
    keys = opened.selectExpr("*", "int(null) as since", "true as opened")
    if unopened is not None:
        keys = keys.union(unopened.select(*KEYS_SCHEMA.names, "since", F.lit(False)))
    ids = cached(_compared(keys, previous, append), caches)
    return _decided(keys, ids, F.lit(append), F.col("old.stale"))


def keep_unreadable(
    diff: Diff, previous: Previous | None, run: int, lost_sources: list[str], append: bool
) -> Diff:
    """Keep the absent documents that may only be unreadable, and mark them stale.

    Such a document stays while its file has an unreadable part that was not there when the
    document was last read. A bad row is known again by its content, and a file that breaks off
    always counts as new damage. `lost_sources` are files, or folders with a closing slash, that
    are unreadable as a whole.
    """
    keys, ids, is_protected = diff.keys, diff.ids, F.lit(False)
    if diff.counts.unreadable_rows:
        unreadable = _dated(keys.where(_UNREADABLE), previous, run)
        keys = keys.where(f"not ({_UNREADABLE})").unionByName(unreadable)
        damage = unreadable.groupBy(F.col("source").alias("damaged")).agg(
            F.max("since").alias("at")
        )
        ids = ids.join(damage, F.col("old.source") == F.col("damaged"), "left")
        is_protected = F.expr(f"coalesce(at >= coalesce(missing_since, {run}), false)")
    if append or not diff.counts.absent or not (diff.counts.unreadable_rows or lost_sources):
        return diff._replace(keys=keys)
    is_protected |= F.col("old.source").isin(lost_sources)
    for folder in (source for source in lost_sources if source.endswith("/")):
        is_protected |= F.col("old.source").startswith(folder)
    return _decided(keys, ids, F.coalesce(is_protected, F.lit(False)), F.lit(True))


def rows_to_segment(diff: Diff, rows: DataFrame, everything: bool, caches: ExitStack) -> DataFrame:
    """Of the scanned rows, each readable id's once; unless `everything`, only the changed ones.

    The core passes over any other rejects among them.
    """
    counts, wanted = diff.counts, _READABLE if everything else "state = 'changed'"
    if not everything and counts.changed == counts.opened_rows:  # as with a new shard
        return rows
    if not everything:
        single = rows.join(_listed(diff, f"{wanted} and copies = 1", caches), "doc_id", "left_semi")
    elif counts.repeated:
        single = rows.join(_listed(diff, _REPEATED, caches), "doc_id", "left_anti")
    else:
        single = rows
    return (
        single.union(_chosen_copies(diff, rows, wanted, caches))
        if counts.duplicate_rows
        else single
    )


def idf_corrections(
    diff: Diff, rows: DataFrame, caches: ExitStack
) -> tuple[list[DataFrame], list[DataFrame]]:
    """The scan counted every copy of a repeated id: the rows to take off, and those to put back."""
    if not diff.counts.repeated:
        return [], []
    copies = rows.join(_listed(diff, _REPEATED, caches), "doc_id", "left_semi")
    return [copies], [_chosen_copies(diff, rows, _READABLE, caches)]


def kept_ids(diff: Diff) -> DataFrame:
    return diff.ids.where("kept").select("doc_id", "stale")


def edits(diff: Diff) -> DataFrame:
    """The last run's documents whose rows differ: they are `gone`, or get `source` and `stale`."""
    differ = diff.ids.where(f"({_SUPERSEDED}) or ({_AMENDED})")
    return differ.selectExpr("doc_id", f"{_SUPERSEDED} as gone", "source", "stale")


def rejects(diff: Diff) -> DataFrame:
    """The input's rejects, and a row for each stale document that the input lacks."""
    keys, columns = diff.keys, ["source", "doc_id", "reason"]
    parts = [keys.where("reason is not null").select(*columns)]
    if diff.counts.repeated:
        conflicts = diff.ids.where(f"state = 'rejected' and {_REPEATED}")
        copies = keys.where("reason is null").join(conflicts, "doc_id", "left_semi")
        parts.append(copies.select("source", "doc_id", F.lit(CONFLICT)))
    if diff.counts.missing:
        reason = F.coalesce("old_reason", F.lit(MISSING_FROM_SOURCE))
        parts.append(diff.ids.where(_MISSING).select("source", "doc_id", reason))
    return union(parts)


def keys_to_store(diff: Diff, run: int) -> DataFrame:
    """Every input row's keys, and for each missing document the run that first missed it."""
    stored = diff.keys.drop("opened")
    if not diff.counts.missing:
        return stored
    missing = diff.ids.where(_MISSING).selectExpr("doc_id", f"coalesce(missing_since, {run}) since")
    return stored.unionByName(missing, allowMissingColumns=True)


def _compared(keys: DataFrame, previous: Previous | None, append: bool) -> DataFrame:
    """The sides are stacked and grouped, which takes one shuffle where joins would take several."""
    new = "struct(source, input_key, text_key, opened) as new"
    absent = {
        "old": "struct<source: string, input_key: long, text_key: long, stale: boolean>",
        **{"counted_key": "long", "missing_since": "int", "old_reason": "string"},
    }
    nulls = [f"cast(null as {type}) as {name}" for name, type in absent.items()]
    sides = [keys.selectExpr("doc_id", "reason", new, *nulls)]
    if previous:
        old = "struct(source, input_key, text_key, stale) as old"
        sides.append(previous.table("documents").selectExpr("doc_id", old))
        sides.append(previous.counted().selectExpr("doc_id", "text_key as counted_key"))
    if previous and previous.commit["counts"]["stale"]:
        if previous.has(KEYS):
            missing = previous.table(KEYS).where("source is null")
            sides.append(missing.selectExpr("doc_id", "since as missing_since"))
        if append:
            sides.append(previous.table("rejects").selectExpr("doc_id", "reason as old_reason"))
    aggregates = [
        "count(new) as copies",
        "count_if(new.opened) as opened",
        f"count_if(new is not null and ({_UNREADABLE})) as unreadable",
        "min(new) as new",  # of identical texts, the copy with the first source stays
        "count(reason) = 0 and min(new.text_key) <=> max(new.text_key) as readable",
        *(f"max({name}) as {name}" for name in absent),
    ]
    stacked = reduce(lambda left, right: left.unionByName(right, allowMissingColumns=True), sides)
    return (
        stacked.groupBy("doc_id").agg(*map(F.expr, aggregates)).withColumn("state", F.expr(_STATE))
    )


def _decided(keys: DataFrame, ids: DataFrame, stays: Column, is_stale: Column) -> Diff:
    """`stays` and `is_stale` decide about an absent document. A rejected one always is and does."""
    is_absent, was_good = (
        F.expr("state = 'absent'"),
        F.expr("state = 'rejected' and old is not null"),
    )
    ids = ids.withColumns(
        {
            "kept": F.when(is_absent, stays).otherwise(was_good),
            "stale": F.when(is_absent, is_stale).otherwise(was_good),
            "source": F.expr(f"if({_READABLE}, new.source, old.source)"),
        }
    )
    [row] = ids.selectExpr(*(_COUNTS[name] for name in DiffCounts._fields)).collect()
    return Diff(keys, ids, DiffCounts._make(0 if value is None else value for value in row))


def _dated(unreadable: DataFrame, previous: Previous | None, run: int) -> DataFrame:
    """The rows, each with `since`, the first run that saw it."""
    if previous and previous.has(KEYS):
        known_by = F.expr("if(doc_id is null, text_key, xxhash64(doc_id))")
        nth = F.row_number().over(Window.partitionBy("source", known_by).orderBy("since"))
        place = [known_by.alias("known_by"), nth.alias("nth")]
        earlier = previous.table(KEYS).where(_UNREADABLE)
        earlier = earlier.select("source", *place, F.col("since").alias("seen"))
        rows = unreadable.select("*", *place).join(earlier, ["source", "known_by", "nth"], "left")
        unreadable = rows.withColumn("since", F.coalesce("since", "seen")).select(
            unreadable.columns
        )
    return unreadable.withColumn("since", F.coalesce("since", F.lit(run)))


def _listed(diff: Diff, condition: str, caches: ExitStack, *columns: str) -> DataFrame:
    """Some ids, computed now. Knowing their size, Spark broadcasts a few and moves no text."""
    ids = cached(diff.ids.where(condition).select("doc_id", *columns), caches)
    ids.count()
    return ids


def _chosen_copies(diff: Diff, rows: DataFrame, condition: str, caches: ExitStack) -> DataFrame:
    chosen = _listed(diff, f"{condition} and copies > 1", caches, "new.source", "new.input_key")
    same = [rows[name].eqNullSafe(chosen[name]) for name in ("doc_id", "source", "input_key")]
    copies = rows.join(chosen, same, "left_semi")
    nth = F.row_number().over(Window.partitionBy("doc_id").orderBy("source"))
    return copies.withColumn("__nth", nth).where("__nth = 1").select(*map(named, rows.columns))
