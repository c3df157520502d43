"""How every table is written, on a laptop and on a cluster.

Python workers encode whole Parquet files, and Spark writes those bytes with the platform's own
file systems, credentials and committer. One pass so gives several tables, and no row of the output
is converted for the JVM, which would cost a third of the job's time.
"""

import uuid
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from hacseg.spark.sources.frames import Batches, arrow_schema
from hacseg.store.commits import DataFile
from hacseg.store.publishing import WORK, Draft
from hacseg.store.tables import Label, decode_file, encode_file, encode_files, read_label

FILES_SCHEMA = "table string, content binary"  # a row for each Parquet file
_PARQUET_ENDING = "PAR1"


class Written(NamedTuple):
    label: Label
    file: DataFile


def file_batches(rows: Iterable[tuple[str, pa.Table]], schemas: Mapping[str, pa.Schema]) -> Batches:
    """In a worker: rows of several tables, as batches of FILES_SCHEMA."""
    for table, content in encode_files(rows, schemas):
        offsets = pa.array([0, content.size], pa.int32()).buffers()[1]
        contents = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, content])
        yield pa.record_batch({"table": [table], "content": contents})


def encoded(table: str, rows: DataFrame) -> DataFrame:
    """A table's rows as files."""
    schemas = {table: arrow_schema(rows.schema)}

    def encode(batches: Batches) -> Batches:
        return file_batches(((table, pa.table(batch)) for batch in batches), schemas)

    return rows.mapInArrow(encode, FILES_SCHEMA)


def collect_table(rows: DataFrame) -> pa.Table:
    """`DataFrame.toArrow`, which Spark 3.5 lacks."""
    files = encoded("", rows).select("content").collect()
    pieces = [piece for (content,) in files for piece in decode_file(bytes(content))]
    return pa.concat_tables(pieces) if pieces else arrow_schema(rows.schema).empty_table()


def write_files(draft: Draft, files: DataFrame) -> list[Written]:
    """Write a DataFrame of FILES_SCHEMA, and move each file into its table's folder."""
    staging = draft.path(f"{WORK}/{uuid.uuid4().hex}")
    # The text writer is the one that leaves bytes as they are. It ends each record with a
    # separator, so it is given each file without its fixed ending, and that as the separator.
    records = files.selectExpr(
        f"string(substr(content, 1, length(content) - {len(_PARQUET_ENDING)}))"
    )
    records.write.option("maxRecordsPerFile", 1).text(
        draft.folder.address(staging), compression="none", lineSep=_PARQUET_ENDING
    )
    staged = [e for e in draft.folder.entries(staging) if e.size and e.name.startswith("part-")]
    with ThreadPoolExecutor(16) as pool:
        paths, sizes = [f"{staging}/{e.name}" for e in staged], [e.size for e in staged]
        return list(pool.map(partial(_put_in_place, draft), paths, sizes))


def write_table(draft: Draft, table: str, rows: pa.Table) -> Written:
    """Write a table that the driver holds."""
    content, name = encode_file(table, rows), _file_name(draft)
    draft.folder.write(draft.path(f"{table}/{name}"), content)
    return Written(
        Label(table, len(rows), 0), DataFile(name=name, rows=len(rows), bytes=len(content))
    )


def _put_in_place(draft: Draft, path: str, size: int) -> Written:
    """Its rows are counted from the file as it was stored."""
    with draft.folder.open(path) as stream:
        label, name = read_label(pq.read_metadata(stream)), _file_name(draft)
    draft.folder.move(path, draft.path(f"{label.table}/{name}"))
    return Written(label, DataFile(name=name, rows=label.rows, bytes=size))


def _file_name(draft: Draft) -> str:
    return f"part-{draft.run:06d}-{uuid.uuid4().hex[:16]}.parquet"
