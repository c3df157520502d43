"""The paper's proximity test (equations 2 and 3), kept up to date while segments merge.

A segment's vector is one live entry for each of its terms, linked to that term's live entries in
the segments before and after it. So a merge only walks the smaller side of each product.
"""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import in_place, inlined, kernel
from hacseg.text.terms import Entries, Terms


class Vectors(NamedTuple):
    """Segments are named by their first unit."""

    offsets: np.ndarray  # per unit, its first entry
    weights: np.ndarray
    previous: np.ndarray
    following: np.ndarray  # one longer, as a place for links to entry -1
    live: np.ndarray  # the entries that another segment may share
    windows: np.ndarray  # per segment, the start and end of its own among `live`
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


def unit_vectors(entries: Entries, weight_of_term: np.ndarray) -> Vectors:
    """One vector per unit, each entry weighing its count times its term's weight."""
    # Made by numpy, which asks for huge pages: a book's links lead all over these arrays.
    size, unit_count = len(entries.terms) + 1, len(entries.offsets) - 1
    vectors = Vectors(
        entries.offsets,
        np.zeros(size),
        np.append(entries.previous, np.int32(-1)),
        np.full(size, -1, np.int32),
        np.empty(size, np.int32),
        np.empty((unit_count, 2), np.int32),
        np.empty(unit_count),
        np.empty(unit_count),
    )
    _fill_vectors(vectors, entries, weight_of_term)
    return vectors


@in_place
def _fill_vectors(vectors: Vectors, entries: Entries, weight_of_term: np.ndarray) -> None:
    _, weights, previous, following, live, windows, squares, products = vectors
    unit_count = len(squares)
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
    for unit in range(unit_count):
        windows[unit, 0] = count = entries.offsets[unit]
        for entry in range(np.uint64(entries.offsets[unit]), np.uint64(entries.offsets[unit + 1])):
            live[np.uint64(count)] = entry
            count += (previous[entry] >= 0) | (following[entry] >= 0)
        windows[unit, 1] = count


@inlined
def cosine(vectors: Vectors, left: int, right: int) -> float:
    """Equation 2 for two neighbours; a zero vector has cosine 0."""
    lengths = np.sqrt(vectors.squares[left] * vectors.squares[right])
    return vectors.products[right] / lengths if lengths > 0 else 0.0


@inlined
def join(vectors: Vectors, before: int, left: int, right: int, end: int, after: int) -> None:
    """Merge the segments `left:right` and `right:end`, between `before:left` and `end:after`."""
    if before < left:
        vectors.products[left] += _product_across(vectors, before, left, right, end)
    if end < after:
        vectors.products[end] += _product_across(vectors, left, right, end, after)
    vectors.squares[left] += vectors.squares[right] + 2 * vectors.products[right]
    windows, offsets = vectors.windows, vectors.offsets
    if _size(vectors, left) <= _size(vectors, right):
        places = range(windows[left, 1] - 1, windows[left, 0] - 1, -1)
        others = offsets[right], offsets[end]
        start = _absorb(vectors, vectors.following, places, others, windows[right, 0] - 1) + 1
        windows[left, 0], windows[left, 1] = start, windows[right, 1]
    else:
        places = range(windows[right, 0], windows[right, 1], 1)
        others = offsets[left], offsets[right]
        windows[left, 1] = _absorb(vectors, vectors.previous, places, others, windows[left, 1])


@inlined
def _size(vectors: Vectors, segment: int) -> int:
    return vectors.windows[segment, 1] - vectors.windows[segment, 0]


@inlined
def _product_across(vectors: Vectors, first: int, middle: int, last: int, end: int) -> float:
    """The dot product of the segments `first:middle` and `last:end`, with one between them."""
    offsets, weights, product = vectors.offsets, vectors.weights, 0.0
    if _size(vectors, first) <= _size(vectors, last):
        links, walked, low, high = vectors.following, first, offsets[last], offsets[end]
    else:
        links, walked, low, high = vectors.previous, last, offsets[first], offsets[middle]
    between, beyond = offsets[middle], offsets[last]
    for place in range(
        np.uint64(vectors.windows[walked, 0]), np.uint64(vectors.windows[walked, 1])
    ):
        entry = np.uint64(vectors.live[place])
        other = links[entry]
        further = links[other]
        other = further if (other >= between) & (other < beyond) else other
        product += weights[entry] * weights[other] * ((other >= low) & (other < high))
    return product


@inlined
def _absorb(
    vectors: Vectors, links: np.ndarray, places: range, others: tuple[int, int], free: int
) -> int:
    """Add the entries at `places` to those of the same terms within `others`.

    The rest move up to their new segment's window, from `free` on; gives the next free place.
    """
    weights, previous, following = vectors.weights, vectors.previous, vectors.following
    for place in places:
        entry = np.uint64(vectors.live[np.uint64(place)])
        other = links[entry]
        if (other >= others[0]) & (other < others[1]):
            weights[np.uint64(other)] += weights[entry]
            following[previous[entry]] = following[entry]
            previous[following[entry]] = previous[entry]
        else:
            vectors.live[np.uint64(free)] = entry
            free += places.step
    return free
