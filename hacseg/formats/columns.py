"""Finding the job's columns among an input's."""

from collections.abc import Collection, Iterable
from urllib.parse import unquote

from hacseg.errors import InputError, SettingsError
from hacseg.settings import JobSettings
from hacseg.text.document import INPUT_SCHEMA

NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__"


class ColumnError(InputError):
    """An input lacks a column that the settings name."""


def wanted_columns(job: JobSettings) -> list[str]:
    """The id and text columns, then the optional ones."""
    return [job.id_column, job.text_column, *optional_columns(job)]


def optional_columns(job: JobSettings) -> list[str]:
    """The columns that may be null, or come from a `name=value` folder."""
    return [*filter(None, [job.language_column]), *job.metadata_columns]


def has_wanted_columns(names: Iterable[str], job: JobSettings) -> bool:
    folded = {name.strip().casefold() for name in names}
    return all(name.casefold() in folded for name in wanted_columns(job))


def metadata_fields(job: JobSettings) -> list[str]:
    """The metadata columns' names in input rows, where `source` and the like are taken."""
    names = [
        f"metadata_{name}" if name.casefold() in INPUT_SCHEMA.names else name
        for name in job.metadata_columns
    ]
    if len({name.casefold() for name in names}) < len(names):
        raise SettingsError(f"a metadata column is named twice among {', '.join(names)}")
    return names


def find_column(wanted: str, names: Collection[str]) -> str | None:
    """The name itself, or else the one that differs only in case or surrounding space."""
    matches = [name for name in names if name == wanted] or [
        name for name in names if name.strip().casefold() == wanted.casefold()
    ]
    if len(matches) > 1:
        raise ColumnError(f"several columns could be {wanted!r}: {', '.join(matches)}")
    return matches[0] if matches else None


def require_columns(wanted: Iterable[str], names: Collection[str]) -> None:
    missing = [repr(name) for name in wanted if find_column(name, names) is None]
    if missing:
        found = ", ".join(" ".join(name.split())[:40] for name in list(names)[:30]) or "none"
        raise ColumnError(f"no column {' or '.join(missing)}; the columns found are: {found}")


def folder_values(source: str) -> dict[str, str | None]:
    """The values of the `name=value` folders on a file's path, as Hive and Spark write them."""
    pairs = (folder.partition("=") for folder in source.split("/")[:-1])
    return {
        name.casefold(): None if value == NULL_FOLDER else unquote(value)
        for name, equals, value in pairs
        if equals
    }
