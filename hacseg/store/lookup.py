"""Finding one document's rows without reading a whole table."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hacseg.store.folders import ArrowFolder


class DocumentFinder:
    """Reads the ids of the row groups whose range holds an id, then only the groups that match."""

    def __init__(self, folder: ArrowFolder, files: list[str]) -> None:
        self._filesystem = folder.filesystem
        self._footers: dict[str, pq.FileMetaData | None] = dict.fromkeys(map(folder.path, files))
        self._last: tuple[tuple, pa.Table] | None = None  # the next id is often in the same group

    def rows(self, doc_id: str, columns: list[str] | None = None) -> pa.Table | None:
        found = []
        for path, footer in self._footers.items():
            if footer is not None and not _candidates(footer, doc_id):
                continue
            with self._filesystem.open_input_file(path) as stream:
                file = pq.ParquetFile(stream, metadata=footer)
                self._footers[path] = file.metadata
                for group in _candidates(file.metadata, doc_id):
                    ids = file.read_row_group(group, ["doc_id"], use_threads=False)["doc_id"]
                    matches = pc.match_like(ids, _exactly(doc_id))
                    if pc.any(matches).as_py():
                        found.append(self._group(file, path, group, columns).filter(matches))
        return pa.concat_tables(found) if found else None

    def _group(
        self, file: pq.ParquetFile, path: str, group: int, columns: list[str] | None
    ) -> pa.Table:
        last, place = self._last, (path, group, columns)
        if last is None or last[0] != place:
            self._last = last = place, file.read_row_group(group, columns)
        return last[1]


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
