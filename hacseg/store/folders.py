"""The one interface to file systems, for the job's input and output and for readers."""

import contextlib
import io
import os
import re
import shutil
import stat
import uuid
from abc import ABC, abstractmethod
from pathlib import Path
from typing import IO, Literal, NamedTuple

import pyarrow as pa
from pyarrow import fs

from hacseg.errors import InputError


class Entry(NamedTuple):
    """What a name in a folder stands for. `version` differs whenever a file's content does."""

    name: str
    kind: Literal["file", "folder", "broken link", "link to a parent folder", "special file"]
    size: int = 0
    changed: float = 0  # seconds since 1970
    version: str = ""


class Folder(ABC):
    """A folder on some file system. Paths are relative to it, and failures are `OSError`s."""

    location: str
    local_path: Path | None = None

    @abstractmethod
    def entry(self, path: str = "") -> Entry | None: ...

    @abstractmethod
    def entries(self, path: str = "") -> list[Entry]:
        """What a subfolder holds; nothing if it is missing or a file."""

    @abstractmethod
    def open(self, path: str = "") -> IO[bytes]: ...

    def is_folder(self, path: str = "") -> bool:
        entry = self.entry(path)
        return entry is not None and entry.kind == "folder"

    def names(self, path: str = "") -> list[str]:
        return sorted(entry.name for entry in self.entries(path))

    def read(self, path: str = "") -> bytes:
        with self.open(path) as stream:
            return stream.read()


class WritableFolder(Folder):
    """A folder that Spark reaches too. Writing makes any missing parent folders."""

    @abstractmethod
    def at(self, location: str) -> "WritableFolder":
        """Another folder of the same file system."""

    @abstractmethod
    def address(self, path: str) -> str:
        """The path as Spark's readers and writers take it."""

    @abstractmethod
    def write(self, path: str, data: bytes) -> None: ...

    @abstractmethod
    def create(self, path: str, data: bytes) -> bool:
        """Write a file, whole and durably, only if it is absent. Of two callers one gets False."""

    @abstractmethod
    def move(self, path: str, target: str) -> None:
        """Rename a file to a name that is free."""

    @abstractmethod
    def delete(self, path: str) -> None:
        """Remove a file or a whole subfolder, if it is there."""

    def link(self, path: str, target: str) -> bool:
        """Give a file a second name, where the file system can."""
        return False

    def sync(self, path: str) -> None:
        """Make a file, or a folder's list of names, outlast a power cut."""


class ArrowFolder(Folder):
    """For readers: a local folder, or one at any URI that pyarrow opens."""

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
        if isinstance(self.filesystem, fs.LocalFileSystem):
            self.local_path = Path(self.root).expanduser().resolve()
            self.root = self.local_path.as_posix()

    def path(self, path: str) -> str:
        """The path as the file system knows it."""
        return f"{self.root.rstrip('/')}/{path}".rstrip("/")

    def entry(self, path: str = "") -> Entry | None:
        info = self.filesystem.get_file_info(self.path(path))
        return None if info.type == fs.FileType.NotFound else _arrow_entry(info)

    def entries(self, path: str = "") -> list[Entry]:
        if not self.is_folder(path):
            return []
        selector = fs.FileSelector(self.path(path), allow_not_found=True)
        return list(map(_arrow_entry, self.filesystem.get_file_info(selector)))

    def open(self, path: str = "") -> IO[bytes]:
        return io.BufferedReader(self.filesystem.open_input_file(self.path(path)))


class LocalFolder(WritableFolder):
    """Hadoop's local file system is slow to list, fails on a colon, and has no links or sync."""

    local_path: Path

    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.location = os.path.abspath(Path(location).expanduser())  # noqa: PTH100
        self.local_path = Path(self.location)

    def at(self, location: str) -> "LocalFolder":
        return LocalFolder(location or "/")

    def address(self, path: str) -> str:
        return f"file:{self.local_path / path}"

    def entry(self, path: str = "") -> Entry | None:
        return _local_entry(str(self.local_path / path))

    def entries(self, path: str = "") -> list[Entry]:
        try:
            with os.scandir(self.local_path / path) as found:
                entries = (_local_entry(item.path, item.is_symlink()) for item in found)
                return [entry for entry in entries if entry]
        except (FileNotFoundError, NotADirectoryError):
            return []

    def open(self, path: str = "") -> IO[bytes]:
        return (self.local_path / path).open("rb")

    def write(self, path: str, data: bytes) -> None:
        self._with_parent(path).write_bytes(data)

    def create(self, path: str, data: bytes) -> bool:
        partial = partial_name(path)
        try:
            self.write(partial, data)
            self.sync(partial)
            if not self.link(partial, path):  # the name is taken, or there are no hard links
                with self._with_parent(path).open("xb") as file:
                    file.write(data)
                self.sync(path)
        except FileExistsError:
            return False
        finally:
            self.delete(partial)
        self.sync(path.rpartition("/")[0])
        return True

    def move(self, path: str, target: str) -> None:
        (self.local_path / path).rename(self._with_parent(target))

    def delete(self, path: str) -> None:
        target = self.local_path / path
        with contextlib.suppress(FileNotFoundError):
            if target.is_dir() and not target.is_symlink():
                shutil.rmtree(target)
            else:
                target.unlink()

    def link(self, path: str, target: str) -> bool:
        try:
            self._with_parent(target).hardlink_to(self.local_path / path)
        except OSError:
            return False
        return True

    def sync(self, path: str) -> None:
        if os.name == "posix":  # Windows syncs neither a folder nor a file opened for reading
            descriptor = os.open(self.local_path / path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def _with_parent(self, path: str) -> Path:
        (self.local_path / path).parent.mkdir(parents=True, exist_ok=True)
        return self.local_path / path


def partial_name(path: str) -> str:
    """A name beside `path` for a file that is still being written."""
    folder, slash, name = path.rpartition("/")
    return f"{folder}{slash}_{name}.{uuid.uuid4().hex}"


def parquet_files(folder: Folder, path: str) -> list[Entry]:
    files = (entry for entry in folder.entries(path) if entry.name.endswith(".parquet"))
    return sorted(file for file in files if not file.name.startswith((".", "_")))


def without_secrets(text: str) -> str:
    """For messages and commit files: URIs without their `key:secret@`."""
    return re.sub(r"(?<=://)[^/@:\s]+:(?!\d+/)[^@\s]+@", "", text)


def literal_glob(path: str) -> str:
    """The pattern with which Spark reads exactly this path."""
    return re.sub(r"([][{}*?\\])", r"\\\1", path)


def _arrow_entry(info: fs.FileInfo) -> Entry:
    return Entry(info.base_name, "file" if info.is_file else "folder", info.size or 0)


def _local_entry(path: str, is_link: bool = False) -> Entry | None:
    """Takes a str, since making a Path costs more than the call to the system."""
    name = path.rpartition(os.sep)[2]
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError as error:
        if Path(path).is_symlink():
            return Entry(name, "broken link")
        if isinstance(error, FileNotFoundError | NotADirectoryError):
            return None
        raise
    if stat.S_ISREG(status.st_mode):
        version = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        return Entry(name, "file", status.st_size, status.st_ctime, version)
    if not stat.S_ISDIR(status.st_mode):
        return Entry(name, "special file")
    leads_up = is_link and any(parent.samefile(path) for parent in Path(path).parents)
    return Entry(name, "link to a parent folder" if leads_up else "folder")
