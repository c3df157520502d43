"""Knowledge distillation: several models' mean prediction, for one model to learn."""

import numpy as np

from hacseg.structure.learned.embeddings import part_spans, pool
from hacseg.structure.learned.features import FEATURES
from hacseg.structure.learned.layout import LAYOUT
from hacseg.structure.learned.model import Model
from hacseg.structure.learned.network import heading_probabilities
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import sizes_of

_HAS_HEADING = FEATURES - LAYOUT  # the feature's column


class Teacher:
    """A model that reads words by a student's rows."""

    def __init__(self, model: Model, student: Model) -> None:
        self._model = model
        self._rows = np.zeros(len(student.vectors), np.int32)
        used, firsts = np.unique(student.word_rows, return_index=True)
        self._rows[used] = model.words.rows_of_keys(student.word_keys[firsts])
        self.sees_headings = bool(model.network.from_features[_HAS_HEADING].any())

    def predict(self, analysis: Analysis, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        model = self._model
        pooled = pool(part_spans(analysis, model.reads_speakers), self._rows[rows], model.vectors)
        return heading_probabilities(model.laid_out, analysis.units.offsets, pooled, features)


def mean_prediction(
    teachers: list[tuple[Teacher, float]],
    analysis: Analysis,
    rows: np.ndarray,
    features: np.ndarray,
) -> np.ndarray:
    """A weighted mean. Where headings show, a teacher that cannot see them counts only if alone."""
    documents = analysis.units.offsets
    shows = np.add.reduceat(features[:, _HAS_HEADING], documents[:-1]) > 0
    blind_weight = np.repeat(np.where(shows, 1e-6, 1), sizes_of(documents))[:, None]
    weights = [weight * (1 if each.sees_headings else blind_weight) for each, weight in teachers]
    predictions = (each.predict(analysis, rows, features) for each, _ in teachers)
    return np.divide(sum(map(np.multiply, weights, predictions)), sum(weights))
