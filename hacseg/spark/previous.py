"""The run before tonight's, as Spark reads it."""

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from hacseg.formats.columns import metadata_fields
from hacseg.formats.names import FORMAT_OF_SUFFIX
from hacseg.pipeline.schemas import output_schemas
from hacseg.settings import FILE_FORMATS, JobSettings
from hacseg.spark.scan import JOB_COLUMNS
from hacseg.spark.sources.files import reader
from hacseg.spark.sources.frames import input_columns, named
from hacseg.store.commits import COUNTED, FILES, TABLES, Commit, run_path, table_files
from hacseg.store.folders import WritableFolder
from hacseg.store.tables import stored_name


class Previous:
    """Raises LostFilesError unless the run is whole: a lost file must not become lost rows."""

    def __init__(self, spark: SparkSession, folder: WritableFolder, commit: Commit) -> None:
        self.commit, self._spark, self._folder = commit, spark, folder
        names = list(commit["files"]) if "files" in commit else [*set(TABLES) - {"skipped"}]
        names += [COUNTED] if commit["idf"]["origin"] == "kept" else []
        self.files = {name: table_files(folder, commit, name) for name in names}
        self._tables: dict[str, DataFrame] = {}

    def has(self, table: str) -> bool:
        return table in self.files

    def path(self, table: str, name: str) -> str:
        return f"{run_path(self.commit['run'])}/{table}/{name}"

    def table(self, name: str) -> DataFrame:
        if name not in self._tables:
            paths = (
                self._folder.address(self.path(name, file["name"])) for file in self.files[name]
            )
            self._tables[name] = reader(self._spark).parquet(*paths)
        return self._tables[name]

    def counted(self) -> DataFrame:
        """The ids and text keys of the corpus that this run's IDF was counted from."""
        return self.table(COUNTED if self.has(COUNTED) else "documents").select(
            "doc_id", "text_key"
        )

    def stamps(self) -> dict[str, str]:
        """The stamp of each input file whose rows this run has for sure."""
        stamps: dict[str, str] = {}
        for file in self.files.get(FILES, ()):
            with self._folder.open(self.path(FILES, file["name"])) as stream:
                stamps |= dict(zip(*pq.read_table(stream).to_pydict().values(), strict=True))
        return stamps

    def metadata_types(self, job: JobSettings) -> dict[str, T.DataType]:
        """The types that tonight's metadata columns have in this run, where it has them."""
        stored = self._stored_metadata(job)
        schema = self.table("documents").schema
        return {name: schema[column].dataType for name, column in stored.items()}

    def input_rows(self, kept: DataFrame, job: JobSettings) -> DataFrame:
        """Keyed input rows, put together again for the `doc_id`s in `kept`, with its `stale`.

        The metadata columns are numbered, and one that this run lacks has Spark's type of nulls.
        """
        pieces = F.array_sort(F.collect_list(F.struct("ordinal", "text")))
        texts = (
            self.table("segments")
            .join(kept, "doc_id", "left_semi")
            .groupBy("doc_id")
            .agg(F.array_join(pieces["text"], "").alias("text"))
        )
        rows = self.table("documents").drop("stale").join(kept, "doc_id").join(texts, "doc_id")
        given = {
            name: F.col(name) for name in ("doc_id", "source", "text", "blocks", "page_starts")
        }
        given |= {"language": F.col("language")} if job.language_column else {}
        stored = self._stored_metadata(job)
        metadata = [
            (named(stored[name]) if name in stored else F.lit(None)).alias(f"_{index}")
            for index, name in enumerate(metadata_fields(job))
        ]
        columns = input_columns(given | {"_properties": self._properties(rows.columns)})
        return rows.select(*columns, *metadata, *JOB_COLUMNS)

    def _stored_metadata(self, job: JobSettings) -> dict[str, str]:
        """Tonight's metadata columns that this run has too, each with its name in the tables."""
        before = self.commit["job"]["metadata_columns"]
        pairs = zip(job.metadata_columns, metadata_fields(job), strict=True)
        return {name: _output_name(name) for given, name in pairs if given in before}

    def _properties(self, columns: list[str]) -> Column:
        if self.commit["format_version"] == 1:  # which noted none of them
            suffix = F.lower(F.regexp_extract("source", r"(?i)\.(\w+?)(\.gz)?$", 1))
            format = F.lit(self.commit["job"]["text_format"])
            for ending, named_format in FORMAT_OF_SUFFIX.items():
                if named_format in FILE_FORMATS:
                    format = F.when(suffix == ending, named_format).otherwise(format)
            return F.struct(F.lit(None), format, F.array(), F.array())
        format, pages, cues = (
            named(stored_name(name, columns, self.commit["format_version"]) or name)
            for name in ("format", "pages_without_text", "cues")
        )
        # Plain text has no title of its own: the core finds it again.
        return F.struct(F.when(format != "text", F.col("title")), format, pages, cues)


def _output_name(name: str) -> str:
    if name.lower() in JOB_COLUMNS:
        return f"metadata_{name}"
    return output_schemas(pa.schema([(name, pa.null())]))["documents"].names[-1]
