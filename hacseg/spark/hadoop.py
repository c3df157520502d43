"""An output folder on any file system that Spark writes to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from hacseg.spark.sources.disks import HadoopDisk, locate
from hacseg.store.folders import ArrowFolder, Folder


def open_folder(spark: SparkSession, location: str) -> Folder:
    disk, path = locate(spark, location)
    return HadoopFolder(spark, disk, path) if isinstance(disk, HadoopDisk) else ArrowFolder(path)


def address(folder: Folder, path: str) -> str:
    """A path in a folder, as Spark's writers take it."""
    return f"file:{folder.local_path}/{path}" if folder.local_path else f"{folder.location}/{path}"


class HadoopFolder:
    local_path: Path | None = None

    def __init__(self, spark: SparkSession, disk: HadoopDisk, location: str) -> None:
        jvm: Any = spark._jvm
        self.location, self._disk = location.rstrip("/"), disk
        self._java_path = jvm.org.apache.hadoop.fs.Path
        configuration = spark._jsparkSession.sessionState().newHadoopConf()
        self._file_system = self._path("").getFileSystem(configuration)

    def is_folder(self, path: str = "") -> bool:
        return self._disk.is_folder(f"{self.location}/{path}")

    def names(self, path: str = "") -> list[str]:
        if not self.is_folder(path):
            return []
        return sorted(name for name, _, _ in self._disk.children(f"{self.location}/{path}"))

    def read(self, path: str = "") -> bytes:
        with self._os_errors(path):
            stream = self._file_system.open(self._path(path))
            try:
                return bytes(stream.readAllBytes())
            finally:
                stream.close()

    def write(self, path: str, data: bytes) -> None:
        with self._os_errors(path):
            stream = self._file_system.create(self._path(path), True)
            try:
                stream.write(data)
            finally:
                stream.close()

    def move(self, path: str, target: str) -> None:
        with self._os_errors(path):
            self._file_system.mkdirs(self._path(target).getParent())
            if not self._file_system.rename(self._path(path), self._path(target)):
                raise OSError(f"cannot move {path} to {target} in {self.location}")

    def delete(self, path: str) -> None:
        with self._os_errors(path):
            self._file_system.delete(self._path(path), True)

    def _path(self, path: str) -> Any:
        return self._java_path(f"{self.location}/{path}")

    @contextmanager
    def _os_errors(self, path: str) -> Iterator[None]:
        try:
            yield
        except Py4JJavaError as error:
            cause = error.java_exception.toString().splitlines()[0]
            kind = FileNotFoundError if "FileNotFoundException" in cause else OSError
            raise kind(f"{self.location}/{path}: {cause}") from None
