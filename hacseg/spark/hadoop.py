"""Folders on any file system that Spark reaches, with Spark's own configuration and credentials."""

import io
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO, Any, TypeVar

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from hacseg.store.folders import Entry, LocalFolder, WritableFolder, partial_name, without_secrets

Result = TypeVar("Result")

_PAUSES = (0.5, 2)  # seconds before each new try of a read
_IF_ABSENT = "fs.option.create.conditional.overwrite"
_SETTLING_SECONDS = 3


class FileSystemError(OSError):
    """The file system failed, which says nothing about the file."""


def open_folder(spark: SparkSession, location: str) -> WritableFolder:
    jvm: Any = spark._jvm
    configuration = spark._jsparkSession.sessionState().newHadoopConf()
    has_scheme = re.match(r"[a-zA-Z][\w+.-]*:/", location)
    if not has_scheme and configuration.get("fs.defaultFS", "file:").startswith("file:"):
        return LocalFolder(location)
    with _os_errors(location):
        path = jvm.org.apache.hadoop.fs.Path(location)
        if path.toUri().getScheme() == "file":
            return LocalFolder(path.toUri().getPath())
        file_system = path.getFileSystem(configuration)
        return HadoopFolder(jvm, file_system, file_system.makeQualified(path).toString())


class HadoopFolder(WritableFolder):
    def __init__(self, jvm: Any, file_system: Any, location: str) -> None:
        self.location = location.rstrip("/")
        self._jvm, self._file_system = jvm, file_system
        self._java_path = jvm.org.apache.hadoop.fs.Path

    def at(self, location: str) -> "HadoopFolder":
        return HadoopFolder(self._jvm, self._file_system, location)

    def address(self, path: str) -> str:
        return f"{self.location}/{path}"

    def entry(self, path: str = "") -> Entry | None:
        try:
            status = self._retried(path, self._file_system.getFileStatus)
        except FileNotFoundError:
            return None
        return _entries(self._jvm, self._jvm.java.util.Collections.singleton(status), status)[0]

    def entries(self, path: str = "") -> list[Entry]:
        if not self.is_folder(path):
            return []
        statuses = self._retried(path, self._file_system.listStatus)
        return _entries(self._jvm, statuses, statuses[0]) if statuses else []

    def open(self, path: str = "") -> IO[bytes]:
        def read(start: int, count: int) -> bytes:
            def fetch(file: Any) -> bytes:
                stream = self._file_system.open(file)
                try:
                    stream.seek(start)
                    return self._jvm.org.apache.commons.io.IOUtils.toByteArray(stream, count)
                finally:
                    stream.close()

            return self._retried(path, fetch)

        size = self._retried(path, self._file_system.getFileStatus).getLen()
        return io.BufferedReader(_RangeReader(read, size), 1 << 16)

    def write(self, path: str, data: bytes) -> None:
        with _os_errors(self.address(path)):
            _fill(self._file_system.create(self._path(path), True), data)

    def create(self, path: str, data: bytes) -> bool:
        try:
            with _os_errors(self.address(path)):
                if self._file_system.hasPathCapability(self._path(path), _IF_ABSENT):
                    builder = self._file_system.createFile(self._path(path)).overwrite(False)
                    _fill(builder.must(_IF_ABSENT, True).build(), data)
                    return True
            return self._create_by_renaming(path, data)
        except OSError:
            if self.entry(path):
                return False
            raise

    def move(self, path: str, target: str) -> None:
        with _os_errors(self.address(path)):
            self._file_system.mkdirs(self._path(target).getParent())
            if not self._file_system.rename(self._path(path), self._path(target)):
                raise OSError(f"cannot move {path} to {target} in {self.location}")

    def delete(self, path: str) -> None:
        with _os_errors(self.address(path)):
            self._file_system.delete(self._path(path), True)

    def _create_by_renaming(self, path: str, data: bytes) -> bool:
        """HDFS refuses to rename onto an existing file."""
        partial = partial_name(path)
        try:
            with _os_errors(self.address(path)):
                stream = self._file_system.create(self._path(partial), False)
                _fill(stream, data, sync=True)
            if self.entry(path):
                return False
            self.move(partial, path)
        finally:
            self.delete(partial)
        if self.location.startswith("s3"):
            # Before Hadoop 3.4.2 S3A looks and then copies, so a rival's copy may be under way.
            time.sleep(_SETTLING_SECONDS)
        return True

    def _path(self, path: str) -> Any:
        return self._java_path(self.address(path))

    def _retried(self, path: str, operation: Callable[[Any], Result]) -> Result:
        for pause in _PAUSES:
            try:
                with _os_errors(self.address(path)):
                    return operation(self._path(path))
            except FileSystemError:
                time.sleep(pause)
        with _os_errors(self.address(path)):
            return operation(self._path(path))


def _fill(stream: Any, data: bytes, sync: bool = False) -> None:
    try:
        stream.write(data)
        if sync and stream.hasCapability("hsync"):
            stream.hsync()
    finally:
        stream.close()


def _entries(jvm: Any, statuses: Any, first: Any) -> list[Entry]:
    """From Java's FileStatus objects, in a few calls to the JVM instead of several for each."""
    commons = jvm.org.apache.commons

    def column(owner: str, getter: str) -> list[str]:
        items = commons.collections4.IteratorUtils.getIterator(statuses)
        values = commons.collections4.CollectionUtils.collect(items, _getter(jvm, owner, getter))
        return commons.lang3.StringUtils.join(values, "\0").split("\0")

    getters = ("getPath", "isDirectory", "getLen", "getModificationTime")
    paths, are_folders, sizes, times = (column("FileStatus", getter) for getter in getters)
    has_tags = jvm.org.apache.hadoop.fs.EtagSource._java_lang_class.isInstance(first)
    tags = column("EtagSource", "getEtag") if has_tags else [""] * len(paths)
    return [
        Entry(
            path.rpartition("/")[2],
            "folder" if is_folder == "true" else "file",
            int(size),
            0 if tag else int(millis) / 1000,  # a tag is sure at once
            f"{millis} {tag}",
        )
        for path, is_folder, size, millis, tag in zip(
            paths, are_folders, sizes, times, tags, strict=True
        )
    ]


@cache
def _getter(jvm: Any, owner: str, name: str) -> Any:
    """A Java getter as a Java function. Plain reflection fails on private subclasses."""
    invoke = jvm.java.lang.invoke
    no_arguments = SparkContext._gateway.new_array(jvm.java.lang.Class, 0)  # type: ignore[union-attr]
    method = getattr(jvm.org.apache.hadoop.fs, owner)._java_lang_class.getMethod(name, no_arguments)
    return invoke.MethodHandleProxies.asInterfaceInstance(
        jvm.org.apache.commons.collections4.Transformer._java_lang_class,
        invoke.MethodHandles.publicLookup().unreflect(method),
    )


class _RangeReader(io.RawIOBase):
    """A seekable stream over a function that reads `count` bytes from `start`."""

    def __init__(self, read: Callable[[int, int], bytes], size: int) -> None:
        self._read, self._size, self._position = read, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = max(min(len(buffer), self._size - self._position), 0)
        buffer[:count] = self._read(self._position, count) if count else b""
        self._position += count
        return count

    def readall(self) -> bytes:
        return self.read(max(self._size - self._position, 0)) or b""


@contextmanager
def _os_errors(address: str) -> Iterator[None]:
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        is_java = isinstance(error, Py4JJavaError)
        cause = (error.java_exception.toString() if is_java else str(error)).splitlines()[0]  # type: ignore[union-attr]
        kind = FileNotFoundError if "FileNotFoundException" in cause else FileSystemError
        raise kind(without_secrets(f"{address}: {cause}")) from None
