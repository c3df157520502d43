"""The network: a layer per unit, one over neighbours, an LSTM each way, and three verdicts per gap."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import in_place, inlined, kernel
from hacseg.structure.learned.lanes import LANES, load, multiply_add, spread, store

ANY_HEADING, UPPER_HEADING, TOP_HEADING = range(3)  # the verdicts: of any level, 1 or 2, and 1
HIDDEN, MEMORY = 96, 64  # the widths of the layers and of each LSTM
_TILE = 4  # rows multiplied at once


class Network(NamedTuple):
    """Matrices of shape (inputs, outputs), the outputs a multiple of `LANES`. Biases are one row."""

    from_words: np.ndarray
    from_features: np.ndarray
    unit_bias: np.ndarray
    from_before: np.ndarray
    from_self: np.ndarray
    from_change: np.ndarray
    neighbour_bias: np.ndarray
    to_gates: np.ndarray  # input, forget, cell and output gates going forward, then going back
    gate_bias: np.ndarray
    forward_memory: np.ndarray
    backward_memory: np.ndarray
    from_unit: np.ndarray
    from_context: np.ndarray
    from_context_before: np.ndarray
    gap_bias: np.ndarray
    to_verdicts: np.ndarray  # all but the first three columns are padding
    verdict_bias: np.ndarray


def network_shapes(pooled: int, features: int) -> dict[str, tuple[int, int]]:
    layers = [
        ((pooled, features, 1), HIDDEN),
        ((HIDDEN, HIDDEN, HIDDEN, 1), HIDDEN),
        ((HIDDEN, 1), 8 * MEMORY),
        ((MEMORY, MEMORY), 4 * MEMORY),
        ((HIDDEN, 2 * MEMORY, 2 * MEMORY, 1), HIDDEN),
        ((HIDDEN, 1), LANES),
    ]
    shapes = [(size, outputs) for inputs, outputs in layers for size in inputs]
    return dict(zip(Network._fields, shapes, strict=True))


def heading_probabilities(
    network: Network, documents: np.ndarray, pooled: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """Shape (units, 3): for each gap, the chances of the three verdicts."""
    units = _rectified(
        network.unit_bias, (pooled, network.from_words), (features, network.from_features)
    )
    before = _shifted(units, documents)
    units += _rectified(
        network.neighbour_bias,
        (before, network.from_before),
        (units, network.from_self),
        (np.abs(units - before), network.from_change),
    )
    gates = _layer(network.gate_bias, (units, network.to_gates))
    context = _remember(documents, gates, network.forward_memory, network.backward_memory)
    gaps = _rectified(
        network.gap_bias,
        (units, network.from_unit),
        (context, network.from_context),
        (_shifted(context, documents), network.from_context_before),
    )
    return _probabilities(_layer(network.verdict_bias, (gaps, network.to_verdicts)))


def _shifted(values: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """Each unit's row takes the values of the unit before it in its document."""
    shifted = np.empty_like(values)
    shifted[1:] = values[:-1]
    shifted[documents[:-1]] = 0
    return shifted


def _rectified(bias: np.ndarray, *products: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    out = _layer(bias, *products)
    return np.maximum(out, 0, out=out)


def _layer(bias: np.ndarray, *products: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    out = np.empty((len(products[0][0]), bias.shape[1]), np.float32)
    for index, (inputs, weights) in enumerate(products):
        _multiply(inputs, weights, out if index else bias, out)
    return out


@in_place
def _multiply(inputs: np.ndarray, weights: np.ndarray, addend: np.ndarray, out: np.ndarray) -> None:
    """`out = inputs @ weights + addend`, each row summed in the same order whatever its place."""
    last, last_addend = len(inputs) - 1, len(addend) - 1
    for first in range(0, len(inputs), _TILE):
        # A short last tile repeats its final row.
        rows = (first, min(first + 1, last), min(first + 2, last), min(first + 3, last))
        for column in range(0, weights.shape[1], LANES):
            sum0, sum1 = (
                load(addend, min(rows[0], last_addend), column),
                load(addend, min(rows[1], last_addend), column),
            )
            sum2, sum3 = (
                load(addend, min(rows[2], last_addend), column),
                load(addend, min(rows[3], last_addend), column),
            )
            for inner in range(np.uint64(len(weights))):
                weight = load(weights, inner, column)
                sum0 = multiply_add(spread(inputs[np.uint64(rows[0]), inner]), weight, sum0)
                sum1 = multiply_add(spread(inputs[np.uint64(rows[1]), inner]), weight, sum1)
                sum2 = multiply_add(spread(inputs[np.uint64(rows[2]), inner]), weight, sum2)
                sum3 = multiply_add(spread(inputs[np.uint64(rows[3]), inner]), weight, sum3)
            store(out, rows[0], column, sum0)
            store(out, rows[1], column, sum1)
            store(out, rows[2], column, sum2)
            store(out, rows[3], column, sum3)


@kernel
def _remember(
    documents: np.ndarray, gates: np.ndarray, forward: np.ndarray, backward: np.ndarray
) -> np.ndarray:
    """Both LSTMs' outputs side by side, given the inputs' share of their gates."""
    size = len(forward)
    context = np.empty((len(gates), 2 * size), np.float32)
    state, open_gates = np.empty((2, size), np.float32), np.empty((1, 4 * size), np.float32)
    for direction, memory in enumerate((forward, backward)):
        for document in range(len(documents) - 1):
            start, end = documents[document], documents[document + 1]
            state.fill(0)
            for index in range(end - start):
                unit = end - 1 - index if direction else start + index
                _open_gates(gates, unit, 4 * size * direction, memory, state[0], open_gates)
                _update(open_gates[0], state[0], state[1], context[unit, size * direction :])
    return context


@inlined
def _open_gates(
    gates: np.ndarray,
    unit: int,
    first: int,
    memory: np.ndarray,
    hidden: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the last output's share to a unit's gates."""
    for column in range(0, memory.shape[1], 4 * LANES):
        sum0, sum1 = load(gates, unit, first + column), load(gates, unit, first + column + LANES)
        sum2, sum3 = (
            load(gates, unit, first + column + 2 * LANES),
            load(gates, unit, first + column + 3 * LANES),
        )
        for inner in range(np.uint64(len(hidden))):
            value = spread(hidden[inner])
            sum0 = multiply_add(value, load(memory, inner, column), sum0)
            sum1 = multiply_add(value, load(memory, inner, column + LANES), sum1)
            sum2 = multiply_add(value, load(memory, inner, column + 2 * LANES), sum2)
            sum3 = multiply_add(value, load(memory, inner, column + 3 * LANES), sum3)
        store(out, 0, column, sum0)
        store(out, 0, column + LANES, sum1)
        store(out, 0, column + 2 * LANES, sum2)
        store(out, 0, column + 3 * LANES, sum3)


@inlined
def _update(gates: np.ndarray, hidden: np.ndarray, cell: np.ndarray, out: np.ndarray) -> None:
    size = np.uint64(len(hidden))
    for axis in range(size):
        added = _sigmoid(gates[axis]) * _tanh(gates[size + size + axis])
        cell[axis] = _sigmoid(gates[size + axis]) * cell[axis] + added
    for axis in range(size):
        hidden[axis] = out[axis] = _sigmoid(gates[size + size + size + axis]) * _tanh(cell[axis])


@inlined
def _tanh(value: float) -> float:
    """Lambert's continued fraction, within 1e-4. Unlike the C library's, it vectorizes."""
    value = min(max(value, np.float32(-4.97)), np.float32(4.97))
    square = value * value
    above = ((square + np.float32(378)) * square + np.float32(17325)) * square + np.float32(135135)
    below = (
        (np.float32(28) * square + np.float32(3150)) * square + np.float32(62370)
    ) * square + np.float32(135135)
    return value * above / below


@inlined
def _sigmoid(value: float) -> float:
    return np.float32(0.5) + np.float32(0.5) * _tanh(np.float32(0.5) * value)


@kernel
def _probabilities(verdicts: np.ndarray) -> np.ndarray:
    """A top-level heading is also an upper one, and that is also a heading."""
    chances = np.empty((len(verdicts), 3))
    for gap in range(len(verdicts)):
        ceiling = 1.0
        for verdict in range(3):
            chances[gap, verdict] = ceiling = min(ceiling, _sigmoid(verdicts[gap, verdict]))
    return chances
