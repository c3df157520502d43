"""Fitting the log-linear scorers of terms and of phrases."""

from typing import NamedTuple

import numpy as np

from hacseg.learning.titles.examples import Examples
from hacseg.structure.keywords import MOST_COUNTED, find_keywords
from hacseg.structure.phrases import FEATURE_SIZES, ORDERED_FEATURES, find_phrases
from hacseg.structure.windows import SIZE_BUCKETS, WORDS_READ
from hacseg.text.buffers import sizes_of
from hacseg.text.title_model import (
    SPELLING_OFFSETS,
    SPELLING_SIZES,
    VOICES,
    HeadingWords,
    TitleModel,
    spelling_features,
)

_ROUNDS, _RIDGE, _SMOOTHING = 7, 40.0, 600.0
_POSITION_EDGES = np.unique(np.geomspace(1, WORDS_READ, 24).astype(int)) - 1
_NEGATIVE_SHARE = 0.15  # of the terms that no heading holds; the rest would only cost time


class Rows(NamedTuple):
    features: np.ndarray  # (features, rows)
    targets: np.ndarray  # from 0 to 1
    weights: np.ndarray
    voices: np.ndarray


def term_rows(examples: Examples, known: HeadingWords) -> Rows:
    """Each term of a titled section, and whether its heading holds it."""
    sections, spellings = examples.bag_sections, examples.bag_spellings
    targets = examples.has_stem(sections, spellings)
    is_drawn = targets | (np.random.default_rng(0).random(len(targets)) < _NEGATIVE_SHARE)
    kept = np.flatnonzero(is_drawn & _is_titled(examples)[sections])
    sections, targets = sections[kept], targets[kept]
    of_spellings = (
        spelling_features(examples.forms, examples.idf, known) - SPELLING_OFFSETS[:, None]
    )
    features = [
        *of_spellings[:, spellings[kept]],
        _POSITION_EDGES.searchsorted(examples.bag_words[kept] - examples.windows.firsts[sections]),
        examples.windows.sizes[sections] * (MOST_COUNTED + 1) + examples.bags.counts[kept],
    ]
    weights = examples.importance[sections] / np.where(targets, 1, _NEGATIVE_SHARE)
    return Rows(np.array(features, np.int16), targets, weights, examples.windows.voices[sections])


def fit_term_scorer(rows: list[Rows]) -> dict[str, np.ndarray]:
    sizes = [*SPELLING_SIZES, len(_POSITION_EDGES), SIZE_BUCKETS * (MOST_COUNTED + 1)]
    fitted = _fit_voices(rows, sizes, {len(SPELLING_SIZES): 1})
    of_spellings, of_positions, of_counts = np.split(fitted, np.cumsum(sizes)[-3:-1], axis=1)
    positions = [np.interp(np.arange(WORDS_READ), _POSITION_EDGES, each) for each in of_positions]
    return {
        "spelling_weights": of_spellings.copy(),
        "position_factors": np.exp(positions).astype(np.float32),
        "count_factors": np.exp(of_counts).reshape(VOICES, SIZE_BUCKETS, -1),
    }


def phrase_rows(examples: Examples, model: TitleModel) -> Rows:
    """Each candidate of a titled section, and the F1 of its stems against the heading's."""
    weights = model.naming_weights(examples.forms, examples.idf)
    spellings = examples.analysis.spellings._replace(naming_weights=weights)
    analysis, wording = examples.analysis._replace(spellings=spellings), examples.wording
    windows, firsts = examples.windows, examples.windows.firsts
    keywords = find_keywords(analysis, wording, examples.bags, windows, model)
    offsets, spans, features = find_phrases(
        analysis, wording, keywords, windows, _is_titled(examples), model.heading_words.phrases
    )
    sections, (starts, lasts) = (
        np.arange(len(firsts)).repeat(sizes_of(offsets)),
        spans[: offsets[-1]].T,
    )
    stems, hits = np.zeros((2, len(sections)))
    for step in range((lasts - starts).max() + 1):
        words = np.minimum(starts + step, lasts)
        counts = (starts + step <= lasts) & (wording.terms[words] >= 0)
        for earlier in range(step):
            counts &= wording.terms[np.minimum(starts + earlier, lasts)] != wording.terms[words]
        stems += counts
        hits += counts & examples.has_stem(sections, analysis.word_spellings[words])
    wanted = np.bincount(examples.heading_stems()[0], minlength=len(firsts))[sections]
    targets, weights = 2 * hits / (stems + wanted), examples.importance[sections]
    return Rows(features[: offsets[-1]].T.copy(), targets, weights, windows.voices[sections])


def fit_phrase_scorer(rows: list[Rows]) -> dict[str, np.ndarray]:
    names = list(FEATURE_SIZES)
    strides = {names.index(name): stride for name, stride in ORDERED_FEATURES.items()}
    return {"phrase_weights": _fit_voices(rows, list(FEATURE_SIZES.values()), strides)}


def _is_titled(examples: Examples) -> np.ndarray:
    return np.bincount(examples.heading_stems()[0], minlength=len(examples.titles)) > 0


def _fit_voices(parts: list[Rows], sizes: list[int], strides: dict[int, int]) -> np.ndarray:
    """Shape (voices, weights): a fit to all rows, then each voice's own departure from it."""
    rows = Rows(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))
    mean = np.average(rows.targets, weights=rows.weights)
    logits = np.full(len(rows.targets), np.log(mean / (1 - mean)), np.float32)
    bias = logits[0] * (np.arange(sum(sizes)) < sizes[0])
    shared = bias + _fit(rows, logits, sizes, strides)
    departures = [
        _fit(Rows(*(column[..., is_own] for column in rows)), logits[is_own], sizes, strides)
        for is_own in rows.voices == np.arange(VOICES)[:, None]
    ]
    return (shared + departures).astype(np.float32)


def _fit(rows: Rows, logits: np.ndarray, sizes: list[int], strides: dict[int, int]) -> np.ndarray:
    """Logistic regression by Newton steps on one feature at a time, adding to `logits`.

    For a feature in `strides`, weights that far apart are drawn together, instead of towards 0.
    """
    targets, weights = rows.targets.astype(np.float32), rows.weights.astype(np.float32)
    fitted = [np.zeros(size) for size in sizes]
    for _ in range(_ROUNDS):
        for index, (values, size) in enumerate(zip(rows.features, sizes, strict=True)):
            penalty, values = _RIDGE * np.eye(size), values.astype(np.intp)
            if index in strides:
                steps = (np.eye(size) - np.eye(size, k=strides[index]))[: -strides[index]]
                penalty = _SMOOTHING * steps.T @ steps + 1e-3 * np.eye(size)
            predicted = 1 / (1 + np.exp(-logits))
            slope = np.bincount(values, weights * (targets - predicted), size)
            curvature = np.bincount(values, weights * predicted * (1 - predicted), size)
            step = np.linalg.solve(np.diag(curvature) + penalty, slope - penalty @ fitted[index])
            step = step.clip(-1, 1)
            fitted[index] += step
            logits += step.astype(np.float32)[values]
    return np.concatenate(fitted)
