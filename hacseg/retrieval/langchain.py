"""hacseg as a LangChain text splitter."""

import copy
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from hacseg.errors import SettingsError, import_extra
from hacseg.pipeline.pieces import Chunk
from hacseg.retrieval.adapting import checked_cap, chunks_of_each, flat_metadata, loaded_document
from hacseg.settings import Settings
from hacseg.text.idf import Idf

import_extra("langchain_text_splitters", "langchain")

from langchain_core.documents import Document  # noqa: E402
from langchain_text_splitters import TextSplitter  # noqa: E402

# What loaders set when they make several documents of one file.
_PARTS = ("page", "page_number", "page_name", "row", "seq_num")


class HacsegTextSplitter(TextSplitter):
    """Keywords are those of `Settings`, and must include a cap.

    `chunk_size` stands for `max_chars`, or for `max_tokens` if there is a `tokenizer`, and
    `chunk_overlap` for `overlap`.
    """

    def __init__(
        self,
        idf: Idf | None = None,
        *,
        chunk_size: int | None = None,
        chunk_overlap: int | None = None,
        add_start_index: bool = True,
        **settings: Any,
    ) -> None:
        cap_name = "max_tokens" if settings.get("tokenizer") else "max_chars"
        aliases = ("chunk_size", cap_name, chunk_size), ("chunk_overlap", "overlap", chunk_overlap)
        for alias, name, value in aliases:
            if value is not None and settings.setdefault(name, value) != value:
                raise SettingsError(f"give {alias} or {name}, not both")
        cap, overlap = checked_cap(settings), settings.get("overlap", 0)
        super().__init__(cap, overlap, add_start_index=add_start_index, strip_whitespace=False)
        self._idf, self._settings = idf, settings

    def split_text(self, text: str) -> list[str]:
        return [chunk.text for chunk in self._chunks([Document(text)])[0]]

    def create_documents(
        self, texts: list[str], metadatas: list[dict[Any, Any]] | None = None
    ) -> list[Document]:
        pairs = zip(texts, metadatas or [{}] * len(texts), strict=True)
        return self.split_documents(Document(text, metadata=metadata) for text, metadata in pairs)

    def split_documents(self, documents: Iterable[Document]) -> list[Document]:
        """With an `id` or a `source`, a document's chunks keep their ids when others are edited."""
        documents = list(documents)
        return [
            Document(
                chunk.text,
                id=chunk.chunk_id,
                metadata={
                    **copy.deepcopy(document.metadata),
                    **flat_metadata(chunk),
                    **({"start_index": chunk.start_char} if self._add_start_index else {}),
                },
            )
            for document, chunks in zip(documents, self._chunks(documents), strict=True)
            for chunk in chunks
        ]

    def _chunks(self, documents: list[Document]) -> list[list[Chunk]]:
        settings = Settings.of(self._settings)
        loaded = [
            loaded_document(document.page_content, document.metadata.get("source"), settings)
            for document in documents
        ]
        return chunks_of_each(loaded, list(_ids(documents)), self._idf, self._settings)


def _ids(documents: list[Document]) -> Iterator[str]:
    """Each document's own id, or else one from its source, or else one from its content."""
    seen: Counter[str] = Counter()
    for document in documents:
        metadata = document.metadata
        if source := metadata.get("source"):
            name = f"{source}" + "".join(
                f"#{key}={metadata[key]}" for key in _PARTS if key in metadata
            )
        else:
            name = hashlib.sha256(repr((document.page_content, metadata)).encode()).hexdigest()
        seen[name] += 1
        yield document.id or (name if seen[name] == 1 else f"{name}#{seen[name]}")
