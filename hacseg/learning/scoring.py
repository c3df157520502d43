"""Running methods and baselines on labelled documents, and scoring what they find."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hacseg.learning.labelled import Labelled
from hacseg.learning.metrics import Estimate, compare, summarize
from hacseg.pipeline.segmenter import Segmenter, Tables
from hacseg.text.buffers import text_array
from hacseg.text.inputs import input_batches

SCOPES = ("top_level", "all_headings")
Scores = dict[str, dict[str, Estimate]]  # by scope, then by metric


class Found(NamedTuple):
    """One document's boundaries, in each scope."""

    top_level: Sequence[int]
    all_headings: Sequence[int]


def reference(document: Labelled) -> Found:
    return Found(document.boundaries(deepest=1), document.boundaries())


def score(documents: Sequence[Labelled], found: Sequence[Found]) -> Scores:
    pairs = [
        (reference(document), result, len(document.units))
        for document, result in zip(documents, found, strict=True)
    ]
    return {
        scope: summarize(
            [compare(wanted[index], result[index], units) for wanted, result, units in pairs]
        )
        for index, scope in enumerate(SCOPES)
    }


def segment_labelled(
    documents: Sequence[Labelled], segmenter: Segmenter, texts: Sequence[str] | None = None
) -> Tables:
    """Segment the documents' units, or a text for each. Each document's id is its position."""
    languages = [document.language for document in documents]
    inputs: Sequence = texts or [document.units for document in documents]
    batches, done = [], 0
    for batch in input_batches(inputs, segmenter.settings):
        start, done = done, done + len(batch)
        batch = batch.append_column("doc_id", text_array(list(map(str, range(start, done)))))
        batches.append(batch.append_column("language", text_array(languages[start:done])))
    return segmenter.tables(batches)


def found_by(segmenter: Segmenter, documents: Sequence[Labelled]) -> list[Found]:
    outline = segment_labelled(documents, segmenter).outline
    top: list[set[int]] = [set() for _ in documents]
    every: list[set[int]] = [set() for _ in documents]
    for row in outline.select(["doc_id", "level", "start_unit"]).to_pylist():
        every[int(row["doc_id"])].add(row["start_unit"])
        if row["level"] == 1:
            top[int(row["doc_id"])].add(row["start_unit"])
    return [
        Found(sorted(one - {0}), sorted(other - {0})) for one, other in zip(top, every, strict=True)
    ]


def no_boundaries(documents: Sequence[Labelled]) -> list[Found]:
    return [Found([], [])] * len(documents)


def even_spacing(documents: Sequence[Labelled]) -> list[Found]:
    """Cuts at the collection's mean segment length, in each scope."""
    units = sum(len(document.units) for document in documents)
    segments = np.sum(
        [[len(scope) + 1 for scope in reference(document)] for document in documents], axis=0
    )
    return [
        Found(*(_evenly(len(document.units), units / count) for count in segments))
        for document in documents
    ]


def _evenly(units: int, length: float) -> list[int]:
    pieces = max(1, round(units / length))
    return [piece * units // pieces for piece in range(1, pieces)]
