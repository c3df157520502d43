"""A run's tables, as Spark reads and writes them."""

from pathlib import Path

from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from hacseg.errors import HacsegError
from hacseg.settings import JobSettings
from hacseg.spark.hadoop import address
from hacseg.spark.sources.frames import named
from hacseg.spark.stages import metadata_names
from hacseg.store.commits import Commit, run_path
from hacseg.store.folders import Folder, literal_glob, parquet_files
from hacseg.store.publishing import COUNTED, WORK
from hacseg.store.table_files import LONG_COLUMNS, REPEATING_COLUMNS, ROW_GROUP_BYTES, row_count

_PARQUET_OPTIONS = {
    "parquet.block.size": str(ROW_GROUP_BYTES),
    "parquet.size.statistics.enabled": "false",
    "parquet.enable.dictionary": "false",
    **{f"parquet.enable.dictionary#{name}": "true" for name in REPEATING_COLUMNS},
    **{f"parquet.column.statistics.enabled#{name}": "false" for name in LONG_COLUMNS},
}


class Snapshot:
    def __init__(self, spark: SparkSession, folder: Folder, run: int) -> None:
        self._spark, self._root = spark, address(folder, run_path(run))

    def read(self, name: str, schema: T.StructType | None = None) -> DataFrame:
        """A table. Knowing its schema saves the job that would find it out."""
        reader = self._spark.read.schema(schema) if schema else self._spark.read
        return reader.parquet(literal_glob(f"{self._root}/{name}"))

    def write(self, name: str, rows: DataFrame) -> int:
        """Add rows to a table, and count them on the way."""
        counted = Observation()
        self._save(name, rows.observe(counted, F.count("*").alias("rows")))
        return counted.get.get("rows", 0)

    def stored(self, name: str, rows: DataFrame) -> DataFrame:
        """The same rows, computed once and kept until the run is published."""
        self._save(f"{WORK}/{name}", rows)
        return self.read(f"{WORK}/{name}", rows.schema)

    def _save(self, name: str, rows: DataFrame) -> None:
        rows.write.mode("append").options(**_PARQUET_OPTIONS).parquet(f"{self._root}/{name}")


class Previous:
    """The run before tonight's."""

    def __init__(self, spark: SparkSession, folder: Folder, commit: Commit) -> None:
        self.commit = commit
        self._folder = folder
        self._snapshot = Snapshot(spark, folder, commit["run"])
        self._tables: dict[str, DataFrame] = {}

    def table(self, name: str) -> DataFrame:
        if name not in self._tables:
            self._tables[name] = self._snapshot.read(name)
        return self._tables[name]

    def local_files(self, name: str) -> list[Path]:
        assert self._folder.local_path
        files = parquet_files(self._folder, f"{run_path(self.commit['run'])}/{name}")
        return [self._folder.local_path / file for file in files]

    def check_whole(self, name: str) -> None:
        """A lost file must not become lost rows of every later run."""
        if self._folder.local_path:
            rows = sum(map(row_count, self.local_files(name)))
        else:
            rows = self.table(name).count()
        if rows != (expected := self.commit["counts"][name]):
            raise HacsegError(
                f"run {self.commit['run']} has {rows:,} readable rows of {name}, not {expected:,}: "
                "restore its files, or remove any damaged ones and give --full and every document"
            )

    def counted(self) -> DataFrame:
        """The ids and text keys of the corpus that this run's IDF was counted from."""
        was_kept = self.commit["idf"]["origin"] == "kept"
        return self.table(COUNTED if was_kept else "documents").select("doc_id", "text_key")

    def input_rows(self, kept: DataFrame, schema: T.StructType, job: JobSettings) -> DataFrame:
        """Keyed input rows, put together again for the `doc_id`s in `kept`, with its `stale`."""
        self.check_whole("documents")
        self.check_whole("segments")
        pieces = F.array_sort(F.collect_list(F.struct("ordinal", "text")))
        texts = (
            self.table("segments")
            .join(kept, "doc_id", "left_semi")
            .groupBy("doc_id")
            .agg(F.array_join(pieces["text"], "").alias("text"))
        )
        rows = self.table("documents").drop("stale").join(kept, "doc_id").join(texts, "doc_id")
        known = set(rows.columns) - {"reason", *([] if job.language_column else ["language"])}
        stored_as = metadata_names(schema)
        columns = []
        for field in schema:
            name = stored_as.get(field.name, field.name)
            value = named(name) if name in known else F.lit(None)
            columns.append(value.cast(field.dataType).alias(field.name))
        return rows.select(*columns)
