"""From any retriever's hits to the passages to read, within a budget."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from itertools import accumulate, islice, takewhile
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from hacseg.errors import InputError, SettingsError
from hacseg.pipeline.pieces import Chunk
from hacseg.settings import Settings

Fetch = Callable[[list[str]], Iterable[Chunk]]
Fits = Callable[[list["Span"]], bool]

_COLUMNS = [column.name for column in fields(Chunk)]
_PLACES_TO_CUT = re.compile(r"(?<=\s)(?=\S)|(?<=[。！？，、])")


class Weights(NamedTuple):
    """How much a chunk gains from the evidence around it; its own counts 1."""

    previous: float = 0.4
    next: float = 0.2
    section: float = 0.6  # of the best hit in its section


_DEFAULT_WEIGHTS = Weights()


@dataclass(frozen=True, slots=True)
class Span:
    """The document's text at `start_char:end_char`. `score` is that of its best part.

    Only `search` fills in the document's title, the pages and the times (in seconds).
    """

    doc_id: str
    start_char: int
    end_char: int
    score: float
    heading_path: list[str]
    chunk_ids: list[str]
    text: str
    _previous_id: str | None = field(repr=False)
    title: str | None = None
    start_page: int | None = None
    end_page: int | None = None
    start_time: float | None = None
    end_time: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self) if one.repr}


def best_spans(
    hits: Mapping[str, float] | Iterable[tuple[str, float]],
    chunks: Iterable[Chunk] | Mapping[str, Chunk] | pa.Table | Fetch,
    *,
    max_chars: int | None = None,
    max_tokens: int | None = None,
    tokenizer: str | None = None,
    weights: Weights = _DEFAULT_WEIGHTS,
) -> list[Span]:
    """The best passages, best first, that together stay within `max_chars` or `max_tokens`.

    `hits` are chunk ids with scores on any scale on which higher is better. `chunks` is the
    `chunks` table, `Chunk`s (by id is fastest), or a function that fetches those with given ids.
    """
    fits = budget_check(max_chars, max_tokens, tokenizer)
    return within_budget(_rescored(_evidence(hits), _fetcher(chunks), weights), fits)


def budget_check(max_chars: int | None, max_tokens: int | None, tokenizer: str | None) -> Fits:
    """A function that says whether some spans together stay within the budget."""
    settings = Settings(max_chars=max_chars, max_tokens=max_tokens, tokenizer=tokenizer)
    if max_chars and not (max_tokens or tokenizer):  # this spares a search the import of numba
        return lambda spans: sum(len(span.text) for span in spans) <= max_chars
    from hacseg.structure.chunks import chunker_for

    chunker = chunker_for(settings)
    if chunker is None:
        raise SettingsError("spans need a budget: give max_chars, or max_tokens and a tokenizer")

    @lru_cache(maxsize=1024)
    def size(text: str) -> int:
        return int(chunker.count([text])[0])

    return lambda spans: sum(size(span.text) for span in spans) <= chunker.cap


def within_budget(candidates: Iterable[Span], fits: Fits, may_cut: bool = True) -> list[Span]:
    """The first candidates that fit, and perhaps part of the next. Those that touch are merged."""
    waiting = iter(candidates)
    spans: list[Span] = []
    # Counting tokens is slow, so the candidates are tried in rounds that double in size.
    count = 4
    while more := list(islice(waiting, count)):
        grown = list(accumulate(more, _with, initial=spans))
        if not fits(grown[-1]):
            excess = bisect_left(grown, True, 1, len(more), key=lambda some: not fits(some))
            spans = grown[excess - 1]
            return _with_part(spans, more[excess - 1], fits) if may_cut else spans
        spans, count = grown[-1], 2 * count
    return spans


def _evidence(hits: Any) -> dict[str, float]:
    """Scores scaled so that the best is 1, and a chunk that was not retrieved would have 0."""
    scores: dict[str, float] = {}
    for chunk_id, score in hits.items() if hasattr(hits, "items") else hits:
        if not math.isfinite(score):
            raise InputError(f"the score of the chunk {chunk_id!r} is {score}")
        scores[chunk_id] = max(float(score), scores.get(chunk_id, -math.inf))
    if not scores:
        return scores
    best, worst = max(scores.values()), min(scores.values())
    # The shorter the list, the further its last hit stands above the chunks left out.
    spread = (best - worst) * (1 + 3 / len(scores)) or 1.0
    return {chunk_id: 1 - (best - score) / spread for chunk_id, score in scores.items()}


def _fetcher(chunks: Any) -> Fetch:
    if callable(chunks):
        return chunks
    if isinstance(chunks, pa.Table):
        table = chunks.select(_COLUMNS)
        return lambda ids: [
            Chunk(**row) for row in table.filter(pc.field("chunk_id").isin(ids)).to_pylist()
        ]
    by_id = chunks if isinstance(chunks, Mapping) else {chunk.chunk_id: chunk for chunk in chunks}
    return lambda ids: [by_id[chunk_id] for chunk_id in ids if chunk_id in by_id]


def _rescored(evidence: dict[str, float], fetch: Fetch, weights: Weights) -> Iterator[Span]:
    """The hits and their neighbours, each as a span, best first."""
    found = {chunk.chunk_id: chunk for chunk in fetch(list(evidence))} if evidence else {}
    in_section: dict[str, float] = {}
    neighbours = set()
    for chunk_id, own in evidence.items():
        if chunk_id not in found:
            raise InputError(f"the hit {chunk_id!r} is not the id of one of the chunks")
        hit = found[chunk_id]
        in_section[hit.section_id] = max(own, in_section.get(hit.section_id, 0))
        neighbours |= {link for link in (hit.previous_id, hit.next_id) if link}
    if missing := sorted(neighbours - found.keys()):
        found |= {chunk.chunk_id: chunk for chunk in fetch(missing)}

    def score(chunk: Chunk) -> float:
        return (
            evidence.get(chunk.chunk_id, 0)
            + weights.previous * evidence.get(chunk.previous_id or "", 0)
            + weights.next * evidence.get(chunk.next_id or "", 0)
            + weights.section * in_section.get(chunk.section_id, 0)
        )

    ranked = sorted(found.values(), key=lambda one: (-score(one), one.doc_id, one.start_char))
    return (_as_span(chunk, score(chunk)) for chunk in ranked)


def _as_span(chunk: Chunk, score: float) -> Span:
    start, end = chunk.start_char, chunk.end_char
    ids, without_prefix = [chunk.chunk_id], chunk.text[start - end :]
    return Span(
        chunk.doc_id, start, end, score, chunk.heading_path, ids, without_prefix, chunk.previous_id
    )


def _runs_into(first: Span, second: Span) -> bool:
    # By link, since documents that were segmented one by one may share the default `doc_id`.
    is_linked = first.chunk_ids[-1] in (second._previous_id, second.chunk_ids[0])
    return is_linked and first.start_char <= second.start_char <= first.end_char


def _with(spans: list[Span], new: Span) -> list[Span]:
    """The spans and one more, merged with those that it touches."""
    apart = []
    for span in spans:
        if _runs_into(span, new):
            new = _merged(span, new)
        elif _runs_into(new, span):
            new = _merged(new, span)
        else:
            apart.append(span)
    return sorted([*apart, new], key=lambda span: -span.score)


def _merged(first: Span, second: Span) -> Span:
    pairs = zip(first.heading_path, second.heading_path, strict=False)
    shared = [title for title, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    return replace(
        first,
        end_char=max(first.end_char, second.end_char),
        score=max(first.score, second.score),
        heading_path=shared or max(first, second, key=lambda span: span.score).heading_path,
        chunk_ids=list(dict.fromkeys(first.chunk_ids + second.chunk_ids)),
        text=first.text + second.text[first.end_char - second.start_char :],
    )


def _with_part(spans: list[Span], new: Span, fits: Fits) -> list[Span]:
    """The spans and as many words of one more as fit: its last words if they lead into a span."""
    start = max((span.end_char for span in spans if _runs_into(span, new)), default=None)
    end = min((span.start_char for span in spans if _runs_into(new, span)), default=None)
    leads_in = start is None and end is not None
    unread = range((start or new.start_char) + 1, end or new.end_char)
    places = [match.start() for match in _PLACES_TO_CUT.finditer(new.text)]
    places = [place for place in places if new.start_char + place in unread]
    if not spans and not (places and fits([_part(new, places[0], False)])):
        places = list(range(1, len(new.text)))  # part of a word is better than no answer
    if leads_in:
        places.reverse()

    def grown(place: int) -> list[Span]:
        return _with(spans, _part(new, place, leads_in))

    fitting = bisect_left(places, True, key=lambda place: not fits(grown(place)))
    return grown(places[fitting - 1]) if fitting else spans


def _part(span: Span, place: int, after: bool) -> Span:
    if after:
        return replace(span, start_char=span.start_char + place, text=span.text[place:])
    return replace(span, end_char=span.start_char + place, text=span.text[:place])
