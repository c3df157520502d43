"""Documents and rejects, gathered into Arrow batches of the input schema."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa

from hacseg.formats.columns import metadata_fields
from hacseg.settings import JobSettings
from hacseg.text.document import INPUT_SCHEMA, Block, Properties

BATCH_CHARS = 4_000_000
BATCH_ROWS = 4096


class InputRow(NamedTuple):
    """The columns of INPUT_SCHEMA, then the values of the metadata columns."""

    doc_id: str | None
    source: str
    language: str | None = None
    text: str | None = None
    blocks: Sequence[Block] | None = None
    page_starts: Sequence[int] | None = None
    properties: Properties | None = None
    reason: str | None = None
    metadata: Sequence[str | None] = ()


def batch_schema(job: JobSettings) -> pa.Schema:
    return pa.schema([*INPUT_SCHEMA, *((name, pa.string()) for name in metadata_fields(job))])


def to_batches(rows: Iterable[InputRow], job: JobSettings) -> Iterator[pa.RecordBatch]:
    schema = batch_schema(job)
    gathered = []
    size = 0
    for row in rows:
        gathered.append(row)
        size += len(row.text or "")
        if size >= BATCH_CHARS or len(gathered) >= BATCH_ROWS:
            yield _batch(gathered, schema)
            gathered, size = [], 0
    if gathered:
        yield _batch(gathered, schema)


def _batch(rows: list[InputRow], schema: pa.Schema) -> pa.RecordBatch:
    *columns, metadata = zip(*rows, strict=True)
    for index in range(len(schema) - len(columns)):
        columns.append(tuple(values[index] if values else None for values in metadata))
    return pa.record_batch(
        [pa.array(column, type) for column, type in zip(columns, schema.types, strict=True)],
        schema=schema,
    )
