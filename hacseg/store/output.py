"""`open_output`: one run's tables and documents, without Spark."""

import os
import re
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import FileSystem

from hacseg.errors import InputError
from hacseg.lazy import cached_property
from hacseg.pipeline.schemas import SCHEMAS
from hacseg.settings import Settings
from hacseg.store.changes import all_added, changed_rows, hash_column, net_changes
from hacseg.store.commits import KINDS, TABLES, read_commit, run_path, table_files
from hacseg.store.folders import ArrowFolder, literal_glob
from hacseg.store.lookup import DocumentFinder
from hacseg.store.tables import SKIPPED_SCHEMA, stored_name

if TYPE_CHECKING:
    from pyarrow.dataset import Dataset

    from hacseg.api.results import Segmentation
    from hacseg.text.idf import Idf


def open_output(
    path: str | os.PathLike[str], run: int | None = None, *, filesystem: FileSystem | None = None
) -> "Output":
    """The newest finished run in a folder or at a URI such as `s3://`, or else run number `run`."""
    return Output(ArrowFolder(path, filesystem), run)


class Output:
    """One run. It stays the same run while later ones are published."""

    def __init__(self, folder: ArrowFolder, run: int | None) -> None:
        self._folder = folder
        self._finders: dict[str, DocumentFinder] = {}
        self.path = folder.location
        self.commit = read_commit(folder, run)
        self.run: int = self.commit["run"]

    @cached_property
    def settings(self) -> Settings:
        known = {setting.name for setting in fields(Settings)}
        return Settings(**{k: value for k, value in self.commit["settings"].items() if k in known})

    @cached_property
    def idf(self) -> "Idf":
        """The table that this run's documents were segmented with."""
        from hacseg.store.idf_files import read_idf

        return read_idf(self._folder, run_path(self.run))

    def dataset(self, name: str) -> "Dataset":
        """A table that is read only as it is scanned."""
        from pyarrow import dataset

        files = [self._folder.path(file) for file in self._files(name)]
        schema = None if files else SKIPPED_SCHEMA
        return dataset.dataset(files, schema, "parquet", self._folder.filesystem)

    def table(self, name: str, columns: list[str] | None = None, filters: Any = None) -> pa.Table:
        """A table in memory. `filters` is a pyarrow expression, or `[("level", "=", 1), ...]`."""
        dataset = self.dataset(name)
        for column in columns or ():
            if column not in dataset.schema.names:
                known = ", ".join(dataset.schema.names)
                raise InputError(f"{name} has no column {column!r}; it has {known}")
        if isinstance(filters, list):
            filters = pq.filters_to_expression(filters) if filters else None
        return dataset.to_table(columns=columns, filter=filters)

    def document(self, doc_id: str | int) -> "Segmentation":
        from hacseg.api.results import Segmentation

        doc_id = str(doc_id)
        row = self._rows("documents", doc_id)
        if row is None:
            rejects = self.table("rejects", ["reason"], [("doc_id", "=", doc_id)])["reason"]
            why = f": it was rejected ({rejects[0]})" if len(rejects) else ""
            raise InputError(f"there is no document {doc_id!r} in run {self.run}{why}")
        segments = self._rows("segments", doc_id, ["ordinal", "text"]).sort_by("ordinal")
        outline = self._rows("outline", doc_id).sort_by("ordinal")
        text = "".join(segments["text"].to_pylist())
        columns = {name: outline[name].combine_chunks() for name in outline.column_names}
        [stored], version = row.to_pylist(), self.commit["format_version"]
        names = {name: stored_name(name, stored, version) for name in SCHEMAS["documents"].names}
        values = {name: stored[found] for name, found in names.items() if found}
        return Segmentation(text, values, columns, self.settings, lambda: self.idf)

    def changes(self, since: int | None = None, table: str | None = None) -> pa.Table:
        """What turns run `since` (by default the one before) into this run; 0 lists every id.

        With `table`, which is documents, segments or chunks, it gives that table's changed rows,
        each with its `change`. A removed row has only its ids.
        """
        if table is None:
            return self._changed_ids(since)
        kinds = {name: kind for kind, (name, _) in KINDS.items()}
        if table not in kinds:
            raise InputError(f"changes are kept for {', '.join(kinds)}, but not for {table!r}")
        return changed_rows(self._changed_ids(since), kinds[table], self.dataset(table))

    def register(self, engine: Any) -> Any:
        """Make each table a view in a DuckDB connection or a Spark session, and return that."""
        for name in TABLES:
            if not hasattr(engine, "createDataFrame"):
                engine.register(name, self.dataset(name))
            elif files := self._files(name):
                root = re.sub("^s3:", "s3a:", self.path.partition("?")[0])
                root = f"file:{self._folder.root}" if self._folder.local_path else root
                paths = [literal_glob(f"{root}/{file}") for file in files]
                engine.read.parquet(*paths).createOrReplaceTempView(name)
        return engine

    def __repr__(self) -> str:
        documents = self.commit["counts"]["documents"]
        return f"<Output: run {self.run} of {self.path}, {documents:,} documents>"

    def _repr_html_(self) -> str:
        from hacseg.display.notebook import run_html

        return run_html(self.commit, self.path)

    def _files(self, name: str) -> list[str]:
        if name not in TABLES:
            raise InputError(f"there is no table {name!r}; the tables are {', '.join(TABLES)}")
        if name == "skipped" and self.commit["format_version"] == 1:
            return []
        files = table_files(self._folder, self.commit, name)
        return [f"{run_path(self.run)}/{name}/{file['name']}" for file in files]

    def _rows(self, name: str, doc_id: str, columns: list[str] | None = None) -> Any:
        if name not in self._finders:
            self._finders[name] = DocumentFinder(self._folder, self._files(name))
        return self._finders[name].rows(doc_id, columns)

    def _changed_ids(self, since: int | None) -> pa.Table:
        if since is None:
            return self.table("changes")
        if since == 0:
            return pa.concat_tables(map(self._all_added, KINDS))
        read_commit(self._folder, since)
        if since > self.run:
            raise InputError(f"run {since} is later than the opened run {self.run}")
        nights, output = [], self
        while output.run > since and output.commit["previous"]:
            nights.append(output.table("changes"))
            output = Output(self._folder, output.commit["previous"])
        if output.run != since:
            raise InputError(f"run {self.run} does not follow from run {since}: use since=0")
        return net_changes(nights[::-1])

    def _all_added(self, kind: str) -> pa.Table:
        (name, id_column), version = KINDS[kind], self.commit["format_version"]
        dataset = self.dataset(name)
        text_hash = hash_column(kind, dataset.schema.names, version)
        columns = {id_column, "doc_id", *filter(None, [text_hash])}
        return all_added(kind, dataset.to_table(list(columns)), text_hash)
