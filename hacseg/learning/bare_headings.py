"""Scores heading detection: labelled documents are written out as a text extractor leaves them."""

from collections.abc import Sequence
from typing import NamedTuple

from hacseg.learning.labelled import Labelled
from hacseg.learning.metrics import Estimate, summarize_counts
from hacseg.learning.scoring import segment_labelled
from hacseg.pipeline.segmenter import Segmenter

SEPARATORS = {"blank lines": "\n\n", "single line ends": "\n"}


class Written(NamedTuple):
    text: str
    headings: set[tuple[int, str]]  # each with its section's first character
    top_starts: set[int]


def written_out(document: Labelled, separator: str) -> Written:
    """Each heading is a bare line. Headings that follow one another start at the first's line."""
    titles: dict[int, list[str]] = {}
    for start, _, title in document.headings:
        if title and title.strip():
            titles.setdefault(start, []).append(_one_line(title))
    parts, starts, length = [], [], 0
    for index, unit in enumerate(document.units):
        parts.append(separator.join([*titles.get(index, ()), unit.strip()]))
        starts.append(length)
        length += len(parts[-1]) + len(separator)
    headings = {(at, title) for unit, at in enumerate(starts) for title in titles.get(unit, ())}
    top_starts = {starts[unit] for unit in document.boundaries(deepest=1)}
    return Written(separator.join(parts), headings, top_starts)


def score_bare_headings(
    documents: Sequence[Labelled], segmenter: Segmenter
) -> dict[str, dict[str, Estimate]]:
    """For each separator: precision, recall and F1 of (place, title), and the top level's F1."""
    scores = {}
    for name, separator in SEPARATORS.items():
        written = [written_out(document, separator) for document in documents]
        outline = segment_labelled(documents, segmenter, [each.text for each in written]).outline
        found = [Written("", set(), set()) for _ in documents]
        for row in outline.select(["doc_id", "level", "start_char", "title", "origin"]).to_pylist():
            own = found[int(row["doc_id"])]
            if row["origin"] == "author":
                own.headings.add((row["start_char"], _one_line(row["title"])))
            if row["level"] == 1 and row["start_char"]:
                own.top_starts.add(row["start_char"])
        pairs = list(zip(written, found, strict=True))
        top = summarize_counts([_counts(one.top_starts, other.top_starts) for one, other in pairs])
        titled = summarize_counts([_counts(one.headings, other.headings) for one, other in pairs])
        scores[name] = titled | {"top_level_f1": top["f1"]}
    return scores


def _one_line(title: str) -> str:
    return " ".join(title.split())


def _counts(wanted: set, found: set) -> tuple[int, int, int]:
    return len(wanted & found), len(found), len(wanted)
