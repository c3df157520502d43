"""The second pass over the input: segmenting rows into the files of every table."""

import hashlib
import pickle
from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame

from hacseg.pipeline.schemas import output_schemas
from hacseg.pipeline.segmenter import Segmenter
from hacseg.spark.scan import JOB_COLUMNS
from hacseg.spark.sources.frames import Batches, arrow_schema, map_batches, validated
from hacseg.spark.writing import FILES_SCHEMA, file_batches
from hacseg.store.changes import all_added, hash_column
from hacseg.store.commits import FORMAT_VERSION, KINDS
from hacseg.store.tables import CHANGES_SCHEMA

_loaded: dict[bytes, Segmenter] = {}


def document_schemas(rows: DataFrame) -> dict[str, pa.Schema]:
    """The tables that hold documents' rows, with their columns for these keyed input rows."""
    schemas = output_schemas(arrow_schema(rows.schema))
    return {
        table: pa.schema(f for f in schema if table == "documents" or f.name not in JOB_COLUMNS)
        for table, schema in schemas.items()
        if table != "rejects"
    }


def segment_rows(
    rows: DataFrame, segmenter: Segmenter, schemas: dict[str, pa.Schema], all_are_new: bool = False
) -> DataFrame:
    """The files of the tables in `schemas`, and with `all_are_new` those of `changes` too."""
    schemas = schemas | ({"changes": CHANGES_SCHEMA} if all_are_new else {})
    work = partial(_segment_batches, pickled=cloudpickle.dumps(segmenter), schemas=schemas)
    return map_batches(rows, work, FILES_SCHEMA)


def _segment_batches(batches: Batches, pickled: bytes, schemas: dict[str, pa.Schema]) -> Batches:
    def rows() -> Iterator[tuple[str, pa.Table]]:
        segmenter = None
        for batch in batches:
            segmenter = segmenter or _load(pickled)
            tables = segmenter.tables([validated(batch)])._asdict()
            yield from ((name, tables[name]) for name in schemas if name != "changes")
            for kind, (name, _) in KINDS.items() if "changes" in schemas else ():
                text_hash = hash_column(kind, tables[name].column_names, FORMAT_VERSION)
                yield "changes", all_added(kind, tables[name], text_hash)

    return file_batches(rows(), schemas)


def _load(pickled: bytes) -> Segmenter:
    """Once for each worker, so that the segmenter's vocabulary outlives a task."""
    key = hashlib.sha256(pickled).digest()
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = pickle.loads(pickled)
    return _loaded[key]
