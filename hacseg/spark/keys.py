"""Digests that tell, inside the JVM, whether a row differs from another."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from hacseg.spark.sources.frames import named

# The job's own columns in `documents`. They pass through the core as metadata.
JOB_COLUMNS = ("stale", "text_key", "input_key")
_MOST_BROADCAST = 500_000  # ids; a longer list is joined by a shuffle, which spares the driver


def with_keys(rows: DataFrame) -> DataFrame:
    """Input rows with digests of their text and of all else that decides their result.

    `source` is left out: files are renamed, and a carried document simply takes its new source.
    """
    taken = [name for name in rows.columns if name.lower() in JOB_COLUMNS]
    rows = rows.withColumnsRenamed({name: f"metadata_{name}" for name in taken})
    others = [name for name in rows.columns if name not in ("doc_id", "source", "text", "reason")]
    return rows.select(
        "*",
        F.lit(False).alias("stale"),
        F.xxhash64("text").alias("text_key"),
        digest(rows, others).alias("input_key"),
    )


def digest(frame: DataFrame, names: list[str]) -> Column:
    """Spark's hash skips nulls, so names part the values, and nested ones are hashed as JSON."""
    parts = []
    for field in frame.schema:
        if field.name in names:
            column = named(field.name)
            parts += [F.lit(field.name), column if _is_flat(field) else _json(column)]
    return F.xxhash64(*parts)


def id_list(ids: DataFrame, count: int) -> DataFrame:
    """At most `count` ids, ready for a join that moves no text where they are few."""
    return ids.hint("broadcast" if are_few(count) else "merge")


def are_few(ids: int) -> bool:
    """Whether the driver may hold them."""
    return ids <= _MOST_BROADCAST


def without_known_texts(rows: DataFrame, documents: DataFrame) -> DataFrame:
    """Keyed rows, with no text where one of a few `documents` has their id and keys."""
    keys = ["doc_id", "text_key", "input_key"]
    known = documents.select(*keys, F.lit(True).alias("__known")).hint("broadcast")
    emptied = {name: F.when(F.col("__known").isNull(), F.col(name)) for name in ("text", "blocks")}
    return rows.join(known, keys, "left").withColumns(emptied).select(*map(named, rows.columns))


def _is_flat(field: T.StructField) -> bool:
    type = field.dataType
    if isinstance(type, T.ArrayType) and isinstance(type.elementType, T.DoubleType):
        return True  # printing doubles is slow
    return not isinstance(type, T.ArrayType | T.MapType | T.StructType | T.VariantType)


def _json(column: Column) -> Column:
    micros = "yyyy-MM-dd HH:mm:ss.SSSSSS"
    options = {"timeZone": "UTC", "timestampFormat": micros, "timestampNTZFormat": micros}
    return F.to_json(column, options)
