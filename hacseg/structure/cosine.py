"""The paper's proximity test (equations 2 and 3), kept up to date while segments merge.

A segment's vector is the live entries of its units. Each is linked to the same term's live
entries before and after it, so a merge only walks the smaller side of each product.
"""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.text.terms import Entries, Terms


class Vectors(NamedTuple):
    """Segments are named by their first unit. An entry that was merged away has weight 0."""

    offsets: np.ndarray  # per unit, its first entry
    weights: np.ndarray
    previous: np.ndarray
    following: np.ndarray  # one longer, as a place for links to entry -1
    squares: np.ndarray  # per segment, its length squared
    products: np.ndarray  # per segment, its dot product with the one before


@kernel
def term_weights(terms: Terms) -> np.ndarray:
    """Equation 3 without its first factor: the in-text frequency times the IDF."""
    weights = np.empty(len(terms.idf))
    for document in range(len(terms.offsets) - 1):
        highest = 1
        for term in range(terms.offsets[document], terms.offsets[document + 1]):
            highest = max(highest, terms.counts[term])
        for term in range(terms.offsets[document], terms.offsets[document + 1]):
            weights[term] = terms.counts[term] / highest * terms.idf[term]
    return weights


@kernel
def unit_vectors(entries: Entries, weight_of_term: np.ndarray) -> Vectors:
    """One vector per unit, each entry weighing its count times its term's weight."""
    size, unit_count = len(entries.terms), len(entries.offsets) - 1
    weights, following = np.zeros(size + 1), np.full(size + 1, -1, np.int32)
    squares, products = np.zeros(unit_count), np.zeros(unit_count)
    for unit in range(unit_count):
        neighbour_start = entries.offsets[max(unit - 1, 0)]
        square = product = 0.0
        for entry in range(np.uint64(entries.offsets[unit]), np.uint64(entries.offsets[unit + 1])):
            weight = entries.counts[entry] * weight_of_term[np.uint64(entries.terms[entry])]
            earlier = entries.previous[entry]
            weights[entry] = weight
            following[earlier] = entry
            square += weight * weight
            product += weight * weights[earlier] * (earlier >= neighbour_start)
        squares[unit], products[unit] = square, product
    previous = np.empty(size + 1, np.int32)
    for entry in range(size):
        previous[entry] = entries.previous[entry]
    return Vectors(entries.offsets, weights, previous, following, squares, products)


@inlined
def cosine(vectors: Vectors, left: int, right: int) -> float:
    """Equation 2 for two neighbours; a zero vector has cosine 0."""
    lengths = np.sqrt(vectors.squares[left] * vectors.squares[right])
    return vectors.products[right] / lengths if lengths > 0 else 0.0


@inlined
def join(vectors: Vectors, before: int, left: int, right: int, end: int, after: int) -> None:
    """Merge the segments `left:right` and `right:end`, between `before:left` and `end:after`."""
    offsets = vectors.offsets
    if before < left:
        vectors.products[left] += _product_across(
            vectors, offsets[before], offsets[left], offsets[right], offsets[end]
        )
    if end < after:
        vectors.products[end] += _product_across(
            vectors, offsets[left], offsets[right], offsets[end], offsets[after]
        )
    vectors.squares[left] += vectors.squares[right] + 2 * vectors.products[right]
    if offsets[right] - offsets[left] <= offsets[end] - offsets[right]:
        _absorb(
            vectors, vectors.following, offsets[left], offsets[right], offsets[right], offsets[end]
        )
    else:
        _absorb(
            vectors, vectors.previous, offsets[right], offsets[end], offsets[left], offsets[right]
        )


@inlined
def _product_across(vectors: Vectors, first: int, middle: int, last: int, end: int) -> float:
    """The dot product of the entries `first:middle` and `last:end`, with one segment between."""
    if middle - first <= end - last:
        links, start, stop, low, high = vectors.following, first, middle, last, end
    else:
        links, start, stop, low, high = vectors.previous, last, end, first, middle
    weights, product = vectors.weights, 0.0
    for entry in range(np.uint64(start), np.uint64(stop)):
        other = links[entry]
        beyond = links[other]
        other = beyond if (other >= middle) & (other < last) else other
        product += weights[entry] * weights[other] * ((other >= low) & (other < high))
    return product


@inlined
def _absorb(
    vectors: Vectors, links: np.ndarray, start: int, stop: int, low: int, high: int
) -> None:
    """Move the entries `start:stop` into those of the same terms among `low:high`."""
    weights, previous, following = vectors.weights, vectors.previous, vectors.following
    for entry in range(np.uint64(start), np.uint64(stop)):
        other = links[entry]
        if (other >= low) & (other < high):
            weights[other] += weights[entry]
            weights[entry] = 0
            following[previous[entry]] = following[entry]
            previous[following[entry]] = previous[entry]
            previous[entry] = following[entry] = -1
