"""Every setting with its default. Keywords, flags and TOML keys all come from these fields."""

import difflib
import os
import tomllib
import typing
from collections.abc import Collection, Mapping
from dataclasses import Field, dataclass, field, fields
from pathlib import Path
from typing import Any

from hacseg.errors import SettingsError

FILE_FORMATS = ("text", "markdown", "html", "docx", "pdf")
ROW_FORMATS = ("parquet", "jsonl", "csv", "tsv")


def _setting(default: Any, help: str, **limits: Any) -> Any:
    """A field with its help line and limits: `choices`, `at_least`, `above` or `at_most`."""
    return field(default=default, metadata={"help": help, **limits})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What decides a document's result."""

    method: str = _setting("learned", "the proximity test", choices=("learned", "paper"))
    model: str | None = _setting(None, "a model file from `hacseg train`")
    language: str = _setting("en", "ISO 639 code or English name; picks the stemmer")
    unit: str = _setting(
        "auto", "the tree's leaves", choices=("auto", "paragraph", "line", "sentence")
    )
    headings: bool = _setting(True, "make the author's headings sections")
    granularity: float = _setting(1.0, "2 gives twice as many segments, 0.5 half as many", above=0)
    n_segments: int | None = _setting(None, "cut into exactly this many segments", at_least=1)
    max_levels: int = _setting(3, "the most levels of inferred sections", at_least=1, at_most=100)
    tagger: str = _setting("lexicon", "the open-class filter", choices=("lexicon", "nltk"))
    notch_size: int = _setting(1, "the paper's n", at_least=1)
    cliff_share: float = _setting(0.2, "the paper's m, as a share of the root's height", at_least=0)

    max_chars: int | None = _setting(None, "cut chunks of at most this many characters", at_least=1)
    max_tokens: int | None = _setting(None, "cut chunks of at most this many tokens", at_least=1)
    tokenizer: str | None = _setting(None, "a Hugging Face name or the path of a tokenizer.json")
    min_size: int | None = _setting(
        None, "the smallest chunk wanted, in the cap's unit", at_least=0
    )
    overlap: int = _setting(0, "how much of the previous chunk to repeat", at_least=0)
    heading_prefix: bool = _setting(False, "open each chunk's text with its heading path")

    format: str | None = _setting(
        None,
        "the input's format, where file names do not tell it",
        choices=(*FILE_FORMATS, *ROW_FORMATS, "table"),
    )
    encoding: str | None = _setting(None, "of files that are not Unicode or Windows-1252")
    max_document_mb: float = _setting(
        100.0, "refuse a document with more text than this", above=0, at_most=1000
    )

    def __post_init__(self) -> None:
        _check_fields(self)

    @property
    def max_document_bytes(self) -> int:
        return int(self.max_document_mb * 1_000_000)

    @property
    def too_large(self) -> str:
        """The reason given for a document past the size limit."""
        return f"larger than the limit of {self.max_document_mb:g} MB (max_document_mb)"

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Settings":
        """Settings from a caller's keywords; an unknown one is refused with the nearest known."""
        _check_known(keywords, [setting.name for setting in fields(cls)])
        return cls(**keywords)


@dataclass(frozen=True, kw_only=True)
class JobSettings:
    """Where a job reads and writes, and how it treats earlier runs."""

    input: str | None = _setting(None, "a file, folder, glob or catalog table")
    output: str | None = _setting(None, "the folder that holds the runs")
    id_column: str = _setting("id", "the input column with each document's id")
    text_column: str = _setting("text", "the input column with each document's text")
    text_format: str = _setting(
        "text", "what the text column holds", choices=("text", "markdown", "html")
    )
    language_column: str | None = _setting(None, "the input column with each document's language")
    metadata_columns: tuple[str, ...] = _setting((), "input columns to copy into the output")

    idf: str | None = _setting(None, "use this IDF table: a run, or what `hacseg idf` wrote")
    max_idf_words: int = _setting(1_000_000, "keep this many of the commonest words", at_least=1)
    refresh_idf: bool = _setting(False, "count the IDF again tonight")
    idf_refresh_share: float = _setting(
        0.2, "count the IDF again once this share of the corpus has changed", at_least=0
    )

    append: bool = _setting(False, "the input holds only arrivals; remove nothing")
    full: bool = _setting(False, "segment every document again")
    allow_empty: bool = _setting(False, "publish even if the input is empty")
    allow_shrink: bool = _setting(False, "publish even if most of the last run's ids are gone")
    allow_rejects: bool = _setting(False, "publish even if most of the input is rejected")
    keep_runs: int = _setting(7, "keep this many of the latest runs", at_least=1)
    keep_hours: float = _setting(48.0, "also keep every run younger than this", at_least=0)

    def __post_init__(self) -> None:
        _check_fields(self)


def load_settings(config: str | None, flags: Mapping[str, Any]) -> tuple[Settings, JobSettings]:
    """Settings from a TOML file, overridden by flags."""
    values = {**(_read_toml(config) if config else {}), **flags}
    for_documents, for_job = ([s.name for s in fields(kind)] for kind in (Settings, JobSettings))
    _check_known(values, [*for_documents, *for_job])
    return (
        Settings(**{name: values[name] for name in for_documents if name in values}),
        JobSettings(**{name: values[name] for name in for_job if name in values}),
    )


def value_type(setting: Field) -> type:
    """The type of a setting's value when it has one: `int` for `int | None`."""
    if typing.get_origin(setting.type) is tuple:
        return tuple
    return (typing.get_args(setting.type) or (setting.type,))[0]  # type: ignore[return-value]


def _read_toml(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"cannot read the configuration {path}: {error}") from error


def _check_known(names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise SettingsError(f"unknown setting {name!r}; did you mean {nearest!r}?")


def _check_fields(settings: Any) -> None:
    for setting in fields(settings):
        value = getattr(settings, setting.name)
        if value is not setting.default:
            value = _converted(setting.name, value, value_type(setting))
            _check_limits(setting.name, value, setting.metadata)
            object.__setattr__(settings, setting.name, value)


def _converted(name: str, value: Any, wanted: type) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif hasattr(value, "item"):  # a numpy scalar
        value = value.item()
    if (wanted, type(value)) in ((float, int), (tuple, list)):
        value = wanted(value)
    if type(value) is not wanted:
        kind = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}
        raise SettingsError(f"{name} must be {kind.get(wanted, 'a list')}, not {value!r}")
    return value


def _check_limits(name: str, value: Any, limits: Mapping[str, Any]) -> None:
    if "choices" in limits and value not in limits["choices"]:
        raise SettingsError(f"{name} must be one of {', '.join(limits['choices'])}, not {value!r}")
    if "at_least" in limits and not value >= limits["at_least"]:
        raise SettingsError(f"{name} must be at least {limits['at_least']}, not {value}")
    if "above" in limits and not value > limits["above"]:
        raise SettingsError(f"{name} must be above {limits['above']}, not {value}")
    if "at_most" in limits and not value <= limits["at_most"]:
        raise SettingsError(f"{name} must be at most {limits['at_most']}, not {value}")
