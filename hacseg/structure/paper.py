"""The method as published: cosine proximity, then the notch and cliff rules of figure 4."""

import numpy as np

from hacseg.compiled import kernel
from hacseg.settings import Settings
from hacseg.structure.cosine import term_weights, unit_vectors
from hacseg.structure.merging import Merges, merge_neighbours
from hacseg.structure.tree import Tree, tree_of
from hacseg.text.analysis import Analysis

NO_BOUNDARY, NOTCH, CLIFF = range(3)


def cluster_by_cosine(
    analysis: Analysis, tiers: np.ndarray, settings: Settings
) -> tuple[Merges, np.ndarray]:
    """The merges, and per gap 1 where a rule sets a boundary."""
    documents = analysis.units.offsets
    vectors = unit_vectors(analysis.entries, term_weights(analysis.terms))
    merges = merge_neighbours(documents, tiers, np.zeros(len(tiers)), vectors)
    return merges, _apply_rules(documents, merges, settings.notch_size, settings.cliff_share)


@kernel
def boundary_rules(tree: Tree, notch_size: int, cliff_share: float) -> np.ndarray:
    """Per merge, which rule sets a boundary between its two segments."""
    rules = np.zeros(len(tree.gaps), np.int8)
    cliff_height = tree.heights[-1] * cliff_share + 1e-9  # 0.2 is not exactly a fifth
    for merge in range(len(rules)):
        larger, smaller = tree.left[merge], tree.right[merge]
        if tree.sizes[larger] < tree.sizes[smaller]:
            larger, smaller = smaller, larger
        if tree.sizes[smaller] > notch_size:
            rules[merge] = NOTCH
        elif (
            tree.sizes[larger] > notch_size
            and tree.heights[larger] - tree.heights[smaller] > cliff_height
        ):
            rules[merge] = CLIFF
    return rules


@kernel
def _apply_rules(
    documents: np.ndarray, merges: Merges, notch_size: int, cliff_share: float
) -> np.ndarray:
    is_boundary = np.zeros(len(merges.order), np.int8)
    for document in range(len(documents) - 1):
        first, last = documents[document], documents[document + 1]
        gaps = merges.order[first + 1 : last].copy()
        for merge in range(len(gaps)):
            gaps[merge] -= first
        rules = boundary_rules(tree_of(gaps, np.zeros(len(gaps))), notch_size, cliff_share)
        for merge in range(len(gaps)):
            is_boundary[first + gaps[merge]] = rules[merge] != NO_BOUNDARY
    return is_boundary
