"""The job's own tables, and any table's rows as the bytes of Parquet files."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hacseg.pipeline.schemas import own_column

CHANGES_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("kind", "id", "doc_id", "change", "text_hash")]
)
SKIPPED_SCHEMA = pa.schema([("source", pa.string()), ("reason", pa.string())])

FILE_BYTES = 32 << 20  # a file is held in memory on its way to the disk
_ROW_GROUP_BYTES = 6 << 20  # what a look-up of one document reads of each table
_LONG_COLUMNS = ("text", "outline")  # statistics of these would only cost time
# Elsewhere a dictionary costs more time than it saves room.
_REPEATING_COLUMNS = ["doc_id", "source", "language", "method", "unit", "origin", "kind", "change"]
_LABEL = b"hacseg"
# In format 1, a column with one of these names is a user's metadata.
_SINCE_FORMAT_2 = ("title", "format", "pages_without_text", "cues", "detected_blocks", "text_hash")


class Label(NamedTuple):
    """What a file's footer says of it."""

    table: str
    rows: int
    text_bytes: int


def stored_name(name: str, stored: Collection[str], format_version: int) -> str | None:
    """What our column `name` is called among the columns of a stored table, if it is there."""
    return None if format_version == 1 and name in _SINCE_FORMAT_2 else own_column(name, stored)


def encode_files(
    rows: Iterable[tuple[str, pa.Table]], schemas: Mapping[str, pa.Schema]
) -> Iterator[tuple[str, pa.Buffer]]:
    """Gather the rows of several tables into files. Both come with their table's name."""
    files: dict[str, _File] = {}
    for table, more in rows:
        if len(more):
            if table not in files:
                files[table] = _File(table, schemas[table])
            files[table].add(more)
            if files[table].size >= FILE_BYTES:
                yield table, files.pop(table).close()
    for table, file in files.items():
        yield table, file.close()


def encode_file(table: str, rows: pa.Table) -> bytes:
    """One file, even if there are no rows."""
    file = _File(table, rows.schema)
    file.add(rows)
    return file.close().to_pybytes()


def decode_file(content: bytes | pa.Buffer) -> Iterator[pa.Table]:
    """A file's rows, in pieces small enough for row groups to keep their size when rewritten."""
    file = pq.ParquetFile(pa.BufferReader(content))
    for group in range(file.num_row_groups):
        rows = file.read_row_group(group, use_threads=False)
        step = -(-len(rows) // 3) or 1
        yield from (rows.slice(start, step) for start in range(0, len(rows), step))


def read_label(footer: pq.FileMetaData) -> Label:
    return Label(rows=footer.num_rows, **json.loads(footer.metadata[_LABEL]))


class _File:
    def __init__(self, table: str, schema: pa.Schema) -> None:
        self._table, self._schema, self._sink = table, schema, pa.BufferOutputStream()
        self._writer = pq.ParquetWriter(
            self._sink,
            schema,
            use_dictionary=_REPEATING_COLUMNS,
            write_statistics=[name for name in schema.names if name not in _LONG_COLUMNS],
            store_schema=False,
        )
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = self._text_bytes = 0

    @property
    def size(self) -> int:
        return self._sink.tell()

    def add(self, rows: pa.Table) -> None:
        if rows.schema != self._schema:
            rows = rows.select(self._schema.names).cast(self._schema)
        if self._table == "segments":
            self._text_bytes += pc.sum(pc.binary_length(rows["text"]), min_count=0).as_py()
        self._waiting.append(rows)
        self._waiting_bytes += rows.nbytes
        if self._waiting_bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> pa.Buffer:
        self._flush()
        label = {"table": self._table, "text_bytes": self._text_bytes}
        self._writer.add_key_value_metadata({_LABEL: json.dumps(label)})
        self._writer.close()
        return self._sink.getvalue()

    def _flush(self) -> None:
        if any(map(len, self._waiting)):
            self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._waiting_bytes = [], 0
