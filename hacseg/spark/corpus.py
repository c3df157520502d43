"""The two stages on a caller's DataFrame, in the caller's session."""

from contextlib import ExitStack
from dataclasses import fields
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from hacseg.errors import InputError, SettingsError
from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import JobSettings, Settings, load_settings
from hacseg.settings.job import ColumnSettings
from hacseg.spark import diff as diffs
from hacseg.spark.scan import JOB_COLUMNS, Scan, cached, count_idf, scan_rows
from hacseg.spark.segmenting import document_schemas, segment_rows
from hacseg.spark.sources.frames import Batches, rows_from_frame
from hacseg.store.folders import ArrowFolder
from hacseg.store.idf_files import read_idf
from hacseg.store.tables import decode_file
from hacseg.text.idf import Idf
from hacseg.text.languages import language_code

_FRAME_SETTINGS = (*(setting.name for setting in fields(ColumnSettings)), "max_idf_words")


class CorpusTables:
    """A corpus's tables. The first action segments it, and the rest read what that stored."""

    def __init__(self, tables: dict[str, DataFrame], idf: Idf, caches: ExitStack) -> None:
        self.idf, self._caches = idf, caches
        self.documents = tables["documents"].drop(*JOB_COLUMNS)
        self.segments = tables["segments"]
        self.outline = tables["outline"]
        self.chunks = tables["chunks"]
        self.rejects = tables["rejects"]

    def unpersist(self) -> None:
        """Free the executors' disks. A later action would segment again."""
        self._caches.close()


def corpus_idf(df: DataFrame, **settings: Any) -> Idf:
    """Count the documents that hold each word. Keywords are settings, such as `text_column`."""
    chosen, job = _settings(settings)
    with ExitStack() as caches:
        scan, diff = _first_pass(df, chosen, job, True, caches)
        return _counted(scan, diff, chosen, job, caches)


def segment_corpus(df: DataFrame, idf: Idf | str | None = None, **settings: Any) -> CorpusTables:
    """Segment a DataFrame of `id` and `text`, by its own IDF unless a table or a path is given."""
    chosen, job = _settings(settings)
    Segmenter(chosen)  # a wrong model or tokenizer fails before any pass
    if idf is not None and not isinstance(idf, Idf):
        idf = read_idf(ArrowFolder(idf))
    caches = ExitStack()
    scan, diff = _first_pass(df, chosen, job, idf is None, caches)
    idf = idf or _counted(scan, diff, chosen, job, caches)
    rows = diffs.rows_to_segment(diff, scan.rows, True, caches)
    schemas = document_schemas(rows)
    files = cached(segment_rows(rows, Segmenter(chosen, idf), schemas), caches)
    tables = {name: _decoded(files, name, schema) for name, schema in schemas.items()}
    return CorpusTables(tables | {"rejects": diffs.rejects(diff)}, idf, caches)


def _settings(keywords: dict[str, Any]) -> tuple[Settings, JobSettings]:
    settings, job = load_settings(None, keywords)
    language_code(settings.language)
    if others := sorted(keywords.keys() & vars(job).keys() - set(_FRAME_SETTINGS)):
        raise SettingsError(f"{others[0]} is a setting of `hacseg run`, not of a DataFrame")
    if settings.format in ("markdown", "html"):
        return load_settings(None, keywords | {"text_format": settings.format})
    return settings, job


def _first_pass(
    df: DataFrame, settings: Settings, job: JobSettings, counts_words: bool, caches: ExitStack
) -> tuple[Scan, diffs.Diff]:
    if not hasattr(df, "mapInArrow"):  # Spark Connect 3.5 has a DataFrame class of its own
        raise InputError(f"expected a Spark DataFrame, not {type(df).__name__}")
    scan = scan_rows(rows_from_frame(df, settings, job), settings, counts_words, caches)
    return scan, diffs.diff_keys(scan.keys, None, None, False, caches)


def _counted(
    scan: Scan, diff: diffs.Diff, settings: Settings, job: JobSettings, caches: ExitStack
) -> Idf:
    without, also = diffs.idf_corrections(diff, scan.rows, caches)
    return count_idf(scan, without, also, settings, job.max_idf_words)


def _decoded(files: DataFrame, table: str, schema: pa.Schema) -> DataFrame:
    def decode(batches: Batches) -> Batches:
        for content in (content for batch in batches for content in batch["content"]):
            for rows in decode_file(content.as_buffer()):
                yield from rows.cast(schema).to_batches()

    return files.where(F.col("table") == table).mapInArrow(decode, from_arrow_schema(schema, True))
