"""The driver's view of a file system: the local one from Python, any other through Hadoop."""

import glob
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from py4j.protocol import Py4JJavaError
from pyspark import SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from hacseg.errors import InputError
from hacseg.formats import names
from hacseg.formats.decoding import one_line


class LocalDisk:
    """Hadoop's local file system is slow to list, and fails on a colon in a name."""

    def size(self, path: str) -> int | None:
        """A file's size, 0 for a folder, and None where there is nothing."""
        return Path(path).stat().st_size if os.path.exists(path) else None  # noqa: PTH110

    def is_folder(self, path: str) -> bool:
        return Path(path).is_dir()

    def children(self, folder: str) -> Iterator[tuple[str, bool, int]]:
        return names.children(folder)

    def glob(self, folder: str, pattern: str) -> list[str]:
        """Matches, relative to `folder`."""
        choice = re.search(r"\{([^{}]*)\}", pattern)
        if choice is None:
            return glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        patterns = (pattern.replace(choice[0], option, 1) for option in choice[1].split(","))
        return [match for expanded in patterns for match in self.glob(folder, expanded)]

    def canonical(self, path: str) -> str:
        return os.path.realpath(path)

    def open(self, path: str) -> IO[bytes]:
        return Path(path).open("rb")

    def address(self, path: str) -> str:
        """The path as Spark's readers take it."""
        return f"file:{path}"


class HadoopDisk:
    """The methods of LocalDisk, on full addresses such as `hdfs://host/folder`."""

    def __init__(self, jvm: Any, file_system: Any) -> None:
        commons = jvm.org.apache.commons
        self._iterator_utils = commons.collections4.IteratorUtils
        self._collect = commons.collections4.CollectionUtils.collect
        self._join = commons.lang3.StringUtils.join
        self._getters = {
            name: _java_getter(jvm, name) for name in ("getPath", "isDirectory", "getLen")
        }
        self._file_system = file_system
        self._path = jvm.org.apache.hadoop.fs.Path

    def size(self, path: str) -> int | None:
        with _java_errors(path):
            location = self._path(path)
            exists = self._file_system.exists(location)
            return self._file_system.getFileStatus(location).getLen() if exists else None

    def is_folder(self, path: str) -> bool:
        with _java_errors(path):
            return self._file_system.isDirectory(self._path(path))

    def children(self, folder: str) -> Iterator[tuple[str, bool, int]]:
        with _java_errors(folder):
            statuses = self._file_system.listStatus(self._path(folder))
            columns = [self._each(statuses, get) for get in self._getters]
        for path, is_folder, size in zip(*columns, strict=True):
            name = path.rpartition("/")[2]
            if not names.is_hidden(name):
                yield name, is_folder == "true", int(size)

    def glob(self, folder: str, pattern: str) -> list[str]:
        with _java_errors(pattern):
            escaped = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", folder)
            statuses = self._file_system.globStatus(self._path(f"{escaped}/{pattern}"))
            paths = self._each(statuses, "getPath") if statuses else []
        return ["/".join(path.split("/")[-len(pattern.split("/")) :]) for path in paths]

    def canonical(self, path: str) -> str:
        return path

    def open(self, path: str) -> IO[bytes]:
        size = self.size(path) or 0
        with _java_errors(path):
            return io.BufferedReader(_JavaStream(self._file_system.open(self._path(path)), size))

    def address(self, path: str) -> str:
        return path

    def _each(self, statuses: Any, getter: str) -> list[str]:
        """A getter's result for every FileStatus, in three calls to the JVM instead of one each."""
        items = self._iterator_utils.getIterator(statuses)
        joined = self._join(self._collect(items, self._getters[getter]), "\0")
        return joined.split("\0") if joined else []


def _java_getter(jvm: Any, name: str) -> Any:
    """A getter of FileStatus as a function. Plain reflection fails on its private subclasses."""
    invoke = jvm.java.lang.invoke
    no_arguments = SparkContext._gateway.new_array(jvm.java.lang.Class, 0)  # type: ignore[union-attr]
    method = jvm.org.apache.hadoop.fs.FileStatus._java_lang_class.getMethod(name, no_arguments)
    return invoke.MethodHandleProxies.asInterfaceInstance(
        jvm.org.apache.commons.collections4.Transformer._java_lang_class,
        invoke.MethodHandles.publicLookup().unreflect(method),
    )


Disk = LocalDisk | HadoopDisk


def locate(spark: SparkSession, location: str) -> tuple[Disk, str]:
    """A location's file system, and its full path there."""
    jvm: Any = spark._jvm
    configuration = spark._jsparkSession.sessionState().newHadoopConf()
    has_scheme = re.match(r"[a-zA-Z][\w+.-]*:/", location)
    if not has_scheme and configuration.get("fs.defaultFS", "file:").startswith("file:"):
        return LocalDisk(), os.path.abspath(Path(location).expanduser())  # noqa: PTH100
    with _java_errors(location):
        path = jvm.org.apache.hadoop.fs.Path(location)
        if path.toUri().getScheme() == "file":
            return LocalDisk(), path.toUri().getPath()
        file_system = path.getFileSystem(configuration)
        return HadoopDisk(jvm, file_system), file_system.makeQualified(path).toString()


class _JavaStream(io.RawIOBase):
    def __init__(self, stream: Any, size: int) -> None:
        self._stream = stream
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self._size - self._position)
        if count <= 0:
            return 0
        with _java_errors("the file"):
            self._stream.seek(self._position)
            data = self._stream.readNBytes(count)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()


@contextmanager
def _java_errors(what: str) -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        raise InputError(
            f"cannot read {what}: {error.java_exception.toString()}".splitlines()[0]
        ) from None
    except PySparkException as error:
        raise InputError(f"cannot read {what}: {one_line(error)}") from None
