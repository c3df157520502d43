"""The same id twice: identical texts count once, and different texts are rejected by name."""

from typing import NamedTuple

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from hacseg.spark.keys import JOB_COLUMNS, id_list, with_keys

CONFLICT = "this id is given more than once, with different texts"


class Census(NamedTuple):
    rows: int
    repeated: int  # ids that several rows have
    repeated_ids: DataFrame


def take_census(rows: DataFrame) -> Census:
    """Count rows and find the repeated ids, reading no text."""
    copies = rows.groupBy("doc_id").agg(F.count("*").alias("copies"))
    is_repeated = (F.col("copies") > 1) & F.col("doc_id").isNotNull()
    [(total, repeated)] = copies.agg(F.sum("copies"), F.count_if(is_repeated)).collect()
    return Census(total or 0, repeated, copies.where(is_repeated).select("doc_id"))


def split_repeats(rows: DataFrame, census: Census) -> tuple[DataFrame, DataFrame]:
    """Keyed rows whose id is their own, and what becomes of the others, which alone are shuffled.

    Of identical texts, the copy with the first source stays.
    """
    ids = id_list(census.repeated_ids, census.repeated)
    copies = Window.partitionBy("doc_id")
    differ = F.min("text_key").over(copies) != F.max("text_key").over(copies)
    conflict = F.when(differ | F.max("reason").over(copies).isNotNull(), CONFLICT)
    is_first = F.row_number().over(copies.orderBy("source", "input_key")) == 1
    settled = (
        rows.join(ids, "doc_id", "left_semi")
        .withColumns({"reason": F.coalesce("reason", conflict), "__first": is_first})
        .where(F.col("reason").isNotNull() | F.col("__first"))
        .drop("__first")
    )
    return rows.join(ids, "doc_id", "left_anti"), settled


def distinct_rows(rows: DataFrame) -> DataFrame:
    """Input rows with the rule applied."""
    rows = with_keys(rows)
    census = take_census(rows)
    if census.repeated:
        unique, settled = split_repeats(rows, census)
        rows = unique.union(settled)
    return rows.drop(*JOB_COLUMNS)
