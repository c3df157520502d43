"""The Arrow files that ship in `hacseg/data`."""

from importlib import resources
from pathlib import Path

import pyarrow as pa


def read_data_file(name: str) -> pa.RecordBatch | None:
    """The rows of `data/NAME.arrow`, if there is such a file."""
    path = resources.files("hacseg") / "data" / f"{name}.arrow"
    if not path.is_file():
        return None
    options = pa.ipc.IpcReadOptions(use_threads=False)
    return pa.ipc.open_file(path.read_bytes(), options=options).get_batch(0)


def write_data_file(name: str, table: pa.Table) -> None:
    path = Path(__file__).parent.parent / "data" / f"{name}.arrow"
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 19))
    with pa.ipc.new_file(path, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
