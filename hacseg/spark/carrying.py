"""Carrying the last run's rows into tonight's, a file at a time.

A file that loses no row is linked where the file system can, and else copied as it is. The others
are rewritten by the workers.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from hacseg.spark.previous import Previous
from hacseg.spark.scan import cached
from hacseg.spark.sources.files import reader
from hacseg.spark.sources.frames import Batches, union
from hacseg.spark.writing import FILES_SCHEMA, Written, file_batches
from hacseg.store.publishing import Draft
from hacseg.store.tables import FILE_BYTES, Label, decode_file

# Each night adds a few small files to a table, and they are merged once there are this many.
_MOST_SMALL_FILES, _SMALL_BYTES = 16, FILE_BYTES // 8


class Carried(NamedTuple):
    linked: list[Written]
    files: list[DataFrame]  # of FILES_SCHEMA, still to be written
    rows: Counter[str]  # what both should add up to, in each table


def carry(
    spark: SparkSession,
    draft: Draft,
    previous: Previous,
    edits: DataFrame | None,
    schemas: dict[str, pa.Schema],
    caches: ExitStack,
) -> Carried:
    """`edits` says which documents are `gone`, and gives the `source` and `stale` of others."""
    by_file, dropped = None, {}
    if edits is not None:
        by_file = cached(_edits_by_file(previous, edits, list(schemas)), caches)
        dropped = dict(map(tuple, by_file.select("name", "dropped").collect()))
    linked, copied, rewritten, rows = [], [], [], Counter[str]()
    for table in schemas:
        files = [file for file in previous.files[table] if file["rows"]]
        small = {file["name"] for file in files if file["bytes"] < _SMALL_BYTES}
        for file in files:
            name, path = file["name"], previous.path(table, file["name"])
            rows[table] += (left := file["rows"] - dropped.get(name, 0))
            if name in dropped or (name in small and len(small) > _MOST_SMALL_FILES):
                rewritten += [draft.folder.address(path)] if left else []
            elif draft.folder.link(path, draft.path(f"{table}/{name}")):
                linked.append(Written(Label(table, file["rows"], 0), file))
            else:
                copied.append(draft.folder.address(path))
    parts = [_contents(spark, copied).select("table", "content")] if copied else []
    if rewritten:
        contents = _contents(spark, rewritten)
        contents = contents if by_file is None else contents.join(by_file, "name", "left")
        parts.append(contents.mapInArrow(partial(_rewrite, schemas=schemas), FILES_SCHEMA))
    return Carried(linked, parts, rows)


def _edits_by_file(previous: Previous, edits: DataFrame, tables: list[str]) -> DataFrame:
    """Only the column of ids is read to find them."""
    places = union(
        previous.table(table).select("doc_id", "_metadata.file_name", F.lit(table).alias("table"))
        for table in tables
        if previous.commit["counts"][table] or table == "documents"
    )
    return (
        places.join(edits, "doc_id")
        .where("gone or table = 'documents'")
        .groupBy(F.col("file_name").alias("name"))
        .agg(
            F.expr("collect_set(struct(doc_id, gone, source, stale)) as edits"),
            F.expr("count_if(gone) as dropped"),
        )
    )


def _contents(spark: SparkSession, addresses: list[str]) -> DataFrame:
    files = reader(spark).format("binaryFile").load(addresses)
    table = "element_at(split(path, '/'), -2) as table"
    return files.selectExpr("_metadata.file_name as name", table, "content")


def _rewrite(batches: Batches, schemas: dict[str, pa.Schema]) -> Batches:
    def rows() -> Iterator[tuple[str, pa.Table]]:
        for batch in batches:
            for index, table in enumerate(batch["table"].to_pylist()):
                edits = batch["edits"][index].values if "edits" in batch.schema.names else None
                for piece in decode_file(batch["content"][index].as_buffer()):
                    yield table, piece if edits is None else _edited(piece, edits, table)

    return file_batches(rows(), schemas)


def _edited(rows: pa.Table, edits: Any, table: str) -> pa.Table:
    edit = edits.take(pc.index_in(rows["doc_id"], edits.field("doc_id")).combine_chunks())
    for name in ("source", "stale") if table == "documents" else ():
        values = pc.coalesce(pc.struct_field(edit, name), rows[name])
        rows = rows.set_column(rows.schema.get_field_index(name), name, values)
    is_gone = pc.fill_null(pc.struct_field(edit, "gone"), False)
    return rows.filter(pc.invert(is_gone)) if is_gone.true_count else rows
