"""`hacseg view`: a folder of pages for a file or a run."""

import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hacseg.api.results import Segmentation
from hacseg.errors import InputError, SettingsError
from hacseg.settings import JobSettings, Settings
from hacseg.store.files import segment_file
from hacseg.store.output import Output, open_output
from hacseg.view.document_page import document_page
from hacseg.view.index_page import index_entry, index_page
from hacseg.view.markup import SIGNATURE

DEFAULT_LIMIT = 200
_INDEX, _DOCUMENTS = "index.html", "documents"
_PAGE_NAME = re.compile(r"[a-z0-9-]*[0-9a-f]{16}\.html")


def write_site(
    path: str | Path,
    folder: str | Path,
    settings: Settings,
    job: JobSettings,
    ids: Sequence[str] | None = None,
    limit: int | None = None,
) -> Path:
    """Write the pages of a file or of an output's current run, and give the one to open.

    They replace the pages of an earlier call. No other file in `folder` is changed.
    """
    if limit is not None and limit < 1:
        raise SettingsError(f"limit must be at least 1, not {limit}")
    ids = list(dict.fromkeys(ids or ()))
    limit = limit or len(ids) or DEFAULT_LIMIT
    index = Path(folder) / _INDEX
    _check_replaceable(index)
    if Path(path).is_file():
        _write_file_pages(segment_file(str(path), settings, job), Path(path), index, ids, limit)
    else:
        _write_run_pages(open_output(path), index, ids, limit)
    return index


def page_name(doc_id: str) -> str:
    """A name that is safe on every file system, and distinct even where case is ignored."""
    readable = "-".join(re.findall("[a-z0-9]+", doc_id.lower()))[:60]
    digest = hashlib.sha256(doc_id.encode(errors="replace")).hexdigest()[:16]
    return f"{readable}-{digest}.html".lstrip("-")


def _write_file_pages(
    documents: Iterator[Segmentation], file: Path, index: Path, ids: list[str], limit: int
) -> None:
    """Bad rows fail the command, but only after the good ones have their pages."""
    wanted, found, failure = set(ids), [], None
    chosen = (doc for doc in documents if not ids or doc.doc_id in wanted)
    try:
        for doc in itertools.islice(chosen, len(ids) or limit + 1):
            found.append(doc)
    except InputError as error:
        if not found:
            raise
        failure = error
    if missing := wanted - {doc.doc_id for doc in found}:
        raise InputError(f"there is no document {min(missing)!r} in {file}")
    if len(found) == 1:
        _write(index, document_page(found[0]))
        _remove_stale_pages(index.parent, kept=set())
    else:
        _write_collection(found[:limit], index, file.name, bool(ids) or len(found) > limit)
    if failure:
        raise InputError(f"{failure}; for the rest, open {index}") from failure


def _write_run_pages(output: Output, index: Path, ids: list[str], limit: int) -> None:
    chosen = ids[:limit] or _first_ids(output, limit)
    documents: Iterable[Segmentation] = map(output.document, chosen)
    if ids:  # an unknown one is refused before anything is written
        documents = list(documents)
    # The last part alone, since a URI may hold a password.
    name = Path(output.path.partition("?")[0].rpartition("@")[2]).resolve().name
    is_partial = len(chosen) < output.commit["counts"]["documents"]
    _write_collection(documents, index, name, is_partial, output)


def _write_collection(
    documents: Iterable[Segmentation],
    index: Path,
    name: str,
    is_partial: bool,
    output: Output | None = None,
) -> None:
    entries = []
    for doc in documents:
        address = f"{_DOCUMENTS}/{page_name(doc.doc_id)}"
        _write(index.parent / address, document_page(doc, index=f"../{_INDEX}"))
        entries.append(index_entry(doc, address))
    _write(index, index_page(name, entries, is_partial, output))
    _remove_stale_pages(index.parent, kept={entry["address"] for entry in entries})


def _first_ids(output: Output, count: int) -> list[str]:
    """The lowest ids, holding no more than one batch of others at a time."""
    lowest = pa.array([], pa.string())
    for batch in output.dataset("documents").to_batches(columns=["doc_id"]):
        candidates = pa.concat_arrays([lowest, batch["doc_id"]])
        if len(candidates):
            lowest = candidates.take(pc.bottom_k_unstable(candidates, count))
    return sorted(lowest.to_pylist())


def _is_ours(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(SIGNATURE)) == SIGNATURE.encode()


def _check_replaceable(file: Path) -> None:
    if (file.exists() or file.is_symlink()) and not _is_ours(file):
        raise InputError(f"{file} was not written by hacseg: move it, or choose another folder")


def _write(file: Path, page: str) -> None:
    _check_replaceable(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(page.encode(errors="replace"))


def _remove_stale_pages(folder: Path, kept: set[str]) -> None:
    """Pages that the index no longer lists would pass on their text unseen."""
    for file in (folder / _DOCUMENTS).glob("*.html"):
        is_stale = _PAGE_NAME.fullmatch(file.name) and f"{_DOCUMENTS}/{file.name}" not in kept
        if is_stale and _is_ours(file):
            file.unlink()
