"""Pk, WindowDiff, precision, recall and F1, with bootstrap intervals over documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

METRICS = ("pk", "window_diff", "precision", "recall", "f1")
_RESAMPLES = 1000


class Comparison(NamedTuple):
    """One document's boundaries against its reference."""

    pk: float
    window_diff: float
    hits: int
    found: int
    wanted: int


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def compare(reference: Sequence[int], found: Sequence[int], units: int) -> Comparison:
    """The window is half the mean reference segment, rounded, and at least 1."""
    window = max(1, round(units / (len(reference) + 1) / 2))
    wanted_in, found_in = (_per_window(side, units, window) for side in (reference, found))
    probes = max(len(wanted_in), 1)
    return Comparison(
        np.count_nonzero((wanted_in > 0) != (found_in > 0)) / probes,
        np.count_nonzero(wanted_in != found_in) / probes,
        len(set(reference) & set(found)),
        len(found),
        len(reference),
    )


def _per_window(boundaries: Sequence[int], units: int, window: int) -> np.ndarray:
    """The number of boundaries between each unit and the one `window` later."""
    passed = np.cumsum(np.bincount(np.array(boundaries, int), minlength=units))
    return passed[window:] - passed[:-window]


def summarize(comparisons: Sequence[Comparison]) -> dict[str, Estimate]:
    """Pk and WindowDiff are means over the documents; the others pool their counts."""
    table = np.array(comparisons, float)
    random = np.random.default_rng(0)
    resampled = [
        table[random.integers(len(table), size=len(table))].mean(0) for _ in range(_RESAMPLES)
    ]
    values = _metrics(table.mean(0))
    lows, highs = np.percentile(_metrics(np.array(resampled).T), [2.5, 97.5], axis=1)
    return {
        name: Estimate(*map(float, row))
        for name, *row in zip(METRICS, values, lows, highs, strict=True)
    }


def summarize_counts(counts: Sequence[tuple[int, int, int]]) -> dict[str, Estimate]:
    """Precision, recall and F1 from each document's hits, items found and items wanted."""
    scores = summarize([Comparison(0, 0, *each) for each in counts])
    return {name: scores[name] for name in ("precision", "recall", "f1")}


def _metrics(means: np.ndarray) -> np.ndarray:
    pk, window_diff, hits, found, wanted = means
    shares = [hits / np.maximum(total, 1e-12) for total in (found, wanted, (found + wanted) / 2)]
    return np.array([pk, window_diff, *shares])
