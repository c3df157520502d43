"""The two stages on a caller's DataFrame, in the caller's session."""

from typing import Any

from pyspark.sql import DataFrame

from hacseg.errors import InputError, SettingsError
from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import JobSettings, Settings, load_settings
from hacseg.spark.duplicates import distinct_rows
from hacseg.spark.sources import rows_from_frame
from hacseg.spark.stages import Segmented, count_idf
from hacseg.store.folders import ArrowFolder
from hacseg.store.idf_files import read_idf
from hacseg.text.idf import Idf
from hacseg.text.languages import language_code

_FRAME_SETTINGS = (
    *("id_column", "text_column", "text_format", "language_column", "metadata_columns"),
    "max_idf_words",
)


class CorpusTables:
    """A corpus's tables. The first action segments it, and the rest read what that stored."""

    def __init__(self, segmented: Segmented, idf: Idf) -> None:
        self.idf = idf
        self.documents = segmented.table("documents")
        self.segments = segmented.table("segments")
        self.outline = segmented.table("outline")
        self.chunks = segmented.table("chunks")
        self.rejects = segmented.table("rejects")
        self._segmented = segmented

    def unpersist(self) -> None:
        """Free the executors' disks. A later action would segment again."""
        self._segmented.unpersist()


def corpus_idf(df: DataFrame, **settings: Any) -> Idf:
    """Count the documents that hold each word. Keywords are settings, such as `text_column`."""
    chosen, job = _settings(settings)
    return count_idf(_distinct_rows(df, chosen, job), chosen, job.max_idf_words)


def segment_corpus(df: DataFrame, idf: Idf | str | None = None, **settings: Any) -> CorpusTables:
    """Segment a DataFrame of `id` and `text`, by its own IDF unless a table or a path is given."""
    chosen, job = _settings(settings)
    Segmenter(chosen)  # a wrong model or tokenizer fails before any pass
    rows = _distinct_rows(df, chosen, job)
    if idf is None:
        idf = count_idf(rows, chosen, job.max_idf_words)
    elif not isinstance(idf, Idf):
        idf = read_idf(ArrowFolder(idf))
    return CorpusTables(Segmented(rows, Segmenter(chosen, idf)), idf)


def _settings(keywords: dict[str, Any]) -> tuple[Settings, JobSettings]:
    settings, job = load_settings(None, keywords)
    language_code(settings.language)
    if others := sorted(keywords.keys() & vars(job).keys() - set(_FRAME_SETTINGS)):
        raise SettingsError(f"{others[0]} is a setting of `hacseg run`, not of a DataFrame")
    if settings.format in ("markdown", "html"):
        return load_settings(None, keywords | {"text_format": settings.format})
    return settings, job


def _distinct_rows(df: DataFrame, settings: Settings, job: JobSettings) -> DataFrame:
    if not isinstance(df, DataFrame):
        raise InputError(f"expected a Spark DataFrame, not {type(df).__name__}")
    return distinct_rows(rows_from_frame(df, settings, job))
