"""Where the rows segmented tonight go: into the executors' stacks, or straight into the run."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from hacseg.pipeline.schemas import SCHEMAS, output_schemas
from hacseg.pipeline.segmenter import Segmenter
from hacseg.spark.keys import JOB_COLUMNS
from hacseg.spark.snapshot import Previous, Snapshot
from hacseg.spark.stages import Segmented, Size, metadata_names
from hacseg.spark.workers import ShippedSegmenter, segment_into_files
from hacseg.store.carrying import Parcel, carry, grouped
from hacseg.store.changes import CHANGES_SCHEMA
from hacseg.store.publishing import WORK

# Types that pyarrow and Spark store alike.
_PLAIN_TYPE = re.compile(
    r"(array<)?(string|binary|boolean|(tiny|small|big)?int|float|double|date|timestamp(_ntz)?)>?"
)


class StackedRows:
    """Rows that Spark has yet to write, which it can do on any file system."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter = segmenter
        self._parts: list[Segmented] = []
        self.sizes = dict.fromkeys(SCHEMAS, Size())

    def add(self, rows: DataFrame) -> None:
        self._parts.append(Segmented(rows, self._segmenter))
        for name, size in self._parts[-1].measure().items():
            self.sizes[name] = self.sizes[name].plus(size)

    def table(self, name: str) -> DataFrame:
        rows = reduce(lambda left, right: left.union(right), (p.table(name) for p in self._parts))
        rows = rows if name == "documents" else rows.drop(*JOB_COLUMNS)
        return rows if self.sizes[name].rows else rows.limit(0)

    def finish(self) -> dict[str, int]:
        """The tables that are in place, with their rows."""
        return {}

    def release(self) -> None:
        for part in self._parts:
            part.unpersist()


class WrittenRows:
    """Workers that share the driver's disk write the tables, and no row returns to the JVM.

    The last run's rows are carried into the same folders, and do not enter it either.
    """

    def __init__(
        self,
        segmenter: Segmenter,
        schema: T.StructType,
        snapshot: Snapshot,
        folder: Path,
        is_first: bool,
    ) -> None:
        self._shipped, self._snapshot, self._folder = ShippedSegmenter(segmenter), snapshot, folder
        self._schemas = output_schemas(to_arrow_schema(schema, timezone="UTC"))
        for name in ("segments", "chunks"):
            self._schemas[name] = self._schemas[name].empty_table().drop_columns(JOB_COLUMNS).schema
        if is_first:
            self._schemas["changes"] = CHANGES_SCHEMA
        for name in self._schemas:
            (folder / name).mkdir()
        self._rounds = 0
        self._carried: Counter[str] = Counter()
        self.sizes = dict.fromkeys(self._schemas, Size())

    @staticmethod
    def can_hold(schema: T.StructType) -> bool:
        types = (schema[name].dataType.simpleString() for name in metadata_names(schema))
        return all(map(_PLAIN_TYPE.fullmatch, types))

    def add(self, rows: DataFrame) -> None:
        self._rounds += 1
        work = partial(
            segment_into_files,
            shipped=self._shipped,
            schemas=self._schemas,
            folder=self._folder,
            round=self._rounds,
        )
        for name, *size in rows.mapInArrow(work, "name string, rows long, bytes long").collect():
            self.sizes[name] = self.sizes[name].plus(Size(*size))

    def table(self, name: str) -> DataFrame:
        """The rows of the files that are there now."""
        return self._read(name, name)

    def carry(
        self, previous: Previous, names: list[str], superseded: pa.Array, threads: int
    ) -> dict[str, DataFrame]:
        """Add an earlier run's rows to some tables, and give the superseded rows of each."""
        parcels = []
        for name in names:
            aside = self._folder / WORK / name
            aside.mkdir(parents=True)
            for number, files in enumerate(grouped(previous.local_files(name))):
                file_name = f"part-{number:05d}-0.parquet"
                target = self._folder / name / file_name
                parcels.append(Parcel(files, self._schemas[name], target, aside / file_name))
        with ThreadPoolExecutor(threads) as pool:
            counts = pool.map(partial(carry, superseded=superseded), parcels)
            for parcel, count in zip(parcels, counts, strict=True):
                self._carried[parcel.target.parent.name] += count
        return {name: self._read(f"{WORK}/{name}", name) for name in names}

    def finish(self) -> dict[str, int]:
        counts = {name: size.rows + self._carried[name] for name, size in self.sizes.items()}
        for name, schema in self._schemas.items():
            if not counts[name]:
                path = self._folder / name / "part-00000.parquet"
                pq.write_table(schema.empty_table(), path, store_schema=False)
        return counts

    def release(self) -> None:
        pass

    def _read(self, path: str, name: str) -> DataFrame:
        return self._snapshot.read(path, from_arrow_schema(self._schemas[name], True))
