"""The network's input for each unit and the gap before it, in training and in inference."""

import numpy as np

from hacseg.structure.learned.cohesion import (
    COSINES,
    IDF_CEILING,
    empty_products,
    term_products,
    write_cosines,
)
from hacseg.structure.learned.cues import PLACE, SURFACE, TERM_USE, write_cues
from hacseg.structure.learned.embeddings import topic_products
from hacseg.structure.learned.layout import LAYOUT, write_layout
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import sizes_of

FEATURES = 3 * COSINES + PLACE + SURFACE + TERM_USE + LAYOUT


def gap_features(analysis: Analysis, pooled: np.ndarray) -> np.ndarray:
    """Shape (units, FEATURES). `pooled` holds the units' word vectors."""
    units, terms = analysis.units, analysis.terms
    features = np.zeros((len(units.start_chars), FEATURES), np.float32)
    in_corpus = np.minimum(terms.idf, IDF_CEILING).astype(np.float32)
    # A term that is all over the document says little about its parts, in any language.
    spread = terms.unit_counts / np.repeat(sizes_of(units.offsets) + 2, sizes_of(terms.offsets))
    in_document = ((1 + in_corpus) * (1 - np.sqrt(spread)) ** 2).astype(np.float32)
    of_topics = empty_products(len(features))
    topic_products(units.offsets, pooled, of_topics)
    kinds = [
        term_products(units, terms, analysis.entries, weights)
        for weights in (in_corpus, in_document)
    ]
    for index, products in enumerate([*kinds, of_topics]):
        write_cosines(units.offsets, products, features, index * COSINES)
    write_cues(analysis, in_corpus, features, 3 * COSINES)
    write_layout(analysis, features, FEATURES - LAYOUT)
    return features
