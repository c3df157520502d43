"""The network: a layer per unit, one over neighbours, an LSTM each way, and logits for each gap."""

from typing import Any, NamedTuple

import numpy as np

from hacseg.compiled import in_place, inlined
from hacseg.structure.learned.simd import (
    HAS_FEW_REGISTERS,
    LANES,
    aligned_copy,
    aligned_empty,
    broadcast,
    clamp,
    divide,
    load,
    multiply,
    multiply_add,
    store,
)
from hacseg.text.buffers import sizes_of

ANY_HEADING, UPPER_HEADING, TOP_HEADING = range(3)  # outputs: any level, level 1 or 2, level 1
HIDDEN, LSTM_WIDTH, _GAP_WIDTH = 96, 64, 64  # the widths of a unit, of each LSTM and of a gap
# Rows multiplied at once: as many as leave their sums in registers. Results do not depend on it.
_TILE = 2 if HAS_FEW_REGISTERS else 4
_BLOCK, _DEPTH = 64, 128  # rows and inputs, so that the weights in use stay in the nearest cache


class Network(NamedTuple):
    """Matrices of (inputs, outputs), the outputs a multiple of `LANES`. Biases are one row."""

    from_words: np.ndarray
    from_features: np.ndarray
    unit_bias: np.ndarray
    from_before: np.ndarray
    from_self: np.ndarray
    from_change: np.ndarray
    neighbour_bias: np.ndarray
    to_gates: np.ndarray  # input, forget, cell and output gates going forward, then going back
    gate_bias: np.ndarray
    forward_recurrent: np.ndarray
    backward_recurrent: np.ndarray
    from_unit: np.ndarray
    from_context: np.ndarray
    from_context_before: np.ndarray
    gap_bias: np.ndarray
    to_logits: np.ndarray  # all but the first three columns are padding
    logit_bias: np.ndarray


class _State(NamedTuple):
    """An LSTM's, with a row for each document."""

    hidden: np.ndarray
    cells: np.ndarray
    gates: np.ndarray


def network_shapes(pooled: int, features: int) -> dict[str, tuple[int, int]]:
    layers = [
        ((pooled, features, 1), HIDDEN),
        ((HIDDEN, HIDDEN, HIDDEN, 1), HIDDEN),
        ((HIDDEN, 1), 8 * LSTM_WIDTH),
        ((LSTM_WIDTH, LSTM_WIDTH), 4 * LSTM_WIDTH),
        ((HIDDEN, 2 * LSTM_WIDTH, 2 * LSTM_WIDTH, 1), _GAP_WIDTH),
        ((_GAP_WIDTH, 1), LANES),
    ]
    shapes = [(size, outputs) for inputs, outputs in layers for size in inputs]
    return dict(zip(Network._fields, shapes, strict=True))


def laid_out(network: Network) -> Network:
    """Aligned, with wide rows padded: at a power of two apart they would share the cache's sets."""
    wide = ("to_gates", "forward_recurrent", "backward_recurrent")
    padded = {name: np.pad(getattr(network, name), ((0, 0), (0, LANES))) for name in wide}
    return Network(*map(aligned_copy, network._replace(**padded)))


def heading_probabilities(
    network: Network, documents: np.ndarray, pooled: np.ndarray, features: np.ndarray
) -> np.ndarray:
    """Shape (units, 3): the probability of any heading, an upper one and a top one."""
    units = _relu_layer(
        network.unit_bias, (pooled, network.from_words), (features, network.from_features)
    )
    before = _shifted(units, documents)
    units += _relu_layer(
        network.neighbour_bias,
        (before, network.from_before),
        (units, network.from_self),
        (np.abs(units - before), network.from_change),
    )
    context = _bilstm(network, documents, units)
    gaps = _relu_layer(
        network.gap_bias,
        (units, network.from_unit),
        (context, network.from_context),
        (_shifted(context, documents), network.from_context_before),
    )
    logits = _layer(network.logit_bias, (gaps, network.to_logits))
    _apply_sigmoid(logits)
    # A top-level heading is also an upper one, and that is also a heading.
    return np.minimum.accumulate(logits[:, :3].clip(0, 1), axis=1, dtype=np.float64)


def _shifted(values: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """Each unit's row takes the values of the unit before it in its document."""
    shifted = np.empty_like(values)
    shifted[1:] = values[:-1]
    shifted[documents[:-1]] = 0
    return shifted


def _relu_layer(bias: np.ndarray, *products: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    out = _layer(bias, *products)
    return np.maximum(out, 0, out=out)


def _layer(bias: np.ndarray, *products: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    out = aligned_empty(len(products[0][0]), bias.shape[1])
    for index, (inputs, weights) in enumerate(products):
        _matmul(inputs, weights, out if index else bias, out)
    return out


@in_place
def _matmul(inputs: np.ndarray, weights: np.ndarray, addend: np.ndarray, out: np.ndarray) -> None:
    """`out = inputs @ weights + addend`, each row summed in the same order whatever its place.

    `addend` may be one row for all, or `out` itself.
    """
    for block in range(0, len(inputs), _BLOCK):
        for start in range(0, len(weights), _DEPTH):
            part, sums = weights[start : start + _DEPTH], out if start else addend
            for column in range(0, out.shape[1], LANES):
                for row in range(block, min(block + _BLOCK, len(inputs)), _TILE):
                    _matmul_tile(inputs, row, start, part, column, sums, out)


@inlined
def _matmul_tile(
    inputs: np.ndarray,
    first: int,
    start: int,
    weights: np.ndarray,
    column: int,
    addend: np.ndarray,
    out: np.ndarray,
) -> None:
    """`_TILE` rows by `LANES` columns. A short last tile repeats its final row."""
    last, last_addend = len(inputs) - 1, len(addend) - 1
    rows = (first, min(first + 1, last), min(first + 2, last), min(first + 3, last))
    sum0 = load(addend, min(rows[0], last_addend), column)
    sum1 = load(addend, min(rows[1], last_addend), column)
    sum2 = load(addend, min(rows[2], last_addend), column)
    sum3 = load(addend, min(rows[3], last_addend), column)
    for inner in range(np.uint64(len(weights))):
        weight, place = load(weights, inner, column), np.uint64(start) + inner
        sum0 = multiply_add(broadcast(inputs[np.uint64(rows[0]), place]), weight, sum0)
        sum1 = multiply_add(broadcast(inputs[np.uint64(rows[1]), place]), weight, sum1)
        sum2 = multiply_add(broadcast(inputs[np.uint64(rows[2]), place]), weight, sum2)
        sum3 = multiply_add(broadcast(inputs[np.uint64(rows[3]), place]), weight, sum3)
    store(out, rows[0], column, sum0)
    store(out, rows[1], column, sum1)
    if _TILE == 4:
        store(out, rows[2], column, sum2)
        store(out, rows[3], column, sum3)


def _bilstm(network: Network, documents: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Both LSTMs' outputs side by side."""
    gates = _layer(network.gate_bias, (units, network.to_gates))
    context = aligned_empty(len(units), 2 * LSTM_WIDTH)
    longest_first = np.argsort(-sizes_of(documents))
    starts, ends = documents[longest_first], documents[longest_first + 1]
    for direction, recurrent in enumerate((network.forward_recurrent, network.backward_recurrent)):
        hidden, cells = np.zeros((2, len(starts), LSTM_WIDTH), np.float32)
        state = _State(hidden, cells, aligned_empty(len(starts), 4 * LSTM_WIDTH))
        _run_lstm(starts, ends, direction, gates, recurrent, state, context)
    return context


@in_place
def _run_lstm(
    starts: np.ndarray,
    ends: np.ndarray,
    direction: int,
    gates: np.ndarray,
    recurrent: np.ndarray,
    state: _State,
    context: np.ndarray,
) -> None:
    """All documents step together, so that each step is one product of matrices."""
    active = len(starts)
    for step in range(ends[0] - starts[0]):
        while ends[active - 1] - starts[active - 1] <= step:
            active -= 1
        for row in range(active):
            unit = ends[row] - 1 - step if direction else starts[row] + step
            for column in range(0, 4 * LSTM_WIDTH, LANES):
                store(
                    state.gates, row, column, load(gates, unit, 4 * LSTM_WIDTH * direction + column)
                )
        _matmul(state.hidden[:active], recurrent, state.gates, state.gates)
        for row in range(active):
            unit = ends[row] - 1 - step if direction else starts[row] + step
            for axis in range(0, LSTM_WIDTH, LANES):
                store(context, unit, LSTM_WIDTH * direction + axis, _update(state, row, axis))


@inlined
def _update(state: _State, row: int, axis: int) -> Any:
    """One step of the LSTM for `LANES` axes, which gives their output."""
    let_in = _sigmoid(load(state.gates, row, axis))
    kept = _sigmoid(load(state.gates, row, LSTM_WIDTH + axis))
    new = _tanh(load(state.gates, row, 2 * LSTM_WIDTH + axis))
    let_out = _sigmoid(load(state.gates, row, 3 * LSTM_WIDTH + axis))
    cell = multiply_add(kept, load(state.cells, row, axis), multiply(let_in, new))
    hidden = multiply(let_out, _tanh(cell))
    store(state.cells, row, axis, cell)
    store(state.hidden, row, axis, hidden)
    return hidden


@inlined
def _tanh(values: Any) -> Any:
    """Lambert's continued fraction, within 1e-4."""
    values = clamp(values, broadcast(-4.97), broadcast(4.97))
    squares = multiply(values, values)
    above, below = broadcast(1), broadcast(28)
    for one, other in ((378, 3150), (17325, 62370), (135135, 135135)):
        above = multiply_add(above, squares, broadcast(one))
        below = multiply_add(below, squares, broadcast(other))
    return divide(multiply(values, above), below)


@inlined
def _sigmoid(values: Any) -> Any:
    half = broadcast(0.5)
    return multiply_add(half, _tanh(multiply(half, values)), half)


@in_place
def _apply_sigmoid(logits: np.ndarray) -> None:
    for gap in range(len(logits)):
        store(logits, gap, 0, _sigmoid(load(logits, gap, 0)))
