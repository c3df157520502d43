"""The dendrogram that an order of merges describes."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import kernel


class Tree(NamedTuple):
    """One document's dendrogram, as flat arrays.

    With n units, nodes 0 to n - 1 are the leaves and merge `i` makes node `n + i`, as in SciPy.
    """

    gaps: np.ndarray  # per merge: the boundary that it closes
    proximities: np.ndarray  # per merge
    left: np.ndarray  # per merge: the earlier child
    right: np.ndarray  # per merge: the later child
    sizes: np.ndarray  # per node: its units
    heights: np.ndarray  # per node: the distance down to its farthest leaf
    depths: np.ndarray  # per node: the distance up to the root


@kernel
def tree_of(gaps: np.ndarray, proximities: np.ndarray) -> Tree:
    """The tree that closes one document's gaps in the given order."""
    unit_count = len(gaps) + 1
    left, right = np.empty(len(gaps), np.int32), np.empty(len(gaps), np.int32)
    sizes = np.ones(2 * unit_count - 1, np.int32)
    heights, depths = np.zeros_like(sizes), np.zeros_like(sizes)
    node_at = np.arange(unit_count)  # kept true for the first and last unit of each segment
    for merge in range(len(gaps)):
        node, gap = unit_count + merge, gaps[merge]
        earlier, later = node_at[gap - 1], node_at[gap]
        left[merge], right[merge] = earlier, later
        sizes[node] = sizes[earlier] + sizes[later]
        heights[node] = 1 + max(heights[earlier], heights[later])
        node_at[gap - sizes[earlier]] = node_at[gap + sizes[later] - 1] = node
    for merge in range(len(gaps) - 1, -1, -1):
        depths[left[merge]] = depths[right[merge]] = depths[unit_count + merge] + 1
    return Tree(gaps, proximities, left, right, sizes, heights, depths)
