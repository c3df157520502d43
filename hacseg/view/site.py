"""`hacseg view`: a folder of pages for a file, a folder of files or a run."""

import hashlib
import itertools
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hacseg.api.results import Segmentation
from hacseg.display.contents import printable, summary_of
from hacseg.errors import InputError, SettingsError
from hacseg.formats.names import format_of, list_files
from hacseg.progress_bar import ProgressBar
from hacseg.retrieval.listings import unread_inputs
from hacseg.settings import ROW_FORMATS, JobSettings, Settings
from hacseg.store.files import segment_file
from hacseg.store.output import Output, open_output
from hacseg.view.document_page import document_page
from hacseg.view.pages import SIGNATURE, output_name, render

DEFAULT_LIMIT = 3000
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
    """Write the pages of a file, a folder or an output's current run, and give the one to open.

    They replace the pages of an earlier call. No other file in `folder` is changed.
    """
    if limit is not None and limit < 1:
        raise SettingsError(f"limit must be at least 1, not {limit}")
    ids = list(dict.fromkeys(ids or ()))
    limit = limit or len(ids) or DEFAULT_LIMIT
    source, index = Path(path), Path(folder) / _INDEX
    _check_replaceable(index)
    if source.is_file():
        _write_input_pages(segment_file(str(path), settings, job), source, index, ids, limit)
    elif files := _input_files(source, settings):
        _write_input_pages(_segment_files(files, source, settings, job), source, index, ids, limit)
    else:
        _write_run_pages(open_output(path), index, ids, limit)
    return index


def page_name(doc_id: str) -> str:
    """A name that is safe on every file system, and distinct even where case is ignored."""
    readable = "-".join(re.findall("[a-z0-9]+", doc_id.lower()))[:60]
    digest = hashlib.sha256(doc_id.encode(errors="replace")).hexdigest()[:16]
    return f"{readable}-{digest}.html".lstrip("-")


def _input_files(folder: Path, settings: Settings) -> list[Path]:
    """A folder's documents, without pages of ours. An output has none."""
    if not folder.is_dir() or any(folder.glob("runs/[0-9][0-9][0-9][0-9][0-9][0-9]/*/*.parquet")):
        return []
    files = list_files(folder, settings)
    return [file for file in files if file.suffix != ".html" or not _is_ours(file)]


def _segment_files(
    files: list[Path], folder: Path, settings: Settings, job: JobSettings
) -> Iterator[Segmentation]:
    """Bad files are reported, and fail the command last."""
    failed = 0
    for file in files:
        try:
            for doc in segment_file(str(file), settings, job):
                if (settings.format or format_of(file, settings)) not in ROW_FORMATS:
                    doc.doc_id = file.relative_to(folder).as_posix()
                yield doc
        except InputError as error:
            print(f"hacseg: {error}", file=sys.stderr)
            failed += 1
    if failed:
        raise InputError(f"{failed:,} of the files in {folder} could not be read")


def _write_input_pages(
    documents: Iterator[Segmentation], source: Path, index: Path, ids: list[str], limit: int
) -> None:
    """Bad input fails the command, but only after the rest has its pages."""
    failures: list[InputError] = []
    chosen = _until_failure(documents, failures)
    if ids:
        wanted = set(ids)
        found = list(itertools.islice((doc for doc in chosen if doc.doc_id in wanted), len(ids)))
        if missing := wanted - {doc.doc_id for doc in found}:
            raise InputError(f"there is no document {min(missing)!r} in {source}")
        chosen = iter(found)
    first = list(itertools.islice(chosen, 2))
    if failures and not first:
        raise failures[0]
    if len(first) == 1:
        _write(index, document_page(first[0]))
        _remove_stale_pages(index.parent, kept=set())
    else:
        chosen = itertools.chain(first, chosen)
        entries = _write_documents(itertools.islice(chosen, limit), index, None)
        is_cut = next(chosen, None) is not None
        _write_index(index, entries, title=source.resolve().name, is_partial=bool(ids) or is_cut)
        if is_cut:
            _note(f"only the first {limit:,} documents have pages: use `hacseg run`, then `serve`")
    if failures:
        raise InputError(f"{failures[0]}; for the rest, open {index}") from failures[0]


def _until_failure(
    documents: Iterator[Segmentation], failures: list[InputError]
) -> Iterator[Segmentation]:
    try:
        yield from documents
    except InputError as error:
        failures.append(error)


def _write_run_pages(output: Output, index: Path, ids: list[str], limit: int) -> None:
    chosen, total = ids[:limit] or _first_ids(output, limit), output.commit["counts"]["documents"]
    documents: Iterable[Segmentation] = map(output.document, chosen)
    if ids:  # an unknown one is refused before anything is written
        documents = list(documents)
    _write_index(
        index,
        _write_documents(documents, index, len(chosen)),
        title=f"Run {output.run} of {output_name(output)}",
        is_partial=len(chosen) < total,
        commit=output.commit,
        **unread_inputs(output),
    )
    if len(chosen) < total and not ids:
        _note(f"only {limit:,} of {total:,} documents have pages: `hacseg serve` shows them all")


def _note(message: str) -> None:
    print(f"hacseg: {message}", file=sys.stderr)


def _write_documents(
    documents: Iterable[Segmentation], index: Path, count: int | None
) -> list[dict[str, Any]]:
    """Write each document's page, and give what the index lists and searches of it."""
    entries = []
    for doc in ProgressBar(
        documents, total=count, unit=" pages", leave=False, delay=2, disable=None
    ):
        address = f"{_DOCUMENTS}/{page_name(doc.doc_id)}"
        _write(index.parent / address, document_page(doc, index=f"../{_INDEX}"))
        sections = [
            {
                "at": section.start_char,
                "level": section.level,
                "title": printable(section.title),
                "author": section.origin == "author",
                "keywords": section.keywords,
            }
            for section in doc.sections
        ]
        names = {"id": printable(doc.doc_id), "title": doc.title and printable(doc.title)}
        entries.append(
            names | {"address": address, "summary": summary_of(doc), "sections": sections}
        )
    return entries


def _write_index(index: Path, entries: list[dict[str, Any]], **values: Any) -> None:
    _write(index, render("index", data=entries, **values))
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
