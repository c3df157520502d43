"""A small model file in format 1, with random weights, as release 0.1.0 reads it."""

import re

import numpy as np

from hacseg.text.buffers import text_array
from hacseg.text.hashing import hash_strings

LAYERS = [
    (96, {"from_words": 640, "from_features": 115, "unit_bias": 1}),
    (96, {"from_before": 96, "from_self": 96, "from_change": 96, "neighbour_bias": 1}),
    (512, {"to_gates": 96, "gate_bias": 1}),
    (256, {"forward_memory": 64, "backward_memory": 64}),
    (64, {"from_unit": 96, "from_context": 128, "from_context_before": 128, "gap_bias": 1}),
    (32, {"to_verdicts": 64, "verdict_bias": 1}),
]


def write_format_1_model(path, text):
    random = np.random.RandomState(3)  # NumPy promises that this generator never changes
    words = sorted(set(re.findall("[a-z]+", text.lower())))[::2]
    arrays = {
        name: random.normal(0, 0.1, (inputs, outputs)).astype(np.float32)
        for outputs, parts in LAYERS
        for name, inputs in parts.items()
    }
    arrays["from_words"] /= 32
    arrays["verdict_bias"] -= 1
    vectors = random.randint(-60, 60, (len(words) + 1, 128)).astype(np.int8)
    np.savez(path, format=1, word_keys=hash_strings(text_array(words)), vectors=vectors, **arrays)
