"""The two passes over input rows: counting words, and segmenting. Both work on Spark Connect."""

import warnings
from collections import Counter
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema, from_arrow_type

from hacseg.pipeline.schemas import SCHEMAS, TABLES_WITH_METADATA, output_schemas
from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import Settings
from hacseg.spark.workers import ShippedSegmenter, count_words, segment_and_stack
from hacseg.text.counting import COUNTS_SCHEMA
from hacseg.text.document import INPUT_SCHEMA
from hacseg.text.idf import Idf

# Spark asks for pandas, which no batch of ours passes through.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")


class Size(NamedTuple):
    rows: int = 0
    bytes: int = 0

    def plus(self, other: "Size") -> "Size":
        return Size(self.rows + other.rows, self.bytes + other.bytes)


def count_idf(rows: DataFrame, settings: Settings, max_words: int) -> Idf:
    """Pass one. Only each language's commonest words reach the driver."""
    schema = from_arrow_schema(COUNTS_SCHEMA)
    commonest = Window.partitionBy("language").orderBy(F.desc("document_count"), "word")
    counts = (
        rows.select("language", "text", "blocks", "reason")
        .mapInArrow(partial(count_words, settings=settings), schema)
        .groupBy("language", "word")
        .agg(F.sum("document_count").alias("document_count"))
        .withColumn("rank", F.row_number().over(commonest))
        .where(F.col("rank") <= max_words + 1)  # the empty word, which counts the documents
        .drop("rank")
        .toArrow()
    )
    return Idf.from_counts(counts, max_words)


class Segmented:
    """Pass two. A map has one output, so all tables' rows are stacked in one, and kept on disk.

    Columns of one type share the stack's slots, which leaves few nulls to carry.
    """

    def __init__(self, rows: DataFrame, segmenter: Segmenter) -> None:
        self._slots, types = _layout(rows.schema)
        schema = T.StructType().add("table", "string").add("bytes", "long")
        for slot, type in enumerate(types):
            schema.add(str(slot), type)
        work = partial(segment_and_stack, shipped=ShippedSegmenter(segmenter), slots=self._slots)
        self._stack = rows.mapInArrow(work, schema).persist(StorageLevel.DISK_ONLY)

    def table(self, name: str) -> DataFrame:
        columns = [F.col(str(slot)).alias(column) for column, slot in self._slots[name].items()]
        return self._stack.where(F.col("table") == name).select(*columns)

    def measure(self) -> dict[str, Size]:
        """Segment now, and give each table's size."""
        sums = self._stack.groupBy("table").agg(F.count("*"), F.sum("bytes")).collect()
        return dict.fromkeys(SCHEMAS, Size()) | {name: Size(*size) for name, *size in sums}

    def unpersist(self) -> None:
        self._stack.unpersist()


def metadata_names(schema: T.StructType) -> dict[str, str]:
    """Each metadata column of input rows, with its name in the output."""
    given = schema.names[len(INPUT_SCHEMA) :]
    documents = output_schemas(pa.schema([(name, pa.null()) for name in given]))["documents"]
    return dict(zip(given, documents.names[len(SCHEMAS["documents"]) :], strict=True))


def _layout(schema: T.StructType) -> tuple[dict[str, dict[str, int]], list[T.DataType]]:
    """Each table's columns with their slots, and the slots' types."""
    numbers: dict[tuple[T.DataType, int | str], int] = {}
    slots: dict[str, dict[str, int]] = {}
    for table, columns in SCHEMAS.items():
        used: Counter[T.DataType] = Counter()
        keys: dict[str, tuple[T.DataType, int | str]] = {}
        for field in columns:
            type = from_arrow_type(field.type)
            used[type] += 1
            keys[field.name] = type, used[type]
        if table in TABLES_WITH_METADATA:
            for given, name in metadata_names(schema).items():
                keys[name] = schema[given].dataType, name
        slots[table] = {name: numbers.setdefault(key, len(numbers)) for name, key in keys.items()}
    return slots, [type for type, _ in numbers]
