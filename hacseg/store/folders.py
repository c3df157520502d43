"""The few file operations that runs and commits need."""

import contextlib
import os
import re
from pathlib import Path
from typing import Protocol

import pyarrow as pa
from pyarrow import fs

from hacseg.errors import InputError


class Folder(Protocol):
    """A folder on some file system. Paths are relative to it, and failures are `OSError`s."""

    location: str
    local_path: Path | None

    def is_folder(self, path: str = "") -> bool: ...

    def names(self, path: str = "") -> list[str]:
        """A subfolder's entries; none if it is missing or a file."""

    def read(self, path: str = "") -> bytes: ...

    def write(self, path: str, data: bytes) -> None: ...

    def move(self, path: str, target: str) -> None: ...

    def delete(self, path: str) -> None:
        """Remove a file or a whole subfolder, if it is there."""


class ArrowFolder:
    """A local folder, or one at any URI that pyarrow reads."""

    def __init__(
        self, location: str | os.PathLike[str], filesystem: fs.FileSystem | None = None
    ) -> None:
        self.root = os.fspath(location)
        self.location = without_secrets(self.root)
        if filesystem:
            self.root = self.location.rpartition("://")[2]
        elif re.match(r"\w[\w+.-]*://|file:/", self.location):
            try:
                uri = re.sub("^s3a:", "s3:", self.root)
                filesystem, self.root = fs.FileSystem.from_uri(uri)
            except pa.ArrowException as error:
                raise InputError(without_secrets(f"cannot open {location}: {error}")) from None
        self.filesystem = filesystem or fs.LocalFileSystem()
        self.local_path = None
        if isinstance(self.filesystem, fs.LocalFileSystem):
            self.local_path = Path(self.root).expanduser().resolve()
            self.root = self.local_path.as_posix()

    def path(self, path: str) -> str:
        """The path as the file system knows it."""
        return f"{self.root.rstrip('/')}/{path}".rstrip("/")

    def is_folder(self, path: str = "") -> bool:
        return self.filesystem.get_file_info(self.path(path)).type == fs.FileType.Directory

    def names(self, path: str = "") -> list[str]:
        if not self.is_folder(path):
            return []
        entries = fs.FileSelector(self.path(path), allow_not_found=True)
        return sorted(entry.base_name for entry in self.filesystem.get_file_info(entries))

    def read(self, path: str = "") -> bytes:
        with self.filesystem.open_input_file(self.path(path)) as stream:
            return stream.read()

    def write(self, path: str, data: bytes) -> None:
        self._make_parent(path)
        with self.filesystem.open_output_stream(self.path(path), compression=None) as stream:
            stream.write(data)

    def move(self, path: str, target: str) -> None:
        self._make_parent(target)
        self.filesystem.move(self.path(path), self.path(target))

    def delete(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            if self.is_folder(path):
                self.filesystem.delete_dir(self.path(path))
            else:
                self.filesystem.delete_file(self.path(path))

    def _make_parent(self, path: str) -> None:
        self.filesystem.create_dir(self.path(path).rpartition("/")[0] or "/")


def parquet_files(folder: Folder, path: str) -> list[str]:
    """The paths of a table's files."""
    names = [name for name in folder.names(path) if re.fullmatch(r"[^._].*\.parquet", name)]
    return [f"{path}/{name}".lstrip("/") for name in names]


def without_secrets(text: str) -> str:
    """For messages and commit files: URIs without their `key:secret@`."""
    return re.sub(r"(?<=://)[^/@:\s]+:(?!\d+/)[^@\s]+@", "", text)


def literal_glob(path: str) -> str:
    """The pattern with which Spark reads exactly this path."""
    return re.sub(r"([][{}*?\\])", r"\\\1", path)
