"""hacseg as a LangChain text splitter."""

import copy
import hashlib
from collections.abc import Iterable
from typing import Any

from hacseg.errors import import_extra
from hacseg.pipeline.pieces import Chunk
from hacseg.retrieval.adapting import checked_cap, chunks_of_each, flat_metadata
from hacseg.text.idf import Idf

import_extra("langchain_text_splitters", "langchain")

from langchain_core.documents import Document  # noqa: E402
from langchain_text_splitters import TextSplitter  # noqa: E402


class HacsegTextSplitter(TextSplitter):
    """Keywords are those of `Settings`, and must include `max_chars` or `max_tokens`."""

    def __init__(self, idf: Idf | None = None, **settings: Any) -> None:
        cap, overlap = checked_cap(settings), settings.get("overlap", 0)
        super().__init__(cap, overlap, add_start_index=True, strip_whitespace=False)
        self._idf, self._settings = idf, settings

    def split_text(self, text: str) -> list[str]:
        return [chunk.text for chunk in self._chunks([Document(text)])[0]]

    def create_documents(
        self, texts: list[str], metadatas: list[dict[Any, Any]] | None = None
    ) -> list[Document]:
        pairs = zip(texts, metadatas or [{}] * len(texts), strict=True)
        return self.split_documents(Document(text, metadata=metadata) for text, metadata in pairs)

    def split_documents(self, documents: Iterable[Document]) -> list[Document]:
        """The chunks of a document with an `id` get ids that survive edits elsewhere in it."""
        documents = list(documents)
        return [
            Document(
                chunk.text,
                id=chunk.chunk_id if document.id else None,
                metadata={
                    **copy.deepcopy(document.metadata),
                    **flat_metadata(chunk),
                    "start_index": chunk.start_char,
                },
            )
            for document, chunks in zip(documents, self._chunks(documents), strict=True)
            for chunk in chunks
        ]

    def _chunks(self, documents: list[Document]) -> list[list[Chunk]]:
        texts = [document.page_content for document in documents]
        ids = [document.id or _made_id(document) for document in documents]
        return chunks_of_each(texts, ids, self._idf, self._settings)


def _made_id(document: Document) -> str:
    return hashlib.sha256(repr((document.page_content, document.metadata)).encode()).hexdigest()
