"""The trained weights behind keywords and titles. `hacseg.learning.titles` makes them.

The scorers of terms and of phrases are log-linear: each feature is a category with a weight for
every value, and the weights add up to the score.
"""

from functools import cache
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from hacseg.text.buffers import Strings
from hacseg.text.forms import Forms
from hacseg.text.hashing import KeyTable
from hacseg.text.tags import CLASSES, UNKNOWN

ANY_LANGUAGE = "any"  # names the weights for languages that have none of their own
RATE_BUCKETS = 16
# Text that says "we" and "you" has other headings than an encyclopedia, and scorers of its own.
VOICES = 2
_LONGEST, _IDF_BUCKETS = 12, 12
SPELLING_SIZES = (3 * CLASSES, 3 * (_LONGEST + 1), _IDF_BUCKETS, *[RATE_BUCKETS] * 2 * VOICES)
SPELLING_OFFSETS = np.cumsum((0, *SPELLING_SIZES[:-1]))
_IDF_EDGES = np.array([0.1, 0.2, 0.4, 0.7, 1, 1.5, 2, 3, 4, 5.5, 7])


class HeadingWords(NamedTuple):
    """What authors' headings say of words and phrases."""

    words: KeyTable
    # Per word, and last for all others: how often it is in the heading of a section that uses it,
    # and how often its stem is, each as a bucket and for each voice.
    rates: np.ndarray
    phrases: np.ndarray  # by the low bits of a phrase's key: how many headings hold it, or are it


class StockHeadings(NamedTuple):
    """A bag-of-stems classifier that predicts how well each stock heading would fit a section."""

    titles: Strings
    stems: KeyTable
    embeddings: np.ndarray  # (1 + stems, width); row 0 is for unknown stems, and is zero
    situations: np.ndarray  # (situations, width), for the section's size and place
    output: np.ndarray  # (width + 1, titles), with the bias last


class TitleModel(NamedTuple):
    heading_words: HeadingWords
    spelling_weights: np.ndarray  # this and the next three have a row for each voice
    position_factors: np.ndarray  # by a term's first word in the section
    count_factors: np.ndarray  # by the section's size bucket, then the term's count
    phrase_weights: np.ndarray
    stock: StockHeadings

    def naming_weights(self, forms: Forms, idf: np.ndarray) -> np.ndarray:
        """The odds that a heading holds each spelling's stem, in each voice, before its context."""
        features = spelling_features(forms, idf, self.heading_words)
        scores = self.spelling_weights.take(features, axis=1).sum(axis=1)
        return (np.exp(scores) * (forms.classes >= UNKNOWN)).T.copy()

    def stock_rows(self, stem_keys: np.ndarray) -> np.ndarray:
        return self.stock.stems.find(stem_keys) + 1


def spelling_features(forms: Forms, idf: np.ndarray, known: HeadingWords) -> np.ndarray:
    """Shape (features, spellings)."""
    features = np.empty((len(SPELLING_SIZES), len(idf)), np.intp)
    case = forms.capitalized.astype(np.intp) + forms.is_upper
    features[0] = 3 * forms.classes + case
    features[1] = 3 * np.minimum(forms.lengths, _LONGEST) + case
    features[2] = _IDF_EDGES.searchsorted(idf)
    features[3:] = known.rates[known.words.find(forms.keys)].T
    return features + SPELLING_OFFSETS[:, None]


@cache
def title_model(language: str) -> TitleModel:
    """The shipped weights for a language, or else those for any language."""
    path = resources.files("hacseg") / "data" / f"titles_{language}.npz"
    if not path.is_file():
        return title_model(ANY_LANGUAGE)
    with path.open("rb") as file:
        return model_of(dict(np.load(file)))


def heading_words_of(arrays: dict[str, Any]) -> HeadingWords:
    return HeadingWords(KeyTable(arrays["words"]), arrays["rates"], arrays["phrases"])


def model_of(arrays: dict[str, Any]) -> TitleModel:
    """From the arrays of a weights file."""
    stock = StockHeadings(
        Strings(arrays["stock_data"], arrays["stock_offsets"]),
        KeyTable(arrays["stock_stems"]),
        arrays["embeddings"],
        arrays["situations"],
        arrays["output"],
    )
    return TitleModel(
        heading_words_of(arrays),
        arrays["spelling_weights"],
        arrays["position_factors"],
        arrays["count_factors"],
        arrays["phrase_weights"],
        stock,
    )
