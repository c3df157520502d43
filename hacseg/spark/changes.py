"""The `changes` table: how one run's ids differ from the last run's."""

from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from hacseg.spark.keys import digest
from hacseg.store.commits import KINDS

Tables = dict[str, DataFrame]

_UNSEEN = ("text", "text_key", "input_key")


def all_added(new: Tables) -> DataFrame:
    parts = [listed(new[table], kind, "added") for kind, (table, _) in KINDS.items()]
    return _union(parts)


def differences(old: Tables, new: Tables, has_prefixes: bool) -> DataFrame:
    """Compare two versions of the same documents.

    A segment's or chunk's id follows from its text, so that is only read for a chunk that may open
    with its heading path.
    """
    texts = {"document": F.xxhash64("content_hash")}
    if has_prefixes:
        texts["chunk"] = F.xxhash64("text")
    sides = [
        _digests(tables[table], kind, texts.get(kind, F.lit(0)), is_new)
        for kind, (table, _) in KINDS.items()
        for is_new, tables in ((False, old), (True, new))
    ]
    change = (
        F.when(F.bool_and("is_new"), "added")
        .when(~F.bool_or("is_new"), "removed")
        .when(F.min("text") != F.max("text"), "changed")
        .when(F.min("rest") != F.max("rest"), "moved")
    )
    ids = _union(sides).groupBy("kind", "id", "doc_id")
    return ids.agg(change.alias("change")).where(F.col("change").isNotNull())


def listed(rows: DataFrame, kind: str, change: str) -> DataFrame:
    return rows.select(*_identity(kind), F.lit(change).alias("change"))


def _identity(kind: str) -> list[Column]:
    return [F.lit(kind).alias("kind"), F.col(KINDS[kind][1]).alias("id"), F.col("doc_id")]


def _digests(rows: DataFrame, kind: str, text: Column, is_new: bool) -> DataFrame:
    rest = digest(rows, [name for name in rows.columns if name not in _UNSEEN])
    return rows.select(
        *_identity(kind), F.lit(is_new).alias("is_new"), text.alias("text"), rest.alias("rest")
    )


def _union(parts: list[DataFrame]) -> DataFrame:
    return reduce(lambda left, right: left.union(right), parts)
