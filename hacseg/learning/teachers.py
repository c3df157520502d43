"""The mean verdict of several models, which is better than any one's, for one model to imitate."""

import numpy as np

from hacseg.learning.lessons import PADDING_LEVEL, Lesson
from hacseg.structure.learned.meaning import pool
from hacseg.structure.learned.model import Model
from hacseg.structure.learned.network import heading_probabilities
from hacseg.text.buffers import offsets_of


class Teachers:
    def __init__(self, models: list[Model], pupil: Model) -> None:
        self._models = models
        self._rows = [np.append(0, model.rows_of(pupil.word_keys)) for model in models]

    def chances(self, lesson: Lesson) -> np.ndarray:
        """Shape (documents, units, 3), for a padded lesson."""
        is_unit = lesson.levels != PADDING_LEVEL
        documents = offsets_of(is_unit.sum(axis=1))
        spans, features = lesson.spans[is_unit], lesson.features[is_unit]
        chances = np.zeros((*is_unit.shape, 3))
        for model, rows in zip(self._models, self._rows, strict=True):
            pooled = pool(spans, rows[lesson.rows].astype(np.int32), model.vectors)
            chances[is_unit] += heading_probabilities(model.laid_out, documents, pooled, features)
        return chances / len(self._models)
