"""Which format a file's name stands for, and which files a folder holds."""

import os
from collections.abc import Iterator
from pathlib import Path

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
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # a link back up the tree
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and format_of(name):
                yield Path(parent, name)
