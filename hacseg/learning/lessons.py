"""An endless stream of training batches, with features from the code that inference runs."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hacseg.learning.examples import Example, example_of, varied
from hacseg.learning.labelled import Collections, Name
from hacseg.settings import Settings
from hacseg.structure.learned.features import FEATURES, gap_features
from hacseg.structure.learned.meaning import PARTS, part_spans, pool
from hacseg.structure.learned.model import Model
from hacseg.text.analysis import analyse
from hacseg.text.batches import conformed
from hacseg.text.idf import EXACT_FROM, Idf
from hacseg.text.inputs import input_batches
from hacseg.text.languages import ENGLISH, language_code

PADDING_LEVEL = -1
UNITS_PER_BATCH = 1536
_DRAWS, _EXAMPLES_PER_DRAW = 80, 5  # sorted by length together, so that batches need little padding
_IDF_DOCUMENTS = 1200
# How often a text is read as an unknown language, under default settings, or with its own IDF.
_UNKNOWN_LANGUAGE, _DEFAULT_SETTINGS, _OWN_IDF = 0.06, 0.19, 0.35
_DROPPED_WORDS = 0.15


class Lesson(NamedTuple):
    """One document, or several padded to one length with a new first axis."""

    features: np.ndarray  # (units, FEATURES)
    spans: np.ndarray  # (units, PARTS, 2), into `rows`
    rows: np.ndarray  # each word's row of the model's vectors; never padded
    levels: np.ndarray  # (units,)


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


class Curriculum:
    def __init__(self, collections: Collections, model: Model, seed: int) -> None:
        self._collections, self._model = collections, model
        self._shares = collection_shares(collections)
        self._random = np.random.default_rng(seed)
        self._general, self._flat = Idf(), Idf.fit(["x"] * EXACT_FROM, language="und")
        self._own: dict[tuple[Name, str], Idf] = {}

    def __iter__(self) -> Iterator[Lesson]:
        names, shares = list(self._shares), list(self._shares.values())
        while True:
            drawn = self._random.choice(len(names), _DRAWS, p=shares)
            lessons = [lesson for index in drawn for lesson in self._draw(names[index])]
            batches = _by_length(lessons)
            for index in self._random.permutation(len(batches)):
                yield self._padded(batches[index])

    def _draw(self, name: Name) -> Iterator[Lesson]:
        documents, random = self._collections[name], self._random
        drawn = [
            documents[index] for index in random.integers(len(documents), size=_EXAMPLES_PER_DRAW)
        ]
        reading = random.random()
        for language, group in itertools.groupby(drawn, lambda each: language_code(each.language)):
            examples = [varied(example_of(document), random) for document in group]
            if reading < _UNKNOWN_LANGUAGE:
                yield from self._lessons(examples, "und", self._flat)
            elif reading < _UNKNOWN_LANGUAGE + _DEFAULT_SETTINGS:
                yield from self._lessons(examples, ENGLISH, self._general)
            elif reading < 1 - _OWN_IDF or len(documents) < EXACT_FROM:
                yield from self._lessons(examples, language, self._general)
            else:
                yield from self._lessons(examples, language, self._own_idf(name, language))

    def _own_idf(self, name: Name, language: str) -> Idf:
        if (name, language) not in self._own:
            texts = (document.units for document in self._collections[name][:_IDF_DOCUMENTS])
            self._own[name, language] = Idf.fit(texts, language=language)
        return self._own[name, language]

    def _lessons(self, examples: list[Example], language: str, idf: Idf) -> Iterator[Lesson]:
        levels = (example.levels for example in examples)
        for batch in input_batches([example.units for example in examples], Settings()):
            analysis = analyse(conformed(batch), language, idf, "auto", None, self._model.words)
            rows = analysis.spellings.model_rows[analysis.word_spellings]
            rows *= idf is not self._flat
            spans, words = part_spans(analysis.units), analysis.units.words
            features = gap_features(analysis, pool(spans, rows, self._model.vectors))
            for start, end in itertools.pairwise(analysis.units.offsets):
                own_rows = rows[words[start] : words[end]]
                yield Lesson(
                    features[start:end], spans[start:end] - words[start], own_rows, next(levels)
                )

    def _padded(self, lessons: list[Lesson]) -> Lesson:
        shape = len(lessons), len(lessons[-1].levels)
        features, spans = (
            np.zeros((*shape, FEATURES), np.float32),
            np.zeros((*shape, PARTS, 2), np.int32),
        )
        levels, words = np.full(shape, PADDING_LEVEL), 0
        for index, lesson in enumerate(lessons):
            units = len(lesson.levels)
            features[index, :units], levels[index, :units] = lesson.features, lesson.levels
            spans[index, :units] = lesson.spans + words
            words += len(lesson.rows)
        rows = np.concatenate([lesson.rows for lesson in lessons])
        rows[self._random.integers(max(words, 1), size=int(words * _DROPPED_WORDS))] = 0
        return Lesson(features, spans, rows, levels)


def _by_length(lessons: list[Lesson]) -> list[list[Lesson]]:
    batches: list[list[Lesson]] = [[]]
    for lesson in sorted(lessons, key=lambda lesson: len(lesson.levels)):
        if batches[-1] and len(lesson.levels) * (len(batches[-1]) + 1) > UNITS_PER_BATCH:
            batches.append([])
        batches[-1].append(lesson)
    return batches
