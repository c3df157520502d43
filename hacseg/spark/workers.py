"""What Python workers do with their batches."""

import hashlib
import pickle
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext

from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import Settings
from hacseg.store.changes import all_added
from hacseg.store.commits import KINDS
from hacseg.store.table_files import TableFile
from hacseg.text.counting import DocumentCounter

Batches = Iterator[pa.RecordBatch]

_MOST_COUNTED = 1_000_000  # spellings that a worker holds before it hands its counts on
_loaded: dict[str, Segmenter] = {}


class ShippedSegmenter:
    """A segmenter that each worker unpickles once, so that its vocabulary outlives a task."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._pickled = pickle.dumps(segmenter)
        self._key = hashlib.sha256(self._pickled).hexdigest()

    def load(self) -> Segmenter:
        if self._key not in _loaded:
            _loaded.clear()
            _loaded[self._key] = pickle.loads(self._pickled)
        return _loaded[self._key]


def count_words(batches: Batches, settings: Settings) -> Batches:
    counter = DocumentCounter(settings)
    for batch in batches:
        counter.add(batch)
        if counter.size > _MOST_COUNTED:
            yield from counter.drain().to_batches()
    yield from counter.drain().to_batches()


def segment_and_stack(
    batches: Batches, shipped: ShippedSegmenter, slots: dict[str, dict[str, int]]
) -> Batches:
    """Every table's rows in one stream: the table's name, a row's bytes, then the slots."""
    segmenter = shipped.load()
    for batch in batches:
        tables = segmenter.tables([batch])._asdict()
        types = {
            slot: tables[name].schema.field(column).type
            for name in slots
            for column, slot in slots[name].items()
        }
        names = ["table", "bytes", *map(str, range(len(types)))]
        for name, table in tables.items():
            for rows in table.to_batches() if len(table) else ():
                size = len(rows)
                filled = {slot: rows[column] for column, slot in slots[name].items()}
                columns = [pa.repeat(name, size), _row_bytes(rows)]
                columns += [
                    filled[slot] if slot in filled else pa.nulls(size, types[slot])
                    for slot in range(len(types))
                ]
                yield pa.record_batch(columns, names=names)


def segment_into_files(
    batches: Batches,
    shipped: ShippedSegmenter,
    schemas: dict[str, pa.Schema],
    folder: Path,
    round: int,
) -> Batches:
    """Write this task's file of each table, and give their sizes. A retry overwrites them."""
    task = TaskContext.get()
    assert task
    segmenter, file_name = shipped.load(), f"part-{task.partitionId():05d}-{round}.parquet"
    files = {name: TableFile(folder / name / file_name, schemas[name]) for name in schemas}
    text_bytes = 0
    for batch in batches:
        tables = segmenter.tables([batch])._asdict()
        if "changes" in schemas:
            added = (all_added(kind, tables[table]) for kind, (table, _) in KINDS.items())
            tables["changes"] = pa.concat_tables(added)
        for name, rows in tables.items():
            files[name].add(rows)
        text_bytes += pc.sum(pc.binary_length(tables["segments"]["text"]), min_count=0).as_py()
    for file in files.values():
        file.close()
    counts = [file.rows for file in files.values()]
    sizes = [text_bytes if name == "segments" else 0 for name in files]
    yield pa.record_batch({"name": list(files), "rows": counts, "bytes": sizes})


def _row_bytes(rows: pa.RecordBatch) -> pa.Array:
    """The size of each row's text, or in a table without one the mean size of a row."""
    if "text" in rows.schema.names:
        return pc.binary_length(rows["text"]).cast(pa.int64())
    return pa.repeat(rows.nbytes // max(len(rows), 1), len(rows))
