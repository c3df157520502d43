"""From ranked chunks to passages: the sentences around the query's words, with their citations."""

import heapq
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from hacseg.retrieval.search.index import Candidate, SearchIndex, StoredChunk
from hacseg.retrieval.search.layout import document_of
from hacseg.retrieval.search.query import Match, Query
from hacseg.retrieval.spans import Fits, Span, budget_check, within_budget

DEFAULT_CHARACTERS = 2000
_CHARACTERS_A_TOKEN = 4.5
_HITS = 100
_MOST_HITS = 10_000
_MOST_SNIPPET_HITS = 300
_CHARACTERS_A_HIT = 200  # a large budget needs more hits than usual to fill it
_READ_BUDGETS = 4  # so many times the budget is read of the best chunks, and ranked by sentence
_FEWEST_READ = 4  # chunks, however long they are
_SNIPPET_CHARACTERS = 420

# A word of the query lends its IDF to the sentences near it. That falls to 1/e this many characters
# after the word, and before it: an answer follows its subject more often than it precedes it.
_AFTER, _BEFORE = 1200, 400
_NEARNESS = 0.7  # where the best chunk's score counts 1
_PIECE = re.compile(
    r"""  .{120,600}?  # sentences, which do not end at an initial or at an item's number
            (?: \.(?<!\b\w\.)(?<!\b\d\d\.)\s+ | [!?؟।]\s+ | [。！？]\s* | \n\s*\n\s* ) (?=.{60})
        | .{1,660} \Z
        | .{120,600}? \n\s*  # without sentences, as in code or a table, some lines
        | .{120,600} \s
        | .{600}""",
    re.DOTALL | re.VERBOSE,
)


class Piece(NamedTuple):
    """A sentence or a few of one chunk. A passage can start from an anchor."""

    key: int
    span: Span
    matches: list[Match]  # at offsets in the document
    is_anchor: bool


class Snippet(NamedTuple):
    """A passage for a list of results, and the places in its text to highlight."""

    span: Span
    marks: list[tuple[int, int]]
    is_markdown: bool


def best_passages(
    index: SearchIndex,
    text: str,
    max_chars: int | None = None,
    max_tokens: int | None = None,
    tokenizer: str | None = None,
) -> list[Span]:
    """The best passages, best first, that together stay within the budget."""
    if max_chars is None and max_tokens is None:
        max_chars = DEFAULT_CHARACTERS
    fits = budget_check(max_chars, max_tokens, tokenizer)
    characters = max_chars or int(_CHARACTERS_A_TOKEN * (max_tokens or 0))
    query = index.query(text)
    candidates = index.rank(query, min(max(_HITS, characters // _CHARACTERS_A_HIT), _MOST_HITS))
    chunks: dict[int, tuple[Candidate, StoredChunk]] = {}
    unread = _READ_BUDGETS * characters
    for candidate in candidates:
        if unread <= 0 and len(chunks) >= _FEWEST_READ and _has_hit(chunks):
            break
        chunks[candidate.key] = candidate, index.chunk(candidate)
        unread -= len(chunks[candidate.key][1].text)
    pieces = _scored_pieces(index, query, list(chunks.values()))
    return _cited(index, pieces, _filled(pieces, fits))


def snippets(index: SearchIndex, text: str, start: int, count: int) -> tuple[list[Snippet], int]:
    """Some of the ranked sections, each by its best passage, and how many there are in all."""
    query = index.query(text)
    best: dict[int, Candidate] = {}
    for candidate in index.rank(query, _MOST_SNIPPET_HITS):
        if candidate.is_hit:
            best.setdefault(candidate.section, candidate)
    shown = [(one, index.chunk(one)) for one in list(best.values())[start : start + count]]
    pieces = _scored_pieces(index, query, shown)
    fits = budget_check(_SNIPPET_CHARACTERS, None, None)
    found = []
    for candidate, _ in shown:
        own = [piece for piece in pieces if piece.key == candidate.key]
        spans = _filled(own, fits, most_anchors=1)
        is_markdown = index.value(candidate.key, "format") == "markdown"
        found += [Snippet(s, _marks(s, own), is_markdown) for s in _cited(index, own, spans)]
    return sorted(found, key=lambda snippet: -snippet.span.score), len(best)


def _has_hit(chunks: dict[int, tuple[Candidate, StoredChunk]]) -> bool:
    return any(candidate.is_hit for candidate, _ in chunks.values())


def _scored_pieces(
    index: SearchIndex, query: Query, chunks: list[tuple[Candidate, StoredChunk]]
) -> list[Piece]:
    """The chunks' pieces in reading order. Each scores its chunk's, plus the words near it."""
    if not chunks:
        return []
    ids = {chunk.key: chunk.chunk_id for _, chunk in chunks}
    best = max(candidate.score for candidate, _ in chunks) or 1
    pieces = []
    for candidate, chunk in sorted(chunks, key=lambda pair: pair[0].key):
        doc_id, score = index.value(chunk.key, "doc_id"), candidate.score / best
        whole = Span(doc_id, 0, 0, score, [], [chunk.chunk_id], "", ids.get(chunk.key - 1))
        for start, end, matches in _cut(
            chunk, query.matches(chunk.text, index.analyzer(chunk.key))
        ):
            text = chunk.text[start - chunk.start_char : end - chunk.start_char]
            span = replace(whole, start_char=start, end_char=end, text=text)
            is_anchor = any(match.word is None or not query.phrases for match in matches)
            is_anchor &= candidate.is_hit or not query.phrases
            pieces.append(Piece(chunk.key, span, matches, is_anchor))
    nearness = _nearness(pieces, index.idf(query))
    gains = (_NEARNESS * nearness / (nearness.max() or 1)).tolist()
    return [
        piece._replace(span=replace(piece.span, score=piece.span.score + gain))
        for piece, gain in zip(pieces, gains, strict=True)
    ]


def _cut(chunk: StoredChunk, matches: list[Match]) -> Iterator[tuple[int, int, list[Match]]]:
    """A chunk's pieces with their matches, at offsets in the document. No phrase is split."""
    shift, start, taken = chunk.start_char, 0, 0
    for piece in _PIECE.finditer(chunk.text):
        held = matches[taken : bisect_right(matches, piece.end() - 1, key=lambda one: one.start)]
        if all(match.end <= piece.end() for match in held):
            moved = [Match(shift + first, shift + last, word) for first, last, word in held]
            yield shift + start, shift + piece.end(), moved
            start, taken = piece.end(), taken + len(held)


def _nearness(pieces: list[Piece], idf: list[float]) -> np.ndarray:
    """For each piece, the IDFs of the query's words, each faded by the distance to its nearest."""
    middles = [(piece.span.start_char + piece.span.end_char) // 2 for piece in pieces]
    places = np.array([document_of(piece.key) << 32 for piece in pieces], float) + middles
    holds = np.zeros((len(pieces), len(idf)), bool)
    for row, piece in zip(holds, pieces, strict=True):
        row[[match.word for match in piece.matches if match.word is not None]] = True
    column = places[:, None]
    last = np.maximum.accumulate(np.where(holds, column, -np.inf))
    following = np.minimum.accumulate(np.where(holds, column, np.inf)[::-1])[::-1]
    return np.exp(np.maximum((last - column) / _AFTER, (column - following) / _BEFORE)) @ idf


def _filled(pieces: list[Piece], fits: Fits, most_anchors: int | None = None) -> list[Span]:
    """Whole pieces, best first. If not even one fits, the words of the best from its match on."""
    grown = (piece.span for piece in _grown(pieces, most_anchors))
    if spans := within_budget(grown, fits, may_cut=False):
        return spans
    for _, span, matches, _ in _grown(pieces, 1):
        start = next((one for one in matches if one.word is None), matches[0]).start
        rest = replace(span, start_char=start, text=span.text[start - span.start_char :])
        return within_budget([rest], fits)
    return []


def _grown(pieces: list[Piece], most_anchors: int | None) -> Iterator[Piece]:
    """The pieces, best first. One that is no anchor only follows a piece that it touches."""

    def entry(at: int) -> tuple[float, str, int]:
        return -pieces[at].span.score, pieces[at].span.doc_id, at

    anchors = (entry(at) for at, piece in enumerate(pieces) if piece.is_anchor)
    waiting = sorted(anchors)[:most_anchors]
    seen = {at for _, _, at in waiting}
    while waiting:
        _, doc_id, at = heapq.heappop(waiting)
        span = pieces[at].span
        yield pieces[at]
        for other in {max(at - 1, 0), min(at + 1, len(pieces) - 1)} - seen:
            beside = pieces[other].span
            touches = beside.end_char == span.start_char or beside.start_char == span.end_char
            if touches and beside.doc_id == doc_id:
                seen.add(other)
                heapq.heappush(waiting, entry(other))


def _marks(span: Span, pieces: list[Piece]) -> list[tuple[int, int]]:
    """The matches within a span's text. Those that overlap become one."""
    marks: list[tuple[int, int]] = []
    for piece in pieces:
        for match in piece.matches if piece.span.chunk_ids[0] in span.chunk_ids else ():
            start, end = match.start - span.start_char, match.end - span.start_char
            if start < 0 or end > len(span.text):
                continue
            if marks and start < marks[-1][1]:
                start, end = marks[-1][0], max(end, marks.pop()[1])
            marks.append((start, end))
    return marks


def _cited(index: SearchIndex, pieces: list[Piece], spans: list[Span]) -> list[Span]:
    """The spans with their document's title, their heading paths, pages and times."""
    keys = {piece.span.doc_id: piece.key for piece in pieces}
    citations = {doc_id: index.citation(keys[doc_id]) for doc_id in {s.doc_id for s in spans}}
    cited = []
    for span in spans:
        outline, page_starts, cues = citations[span.doc_id]
        first = span.end_char - len(span.text.lstrip())
        last = max(span.start_char + len(span.text.rstrip()) - 1, first)
        values = {"title": index.value(keys[span.doc_id], "title")}
        values["heading_path"] = _heading_path(outline, first, last + 1)
        if page_starts:
            pages = [max(bisect_right(page_starts, at), 1) for at in (first, last)]
            values["start_page"], values["end_page"] = pages
        if cues:
            starts = [cue[0] for cue in cues]
            opening, closing = (cues[max(bisect_right(starts, at) - 1, 0)] for at in (first, last))
            values["start_time"], values["end_time"] = opening[1], closing[2]
        cited.append(replace(span, **values))
    return cited


def _heading_path(sections: list[dict[str, Any]], start: int, end: int) -> list[str]:
    """At each level, the title of the section that holds most of the passage."""
    path = []
    while sections:
        most = max(sections, key=lambda s: min(s["end_char"], end) - max(s["start_char"], start))
        path.append(most["title"])
        sections = most["children"]
    return path
