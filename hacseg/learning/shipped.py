"""The recipe of the shipped model: the earlier model and a retrained one, distilled into one.

python -m hacseg.learning.shipped START.npz TRAIN DEBIAN WORK

START is the model of release 0.1.0, TRAIN holds the labelled sets named below, and DEBIAN is what
`hacseg.learning.debian` writes. Each stage's model goes into WORK, where the last is `model.npz`.
A stage whose file is already there is skipped.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hacseg.learning.corpora import read_collections
from hacseg.learning.labelled import Collections, Name
from hacseg.learning.sampler import collection_shares
from hacseg.learning.train import Recipe, interpolated, train
from hacseg.learning.translations import with_translations
from hacseg.settings import Settings
from hacseg.structure.learned.decoding import Decoding
from hacseg.structure.learned.model import Model, load_model

DEBIAN = "debian"
# For each set: its share of the documents drawn for the teacher and for the student, and then the
# weights with which the student learns from the earlier model and from the teacher. The teacher
# is still far from fitting the meetings, so the student learns those from their labels.
# fmt: off
MIXTURE = {
    "wikipedia_en": ((0.34, 0.29), (0.7, 0.3)),
    "wikipedia_de": ((0.09, 0.09), (0.6, 0.4)),
    "peps":         ((0.05, 0.09), (0.75, 0.25)),
    "pmc":          ((0.04, 0.06), (0.75, 0.25)),
    DEBIAN:         ((0.19, 0.14), (0.4, 0.6)),
    "talks":        ((0.09, 0.11), (0, 1)),
    "terms":        ((0.09, 0.08), (0, 1)),
    "workplace":    ((0.07, 0.09), (0, 1)),
    "meetings":     ((0.04, 0.05), None),
}
# fmt: on
TEACHER = Recipe(steps=5000, seed=0, learning_rate=1.2e-3, cue_rate=3e-3)
STUDENT = Recipe(steps=4000, seed=2, learning_rate=8e-4, cue_rate=3e-3)


def build(start: Model, collections: Collections, work: Path) -> Model:
    def stage(name: str, make: Callable[[], Model]) -> Model:
        path = work / f"{name}.npz"
        if not path.exists():
            path.write_bytes(make().to_bytes())
        return load_model(str(path))

    earlier = stage("translated", lambda: with_translations(start))
    first = replace(earlier, reads_speakers=True)
    teacher = stage("teacher", lambda: train(collections, _shares(collections, 0), first, TEACHER))
    teachers = {
        name: list(zip((earlier, teacher), weights, strict=True))
        for name in collections
        if (weights := MIXTURE[_set_of(name)][1])
    }
    second = interpolated(first, teacher, 0.7)
    student = stage(
        "student", lambda: train(collections, _shares(collections, 1), second, STUDENT, teachers)
    )
    return stage("model", lambda: replace(student, decoding=Decoding()))


def _set_of(name: Name) -> str:
    return name.collection if name.collection in MIXTURE else DEBIAN


def _shares(collections: Collections, stage: int) -> dict[Name, float]:
    """A manual's translations share its part, or the model would learn that manual by heart."""
    manuals: dict[str, Collections] = {}
    for name, documents in collections.items():
        if _set_of(name) == DEBIAN:
            manuals.setdefault(name.collection.rpartition("_")[0], {})[name] = documents
    weights = {
        manual: max(map(len, editions.values())) ** 0.5 * len(editions) ** 0.4
        for manual, editions in manuals.items()
    }
    within = {
        name: share * weights[manual] / sum(weights.values())
        for manual, editions in manuals.items()
        for name, share in collection_shares(editions).items()
    }
    shares = {name: MIXTURE[_set_of(name)][0][stage] * within.get(name, 1) for name in collections}
    return {name: share / sum(shares.values()) for name, share in shares.items() if share}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("start", "train", "debian", "work"):
        parser.add_argument(name)
    arguments = parser.parse_args()
    collections = read_collections([arguments.train, arguments.debian], Settings(language="en"))
    Path(arguments.work).mkdir(parents=True, exist_ok=True)
    build(load_model(arguments.start), collections, Path(arguments.work))


if __name__ == "__main__":
    main()
