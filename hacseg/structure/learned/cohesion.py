"""Lexical cohesion across each gap, at several reaches.

A gap's left context is the sum of the units before it, each `decay` times fainter than the next;
its right context likewise. Their cosine follows from each unit's products with its own two
contexts, so every reach costs one pass in each direction.
"""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import in_place, inlined
from hacseg.text.terms import Entries, Terms
from hacseg.text.units import Units

DECAYS = np.array([0, 0.5, 0.75, 0.92], np.float32)
REACHES = len(DECAYS)
COSINES = 6 * REACHES  # features per kind of vector
OPENING_WORDS = 14
IDF_CEILING = 6.0  # so that the corpus's size does not matter

_FARTHEST = 127
_FADING = DECAYS ** np.arange(_FARTHEST + 1, dtype=np.float32)[:, None]
_FADING[_FADING < 1e-4] = 0


class Products(NamedTuple):
    """Per unit, for one kind of vector. Axis 1 is the whole unit, then its opening words."""

    squares: np.ndarray  # (units, 2)
    left: np.ndarray  # (units, 2, REACHES): with the context before the unit
    right: np.ndarray  # the same with the context after it


def empty_products(units: int) -> Products:
    sides = np.zeros((2, units, 2, REACHES), np.float32)
    return Products(np.zeros((units, 2), np.float32), *sides)


class Recurring(NamedTuple):
    """The entries whose term is in several units. Unit `u` has `edges[2 * u]:edges[2 * u + 2]`,
    and those of its opening words end at `edges[2 * u + 1]`."""

    edges: np.ndarray
    terms: np.ndarray
    weights: np.ndarray


def term_products(units: Units, terms: Terms, entries: Entries, weights: np.ndarray) -> Products:
    """Products of term vectors. An entry weighs its damped count times its term's weight."""
    products = empty_products(len(units.start_chars))
    size = len(entries.terms) + 1
    edges = np.zeros(2 * len(products.squares) + 1, np.int32)
    recurring = Recurring(edges, np.empty(size, np.int32), np.empty(size, np.float32))
    _weigh_entries(units.words, terms.unit_counts, entries, weights, products.squares, recurring)
    for side, step in ((products.left, 1), (products.right, -1)):
        context = np.zeros((len(weights), REACHES), np.float32)
        _sweep_terms(recurring, step, context, np.zeros(len(weights), np.int32), side)
    return products


@in_place
def _weigh_entries(
    words: np.ndarray,
    unit_counts: np.ndarray,
    entries: Entries,
    term_weights: np.ndarray,
    squares: np.ndarray,
    recurring: Recurring,
) -> None:
    """Fill `squares` and `recurring`."""
    (edges, kept_terms, weights), count = recurring, 0
    for unit in range(len(squares)):
        opening_end, openers = words[unit] + OPENING_WORDS, count
        square = opening_square = np.float32(0)
        for entry in range(np.uint64(entries.offsets[unit]), np.uint64(entries.offsets[unit + 1])):
            term = np.uint64(entries.terms[entry])
            weight = np.sqrt(np.float32(entries.counts[entry])) * term_weights[term]
            kept_terms[np.uint64(count)], weights[np.uint64(count)] = term, weight
            recurs, opens = unit_counts[term] > 1, entries.words[entry] < opening_end
            count += recurs
            openers += recurs & opens
            square += weight * weight
            opening_square += weight * weight * np.float32(opens)
        edges[2 * unit + 1], edges[2 * unit + 2] = openers, count
        squares[unit, 0], squares[unit, 1] = square, opening_square


@in_place
def _sweep_terms(
    recurring: Recurring, step: int, context: np.ndarray, seen_at: np.ndarray, side: np.ndarray
) -> None:
    """Walk the units in one direction, keeping each term's weight in the context behind."""
    for index in range(len(side)):
        unit = index if step > 0 else len(side) - 1 - index
        near = middle = far = farthest = np.float32(0)
        for part in range(2):
            start, end = recurring.edges[2 * unit + part], recurring.edges[2 * unit + part + 1]
            for entry in range(np.uint64(start), np.uint64(end)):
                term, weight = np.uint64(recurring.terms[entry]), recurring.weights[entry]
                distance = np.uint64(min(index - seen_at[term], _FARTHEST))
                seen_at[term] = index + 1
                near += _meet(context, term, distance, weight, np.uint64(0))
                middle += _meet(context, term, distance, weight, np.uint64(1))
                far += _meet(context, term, distance, weight, np.uint64(2))
                farthest += _meet(context, term, distance, weight, np.uint64(3))
            side[unit, 1 - part, 0], side[unit, 1 - part, 1] = near, middle
            side[unit, 1 - part, 2], side[unit, 1 - part, 3] = far, farthest


@inlined
def _meet(context: np.ndarray, term: int, distance: int, weight: float, reach: int) -> float:
    """An entry's product with the context, which then takes it in."""
    behind = context[term, reach] * _FADING[distance, reach]
    context[term, reach] = weight + DECAYS[reach] * behind
    return weight * behind


def write_cosines(
    documents: np.ndarray, products: Products, features: np.ndarray, first: int
) -> None:
    """Write `COSINES` columns from `first` on. Per reach: the gap's cosine, its z-score in the
    document, and how the unit and its opening words lean to the left and to the right."""
    rights = np.empty((len(features) + 1, REACHES), np.float32)
    _write_cosines(documents, products, rights, features, first)


@in_place
def _write_cosines(
    documents: np.ndarray, products: Products, rights: np.ndarray, features: np.ndarray, first: int
) -> None:
    squares, left, right = products
    for document in range(len(documents) - 1):
        start, end = np.int64(documents[document]), np.int64(documents[document + 1])
        for reach in range(REACHES):
            decay, column = DECAYS[reach], first + 6 * reach
            # The inverse lengths of the contexts on either side of each gap.
            square = np.float32(0)
            rights[end, reach] = 0
            for unit in range(end - 1, start - 1, -1):
                square = (
                    decay * (decay * square + np.float32(2) * right[unit, 0, reach])
                    + squares[unit, 0]
                )
                rights[unit, reach] = _inverse_root(square)
            square, across, total, total_squares = np.float32(0), 0.0, 0.0, 0.0
            for unit in range(start, end):
                behind = _inverse_root(square)
                cosine = _stretch(np.float32(across) * behind * rights[unit, reach])
                features[unit, column] = cosine
                total += cosine
                total_squares += cosine * cosine
                for part in range(2):
                    own = _inverse_root(squares[unit, part])
                    features[unit, column + 2 + 2 * part] = _stretch(
                        left[unit, part, reach] * own * behind
                    )
                    features[unit, column + 3 + 2 * part] = _stretch(
                        right[unit, part, reach] * own * rights[unit + 1, reach]
                    )
                square = (
                    decay * (decay * square + np.float32(2) * left[unit, 0, reach])
                    + squares[unit, 0]
                )
                across += np.float64(right[unit, 0, reach]) - left[unit, 0, reach]
            gaps = end - start - 1 if end - start > 1 else 1
            mean = total / gaps
            scale = 1 / np.sqrt(max(total_squares / gaps - mean * mean, 0.0) + 1e-3)
            for unit in range(start, end):
                features[unit, column + 1] = (
                    (features[unit, column] - mean) * scale * (unit > start)
                )


@inlined
def _inverse_root(square: float) -> np.float32:
    return np.float32(1) / np.sqrt(square) if square > np.float32(1e-9) else np.float32(0)


@inlined
def _stretch(cosine: np.float32) -> np.float32:
    """Stretch the small cosines, where most of them lie."""
    return cosine / (np.float32(0.25) + abs(cosine))
