"""`hacseg evaluate`: a method's boundaries against the authors' hidden headings."""

import json
import textwrap
from dataclasses import replace
from typing import Any

from hacseg.learning.bare_headings import score_bare_headings
from hacseg.learning.corpora import read_collections
from hacseg.learning.examples import labelled_in_sentences
from hacseg.learning.labelled import Labelled
from hacseg.learning.metrics import Estimate
from hacseg.learning.scoring import SCOPES, Scores, even_spacing, found_by, no_boundaries, score
from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import JobSettings, Settings
from hacseg.store.folders import ArrowFolder
from hacseg.store.idf_files import read_idf
from hacseg.text.idf import Idf

_HEADER = ("Pk", "WindowDiff", "precision", "recall", "F1")
_BARE_HEADER = ("precision", "recall", "F1", "top-level F1")


def evaluate(
    documents: list[Labelled], settings: Settings, idf: Idf | None = None
) -> dict[str, Scores]:
    """The scores of the settings' method, of `paper`, and of two baselines."""
    if settings.unit == "sentence":
        documents = list(map(labelled_in_sentences, documents))
    found = {
        method: found_by(Segmenter(replace(settings, method=method), idf), documents)
        for method in dict.fromkeys([settings.method, "paper"])
    }
    found |= {"no boundaries": no_boundaries(documents), "even spacing": even_spacing(documents)}
    return {name: score(documents, boundaries) for name, boundaries in found.items()}


def evaluation_report(paths: list[str], settings: Settings, job: JobSettings, as_json: bool) -> str:
    idf = read_idf(ArrowFolder(job.idf)) if job.idf else None
    collections = read_collections(paths, settings)
    reports = []
    for name, documents in collections.items():
        methods = evaluate(documents, settings, idf)
        is_titled = any(heading.title for each in documents for heading in each.headings)
        bare = {}
        if is_titled and settings.headings:
            bare = score_bare_headings(documents, Segmenter(settings, idf))
        if as_json:
            scores = _plain({"methods": methods, "bare_headings": bare})
            reports.append(json.dumps({**name._asdict(), "documents": len(documents), **scores}))
        else:
            parts = (
                f"{name.collection}: {len(documents):,} documents, with 95% intervals",
                scores_table(methods),
                _table("bare headings", _BARE_HEADER, bare) if bare else "",
                _in_words(methods[settings.method], methods["no boundaries"], bare),
            )
            reports.append("\n\n".join(filter(None, parts)))
    return ("\n" if as_json else "\n\n\n").join(reports)


def scores_table(methods: dict[str, Scores]) -> str:
    return "\n\n".join(
        _table(scope.replace("_", " "), _HEADER, {name: methods[name][scope] for name in methods})
        for scope in SCOPES
    )


def _in_words(method: Scores, uncut: Scores, bare: Scores) -> str:
    found, pk = method["all_headings"], method["top_level"]["pk"]
    uncut_pk = uncut["top_level"]["pk"].value
    if pk.low <= uncut_pk <= pk.high:
        comparison = "not clearly better or worse than"
    else:
        comparison = "better than" if pk.value < uncut_pk else "worse than"
    text = (
        f"With the headings hidden, hacseg cuts at exactly {found['recall'].value:.0%} of them, "
        f"and {found['precision'].value:.0%} of its cuts are at a heading. Its top level is "
        f"{comparison} cutting nothing: Pk, the share of nearby pairs of places that are wrongly "
        f"together or apart, is {pk.value:.0%} against {uncut_pk:.0%}."
    )
    if bare:
        recall = bare["blank lines"]["recall"].value
        text += f" With the headings left in as bare lines, it finds {recall:.0%} of them."
    return textwrap.fill(text, 100)


def _table(title: str, header: tuple[str, ...], rows: dict[str, dict[str, Estimate]]) -> str:
    lines = [_line(title, header)]
    for name, estimates in rows.items():
        cells = [f"{value:.3f} ({low:.2f}-{high:.2f})" for value, low, high in estimates.values()]
        lines.append(_line(f"  {name}", cells))
    return "\n".join(lines)


def _line(label: str, cells: list[str] | tuple[str, ...]) -> str:
    return (f"{label:20}" + "".join(f"{cell:19}" for cell in cells)).rstrip()


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    return value._asdict()
