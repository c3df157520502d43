"""Reading one run's index: the chunks that best answer a query, ranked along the tree."""

import copy
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
import tantivy
from pyarrow import feather
from tantivy import Occur

from hacseg.retrieval.search.catalog import NUMBER, Filters, filtered
from hacseg.retrieval.search.layout import (
    CATALOG,
    MANIFEST,
    document_of,
    key_of,
    open_indexes,
)
from hacseg.retrieval.search.query import Query
from hacseg.retrieval.search.terms import Analyzer, analyzer_for
from hacseg.text.languages import language_code

Found = dict[int, tuple[float, tantivy.DocAddress]]  # by key

# What a chunk gains from the text around it, where each level's best score counts 1.
_PREVIOUS, _NEXT, _SECTION, _DOCUMENT = 0.3, 0.2, 0.7, 0.5


class Candidate(NamedTuple):
    """A chunk with its score along the tree. One that is no hit is the neighbour of a hit."""

    key: int
    section: int
    score: float
    is_hit: bool
    address: tantivy.DocAddress


class StoredChunk(NamedTuple):
    key: int
    chunk_id: str
    start_char: int
    text: str


class SearchIndex:
    """One run's index. It never changes, so threads may share it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        self.catalog = self._whole = feather.read_table(folder / CATALOG, memory_map=True)
        self._rows = np.zeros(np.max(self.catalog[NUMBER].to_numpy(), initial=0) + 1, np.int64)
        self._rows[self.catalog[NUMBER].to_numpy()] = np.arange(len(self.catalog))
        self.languages: list[str] = sorted(self.catalog["language"].unique().to_pylist())
        indexes = open_indexes(folder, create=False)
        self._schemas = {kind: index.schema for kind, index in indexes.items()}
        self._searchers = {kind: index.searcher() for kind, index in indexes.items()}

    def where(self, filters: Filters = None, language: str | None = None) -> "SearchIndex":
        """The same index, limited to some of its documents."""
        narrowed = copy.copy(self)
        narrowed.catalog = filtered(self.catalog, filters)
        if language:
            is_own = pc.field("language") == language_code(language)
            narrowed.catalog = narrowed.catalog.filter(is_own)
        return narrowed

    def query(self, text: str) -> Query:
        return Query(text, dict.fromkeys(map(analyzer_for, self.languages)))

    def idf(self, query: Query) -> list[float]:
        return query.idf(self._searchers["chunks"])

    def rank(self, query: Query, hits: int) -> list[Candidate]:
        """The `hits` chunks with the best BM25 and their neighbours, ranked along the tree."""
        own = self._hits(query, hits)
        if not own:
            return []
        beside = {key + step for key in own for step in (-1, 1)} - own.keys()
        found = self._scored("chunks", query, beside) | own
        addresses = [address for _, address in found.values()]
        sections: Any = self._searchers["chunks"].fast_field_values("section", addresses)
        documents = [key_of(document_of(key)) for key in found]
        chunk = _scaled(found)
        section = _scaled(self._scored("sections", query, set(sections)))
        document = _scaled(self._scored("documents", query, set(documents)))
        candidates = []
        for key, inner, outer, address in zip(found, sections, documents, addresses, strict=True):
            score = chunk[key] + _PREVIOUS * chunk.get(key - 1, 0) + _NEXT * chunk.get(key + 1, 0)
            score += _SECTION * section[inner] + _DOCUMENT * document[outer]
            candidates.append(Candidate(key, inner, score, key in own, address))
        # Rows are in the order of their ids, which makes ties fall the same way in every build.
        return sorted(candidates, key=lambda one: (-one.score, self._row(one.key), one.key))

    def chunk(self, candidate: Candidate) -> StoredChunk:
        stored = self._searchers["chunks"].doc(candidate.address)
        [chunk_id], [start], [text] = stored["id"], stored["start_char"], stored["text"]
        return StoredChunk(candidate.key, chunk_id.decode(), start, text.decode())

    def value(self, key: int, column: str) -> Any:
        """A column of the catalog, for the document that holds a chunk."""
        is_stored = column in self._whole.column_names  # format 1 has fewer
        return self._whole[column][self._row(key)].as_py() if is_stored else None

    def analyzer(self, key: int) -> Analyzer:
        return analyzer_for(self.value(key, "language"))

    def citation(self, key: int) -> tuple[list[dict[str, Any]], list[int], list[list[float]]]:
        """The nested outline, page starts and cues of the document that holds a chunk."""
        searcher = self._searchers["citations"]
        wanted = self._with_keys("citations", [key_of(document_of(key))])
        stored = searcher.doc(searcher.search(wanted, 1, count=False).hits[0][1])
        outline, places = (json.loads(stored[name][0]) for name in ("outline", "places"))
        return outline, *places

    def _row(self, key: int) -> int:
        return int(self._rows[document_of(key)])

    def _hits(self, query: Query, limit: int) -> Found:
        """The chunks that hold every phrase, or without phrases any word."""
        schema = self._schemas["chunks"]
        words = query.any_word(schema, self._searchers["chunks"])
        clauses = [(Occur.Must, _unscored(phrase)) for phrase in query.each_phrase(schema)]
        clauses.append((Occur.Should if clauses else Occur.Must, words))
        if len(self.catalog) < len(self._whole):
            numbers = self.catalog[NUMBER].to_pylist()
            allowed = tantivy.Query.term_set_query(schema, "document", numbers)
            clauses.append((Occur.Must, _unscored(allowed)))
        whole = tantivy.Query.boolean_query(clauses) if len(clauses) > 1 else words
        return self._search("chunks", whole, limit)

    def _scored(self, kind: str, query: Query, keys: Collection[int]) -> Found:
        """The entries with these keys, whether or not they hold any of the query's words."""
        words = query.any_word(self._schemas[kind], self._searchers[kind])
        clauses = [(Occur.Must, self._with_keys(kind, keys)), (Occur.Should, words)]
        return self._search(kind, tantivy.Query.boolean_query(clauses), len(keys))

    def _with_keys(self, kind: str, keys: Collection[int]) -> tantivy.Query:
        return _unscored(tantivy.Query.term_set_query(self._schemas[kind], "key", list(keys)))

    def _search(self, kind: str, query: tantivy.Query, limit: int) -> Found:
        hits = self._searchers[kind].search(query, limit, count=False).hits
        keys: Any = self._searchers[kind].fast_field_values("key", [place for _, place in hits])
        return dict(zip(keys, hits, strict=True))


def _unscored(query: tantivy.Query) -> tantivy.Query:
    return tantivy.Query.const_score_query(query, 0)


def _scaled(found: Found) -> dict[int, float]:
    best = max(score for score, _ in found.values()) or 1
    return {key: score / best for key, (score, _) in found.items()}
