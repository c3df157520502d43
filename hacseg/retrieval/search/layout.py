"""What one run's index holds: four tantivy indexes, the catalog and a manifest.

Chunks, sections and documents have an index each, since BM25 needs each kind's own count and mean
length. The fourth only stores what a citation needs.
"""

from pathlib import Path

import tantivy

CATALOG, MANIFEST = "catalog.arrow", "manifest.json"
KINDS = ("chunks", "sections", "documents", "citations")
_ORDINAL_BITS = 32


def key_of(document: int, ordinal: int = 0) -> int:
    """A chunk's key, one above its predecessor's. A section or document has its first chunk's."""
    return document << _ORDINAL_BITS | ordinal


def document_of(key: int) -> int:
    return key >> _ORDINAL_BITS


def open_indexes(folder: Path, create: bool) -> dict[str, tantivy.Index]:
    indexes = {}
    for kind in KINDS:
        path = str(folder / kind)
        if create:
            (folder / kind).mkdir(exist_ok=True)
        indexes[kind] = tantivy.Index(_schema(kind), path) if create else tantivy.Index.open(path)
        indexes[kind].config_reader("manual")  # no thread need watch files that never change
    return indexes


def _schema(kind: str) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_integer_field("document", indexed=True)
    if kind == "citations":
        builder.add_bytes_field("outline", stored=True)
        builder.add_bytes_field("places", stored=True)
        return builder.build()
    detail = "position" if kind == "chunks" else "freq"
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option=detail)
    if kind == "chunks":
        builder.add_integer_field("section", fast=True)
        builder.add_integer_field("start_char", stored=True)
        builder.add_bytes_field("id", stored=True)
        builder.add_bytes_field("text", stored=True)
    return builder.build()
