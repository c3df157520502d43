"""Word vectors pooled over parts of each unit, and the cohesion of their topics."""

import numpy as np

from hacseg.compiled import in_place, inlined
from hacseg.structure.learned.cohesion import DECAYS, OPENING_WORDS, REACHES, Products
from hacseg.structure.learned.simd import (
    LANES,
    aligned_empty,
    broadcast,
    load,
    multiply,
    multiply_add,
    prefetch,
    reduce_sum,
    store,
)
from hacseg.text.analysis import Analysis

PARTS = 5
TOPIC_WIDTH, CUE_WIDTH = 96, 32  # a vector's fixed axes, then those that training moves
WIDTH = TOPIC_WIDTH + CUE_WIDTH
VECTOR_STEP = 1 / 64  # models hold their vectors as whole numbers of this
_CLOSING_WORDS, _LONGEST_LABEL = 6, 3
_AHEAD = np.uint64(24)  # words; a rare word's vector takes that long to arrive from memory


def quantized(vectors: np.ndarray) -> np.ndarray:
    return np.rint(vectors / VECTOR_STEP).clip(-127, 127).astype(np.int8)


def part_spans(analysis: Analysis, reads_speakers: bool) -> np.ndarray:
    """Word spans, (units, PARTS, 2): all, the opening, the first, the next two, the close.

    With `reads_speakers`, a label such as "Project Manager:" counts as the first word.
    """
    words = analysis.units.words
    spans = np.empty((len(words) - 1, PARTS, 2), np.int32)
    longest = _LONGEST_LABEL if reads_speakers else 0
    _part_spans(analysis.texts.data, words, analysis.words.ends, longest, spans)
    return spans


@in_place
def _part_spans(
    data: np.ndarray, words: np.ndarray, word_ends: np.ndarray, longest: int, spans: np.ndarray
) -> None:
    for unit in range(len(spans)):
        start, end = np.int64(words[unit]), np.int64(words[unit + 1])
        label = 1
        for word in range(start, min(start + longest, end)):
            if data[word_ends[word]] == 0x3A:
                label += int(word - start)
                break
        first_end = min(start + label, end)
        spans[unit, 0, 0] = spans[unit, 1, 0] = spans[unit, 2, 0] = start
        spans[unit, 0, 1] = spans[unit, 4, 1] = end
        spans[unit, 1, 1] = min(start + OPENING_WORDS, end)
        spans[unit, 2, 1] = spans[unit, 3, 0] = first_end
        spans[unit, 3, 1] = min(first_end + 2 + (label > 1), end)
        spans[unit, 4, 0] = max(end - _CLOSING_WORDS, start)


@inlined
def span_scale(start: int, end: int) -> float:
    """What a span's sum is multiplied by: between a mean and a sum over the root of the count."""
    root = np.sqrt(np.float32(max(end - start, 1)))
    return np.float32(1) / (root * np.sqrt(root))


def pool(spans: np.ndarray, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The scaled sum of each span's vectors, of shape (units, PARTS * WIDTH)."""
    pooled = aligned_empty(len(spans), PARTS * WIDTH)
    _pool(spans, rows, vectors, pooled)
    return pooled


@in_place
def _pool(spans: np.ndarray, rows: np.ndarray, vectors: np.ndarray, pooled: np.ndarray) -> None:
    one, last = broadcast(1), np.uint64(len(rows) - 1)
    for unit in range(len(spans)):
        for part in range(PARTS):
            start, end = spans[unit, part, 0], spans[unit, part, 1]
            first = second = third = fourth = broadcast(0)
            for word in range(np.uint64(start), np.uint64(end)):
                row = rows[word]
                prefetch(vectors, rows[min(word + _AHEAD, last)], 0)
                prefetch(vectors, rows[min(word + _AHEAD, last)], 2 * LANES)
                first = multiply_add(one, load(vectors, row, 0), first)
                second = multiply_add(one, load(vectors, row, LANES), second)
                third = multiply_add(one, load(vectors, row, 2 * LANES), third)
                fourth = multiply_add(one, load(vectors, row, 3 * LANES), fourth)
            scale, column = broadcast(span_scale(start, end)), part * WIDTH
            store(pooled, unit, column, multiply(scale, first))
            store(pooled, unit, column + LANES, multiply(scale, second))
            store(pooled, unit, column + 2 * LANES, multiply(scale, third))
            store(pooled, unit, column + 3 * LANES, multiply(scale, fourth))


@in_place
def unpool(spans: np.ndarray, rows: np.ndarray, gradient: np.ndarray, sums: np.ndarray) -> None:
    """The transpose of `pool`, for the cue axes: training's gradient for each row."""
    for unit in range(len(spans)):
        for part in range(PARTS):
            start, end = spans[unit, part, 0], spans[unit, part, 1]
            scale, own = (
                broadcast(span_scale(start, end)),
                load(gradient, unit, part * WIDTH + TOPIC_WIDTH),
            )
            for word in range(start, end):
                store(sums, rows[word], 0, multiply_add(scale, own, load(sums, rows[word], 0)))


def topic_products(documents: np.ndarray, pooled: np.ndarray, products: Products) -> None:
    """Dot products of topic vectors, less the document's mean, which says nothing of its parts."""
    centred = np.empty((2 * len(pooled), TOPIC_WIDTH), np.float32)  # each unit, then its opening
    context = np.empty((REACHES, TOPIC_WIDTH), np.float32)
    _topic_products(documents, pooled, centred, context, products)


@in_place
def _topic_products(
    documents: np.ndarray,
    pooled: np.ndarray,
    centred: np.ndarray,
    context: np.ndarray,
    products: Products,
) -> None:
    for document in range(len(documents) - 1):
        start, end = np.int64(documents[document]), np.int64(documents[document + 1])
        _centre(pooled, start, end, context, centred)
        for row in range(2 * start, 2 * end):
            products.squares[row >> 1, row & 1] = _dot(centred, row, centred, row, np.int64(0))
        for step in range(-1, 2, 2):
            first, stop = (start, end) if step > 0 else (end - 1, start - 1)
            side = products.left if step > 0 else products.right
            _sweep_topics(centred, first, stop, step, context, side)


@inlined
def _dot(one: np.ndarray, row: int, other: np.ndarray, other_row: int, first: int) -> float:
    sums = broadcast(0)
    for column in range(first, first + TOPIC_WIDTH, LANES):
        sums = multiply_add(load(one, row, column), load(other, other_row, column), sums)
    return reduce_sum(sums)


@inlined
def _centre(
    pooled: np.ndarray, start: int, end: int, mean: np.ndarray, centred: np.ndarray
) -> None:
    share = broadcast(-1 / (end - start + 3))
    _clear(mean)
    for row in range(2 * start, 2 * end):
        unit, first = row >> 1, (row & 1) * WIDTH
        scale = broadcast(1 / np.sqrt(_dot(pooled, unit, pooled, unit, first) + np.float32(1e-6)))
        for column in range(0, TOPIC_WIDTH, LANES):
            direction = multiply(scale, load(pooled, unit, first + column))
            store(centred, row, column, direction)
            store(
                mean,
                row & 1,
                column,
                multiply_add(broadcast(1), direction, load(mean, row & 1, column)),
            )
    for row in range(2 * start, 2 * end):
        for column in range(0, TOPIC_WIDTH, LANES):
            store(
                centred,
                row,
                column,
                multiply_add(share, load(mean, 0, column), load(centred, row, column)),
            )


@inlined
def _sweep_topics(
    centred: np.ndarray, start: int, stop: int, step: int, context: np.ndarray, side: np.ndarray
) -> None:
    _clear(context)
    for unit in range(start, stop, step):
        for reach in range(REACHES):
            for part in range(2):
                side[unit, part, reach] = _dot(
                    context, reach, centred, 2 * unit + part, np.int64(0)
                )
            decay = broadcast(DECAYS[reach])
            for column in range(0, TOPIC_WIDTH, LANES):
                behind, own = load(context, reach, column), load(centred, 2 * unit, column)
                store(context, reach, column, multiply_add(decay, behind, own))


@inlined
def _clear(matrix: np.ndarray) -> None:
    for row in range(len(matrix)):
        for column in range(0, TOPIC_WIDTH, LANES):
            store(matrix, row, column, broadcast(0))
