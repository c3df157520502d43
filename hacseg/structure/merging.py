"""The merge loop of the paper's figure 1: join the closest neighbours until one segment is left."""

from typing import Any, NamedTuple

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.structure.cosine import Vectors, cosine, join

HIGHEST_TIER = 15
_GAP_BITS, _PROXIMITY_BITS = 29, 30


class Merges(NamedTuple):
    """Arrays as long as the units. A document's first unit has no gap, and its slots are unused."""

    order: np.ndarray  # the gaps, in the order in which they close
    proximities: np.ndarray  # per gap, at the moment when it closes


@kernel
def merge_neighbours(
    documents: np.ndarray, tiers: np.ndarray, proximities: np.ndarray, vectors: Vectors | None
) -> Merges:
    """Merge each document's units, `documents[d]:documents[d + 1]`.

    Gaps close by ascending tier, then descending proximity to nine decimals, then leftmost first.
    With `vectors` the proximity is the cosine of the growing segments; without, it stays as given.
    """
    size = len(tiers)
    order, proximities = np.zeros(size, np.int32), proximities.copy()
    lefts, ends = np.arange(-1, size), np.arange(1, size + 2)  # each segment's neighbours
    bids = np.empty(2 * size, np.int64)
    for document in range(len(documents) - 1):
        first, last = np.int64(documents[document]), np.int64(documents[document + 1])
        leaf = last - 2 * first  # gap g bids at `bids[leaf + g]`, and `bids[1]` is the highest
        order[first], bids[leaf + first] = first, -1
        for gap in range(first + 1, last):
            if vectors is not None:
                proximities[gap] = cosine(vectors, gap - 1, gap)
            bids[leaf + gap] = _bid(tiers[gap], proximities[gap], gap)
        for node in range(last - first - 1, 0, -1):
            bids[node] = max(bids[2 * node], bids[2 * node + 1])
        for step in range(first + 1, last):
            order[step] = gap = ~bids[1] & ((1 << _GAP_BITS) - 1)
            left, end = lefts[gap], ends[gap]
            _replace_bid(bids, leaf + gap, -1)
            if vectors is not None:
                before = lefts[left] if left > first else left
                join(vectors, before, left, gap, end, ends[end] if end < last else end)
                for one, other in ((before, left), (left, end)):
                    if first < other < last:
                        proximities[other] = cosine(vectors, one, other)
                        bid = _bid(tiers[other], proximities[other], other)
                        _replace_bid(bids, leaf + other, bid)
            ends[left], lefts[end] = end, left
    for gap in range(size):
        proximities[gap] = np.rint(proximities[gap] * 1e9) / 1e9
    return Merges(order, proximities)


@inlined
def _bid(tier: int, proximity: float, gap: int) -> np.int64:
    """One number that orders gaps as the loop must: the highest closes first."""
    rank = (HIGHEST_TIER - np.int64(tier)) << _PROXIMITY_BITS | np.int64(np.rint(proximity * 1e9))
    return rank << _GAP_BITS | (~gap & ((1 << _GAP_BITS) - 1))


@inlined
def _replace_bid(bids: np.ndarray, node: int, bid: Any) -> None:
    bids[node] = bid
    while node > 1:
        bid = max(bid, bids[node ^ 1])
        node >>= 1
        bids[node] = bid
