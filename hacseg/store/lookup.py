"""Finding one document's rows without reading a whole table."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hacseg.store.folders import ArrowFolder


class DocumentFinder:
    """Reads only the row groups that hold an id. Several threads may share one.

    The footers, and the ids of each group whose range has held a wanted id, are kept for next time.
    """

    def __init__(self, folder: ArrowFolder, files: list[str]) -> None:
        self._filesystem, self._paths = folder.filesystem, list(map(folder.path, files))
        self._footers: dict[str, pq.FileMetaData] = {}
        self._ids: dict[tuple[str, int], pa.Array] = {}
        self._last: tuple[tuple, pa.Table] | None = None  # the next id is often in the same group

    def rows(self, doc_id: str, columns: list[str] | None = None) -> pa.Table | None:
        pattern, found = _exactly(doc_id), []
        for path in self._paths:
            for group in _candidates(self._footer(path), doc_id):
                if pc.any(pc.match_like(self._group_ids(path, group), pattern)).as_py():
                    rows = self._group(path, group, columns and ["doc_id", *columns])
                    found.append(rows.filter(pc.match_like(rows["doc_id"], pattern)))
        return pa.concat_tables(found) if found else None

    def _footer(self, path: str) -> pq.FileMetaData:
        if path not in self._footers:
            self._footers[path] = pq.read_metadata(path, filesystem=self._filesystem)
        return self._footers[path]

    def _group_ids(self, path: str, group: int) -> pa.Array:
        if (path, group) not in self._ids:
            self._ids[path, group] = pc.unique(self._read(path, group, ["doc_id"])["doc_id"])
        return self._ids[path, group]

    def _group(self, path: str, group: int, columns: list[str] | None) -> pa.Table:
        last, place = self._last, (path, group, columns)
        if last is None or last[0] != place:
            self._last = last = place, self._read(*place)
        return last[1]

    def _read(self, path: str, group: int, columns: list[str] | None) -> pa.Table:
        with self._filesystem.open_input_file(path) as stream:
            file = pq.ParquetFile(stream, metadata=self._footer(path))
            return file.read_row_group(group, columns)


def _exactly(text: str) -> str:
    """A LIKE pattern. `pc.equal` would make a scalar, for which pyarrow first imports pandas."""
    return text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")


def _candidates(footer: pq.FileMetaData, doc_id: str) -> list[int]:
    ranges = (
        footer.row_group(group).column(0).statistics for group in range(footer.num_row_groups)
    )
    return [
        group
        for group, ids in enumerate(ranges)
        if not (ids and ids.has_min_max) or ids.min_raw <= doc_id.encode() <= ids.max_raw
    ]
