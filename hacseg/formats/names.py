"""Which format a file's name stands for, and which files a folder holds."""

import os
from collections.abc import Iterator
from pathlib import Path

from hacseg.errors import InputError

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
    "parquet": "parquet",
    "pq": "parquet",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "json": "jsonl",  # what Spark calls the JSON Lines that it writes
    "csv": "csv",
    "tsv": "tsv",
}


def format_of(name: str | os.PathLike[str]) -> str | None:
    """The format that a name's suffix stands for, in any case and before any `.gz`."""
    _, dot, suffix = os.fspath(name).lower().removesuffix(".gz").rpartition(".")
    return FORMAT_OF_SUFFIX.get(suffix) if dot else None


def list_files(folder: str | os.PathLike[str]) -> Iterator[Path]:
    """Every file of a known format under a folder, in a fixed order, without `.` paths."""
    for name, is_folder, _ in sorted(children(os.fspath(folder))):
        if is_folder:
            yield from list_files(Path(folder, name))
        elif format_of(name):
            yield Path(folder, name)


def children(folder: str) -> Iterator[tuple[str, bool, int]]:
    """The name, whether it is a folder, and the size of what a local folder holds.

    Left out are `.` names, Word's lock files, pipes, and links that lead back up the tree.
    """
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if is_hidden(entry.name):
                    continue
                if entry.is_file():
                    yield entry.name, False, entry.stat().st_size
                elif not entry.is_dir():
                    if entry.is_symlink() and not Path(entry).exists():
                        yield entry.name, False, 0  # reading it will say what is wrong
                elif not (entry.is_symlink() and _leads_up(Path(entry))):
                    yield entry.name, True, 0
    except OSError as error:
        raise InputError(f"cannot list {folder}: {error.strerror}") from error


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))


def _leads_up(link: Path) -> bool:
    return any(link.samefile(parent) for parent in link.absolute().parents)
