"""Writing a table's Parquet file from Python, and the layout that Spark's files share with it."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROW_GROUP_BYTES = 6 << 20  # what a look-up of one document reads of each table
LONG_COLUMNS = ("text", "outline")  # statistics of these would only cost time
# Elsewhere a dictionary costs more time than it saves room.
REPEATING_COLUMNS = ("doc_id", "source", "language", "method", "unit", "origin", "kind", "change")


class TableFile:
    """Gathers rows into row groups. A file that gets no rows is not made."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        self._path, self._schema = path, schema
        self._writer: pq.ParquetWriter | None = None
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = 0
        self.rows = 0

    def add(self, rows: pa.Table) -> None:
        if len(rows):
            if rows.schema != self._schema:
                rows = rows.select(self._schema.names).cast(self._schema)
            self._waiting.append(rows)
            self._waiting_bytes += rows.nbytes
            self.rows += len(rows)
        if self._waiting_bytes >= ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        self._flush()
        if self._writer:
            self._writer.close()

    def _flush(self) -> None:
        if not self._waiting:
            return
        if not self._writer:
            self._writer = pq.ParquetWriter(
                self._path,
                self._schema,
                use_dictionary=list(REPEATING_COLUMNS),
                write_statistics=[name for name in self._schema.names if name not in LONG_COLUMNS],
                store_schema=False,
            )
        self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._waiting_bytes = [], 0


def row_count(path: Path) -> int:
    """By the file's footer; one that is cut short has no rows."""
    try:
        return pq.read_metadata(path).num_rows
    except pa.ArrowInvalid:
        return 0
