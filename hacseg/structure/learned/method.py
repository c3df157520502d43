"""The learned method: proximity is the model's probability that no heading stands at a gap."""

from collections.abc import Iterator

import numpy as np

from hacseg.structure.cuts import LEARNED_LEVELS
from hacseg.structure.learned.decoding import proposed_levels
from hacseg.structure.learned.embeddings import part_spans, pool
from hacseg.structure.learned.features import gap_features
from hacseg.structure.learned.model import Model
from hacseg.structure.learned.network import ANY_HEADING, heading_probabilities
from hacseg.structure.merging import Merges, merge_neighbours
from hacseg.text.analysis import Analysis, excerpts
from hacseg.text.buffers import looked_up, sizes_of

# In units. They bound memory, and keep a book's passages like the documents trained on.
_MOST_AT_ONCE, _PASSAGE, _MARGIN = 4096, 512, 32


def cluster_by_probability(
    analysis: Analysis, author_tiers: np.ndarray, probabilities: np.ndarray, model: Model
) -> tuple[Merges, np.ndarray]:
    """The merges, and each gap's proposed level. Sections close before their parents do."""
    documents = analysis.units.offsets
    levels = proposed_levels(documents, analysis.units.words, probabilities, model.decoding)
    tiers = np.maximum(author_tiers, (LEARNED_LEVELS + 1 - levels) * (levels > 0))
    return merge_neighbours(documents, tiers, 1 - probabilities[:, ANY_HEADING], None), levels


def boundary_probabilities(analysis: Analysis, model: Model) -> np.ndarray:
    """Shape (units, 3): that a section opens with each unit, one of level 1 or 2, one of level 1.

    The model sees which units hold a heading block, though not the block's level, so at those
    units the ratios of the columns say how the headings nest.
    """
    documents = analysis.units.offsets
    pieces = list(_pieces(documents))
    if len(pieces) == 1:
        return _predict(analysis, model)
    probabilities = np.empty((documents[-1], 3))
    parts = excerpts(analysis, [edges for edges, _ in pieces])
    for (edges, start), part in zip(pieces, parts, strict=True):
        probabilities[start : edges[-1]] = _predict(part, model)[start - edges[0] :]
    return probabilities


def _pieces(documents: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """The edges of several whole documents or of one passage, and the first unit that it decides.

    A passage's two ends look like a document's, so the passages overlap and those ends go unused.
    """
    long = np.flatnonzero(sizes_of(documents) > _PASSAGE).tolist()
    first = 0
    for stop in [*long, len(documents) - 1]:
        while first < stop:
            end = min(int(np.searchsorted(documents, documents[first] + _MOST_AT_ONCE)), stop)
            yield documents[first : end + 1], documents[first]
            first = end
        if stop < len(documents) - 1:
            start, end = documents[stop : stop + 2].tolist()
            for opening in range(start, end - 2 * _MARGIN, _PASSAGE - 2 * _MARGIN):
                edges = np.array([opening, min(opening + _PASSAGE, end)], np.int32)
                yield edges, opening + _MARGIN * (opening > start)
            first = stop + 1


def _predict(analysis: Analysis, model: Model) -> np.ndarray:
    rows = looked_up(analysis.spellings.model_rows, analysis.word_spellings)
    pooled = pool(part_spans(analysis, model.reads_speakers), rows, model.vectors)
    features = gap_features(analysis, pooled)
    return heading_probabilities(model.laid_out, analysis.units.offsets, pooled, features)
