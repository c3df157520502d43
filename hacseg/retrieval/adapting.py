"""What the adapters for LangChain and LlamaIndex share."""

from typing import Any

from hacseg.errors import SettingsError
from hacseg.segmentation import Chunk
from hacseg.settings import Settings
from hacseg.structure.chunks import chunker_for


def checked_cap(settings: dict[str, Any]) -> int:
    """The cap in an adapter's keywords. Faulty ones are refused before any text arrives."""
    chunker = chunker_for(Settings.of(settings))
    if chunker is None:
        raise SettingsError("chunks need a cap: give max_chars, or max_tokens and a tokenizer")
    return chunker.cap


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
