"""What Python workers do with their batches."""

import hashlib
import pickle
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from hacseg.segmenter import Segmenter
from hacseg.settings import Settings
from hacseg.text.counting import DocumentCounter
from hacseg.text.languages import stems_of
from hacseg.text.words import word_array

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


def add_stems(batches: Batches) -> Batches:
    for batch in batches:
        for language in batch["language"].unique().to_pylist():
            rows = batch.filter(pc.equal(batch["language"], language))
            stems = stems_of(rows["word"].to_pylist(), language)
            yield rows.append_column("stem", word_array(stems))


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


def _row_bytes(rows: pa.RecordBatch) -> pa.Array:
    """The size of each row's text, or in a table without one the mean size of a row."""
    if "text" in rows.schema.names:
        return pc.binary_length(rows["text"]).cast(pa.int64())
    return pa.repeat(rows.nbytes // max(len(rows), 1), len(rows))
