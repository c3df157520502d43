"""DataFrames of the input rows that Python makes."""

from collections.abc import Callable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from hacseg.formats.batches import InputRow, batch_schema, to_batches
from hacseg.settings import JobSettings


def reject_rows(spark: SparkSession, rejects: list[InputRow], job: JobSettings) -> DataFrame:
    schema = batch_schema(job)
    table = pa.Table.from_batches(to_batches(rejects, job)) if rejects else schema.empty_table()
    return spark.createDataFrame(table, from_arrow_schema(schema))


def parsed_rows(
    frame: DataFrame, parse: Callable[[Iterator[tuple]], Iterator[InputRow]], job: JobSettings
) -> DataFrame:
    """`parse` turns each partition's rows, as tuples, into input rows."""

    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rows = (
            row
            for batch in batches
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
        )
        return to_batches(parse(rows), job)

    return frame.mapInArrow(run, from_arrow_schema(batch_schema(job)))
