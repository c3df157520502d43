"""`hacseg evaluate`: a method's boundaries against the authors' hidden headings."""

import json
from dataclasses import replace

from hacseg.learning.corpora import read_collections
from hacseg.learning.examples import labelled_in_sentences
from hacseg.learning.labelled import Labelled
from hacseg.learning.scoring import SCOPES, Scores, even_spacing, found_by, no_boundaries, score
from hacseg.pipeline.segmenter import Segmenter
from hacseg.settings import JobSettings, Settings
from hacseg.store.folders import ArrowFolder
from hacseg.store.idf_files import read_idf
from hacseg.text.idf import Idf

_HEADER = ("Pk", "WindowDiff", "precision", "recall", "F1")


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
    results = {name: evaluate(documents, settings, idf) for name, documents in collections.items()}
    if as_json:
        rows = (
            {**name._asdict(), "documents": len(collections[name]), "methods": _plain(methods)}
            for name, methods in results.items()
        )
        return "\n".join(map(json.dumps, rows))
    return "\n\n".join(
        f"{name.collection}: {len(collections[name]):,} documents, with 95% intervals\n"
        + scores_table(methods)
        for name, methods in results.items()
    )


def scores_table(methods: dict[str, Scores]) -> str:
    lines = []
    for scope in SCOPES:
        lines += ["", _line(scope.replace("_", " "), _HEADER)]
        for method, scores in methods.items():
            cells = [
                f"{value:.3f} ({low:.2f}-{high:.2f})" for value, low, high in scores[scope].values()
            ]
            lines.append(_line(f"  {method}", cells))
    return "\n".join(lines)


def _line(label: str, cells: list[str] | tuple[str, ...]) -> str:
    return (f"{label:17}" + "".join(f"{cell:19}" for cell in cells)).rstrip()


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    return value._asdict()  # type: ignore[attr-defined]
