"""The files of an input, each with its format and stamp, and those that are passed over."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from hacseg.errors import InputError
from hacseg.formats.names import format_of, is_hidden
from hacseg.settings import FILE_FORMATS, JobSettings, Settings
from hacseg.store.folders import Entry, WritableFolder

_TABLE_MARKERS = {"_delta_log": "Delta", ".hoodie": "Hudi"}
_MEDIA = re.compile(r"\.(png|jpe?g|gif|svg|webp|ico|bmp|tiff?|mp[34]|wav|mov|zip|crc)$", re.I)
_HADOOP_MARKER = re.compile(r"_SUCCESS|\..*\.crc|_(started|committed)_\w+")
_OUTPUT_PARTS = ("runs", "commits", "current")
# Clocks tick coarsely, so a file changed this recently could change again and keep its times.
_UNSURE_SECONDS = 2


class File(NamedTuple):
    source: str  # the path under the listing's folder
    size: int
    format: str
    stamp: str | None = None  # the same on another night only if the file is


class Listing(NamedTuple):
    folder: WritableFolder
    files: list[File]
    skipped: dict[str, str]  # the reason for each source; a folder's ends with a slash


def list_files(
    root: WritableFolder, output: WritableFolder | None, settings: Settings, job: JobSettings
) -> Listing | None:
    """The files at a path or glob, leaving out the job's output. None if nothing is there."""
    listed_at, entry = time.time(), root.entry()
    if entry and entry.kind != "folder":
        parent, _, name = root.location.rpartition("/")
        format = settings.format or format_of(name, settings)
        if entry.kind == "broken link":
            return None
        if format is None:
            raise InputError(f"the name of {root.location} does not tell its format: set format")
        return Listing(root.at(parent), [_file(name, entry, format, listed_at)], {})

    folder, starts = (root, list(_children(root, ""))) if entry else _expand_glob(root)
    if not entry and not starts:
        return None
    entries, skipped = _walk(folder, starts, _own_folders(folder, output), job)
    formats = _formats(entries, settings)
    files = []
    for source, entry in sorted(entries.items()):
        if reason := _reason_to_skip(source, entry, formats[source], job):
            skipped[source] = reason
        else:
            files.append(_file(source, entry, formats[source] or "", listed_at))
    _refuse_table_formats(folder, files)
    return Listing(folder, files, skipped)


def unreachable_sources(listing: Listing, sources: Sequence[str]) -> list[str]:
    """Of the last run's sources that tonight lacks, the folders that are now broken links."""
    folders = {source[: slash.start()] for source in sources for slash in re.finditer("/", source)}
    if listing.folder.local_path is None:
        return []
    entries = {folder: listing.folder.entry(folder) for folder in folders}
    return [f"{name}/" for name, entry in entries.items() if entry and entry.kind == "broken link"]


def _file(source: str, entry: Entry, format: str, listed_at: float) -> File:
    is_sure = entry.kind == "file" and entry.changed < listed_at - _UNSURE_SECONDS
    stamp = f"{format} {entry.size} {entry.version}" if is_sure else None
    return File(source, entry.size, format, stamp)


def _children(folder: WritableFolder, prefix: str) -> Iterator[tuple[str, Entry]]:
    try:
        return ((prefix + entry.name, entry) for entry in folder.entries(prefix))
    except OSError as error:
        raise InputError(f"cannot list {folder.location}/{prefix}: {error}") from error


def _expand_glob(pattern: WritableFolder) -> tuple[WritableFolder, list[tuple[str, Entry]]]:
    """The deepest folder that a pattern names literally, and its matches under that."""
    folder = pattern
    while re.search(r"[*?\[{]", folder.location) and folder.entry() is None:
        folder = folder.at(folder.location.rpartition("/")[0])
    rest = pattern.location[len(folder.location) :].strip("/")

    def matches(prefix: str, parts: list[str]) -> Iterator[tuple[str, Entry]]:
        if parts[0] == "**" and parts[1:]:
            yield from matches(prefix, parts[1:])
        for source, entry in _children(folder, prefix):
            if fnmatchcase(entry.name, parts[0]):
                if not parts[1:]:
                    yield source, entry
                elif entry.kind == "folder" and not is_hidden(entry.name):
                    yield from matches(f"{source}/", parts if parts[0] == "**" else parts[1:])

    choices = _without_braces(rest) if rest else []
    return folder, [match for choice in choices for match in matches("", choice.split("/"))]


def _without_braces(pattern: str) -> list[str]:
    choice = re.search(r"\{([^{}]*)\}", pattern)
    if choice is None:
        return [pattern]
    patterns = (pattern.replace(choice[0], option, 1) for option in choice[1].split(","))
    return [plain for expanded in patterns for plain in _without_braces(expanded)]


def _own_folders(folder: WritableFolder, output: WritableFolder | None) -> tuple[str, ...]:
    """The folders under the input that the job writes, each ending with a slash."""
    if output is None:
        return ()
    inside, own = (
        (os.path.realpath(each.location) if each.local_path else each.location).rstrip("/") + "/"
        for each in (folder, output)
    )
    if own == inside:
        return tuple(f"{part}/" for part in _OUTPUT_PARTS)
    return (own.removeprefix(inside),) if own.startswith(inside) else ()


def _walk(
    folder: WritableFolder, starts: list[tuple[str, Entry]], own: tuple[str, ...], job: JobSettings
) -> tuple[dict[str, Entry], dict[str, str]]:
    """All that is no folder, and the reason for each file or folder that is not looked at."""
    entries, skipped, pending = {}, {}, list(starts)
    while pending:
        source, entry = pending.pop()
        if f"{source}/".startswith(own) or _HADOOP_MARKER.fullmatch(entry.name):
            continue
        shown = f"{source}/" if entry.kind == "folder" else source
        if is_hidden(entry.name):
            skipped[shown] = "hidden"
        elif job.exclude and _matches(source, job.exclude):
            skipped[shown] = "matches `exclude`"
        elif entry.kind == "folder":
            pending += _children(folder, shown)
        else:
            entries[source] = entry
    return entries, skipped


def _matches(source: str, globs: Sequence[str]) -> bool:
    """Whether a glob matches the path or a folder on it. One without a slash matches any name."""
    names = source.split("/")
    paths = ["/".join(names[: depth + 1]) for depth in range(len(names))]
    return any(
        fnmatchcase(candidate, form.strip("/"))
        for glob in globs
        for plain in _without_braces(glob.removeprefix("./"))
        for form in {plain, plain.replace("**/", "")}
        for candidate in (paths if "/" in plain.rstrip("/") else names)
    )


def _formats(entries: dict[str, Entry], settings: Settings) -> dict[str, str | None]:
    by_name = {source: format_of(source, settings) for source in entries}
    given = settings.format
    if given is None:
        return by_name
    # A README beside Parquet files is no Parquet file, but `.html` files may be read as text.
    alike = {given, None, "text" if given == "markdown" else None}
    names_count = given in by_name.values()
    return {
        source: None if (names_count and own not in alike) or _MEDIA.search(source) else given
        for source, own in by_name.items()
    }


def _reason_to_skip(source: str, entry: Entry, format: str | None, job: JobSettings) -> str | None:
    if entry.kind != "file" and (entry.kind != "broken link" or format is None):
        return f"a {entry.kind}"
    if job.include and not _matches(source, job.include):
        return "does not match `include`"
    if format is None:
        return "not of a format that is read"
    # Spark's rule: `_temporary/` holds no rows, but the partition folder `_day=1/` does.
    if format not in FILE_FORMATS and re.search(r"(^|/)_[^/=]*(/|$)", source):
        return "a file of rows under a name that starts with `_`"
    return None


def _refuse_table_formats(folder: WritableFolder, files: list[File]) -> None:
    """The folder of a Delta, Hudi or Iceberg table keeps the files of deleted rows."""
    parquet = (f"{folder.location}/{file.source}" for file in files if file.format == "parquet")
    parents = {path.rpartition("/")[0] for path in parquet}
    above = {path[: slash.start()] for path in parents for slash in re.finditer("/|$", path)}
    for path in sorted(above):
        name = path.rpartition("/")[2]
        if not name or "=" in name or name.endswith(":"):
            continue  # a table's root is neither a partition nor a file system's root
        try:
            root = folder.at(path)
            kinds = [kind for marker, kind in _TABLE_MARKERS.items() if root.entry(marker)]
            if f"{path}/data" in above and ".metadata.json" in "/".join(root.names("metadata")):
                kinds.append("Iceberg")
        except OSError:  # a folder above the input need not be readable
            continue
        if kinds:
            raise InputError(
                f"{folder.location} holds files of a table ({kinds[0]}), old ones included: "
                "register it in Spark's catalog and give its name as the input, with format table"
            )
