"""The files of an input, each with its format."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hacseg.errors import InputError
from hacseg.formats import format_of
from hacseg.formats.names import is_hidden
from hacseg.settings import FILE_FORMATS
from hacseg.spark.sources.disks import Disk

_TABLE_MARKERS = {"_delta_log": "Delta", ".hoodie": "Hudi"}
_ICEBERG_METADATA = re.compile(r"(^|/)metadata/[^/]*\.metadata\.json(\.gz)?$")
_MEDIA = re.compile(
    r"\.(png|jpe?g|gif|svg|webp|ico|bmp|tiff?|mp[34]|wav|mov|zip|crc)$", re.IGNORECASE
)
_OUTPUT_PARTS = ("runs", "commits", "current")


class File(NamedTuple):
    source: str  # the path under the listing's base
    size: int
    format: str


class Listing(NamedTuple):
    disk: Disk
    base: str  # ends with a slash
    files: list[File]
    skipped: int


def list_input(disk: Disk, path: str, format: str | None, output: str | None) -> Listing | None:
    """The files at a path or glob, leaving out the job's output. None if nothing is there."""
    size = disk.size(path)
    if size is not None and not disk.is_folder(path):
        base, _, name = path.rpartition("/")
        told = format or format_of(name)
        if told is None:
            raise InputError(f"the name of {path} does not tell its format: set format")
        return Listing(disk, base + "/", [File(name, size, told)], 0)

    base, starts = (path, [""]) if size is not None else _expand(disk, path)
    if not starts:
        return None
    base = base.removesuffix("/") + "/"
    excluded = _output_sources(disk, base, output)
    sizes: dict[str, int] = {}
    for start in starts:
        if not f"{start}/".startswith(excluded) and not any(map(is_hidden, start.split("/"))):
            sizes.update(_walk(disk, base, start, excluded))
    listing = _choose(disk, base, sizes, format)
    _refuse_tables(listing, sizes)
    return listing


def _expand(disk: Disk, pattern: str) -> tuple[str, list[str]]:
    """The deepest folder that the pattern names literally, and its matches under that."""
    base = pattern
    while re.search(r"[*?\[{]", base) and disk.size(base) is None:
        base = base.rpartition("/")[0]
    if base == pattern:
        return base, []
    return base, [match.rstrip("/") for match in disk.glob(base or "/", pattern[len(base) + 1 :])]


def _output_sources(disk: Disk, base: str, output: str | None) -> tuple[str, ...]:
    """The folders under `base` that the job writes, each ending with a slash."""
    if output is None:
        return ()
    inside = disk.canonical(base).removesuffix("/") + "/"
    output = disk.canonical(output).removesuffix("/") + "/"
    if output == inside:
        return tuple(f"{part}/" for part in _OUTPUT_PARTS)
    return (output.removeprefix(inside),) if output.startswith(inside) else ()


def _walk(
    disk: Disk, base: str, start: str, excluded: tuple[str, ...]
) -> Iterator[tuple[str, int]]:
    if start and not disk.is_folder(base + start):
        yield start, disk.size(base + start) or 0
        return
    pending = [f"{start}/" if start else ""]
    while pending:
        folder = pending.pop()
        for name, is_folder, size in disk.children(base + folder):
            if not is_folder:
                yield folder + name, size
            elif f"{folder}{name}/" not in excluded:
                pending.append(f"{folder}{name}/")


def _choose(disk: Disk, base: str, sizes: dict[str, int], format: str | None) -> Listing:
    """Give each file its format, or count it as skipped."""
    told = {source: format_of(source) for source in sorted(sizes)}
    # A README beside Parquet files is no Parquet file, but `.html` files may be read as text.
    keeps_to_names = format in told.values()
    files = []
    skipped = 0
    for source, own in told.items():
        chosen = format or own
        if chosen not in FILE_FORMATS and "/_" in f"/{source}" and _is_bookkeeping(source):
            continue
        is_other = (
            format
            and keeps_to_names
            and own not in (format, None)
            and (own, format) != ("text", "markdown")
        )
        if chosen is None or is_other or (format and _MEDIA.search(source)):
            skipped += 1
        else:
            files.append(File(source, sizes[source], chosen))
    return Listing(disk, base, files, skipped)


def _is_bookkeeping(source: str) -> bool:
    """Spark's rule: `_SUCCESS` and `_temporary/`, but not the partition folder `_day=1/`."""
    return any(part.startswith("_") and "=" not in part for part in source.split("/"))


def _refuse_tables(listing: Listing, sizes: dict[str, int]) -> None:
    """A table's folder keeps the files of deleted and outdated rows."""
    disk, base, files, _ = listing
    folders = {
        (base + file.source).rpartition("/")[0] for file in files if file.format == "parquet"
    }
    if not folders:
        return
    kind = "Iceberg" if any(map(_ICEBERG_METADATA.search, sizes)) else None
    around = {folder[: slash.start()] for folder in folders for slash in re.finditer("/|$", folder)}
    # A table's root is neither a partition nor a file system's root.
    for folder in sorted(around):
        name = folder.rpartition("/")[2]
        if kind or not name or "=" in name or name.endswith(":"):
            continue
        for marker, table in _TABLE_MARKERS.items():
            kind = table if _has(disk, f"{folder}/{marker}") else kind
        if f"{folder}/data" in around and _has(disk, f"{folder}/metadata"):
            kind = "Iceberg" if disk.glob(f"{folder}/metadata", "*.metadata.json") else kind
    if kind:
        raise InputError(
            f"{base} holds files of a table ({kind}), old ones included: register it in Spark's "
            "catalog and give its name as the input, with format table"
        )


def _has(disk: Disk, path: str) -> bool:
    try:
        return disk.size(path) is not None
    except InputError:  # a folder above the input need not be readable
        return False
