"""Bringing an output's index to one of its runs, atomically.

Each run's index is a folder that never changes once it has its name. An update links the files of
an earlier one into a temporary folder, applies the change feed there, and renames it.
"""

import hashlib
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock, Timeout
from pyarrow import feather

from hacseg.errors import HacsegError, InputError
from hacseg.progress_bar import ProgressBar
from hacseg.retrieval.search.catalog import NUMBER, read_catalog
from hacseg.retrieval.search.index import SearchIndex
from hacseg.retrieval.search.layout import CATALOG, KINDS, MANIFEST
from hacseg.retrieval.search.writing import write_documents
from hacseg.store.commits import Commit, read_commit
from hacseg.store.folders import ArrowFolder
from hacseg.store.output import Output

_VERSION = 1  # of the layout and the terms; an index of another version is built anew
_KEPT = 2  # runs' indexes, which share most of their files
_MOST_DELETED = 0.5  # as a share of the documents; deleted ones take room and skew the IDF
_UNFINISHED = "unfinished"


class Update(NamedTuple):
    """What bringing the index to a run took. `base` is the run that it started from, if any."""

    search_index: SearchIndex
    base: int | None = None
    indexed: int = 0


def index_home(folder: ArrowFolder, parent: str | os.PathLike[str] | None = None) -> Path:
    """The folder for one output's indexes: under `parent`, or else in the user's cache."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "hacseg" / "indexes"
    parent = Path(parent or os.environ.get("HACSEG_INDEX_DIR") or cache).expanduser()
    place = str(folder.local_path or f"{folder.filesystem.type_name}:{folder.path('')}")
    return parent / hashlib.sha256(place.encode(errors="replace")).hexdigest()[:16]


def update_index(folder: ArrowFolder, output: Output, home: Path) -> Update:
    """The index of `output`, which is a run in `folder`. It is built if it is not there."""
    target = home / _name(output.commit)
    if index := _opened(target):
        return Update(index, output.run)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        advice = "choose a folder with --index-dir or HACSEG_INDEX_DIR"
        raise HacsegError(f"cannot keep the index in {home} ({error.strerror}): {advice}") from None
    lock = FileLock(home / "lock", mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("hacseg: waiting for another process to finish the index", file=sys.stderr)
        lock.acquire()
    try:
        if index := _opened(target):
            return Update(index, output.run)
        base, indexed = _build(folder, output, home)
        shutil.rmtree(target, ignore_errors=True)  # it is only there if it is damaged
        (home / _UNFINISHED).rename(target)
        others = [other for other in _newest_first(home) if other != target]
        for old in others[_KEPT - 1 :]:
            shutil.rmtree(old, ignore_errors=True)
        return Update(SearchIndex(target), base, indexed)
    finally:
        shutil.rmtree(home / _UNFINISHED, ignore_errors=True)
        lock.release()


def _name(commit: Commit) -> str:
    """The run's number alone would not do: an output may be deleted and made again."""
    identity = json.dumps([_VERSION, commit], sort_keys=True).encode()
    return f"run-{commit['run']:06d}-{hashlib.sha256(identity).hexdigest()[:16]}"


def _opened(folder: Path) -> SearchIndex | None:
    """An index that is missing or damaged is simply built again."""
    try:
        return SearchIndex(folder)
    except (OSError, ValueError):
        return None


def _newest_first(home: Path) -> list[Path]:
    return sorted(home.glob("run-*"), key=lambda folder: -folder.stat().st_mtime_ns)


def _build(folder: ArrowFolder, output: Output, home: Path) -> tuple[int | None, int]:
    work = home / _UNFINISHED
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(mode=0o700)
    base, changed = _base(folder, output, home)
    catalog = added = read_catalog(output, base.catalog if base else None)
    removed: list[int] = []
    if base:
        for kind in KINDS:
            shutil.copytree(base.folder / kind, work / kind, copy_function=_link_or_copy)
        ids, earlier_ids = (each["doc_id"].combine_chunks() for each in (catalog, base.catalog))
        is_gone = ~pc.field("doc_id").isin(ids)
        is_changed = pc.field("doc_id").isin(changed)
        removed = base.catalog.filter(is_changed | is_gone)[NUMBER].to_pylist()
        added = catalog.filter(is_changed | ~pc.field("doc_id").isin(earlier_ids))
    options: dict[str, Any] = {"unit": " documents", "leave": False, "delay": 1}
    with ProgressBar(total=len(added), desc=f"Indexing run {output.run}", **options) as bar:
        write_documents(work, output, added, removed, bar.update)
    feather.write_feather(catalog, work / CATALOG, "uncompressed", chunksize=len(catalog) or 1)
    deleted = base.manifest["deleted"] + len(removed) if base else 0
    manifest = {"output": output.path, "run": output.run, "deleted": deleted}
    (work / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")
    for path in work.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)
    return base.manifest["run"] if base else None, len(added)


def _base(folder: ArrowFolder, output: Output, home: Path) -> tuple[SearchIndex | None, pa.Array]:
    """An index to start from, with the ids of the documents that differ in its run."""
    for base in filter(None, map(_opened, _newest_first(home))):
        run = base.manifest["run"]
        try:
            if _name(read_commit(folder, run)) != base.folder.name:
                continue
            later = output if output.run > run else Output(folder, run)
            changed = later.changes(since=min(run, output.run))["doc_id"].unique()
        except InputError:  # a run between the two has been pruned
            continue
        if base.manifest["deleted"] + len(changed) <= _MOST_DELETED * len(base.catalog):
            return base, changed
    return None, pa.array([], pa.string())


def _link_or_copy(source: str, target: str) -> None:
    """tantivy replaces files and never rewrites one, so two indexes can share them."""
    if source.endswith(".lock"):
        return
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
