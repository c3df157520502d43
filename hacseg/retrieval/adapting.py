"""What the adapters for LangChain and LlamaIndex share."""

from collections import Counter, defaultdict
from typing import Any

from hacseg.api.calls import segment_batch
from hacseg.errors import InputError, SettingsError
from hacseg.pipeline.pieces import Chunk, chunks_in
from hacseg.settings import Settings
from hacseg.structure.chunks import chunker_for
from hacseg.text.idf import Idf
from hacseg.text.inputs import as_document


def checked_cap(settings: dict[str, Any]) -> int:
    """The cap in an adapter's keywords. Faulty ones are refused before any text arrives."""
    chunker = chunker_for(Settings.of(settings))
    if chunker is None:
        raise SettingsError("chunks need a cap: give max_chars, or max_tokens and a tokenizer")
    return chunker.cap


def chunks_of_each(
    texts: list[str], ids: list[str], idf: Idf | None, settings: dict[str, Any]
) -> list[list[Chunk]]:
    """Each text's chunks, made in one batch. A blank text has none, and ids may repeat."""
    chosen = Settings.of(settings)
    documents = [as_document(text, chosen) for text in texts]
    chunks: list[list[Chunk]] = [[] for _ in texts]
    rounds: dict[int, dict[str, int]] = defaultdict(dict)  # a batch's ids must be distinct
    seen: Counter[str] = Counter()
    for place, (name, document) in enumerate(zip(ids, documents, strict=True)):
        if document.text.strip():
            rounds[seen[name]][name] = place
            seen[name] += 1
    for places in rounds.values():
        batch = [documents[place] for place in places.values()]
        tables = segment_batch(batch, idf, ids=places, **settings)
        if len(tables.rejects):
            raise InputError(tables.rejects["reason"][0].as_py())
        for chunk in chunks_in(tables.chunks):
            chunks[places[chunk.doc_id]].append(chunk)
    return chunks


def flat_metadata(chunk: Chunk) -> dict[str, str | int]:
    """A chunk's place and links. Many vector stores take neither lists nor nulls."""
    named = {
        name: getattr(chunk, name) for name in ("chunk_id", "section_id", "previous_id", "next_id")
    }
    return {
        **{name: link for name, link in named.items() if link},
        "start_char": chunk.start_char,
        "end_char": chunk.end_char,
        "heading_path": " > ".join(chunk.heading_path),
    }
