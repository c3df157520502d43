"""`segment` and `segment_batch`: the core without Spark."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from hacseg.api.results import Segmentation
from hacseg.compiled.background import usable_cores
from hacseg.errors import InputError, SettingsError
from hacseg.pipeline.segmenter import Segmenter, Tables
from hacseg.settings import Settings
from hacseg.text.batches import conformed
from hacseg.text.buffers import strings_of, text_array
from hacseg.text.detection import detect_languages
from hacseg.text.document import Document
from hacseg.text.idf import Idf
from hacseg.text.inputs import as_document, batch_of, input_batches
from hacseg.text.languages import AUTO, language_code


def segment(
    text: str | list[str] | Document, idf: Idf | None = None, *, doc_id: str = "0", **settings: Any
) -> Segmentation:
    """Segment one text, or one list of ready-made units. Keywords are those of `Settings`."""
    chosen = Settings.of(settings)
    return segment_document(
        as_document(text, chosen), str(doc_id), Segmenter(chosen, idf_from(idf))
    )


def segment_document(document: Document, doc_id: str, segmenter: Segmenter) -> Segmentation:
    settings = segmenter.settings
    batch = batch_of([document], doc_id=text_array([doc_id]))
    if batch["text"].buffers()[2].size > settings.max_document_bytes:
        raise InputError(settings.too_large)
    try:
        batch.validate(full=True)
    except pa.ArrowInvalid as error:
        raise InputError("the text is not valid Unicode: it holds a lone surrogate") from error
    language = language_code(settings.language)
    if language == AUTO:
        [language] = detect_languages(strings_of(batch["text"]))
    batch = batch.append_column("language", text_array([language]))
    return segment_row(conformed(batch), document.text, segmenter)


def segment_row(row: pa.RecordBatch, text: str, segmenter: Segmenter) -> Segmentation:
    """One screened input row, whose text is `text`."""
    outlined = segmenter.outline(row, row["language"].tolist()[0])
    return Segmentation.of(text, row, outlined, segmenter.settings, segmenter.idf)


def segment_batch(
    texts: Any,
    idf: Idf | None = None,
    *,
    ids: Iterable[Any] | None = None,
    threads: int | None = None,
    **settings: Any,
) -> Tables:
    """Segment many texts into Arrow tables. Keywords are those of `Settings`.

    `texts` is an iterable of what `segment` takes, an Arrow array, or a table with the column
    `text`, whose further columns are metadata. Ids come from `ids` or an `id` column, or else are
    the texts' positions. Texts that cannot be segmented are listed in `rejects`.
    A large batch uses every core, or `threads` of them; the result is the same.
    """
    if threads is not None and not (isinstance(threads, int) and threads >= 1):
        raise SettingsError(f"threads must be a whole number from 1 up, not {threads!r}")
    chosen = Settings.of(settings)
    names = (
        None
        if ids is None
        else [str(name) for name in (ids.to_pylist() if hasattr(ids, "to_pylist") else ids)]
    )
    batches = _with_ids(input_batches(texts, chosen), names)
    return Segmenter(chosen, idf_from(idf)).tables(batches, threads or usable_cores())


def idf_from(idf: Any) -> Idf | None:
    """What a caller gave as `idf`: a table, the path of one, or nothing."""
    if isinstance(idf, str | os.PathLike):
        return Idf.load(idf)
    if idf is not None and not isinstance(idf, Idf):
        raise InputError(f"idf must be an Idf or a path, not {type(idf).__name__}")
    return idf


def _with_ids(batches: Iterable[pa.RecordBatch], ids: list[str] | None) -> Iterator[pa.RecordBatch]:
    seen: set[str | None] = {None}
    count = 0
    for batch in batches:
        batch, start = conformed(batch), count
        count += len(batch)
        if ids is None and batch["doc_id"].null_count == len(batch):
            yield batch.set_column(0, "doc_id", text_array(list(map(str, range(start, count)))))
            continue
        names = batch["doc_id"].to_pylist() if ids is None else ids[start:count]
        if len(names) < len(batch):
            raise InputError(f"there are more texts than the {start + len(names)} ids")
        for name in names:
            if name in seen:
                raise InputError(
                    "an id is null" if name is None else f"the id {name!r} is given twice"
                )
            seen.add(name)
        yield batch.set_column(0, "doc_id", pa.array(names, pa.string()))
    if ids is not None and len(ids) > count:
        raise InputError(f"there are {len(ids)} ids for {count} texts")
