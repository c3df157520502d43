"""How good a name for a section each word is, wherever it occurs.

The exponents are rounded from a log-linear fit to which words authors put in their headings.
"""

import numpy as np

from hacseg.text.tags import UNKNOWN

_CLASS_WEIGHTS = np.array([0.01, 1.0, 1.0, 1.0, 0.7, 0.4, 0.1])  # in the order of `tags`
_LONGEST = 40  # letters
_BASE_HEADING_RATE = 0.01


def naming_weights(
    classes: np.ndarray,
    capitalized: np.ndarray,
    is_acronym: np.ndarray,
    lengths: np.ndarray,
    idf: np.ndarray,
    heading_rates: np.ndarray,
) -> np.ndarray:
    # Where no lexicon helps, a short word is grammar, and one in lower case is seldom a name.
    is_plain = (classes == UNKNOWN) & ~is_acronym
    plain = np.where(capitalized, np.minimum(lengths / 6, 1), 0.8 * np.minimum(lengths / 7, 1))
    form = np.where(is_plain, plain, np.minimum(lengths / 3, 1)) ** 2
    rarity = np.sqrt(np.minimum(idf, 3) + 0.001)
    weights = _CLASS_WEIGHTS[classes] * form * rarity * (heading_rates + _BASE_HEADING_RATE) ** 0.75
    return weights * (lengths <= _LONGEST)
