"""Rounds of training batches, with features from the code that inference runs."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hacseg.learning.augmentation import augmented
from hacseg.learning.examples import example_of
from hacseg.learning.labelled import Collections, Name
from hacseg.learning.teachers import Teacher, mean_prediction
from hacseg.settings import Settings
from hacseg.structure.learned.embeddings import PARTS, part_spans, pool
from hacseg.structure.learned.features import FEATURES, gap_features
from hacseg.structure.learned.model import Model
from hacseg.text.analysis import analyse
from hacseg.text.batches import conformed
from hacseg.text.idf import EXACT_FROM, Idf
from hacseg.text.inputs import input_batches
from hacseg.text.languages import language_code

PADDING_LEVEL = -1
UNITS_PER_BATCH = 1536
_DRAWS, _EXAMPLES_PER_DRAW = 80, 5  # sorted by length together, so that batches need little padding
_IDF_DOCUMENTS = 500
# How often a text is read as an unknown language, and with its own collection's IDF.
_UNKNOWN_LANGUAGE, _OWN_IDF = 0.04, 0.3
_DROPPED_WORDS = 0.14
Teachers = dict[Name, list[tuple[Model, float]]]  # for each collection, with their weights


class Batch(NamedTuple):
    """One document, or several padded to one length with a new first axis."""

    features: np.ndarray  # (units, FEATURES)
    spans: np.ndarray  # (units, PARTS, 2), into `rows`
    rows: np.ndarray  # each word's row of the model's vectors; never padded
    levels: np.ndarray  # (units,)
    targets: np.ndarray  # (units, 3): the probabilities to learn, from headings or from teachers


def collection_shares(collections: Collections) -> dict[Name, float]:
    """How often to draw from each: paths, and the collections within one, by their size's root.

    Small genres thus get more than their share, as variety matters most.
    """
    sizes = (
        np.array(
            [
                sum(len(unit) for each in documents for unit in each.units)
                for documents in collections.values()
            ]
        )
        + 1
    )
    paths = np.unique([name.path for name in collections], return_inverse=True)[1]
    weights = (
        np.sqrt(sizes * np.bincount(paths, sizes)[paths])
        / np.bincount(paths, np.sqrt(sizes))[paths]
    )
    return dict(zip(collections, (weights / weights.sum()).tolist(), strict=True))


class Sampler:
    """Draws documents by their collections' shares, augments them, and batches them by length.

    Each round of batches has its own seed, so any number of processes draws the same ones.
    """

    def __init__(
        self,
        collections: Collections,
        shares: dict[Name, float],
        model: Model,
        seed: int,
        teachers: Teachers | None = None,
    ) -> None:
        self._collections, self._shares, self._model = collections, shares, model
        teachers = teachers or {}
        models = {each for weighted in teachers.values() for each, _ in weighted}
        ready = {each: Teacher(each, model) for each in models}
        self._teachers = {
            name: [(ready[each], weight) for each, weight in weighted if weight]
            for name, weighted in teachers.items()
        }
        self._seed = seed
        # One for each language, or they would overflow one cache of spellings again and again.
        self._general: dict[str, Idf] = defaultdict(Idf)
        self._flat = Idf.fit(["x"] * EXACT_FROM, language="und")
        self._own: dict[tuple[Name, str], Idf] = {}

    def __getitem__(self, round_number: int) -> list[Batch]:
        random = np.random.default_rng([self._seed, round_number])
        names, shares = list(self._shares), list(self._shares.values())
        drawn = random.choice(len(names), _DRAWS, p=shares)
        batches = _by_length([each for index in drawn for each in self._draw(names[index], random)])
        return [self._padded(batches[index]) for index in random.permutation(len(batches))]

    def _draw(self, name: Name, random: Generator) -> Iterator[Batch]:
        documents = self._collections[name]
        drawn = [
            documents[index] for index in random.integers(len(documents), size=_EXAMPLES_PER_DRAW)
        ]
        reading = random.random()
        for language, group in itertools.groupby(drawn, lambda each: language_code(each.language)):
            examples = [augmented(example_of(document), random) for document in group]
            if reading < _UNKNOWN_LANGUAGE:
                language, idf = "und", self._flat
            elif reading < 1 - _OWN_IDF or len(documents) < EXACT_FROM:
                idf = self._general[language]
            else:
                idf = self._own_idf(name, language)
            yield from self._featurized(name, examples, language, idf, random)

    def _own_idf(self, name: Name, language: str) -> Idf:
        if (name, language) not in self._own:
            texts = (document.units for document in self._collections[name][:_IDF_DOCUMENTS])
            self._own[name, language] = Idf.fit(texts, language=language)
        return self._own[name, language]

    def _featurized(
        self, name: Name, examples: list[tuple], language: str, idf: Idf, random: Generator
    ) -> Iterator[Batch]:
        labels = (levels for _, levels in examples)
        for texts in input_batches([text for text, _ in examples], Settings()):
            analysis = analyse(conformed(texts), language, idf, "auto", None, self._model.words)
            rows = analysis.spellings.model_rows[analysis.word_spellings]
            rows *= idf is not self._flat
            spans, words = part_spans(analysis, self._model.reads_speakers), analysis.units.words
            features = gap_features(analysis, pool(spans, rows, self._model.vectors))
            rows[random.random(len(rows), np.float32) < _DROPPED_WORDS] = 0
            documents = analysis.units.offsets
            levels = np.concatenate(list(itertools.islice(labels, len(documents) - 1)))
            if name in self._teachers:
                targets = mean_prediction(self._teachers[name], analysis, rows, features)
            else:
                targets = (levels[:, None] > 0) & (levels[:, None] <= [levels.max(), 2, 1])
            for start, end in itertools.pairwise(documents):
                own, own_rows = slice(start, end), rows[words[start] : words[end]]
                yield Batch(
                    features[own], spans[own] - words[start], own_rows, levels[own], targets[own]
                )

    def _padded(self, documents: list[Batch]) -> Batch:
        shape = len(documents), len(documents[-1].levels)
        features = np.zeros((*shape, FEATURES), np.float32)
        spans = np.zeros((*shape, PARTS, 2), np.int32)
        targets = np.zeros((*shape, 3), np.float32)
        levels, words = np.full(shape, PADDING_LEVEL), 0
        for index, document in enumerate(documents):
            units = len(document.levels)
            features[index, :units], levels[index, :units] = document.features, document.levels
            spans[index, :units] = document.spans + words
            targets[index, :units] = document.targets
            words += len(document.rows)
        rows = np.concatenate([document.rows for document in documents])
        return Batch(features, spans, rows, levels, targets)


def _by_length(documents: list[Batch]) -> list[list[Batch]]:
    batches: list[list[Batch]] = [[]]
    for document in sorted(documents, key=lambda each: len(each.levels)):
        if batches[-1] and len(document.levels) * (len(batches[-1]) + 1) > UNITS_PER_BATCH:
            batches.append([])
        batches[-1].append(document)
    return batches
