"""Parquet to records. The job reads ordinary Parquet files in Spark instead."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from hacseg.errors import InputError
from hacseg.formats.columns import find_column, require_columns, wanted_columns
from hacseg.formats.decoding import one_line
from hacseg.formats.records import Record
from hacseg.settings import JobSettings


def read_parquet(stream: IO[bytes], job: JobSettings) -> Iterator[Record]:
    try:
        file = pq.ParquetFile(stream)
        names = file.schema_arrow.names
        require_columns((job.id_column, job.text_column), names)
        present = {find_column(name, names) for name in wanted_columns(job)} - {None}
        number = 0
        for batch in file.iter_batches(batch_size=64, columns=list(present)):
            for values in zip(*map(_values, batch.columns), strict=True):
                number += 1
                yield Record(f"row {number}", dict(zip(batch.schema.names, values, strict=True)))
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"a broken Parquet file: {one_line(error)}") from error


def _values(column: pa.Array) -> list[Any]:
    """Strings come as bytes, since Parquet does not check that they are UTF-8."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if column.type in (pa.string(), pa.large_string()):
        column = column.cast(pa.large_binary())
    return column.to_pylist()
