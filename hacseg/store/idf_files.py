"""IDF tables in an output, or wherever `--idf` points."""

import uuid

from hacseg.errors import InputError
from hacseg.store.commits import latest_run, read_commit, run_path
from hacseg.store.folders import Folder, parquet_files
from hacseg.text.idf import Idf

IDF_FILE = "idf.parquet"


def read_idf(folder: Folder, path: str = "") -> Idf:
    """The table in one file, in a table's folder, in a run, or in an output's current run."""
    if not path and latest_run(folder):
        path = run_path(read_commit(folder)["run"])
    names = folder.names(path)
    inner = next(
        (f"{path}/{name}".lstrip("/") for name in ("idf", IDF_FILE) if name in names), path
    )
    contents = map(folder.read, parquet_files(folder, inner) or [inner])
    return Idf.from_files(contents, f"{folder.location}/{path}".rstrip("/"))


def idf_target(output: Folder) -> tuple[str, str]:
    """The folder and name of the file for `hacseg idf`, which replaces only an IDF table."""
    if output.is_folder():
        if latest_run(output):
            raise InputError(f"{output.location} holds runs: give the IDF table a path of its own")
        if IDF_FILE in output.names():
            read_idf(output, IDF_FILE)
        return output.location, IDF_FILE
    try:
        read_idf(output)
    except InputError as error:
        if not isinstance(error.__cause__, FileNotFoundError):
            raise InputError(f"{error}, so it is not replaced") from error
    parent, _, name = output.location.rpartition("/")
    return parent or "/", name


def write_idf(folder: Folder, name: str, idf: Idf) -> None:
    """A failed write leaves an earlier table as it was."""
    partial = f"_{name}.{uuid.uuid4().hex}"
    try:
        folder.write(partial, idf.to_bytes())
        if folder.local_path is None:
            folder.delete(name)  # Hadoop's rename does not replace
        folder.move(partial, name)
    finally:
        folder.delete(partial)
