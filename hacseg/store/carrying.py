"""Carrying a table's rows from one run's local folder into the next run's."""

from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hacseg.store.table_files import TableFile

_SMALL_FILE, _MERGED_FILE = 16 << 20, 64 << 20  # bytes on disk
_PARTS = 3  # of a row group, so that groups keep their size however often they are rewritten


class Parcel(NamedTuple):
    """Earlier files that become one file, and one more of the rows that they lose."""

    files: list[Path]
    schema: pa.Schema
    target: Path
    set_aside: Path


def grouped(files: list[Path]) -> list[list[Path]]:
    """Large files alone and small ones together, so that nightly arrivals do not pile up."""
    groups: list[list[Path]] = []
    room = 0
    for size, file in sorted(((file.stat().st_size, file) for file in files), reverse=True):
        if size > room or size >= _SMALL_FILE:
            groups.append([])
            room = _MERGED_FILE if size < _SMALL_FILE else 0
        groups[-1].append(file)
        room -= size
    return groups


def carry(parcel: Parcel, superseded: pa.Array) -> int:
    """Carry the rows of all other documents, and count them. An untouched file is only linked."""
    kept = TableFile(parcel.target, parcel.schema)
    set_aside = TableFile(parcel.set_aside, parcel.schema)
    for path in parcel.files:
        with pq.ParquetFile(path, memory_map=True) as file:
            ids = pc.unique(file.read(["doc_id"], use_threads=False)["doc_id"])
            leaving = ids.filter(pc.is_in(ids, superseded))
            if len(parcel.files) == 1 and not len(leaving) and _linked(path, parcel.target):
                return file.metadata.num_rows
            for group in range(file.num_row_groups):
                rows = file.read_row_group(group, use_threads=False)
                leaves = pc.is_in(rows["doc_id"], leaving)
                if pc.any(leaves).as_py():
                    set_aside.add(rows.filter(leaves))
                    rows = rows.filter(pc.invert(leaves))
                step = -(-len(rows) // _PARTS) or 1
                for start in range(0, len(rows), step):
                    kept.add(rows.slice(start, step))
    set_aside.close()
    kept.close()
    return kept.rows


def _linked(path: Path, target: Path) -> bool:
    try:
        target.hardlink_to(path)
    except OSError:  # not every file system has hard links
        return False
    return True
