"""The model's network in hacseg's SIMD kernels and in ONNX Runtime, in floats and in int8.

python -m benchmarks.network --data DATA [--documents 300]

It needs `onnx` and `onnxruntime`. All run on one thread, from the same pooled vectors and features,
on one document a call and on batches of the size that inference uses. "Depends on the batch" is the
largest change in a probability between those two.
"""

import argparse
import functools
import itertools
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from benchmarks.texts import add_data_argument, each_article
from benchmarks.timing import cpu_seconds
from hacseg import Idf, Settings
from hacseg.structure.learned.embeddings import part_spans, pool
from hacseg.structure.learned.features import gap_features
from hacseg.structure.learned.model import load_model
from hacseg.structure.learned.network import LSTM_WIDTH, heading_probabilities
from hacseg.text.analysis import analyse
from hacseg.text.batches import conformed
from hacseg.text.inputs import input_batches

DOCUMENTS_PER_BATCH = 48  # about 4,000 units


def network_inputs(texts, model):
    """For each batch: the documents' offsets, the units' pooled vectors and their features."""
    for batch in input_batches(texts, Settings()):
        analysis = analyse(conformed(batch), "en", Idf(), "auto", None, model.words)
        rows = analysis.spellings.model_rows[analysis.word_spellings]
        pooled = pool(part_spans(analysis, model.reads_speakers), rows, model.vectors)
        yield analysis.units.offsets, pooled, gap_features(analysis, pooled)


def onnx_model(network):
    """Dense layers run on the units alone; only the LSTM sees padding."""
    nodes, constants = [], []

    def constant(array):
        constants.append(numpy_helper.from_array(np.ascontiguousarray(array), f"c{len(constants)}"))
        return constants[-1].name

    def node(kind, *inputs, **attributes):
        nodes.append(helper.make_node(kind, inputs, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def layer(bias, *products):
        terms = (node("MatMul", inputs, constant(weights)) for inputs, weights in products)
        return functools.reduce(functools.partial(node, "Add"), terms, constant(bias))

    def shifted(values):
        return node("Mul", node("Gather", values, "before"), "has_before")

    def gates(*directions):
        """From PyTorch's order of gates (i, f, c, o) to ONNX's (i, o, f, c)."""
        blocks = np.stack([each.T for each in directions]).reshape(2, 4, LSTM_WIDTH, -1)
        return blocks[:, [0, 3, 1, 2]].reshape(2, 4 * LSTM_WIDTH, -1)

    n = network
    units = node(
        "Relu", layer(n.unit_bias, ("pooled", n.from_words), ("features", n.from_features))
    )
    before = shifted(units)
    change = node("Abs", node("Sub", units, before))
    mixed = layer(
        n.neighbour_bias, (before, n.from_before), (units, n.from_self), (change, n.from_change)
    )
    units = node("Add", units, node("Relu", mixed))
    states = node(
        "LSTM",
        node("Gather", units, "padded"),
        constant(gates(*np.hsplit(n.to_gates, 2))),
        constant(gates(n.forward_recurrent, n.backward_recurrent)),
        constant(np.pad(gates(*np.hsplit(n.gate_bias, 2))[..., 0], ((0, 0), (0, 4 * LSTM_WIDTH)))),
        "lengths",
        hidden_size=LSTM_WIDTH,
        direction="bidirectional",
    )
    states = node("Transpose", states, perm=[0, 2, 1, 3])
    context = node("Gather", node("Reshape", states, constant([-1, 2 * LSTM_WIDTH])), "unpadded")
    gaps = layer(
        n.gap_bias,
        (units, n.from_unit),
        (context, n.from_context),
        (shifted(context), n.from_context_before),
    )
    output = node("Sigmoid", layer(n.logit_bias[:, :3], (node("Relu", gaps), n.to_logits[:, :3])))
    inputs = [
        helper.make_tensor_value_info(name, kind, [None] * axes)
        for name, kind, axes in [
            *((name, TensorProto.FLOAT, 2) for name in ("pooled", "features", "has_before")),
            ("before", TensorProto.INT64, 1),
            ("padded", TensorProto.INT64, 2),
            ("unpadded", TensorProto.INT64, 1),
            ("lengths", TensorProto.INT32, 1),
        ]
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [None, 3])]
    graph = helper.make_graph(nodes, "network", inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def onnx_runner(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)

    def run(documents, pooled, features):
        lengths, units = np.diff(documents), np.arange(len(pooled))
        owners = np.repeat(np.arange(len(lengths)), lengths)
        places = units - documents[owners]
        inputs = {
            "pooled": pooled,
            "features": features,
            "has_before": (places > 0).astype(np.float32)[:, None],
            "before": units - 1,
            "padded": np.minimum(np.arange(lengths.max())[:, None] + documents[:-1], units[-1]),
            "unpadded": places * len(lengths) + owners,
            "lengths": lengths,
        }
        return np.minimum.accumulate(session.run(None, inputs)[0], axis=1)

    return run


def outputs_of(run, batches):
    return np.concatenate([run(*batch) for batch in batches])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--documents", type=int, default=300)
    arguments = parser.parse_args()
    model = load_model(None)
    articles = each_article(arguments.data, "dev/wikipedia_en*")
    texts = [article.units for article in itertools.islice(articles, arguments.documents)]
    batches, singles = (
        [
            batch
            for start in range(0, len(texts), size)
            for batch in network_inputs(texts[start : start + size], model)
        ]
        for size in (DOCUMENTS_PER_BATCH, 1)
    )
    runners = {"hacseg": functools.partial(heading_probabilities, model.laid_out)}
    with tempfile.TemporaryDirectory() as folder:
        floats, int8 = Path(folder, "floats.onnx"), Path(folder, "int8.onnx")
        onnx.save(onnx_model(model.network), floats)
        quantize_dynamic(
            floats, int8, ["MatMul", "LSTM"], per_channel=True, weight_type=QuantType.QInt8
        )
        runners["ONNX Runtime, floats"] = onnx_runner(floats)
        runners["ONNX Runtime, int8"] = onnx_runner(int8)
    expected = outputs_of(runners["hacseg"], batches)
    print(f"{len(texts)} documents, {len(expected):,} units; microseconds per unit")
    print("| | in batches | a document a call | differs from hacseg | depends on the batch |")
    print("| --- | --- | --- | --- | --- |")
    for name, run in runners.items():
        together, alone = (outputs_of(run, inputs) for inputs in (batches, singles))
        seconds = [cpu_seconds(outputs_of, run, inputs, rounds=5) for inputs in (batches, singles)]
        cells = [f"{1e6 * each / len(expected):.1f}" for each in seconds]
        cells += [f"{np.abs(together - other).max():.1g}" for other in (expected, alone)]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
