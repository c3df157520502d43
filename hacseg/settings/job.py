"""The settings of a job over a collection, by what they decide."""

from dataclasses import dataclass

from hacseg.settings.fields import check_fields, setting


@dataclass(frozen=True, kw_only=True)
class ColumnSettings:
    """How a row of the input becomes a document."""

    id_column: str = setting("id", "the input column with each document's id")
    text_column: str = setting("text", "the input column with each document's text")
    text_format: str = setting(
        "text", "what the text column holds", choices=("text", "markdown", "html")
    )
    language_column: str | None = setting(None, "the input column with each document's language")
    metadata_columns: tuple[str, ...] = setting((), "input columns to copy into the output")


@dataclass(frozen=True, kw_only=True)
class LocationSettings:
    """Which files a job reads, and where it writes."""

    input: str | None = setting(None, "a file, folder, glob or catalog table")
    output: str | None = setting(None, "the folder that holds the runs")
    include: tuple[str, ...] = setting((), "read only the files that match one of these globs")
    exclude: tuple[str, ...] = setting((), "leave out the files that match one of these globs")


@dataclass(frozen=True, kw_only=True)
class IdfSettings:
    """Which IDF table a run uses."""

    idf: str | None = setting(None, "use this IDF table: a run, or what `hacseg idf` wrote")
    max_idf_words: int = setting(1_000_000, "keep this many of the commonest words", at_least=1)
    refresh_idf: bool = setting(False, "count the IDF again tonight")
    idf_refresh_share: float = setting(
        0.2, "count the IDF again once this share of the corpus has changed", at_least=0
    )


@dataclass(frozen=True, kw_only=True)
class HistorySettings:
    """What a run takes from the last one, when it refuses to publish, and which runs stay."""

    append: bool = setting(False, "the input holds only arrivals; remove nothing")
    full: bool = setting(False, "read and segment every document again")
    allow_empty: bool = setting(False, "publish even if the input is empty")
    allow_shrink: bool = setting(False, "publish even if most of the last run's ids are gone")
    allow_rejects: bool = setting(False, "publish even if most of the input is rejected")
    keep_runs: int = setting(7, "keep this many of the latest runs", at_least=1)
    keep_hours: float = setting(48.0, "also keep every run younger than this", at_least=0)


@dataclass(frozen=True, kw_only=True)
class JobSettings(HistorySettings, IdfSettings, ColumnSettings, LocationSettings):
    """All of the above, since flags and TOML keys are flat."""

    def __post_init__(self) -> None:
        check_fields(self)
