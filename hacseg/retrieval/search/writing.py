"""Adding a run's documents to an index, a few megabytes of text at a time."""

import itertools
import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from tantivy import Document, IndexWriter

from hacseg.retrieval.search.catalog import NUMBER
from hacseg.retrieval.search.layout import key_of, open_indexes
from hacseg.retrieval.search.terms import Analyzer, analyzer_for
from hacseg.store.output import Output
from hacseg.store.tables import stored_name

Writers = dict[str, IndexWriter]

_BATCH_BYTES = 12 << 20
# What each writer may hold. With these, a gigabyte of text leaves too few files to start a merge.
_HEAP_MB = {"chunks": 260, "sections": 150, "documents": 100, "citations": 30}


def write_documents(
    folder: Path, output: Output, added: pa.Table, removed: list[int], done: Callable[[int], object]
) -> None:
    """Delete the documents with the `removed` numbers, then index the catalog's rows `added`.

    `done` is told how many documents each batch finished.
    """
    indexes = open_indexes(folder, create=True)
    writers = {kind: index.writer(_HEAP_MB[kind] * 10**6, 1) for kind, index in indexes.items()}
    for writer, number in itertools.product(writers.values(), removed):
        writer.delete_documents_by_term("document", number)
    _add_citations(writers["citations"], output, added)
    for chunks in _whole_documents(_chunks(output, added), added):
        languages = added["language"].take(chunks["row"])
        for language in languages.unique():
            own = chunks.filter(pc.equal(languages, language))
            done(_add_chunks(writers, own, added, analyzer_for(language.as_py())))
    for writer in writers.values():
        writer.commit()
        writer.wait_merging_threads()


def _rows(output: Output, table: str, columns: list[str], catalog: pa.Table) -> Iterator[pa.Table]:
    """The rows of the catalog's documents, with their `row` in it. Other row groups are skipped."""
    places = {doc_id: row for row, doc_id in enumerate(catalog["doc_id"].to_pylist())}
    dataset = output.dataset(table)
    for path in dataset.files if places else ():
        with dataset.filesystem.open_input_file(path) as stream:
            file = pq.ParquetFile(stream)
            for group in range(file.num_row_groups):
                ids = file.read_row_group(group, ["doc_id"], use_threads=False)["doc_id"]
                encoded = ids.combine_chunks().dictionary_encode()
                rows = pa.array(map(places.get, encoded.dictionary.to_pylist()), pa.int64())
                if rows.null_count < len(rows):
                    found = file.read_row_group(group, columns, use_threads=False)
                    found = found.append_column("row", rows.take(encoded.indices))
                    yield found.filter(found["row"].is_valid()) if rows.null_count else found


def _add_citations(writer: IndexWriter, output: Output, catalog: pa.Table) -> None:
    stored = output.dataset("documents").schema.names
    cues = stored_name("cues", stored, output.commit["format_version"])
    columns = ["outline", "page_starts", *([cues] if cues else [])]
    numbers = catalog[NUMBER].to_numpy()
    for rows in _rows(output, "documents", columns, catalog):
        for row in rows.to_pylist():
            entry = _entry(int(numbers[row["row"]]))
            times = [list(cue.values()) for cue in row.get(cues) or ()]
            entry.add_bytes("outline", row["outline"].encode())
            entry.add_bytes("places", json.dumps([row["page_starts"] or [], times]).encode())
            writer.add_document(entry)


def _chunks(output: Output, catalog: pa.Table) -> Iterator[pa.Table]:
    """In a run without chunks, each segment stands in for one."""
    columns = ["ordinal", "start_char", "end_char", "heading_path", "text"]
    if output.commit["counts"]["chunks"]:
        yield from _rows(output, "chunks", [*columns, "chunk_id", "section_id"], catalog)
        return
    for rows in _rows(output, "segments", [*columns, "segment_id"], catalog):
        ids = rows["segment_id"]
        yield rows.rename_columns({"segment_id": "chunk_id"}).append_column("section_id", ids)


def _whole_documents(parts: Iterator[pa.Table], catalog: pa.Table) -> Iterator[pa.Table]:
    """Batches of whole documents, each in order. Files may hold a document's rows apart."""
    lengths = catalog["characters"].to_numpy()
    waiting, size = [], 0
    for part in parts:
        waiting.append(part)
        size += part.nbytes
        if size < _BATCH_BYTES:
            continue
        chunks = pa.concat_tables(waiting)
        ends = [("ordinal", "count"), ("ordinal", "max"), ("end_char", "max")]
        seen = chunks.group_by("row", use_threads=False).aggregate(ends)
        rows, count, last, end = (
            seen[name].to_numpy() for name in ("row", *("_".join(pair) for pair in ends))
        )
        is_whole = np.isin(chunks["row"], rows[(count == last + 1) & (end == lengths[rows])])
        yield _in_order(chunks.filter(is_whole))
        waiting, size = [chunks.filter(~is_whole)], 0
    if waiting:
        yield _in_order(pa.concat_tables(waiting))


def _in_order(chunks: pa.Table) -> pa.Table:
    return chunks.sort_by([("row", "ascending"), ("ordinal", "ascending")]).combine_chunks()


def _add_chunks(writers: Writers, chunks: pa.Table, catalog: pa.Table, analyzer: Analyzer) -> int:
    """Add whole documents of one language to all three levels, and count them."""
    rows, ordinals = chunks["row"].to_numpy(), chunks["ordinal"].to_numpy()
    numbers = catalog[NUMBER].take(rows).to_pylist()
    texts, starts = _own_texts(chunks)
    terms = analyzer.analyze(texts).to_pylist()

    opens_document = np.append(True, rows[1:] != rows[:-1])
    sections = chunks["section_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    opens_section = opens_document | np.append(True, sections[1:] != sections[:-1])
    firsts = np.maximum.accumulate(np.arange(len(rows)) * opens_section)
    ids, stored = (column.cast(pa.binary()).to_pylist() for column in (chunks["chunk_id"], texts))
    for at, (ordinal, first) in enumerate(zip(ordinals.tolist(), firsts.tolist(), strict=True)):
        entry = _entry(numbers[at], ordinal)
        entry.add_text("terms", terms[at])
        entry.add_integer("section", key_of(numbers[at], ordinal - (at - first)))
        entry.add_integer("start_char", starts[at])
        entry.add_bytes("id", ids[at])
        entry.add_bytes("text", stored[at])
        writers["chunks"].add_document(entry)

    # A section is also found by the headings above it, and a document by its id and title.
    documents = catalog.select(["doc_id", "title"]).take(rows[opens_document])
    names = pc.binary_join_element_wise(*documents.columns, " ", null_handling="replace")
    headings = pc.binary_join(chunks["heading_path"].filter(opens_section), " ")
    for kind, opens, labels in [
        ("sections", opens_section, headings),
        ("documents", opens_document, names),
    ]:
        edges = itertools.pairwise([*np.flatnonzero(opens).tolist(), len(rows)])
        labels = analyzer.analyze(labels.combine_chunks()).to_pylist()
        for (first, end), label in zip(edges, labels, strict=True):
            entry = _entry(numbers[first], int(ordinals[first]))
            entry.add_text("terms", " ".join([label, *terms[first:end]]))
            writers[kind].add_document(entry)
    return len(documents)


def _own_texts(chunks: pa.Table) -> tuple[pa.StringArray, list[int]]:
    """The chunks' texts and starts, without heading prefixes and overlap."""
    texts, ends = chunks["text"].combine_chunks(), chunks["end_char"].to_numpy()
    starts = np.where(chunks["ordinal"].to_numpy() > 0, np.roll(ends, 1), 0)
    if (pc.utf8_length(texts).to_numpy() != ends - starts).any():
        pairs = zip(texts.to_pylist(), (ends - starts).tolist(), strict=True)
        texts = pa.array([text[len(text) - size :] for text, size in pairs], pa.string())
    return texts, starts.tolist()


def _entry(number: int, ordinal: int = 0) -> Document:
    entry = Document()
    entry.add_integer("key", key_of(number, ordinal))
    entry.add_integer("document", number)
    return entry
