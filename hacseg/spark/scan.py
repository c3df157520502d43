"""The first pass over the input: each row's keys, and on the same trip its words for the IDF."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema

from hacseg.settings import Settings
from hacseg.spark.sources.frames import Batches, map_batches, named, union, validated
from hacseg.spark.writing import collect_table
from hacseg.text.batches import conformed, screened
from hacseg.text.counting import COUNTS_SCHEMA, DocumentCounter
from hacseg.text.document import INPUT_SCHEMA
from hacseg.text.idf import Idf

# The job's own columns in `documents`. They pass through the core as metadata.
JOB_COLUMNS = ("stale", "text_key", "input_key")
KEYS_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("source", "doc_id", "reason")),
        *((name, pa.int64()) for name in ("text_key", "input_key")),
    ]
)
_SCAN_SCHEMA = pa.schema([*KEYS_SCHEMA, *COUNTS_SCHEMA])
_MOST_COUNTED = 1_000_000  # spellings that a worker holds before it hands its counts on


class Scan(NamedTuple):
    rows: DataFrame  # the input rows with JOB_COLUMNS
    keys: DataFrame  # KEYS_SCHEMA for each of them; one with a `reason` is a reject
    word_counts: DataFrame | None  # COUNTS_SCHEMA, yet to be summed


def scan_rows(rows: DataFrame, settings: Settings, counts_words: bool, caches: ExitStack) -> Scan:
    rows = _with_keys(rows)
    scanned = cached(_scanned(rows, settings, counts_words), caches)
    keys = scanned.where("word is null").select(*KEYS_SCHEMA.names)
    return Scan(rows, keys, _word_counts(scanned) if counts_words else None)


def count_idf(
    scan: Scan,
    without: list[DataFrame],
    also: list[DataFrame],
    settings: Settings,
    max_words: int,
) -> Idf:
    """From the scan's counts, corrected by some rows. Only the commonest words reach the driver."""
    assert scan.word_counts is not None
    parts = [scan.word_counts]
    for sign, frames in ((-1, without), (1, also)):
        counts = (_word_counts(_scanned(rows, settings, True)) for rows in frames)
        parts += [c.withColumn("document_count", sign * F.col("document_count")) for c in counts]
    commonest = Window.partitionBy("language").orderBy(F.desc("document_count"), "word")
    totals = (
        union(parts)
        .groupBy("language", "word")
        .agg(F.sum("document_count").alias("document_count"))
        .where("document_count > 0")
        .withColumn("rank", F.row_number().over(commonest))
        .where(F.col("rank") <= max_words + 1)  # the empty word, which counts the documents
        .drop("rank")
    )
    return Idf.from_counts(collect_table(totals), max_words)


def metadata_types(rows: DataFrame) -> dict[str, T.DataType]:
    """Of the metadata columns of keyed rows."""
    own = (*INPUT_SCHEMA.names, *JOB_COLUMNS)
    return {field.name: field.dataType for field in rows.schema if field.name not in own}


def metadata_columns(rows: DataFrame) -> dict[str, str]:
    """The same, as a commit file holds them."""
    return {name: type.simpleString() for name, type in metadata_types(rows).items()}


def cached(rows: DataFrame, caches: ExitStack) -> DataFrame:
    """Kept on the executors' disks until `caches` is closed."""
    rows = rows.persist(StorageLevel.DISK_ONLY)
    caches.callback(rows.unpersist)
    return rows


def digest(frame: DataFrame, names: list[str]) -> Column:
    """Spark's hash skips nulls, so names part the values, and nested ones are hashed as JSON."""
    parts = []
    for field in frame.schema:
        if field.name in names:
            column = named(field.name)
            parts += [F.lit(field.name), column if _is_flat(field.dataType) else _json(column)]
    return F.xxhash64(*parts)


def _with_keys(rows: DataFrame) -> DataFrame:
    """Input rows with digests of their text and of all else that decides their result.

    `source` is left out: files are renamed, and a carried document simply takes its new source.
    Where a file breaks off, its reject has no content and so no `text_key`.
    """
    taken = [name for name in rows.columns if name.lower() in JOB_COLUMNS]
    rows = rows.withColumnsRenamed({name: f"metadata_{name}" for name in taken})
    others = [name for name in rows.columns if name not in ("doc_id", "source", "text", "reason")]
    return rows.select(
        "*",
        F.lit(False).alias("stale"),
        F.expr("if(text is null and reason is not null, null, xxhash64(text)) as text_key"),
        digest(rows, others).alias("input_key"),
    )


def _is_flat(type: T.DataType) -> bool:
    if isinstance(type, T.ArrayType) and isinstance(type.elementType, T.DoubleType):
        return True  # printing doubles is slow
    return not isinstance(type, T.ArrayType | T.MapType | T.StructType)


def _json(column: Column) -> Column:
    micros = "yyyy-MM-dd HH:mm:ss.SSSSSS"
    options = {"timeZone": "UTC", "timestampFormat": micros, "timestampNTZFormat": micros}
    return F.to_json(column, options)


def _scanned(rows: DataFrame, settings: Settings, counts_words: bool) -> DataFrame:
    # A titler may hold a large model, and is not needed yet.
    work = partial(
        _scan_batches, settings=replace(settings, titler=None), counts_words=counts_words
    )
    return map_batches(rows, work, from_arrow_schema(_SCAN_SCHEMA))


def _word_counts(scanned: DataFrame) -> DataFrame:
    return scanned.where("word is not null").select(*COUNTS_SCHEMA.names)


def _scan_batches(batches: Batches, settings: Settings, counts_words: bool) -> Batches:
    counter = DocumentCounter(settings)
    undetected = replace(settings, language="en")  # no reject depends on detecting the language
    for batch in (conformed(validated(batch)) for batch in batches):
        if batch["doc_id"].null_count:
            yield _padded(batch.filter(pc.is_null(batch["doc_id"])).select(KEYS_SCHEMA.names))
            batch = batch.filter(pc.is_valid(batch["doc_id"]))
        accepted, rejects = screened(batch, undetected)
        yield _padded(accepted.select(KEYS_SCHEMA.names))
        yield _padded(rejects)
        if counts_words:
            counter.add(batch)
        if counter.size > _MOST_COUNTED:
            yield from map(_padded, counter.drain().to_batches())
    yield from map(_padded, counter.drain().to_batches())


def _padded(rows: pa.RecordBatch) -> pa.RecordBatch:
    """A map has one output, so keys and counts share a schema, each null in the other's columns."""
    columns = [
        rows[field.name] if field.name in rows.schema.names else pa.nulls(len(rows), field.type)
        for field in _SCAN_SCHEMA
    ]
    return pa.record_batch(columns, schema=_SCAN_SCHEMA)
