"""The `changes` table: how one run's ids differ from the last run's."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from hacseg.spark.previous import Previous
from hacseg.spark.scan import digest
from hacseg.spark.sources.frames import named, union
from hacseg.store.changes import hash_column
from hacseg.store.commits import FORMAT_VERSION, KINDS
from hacseg.store.tables import CHANGES_SCHEMA

_COLUMNS = CHANGES_SCHEMA.names
_CHANGE = """case
    when bool_and(is_new) then 'added'
    when not bool_or(is_new) then 'removed'
    when min(text) != max(text) then 'changed'
    when min(rest) != max(rest) then 'moved'
end as change"""


def all_changes(previous: Previous, new: dict[str, DataFrame]) -> list[DataFrame]:
    """When every document has been segmented again. `new` lacks the tables that got no rows."""
    old = {table: previous.table(table) for table, _ in KINDS.values()}
    return _differences(old, new, previous.commit["format_version"])


def edited_changes(
    previous: Previous, edits: DataFrame | None, new: dict[str, DataFrame]
) -> list[DataFrame]:
    """When all documents but those in `edits` and `new` have been carried over."""
    if edits is None:
        return _differences({}, new, FORMAT_VERSION)
    old = {
        table: previous.table(table).join(edits.where("gone"), "doc_id", "left_semi")
        for table, _ in KINDS.values()
        if previous.commit["counts"][table]
    }
    amended = previous.table("documents").join(edits.where("not gone"), "doc_id", "left_semi")
    moved = amended.selectExpr("'document'", "doc_id as id", "doc_id", "'moved'", "content_hash")
    return [*_differences(old, new, FORMAT_VERSION), moved.toDF(*_COLUMNS)]


def _differences(
    old: dict[str, DataFrame], new: dict[str, DataFrame], old_version: int
) -> list[DataFrame]:
    sides = [
        _digests(tables[table], kind, version, old_version, tables is new)
        for kind, (table, _) in KINDS.items()
        for tables, version in ((old, old_version), (new, FORMAT_VERSION))
        if table in tables
    ]
    if not sides:
        return []
    text_hash = F.expr("coalesce(max(if(is_new, text_hash, null)), max(text_hash)) as text_hash")
    ids = union(sides).groupBy("kind", "id", "doc_id").agg(F.expr(_CHANGE), text_hash)
    return [ids.where("change is not null").select(*_COLUMNS)]


def _digests(rows: DataFrame, kind: str, version: int, old_version: int, is_new: bool) -> DataFrame:
    """No text is read, except beside a run of format 1, which has no hashes of it."""
    text_hash = hash_column(kind, rows.columns, version)
    text = "text" if old_version == 1 and kind != "document" else text_hash
    unseen = ("text", "text_key", "input_key", text_hash)
    return rows.select(
        F.lit(kind).alias("kind"),
        F.col(KINDS[kind][1]).alias("id"),
        "doc_id",
        F.lit(is_new).alias("is_new"),
        (named(text_hash) if text_hash else F.lit(None).cast("string")).alias("text_hash"),
        F.xxhash64(named(text or "text")).alias("text"),
        digest(rows, [name for name in rows.columns if name not in unseen]).alias("rest"),
    )
