"""IDF tables in an output, or wherever `--idf` points."""

from hacseg.errors import InputError
from hacseg.store.commits import latest_run, run_path
from hacseg.store.folders import Folder, WritableFolder, parquet_files, partial_name
from hacseg.text.idf import Idf

IDF_FILE = "idf.parquet"


def read_idf(folder: Folder, path: str = "") -> Idf:
    """The table in one file, in a table's folder, in a run, or in an output's current run."""
    if not path and (run := latest_run(folder)):
        path = run_path(run)
    names = folder.names(path)
    inner = next(
        (f"{path}/{name}".lstrip("/") for name in ("idf", IDF_FILE) if name in names), path
    )
    files = [f"{inner}/{file.name}".lstrip("/") for file in parquet_files(folder, inner)]
    return Idf.from_files(
        map(folder.read, files or [inner]), f"{folder.location}/{path}".rstrip("/")
    )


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


def write_idf(folder: WritableFolder, name: str, idf: Idf) -> None:
    """Replace a table. The earlier one is deleted only once the new one is in its place."""
    partial, earlier = partial_name(name), partial_name(name)
    try:
        folder.write(partial, idf.to_bytes())
        folder.sync(partial)
        if folder.entry(name):
            folder.move(name, earlier)
        folder.move(partial, name)
    except BaseException:
        if folder.entry(earlier) and not folder.entry(name):
            folder.move(earlier, name)
        folder.delete(partial)
        raise
    folder.delete(earlier)
