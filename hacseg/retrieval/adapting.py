"""What the adapters for LangChain and LlamaIndex share."""

import re
from collections import Counter, defaultdict
from typing import Any

from hacseg.api.calls import segment_batch
from hacseg.errors import InputError, SettingsError
from hacseg.formats import format_of, parse_text
from hacseg.pipeline.pieces import Chunk, chunks_in
from hacseg.settings import Settings
from hacseg.structure.chunks import chunker_for
from hacseg.text.document import Document
from hacseg.text.idf import Idf
from hacseg.text.inputs import as_document

_AFTER_PATH = re.compile(r"^(\w+://[^?#]*).*")
# Many loaders strip the markup themselves, so a text must also begin as its format does.
_SIGNS = {
    "markdown": "",
    "rst": "",
    "html": r"\ufeff?\s*<[!?a-zA-Z]",
    "jats": r"(?s)\ufeff?\s*(<[!?][^>]*>\s*)*<article\b",
    "vtt": r"\ufeff?WEBVTT",
    "srt": r"\ufeff?\s*\d+\s+[\d:,.]+ *-->",
}


def checked_cap(settings: dict[str, Any]) -> int:
    """The cap in an adapter's keywords. Faulty ones are refused before any text arrives."""
    chunker = chunker_for(Settings.of(settings))
    if chunker is None:
        raise SettingsError("chunks need a cap: give max_chars, or max_tokens and a tokenizer")
    return chunker.cap


def loaded_document(text: str, source: Any, settings: Settings) -> Document:
    """A loader's text, read in the format of its source unless the settings name one."""
    name = _AFTER_PATH.sub(r"\1", str(source or ""))
    format = format_of(name, settings) or "text"
    if not settings.format and format in _SIGNS and re.match(_SIGNS[format], text):
        return parse_text(text, format, settings)
    return as_document(text, settings)


def chunks_of_each(
    documents: list[Document], ids: list[str], idf: Idf | None, settings: dict[str, Any]
) -> list[list[Chunk]]:
    """Each document's chunks, made in one batch. A blank one has none, and ids may repeat."""
    chunks: list[list[Chunk]] = [[] for _ in documents]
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


def flat_metadata(chunk: Chunk) -> dict[str, str | float]:
    """A chunk's place and links. Many vector stores take neither lists nor nulls."""
    optional = ("chunk_id", "section_id", "previous_id", "next_id", "start_time", "end_time")
    values = {name: getattr(chunk, name) for name in optional}
    return {
        **{name: value for name, value in values.items() if value is not None},
        "start_char": chunk.start_char,
        "end_char": chunk.end_char,
        "heading_path": path_text(chunk.heading_path),
    }


def path_text(heading_path: list[str]) -> str:
    """The text before a first subheading has no title of its own."""
    return " > ".join(filter(None, heading_path))
