"""Which format a file's name stands for, and which files a folder holds."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from hacseg.errors import InputError
from hacseg.settings import Settings

COMPRESSION_SUFFIXES = ("gz", "zst", "zstd", "bz2")
FORMAT_OF_SUFFIX = {
    "txt": "text",
    "text": "text",
    "md": "markdown",
    "markdown": "markdown",
    "mdx": "markdown",
    "html": "html",
    "htm": "html",
    "xhtml": "html",
    "docx": "docx",
    "pdf": "pdf",
    "rst": "rst",
    "epub": "epub",
    "xml": "jats",
    "nxml": "jats",  # PubMed Central's name
    "jats": "jats",
    "vtt": "vtt",
    "srt": "srt",
    "eml": "email",
    "parquet": "parquet",
    "pq": "parquet",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",  # what Spark calls the JSON Lines that it writes
    "csv": "csv",
    "tsv": "tsv",
}


def format_of(name: str | os.PathLike[str], settings: Settings | None = None) -> str | None:
    """The format that a name's suffix stands for, in any case and before `.gz` or the like.

    The `extensions` setting comes before the usual suffixes.
    """
    name = os.fspath(name).lower()
    stem, dot, suffix = name.rpartition(".")
    if dot and suffix in COMPRESSION_SUFFIXES:
        name = stem
    if settings and settings.extensions:
        for ending, format in _own_endings(settings.extensions):
            if name.endswith(ending):
                return format
    _, dot, suffix = name.rpartition(".")
    return FORMAT_OF_SUFFIX.get(suffix) if dot else None


@lru_cache
def _own_endings(extensions: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each ending with its format, longest first, so that `rst.txt` wins over `txt`."""
    pairs = (item.lower().partition("=") for item in extensions)
    endings = [("." + suffix.strip().lstrip("*."), format.strip()) for suffix, _, format in pairs]
    return sorted(endings, key=lambda pair: -len(pair[0]))


def list_files(folder: str | os.PathLike[str], settings: Settings | None = None) -> Iterator[Path]:
    """Every file of a known format under a folder, in a fixed order, without `.` paths."""
    for name, is_folder, _ in sorted(_children(os.fspath(folder))):
        if is_folder:
            yield from list_files(Path(folder, name), settings)
        elif format_of(name, settings):
            yield Path(folder, name)


def _children(folder: str) -> Iterator[tuple[str, bool, int]]:
    """The name, whether it is a folder, and the size of what a local folder holds.

    Left out are `.` names, Word's lock files, pipes, and links that lead back up the tree.
    """
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if is_hidden(entry.name):
                    continue
                if entry.is_symlink() and not os.path.exists(entry):  # noqa: PTH110
                    yield entry.name, False, 0  # a dangling or circular link: reading it says so
                elif entry.is_file():
                    yield entry.name, False, entry.stat().st_size
                elif entry.is_dir() and not (entry.is_symlink() and _leads_up(Path(entry))):
                    yield entry.name, True, 0
    except OSError as error:
        raise InputError(f"cannot list {folder}: {error.strerror}") from error


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))


def _leads_up(link: Path) -> bool:
    return any(link.samefile(parent) for parent in link.absolute().parents)
