"""One local file's documents, segmented without Spark."""

import sys
from collections.abc import Iterator
from pathlib import Path

from hacseg.api.calls import segment_document, segment_row
from hacseg.api.results import Segmentation
from hacseg.errors import InputError
from hacseg.formats import format_of, read_file
from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import ROW_FORMATS, JobSettings, Settings
from hacseg.text.batches import screened
from hacseg.text.idf import Idf


def segment_file(path: str, settings: Settings, job: JobSettings) -> Iterator[Segmentation]:
    """A document's file, or each row of a file of rows. Bad rows are reported, and fail it last."""
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder: give one file, or use `hacseg run`")
    segmenter = Segmenter(settings, _pinned_idf(job))
    try:
        if (settings.format or format_of(path)) in ROW_FORMATS:
            yield from _segment_rows(path, segmenter, job)
        else:
            yield segment_document(read_file(path, settings), Path(path).name, segmenter)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _pinned_idf(job: JobSettings) -> Idf | None:
    if not job.idf:
        return None
    from hacseg.store.folders import ArrowFolder
    from hacseg.store.idf_files import read_idf

    return read_idf(ArrowFolder(job.idf))


def _segment_rows(path: str, segmenter: Segmenter, job: JobSettings) -> Iterator[Segmentation]:
    from hacseg.formats import read_rows

    settings, rejected = segmenter.settings, 0
    for batch in read_rows(path, settings, job):
        accepted, rejects = screened(batch, settings)
        rejected += len(rejects)
        for reject in rejects.to_pylist():
            name = path if reject["doc_id"] is None else f"{path}, id {reject['doc_id']!r}"
            print(f"hacseg: {name}: {reject['reason']}", file=sys.stderr)
        for index in range(len(accepted)):
            row = accepted.slice(index, 1)
            yield segment_row(row, row["text"][0].as_py(), segmenter)
    if rejected:
        raise InputError(f"{rejected:,} of its rows could not be segmented")
