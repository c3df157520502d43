"""Two small networks over embedded features: one sees a line, the other its whole document."""

import io
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from hacseg.compiled import kernel

HEADING, DOCUMENT_TITLE, TOP_LEVEL = range(3)  # the logits
LOGITS, WIDTH, HIDDEN = 3, 64, 32


class Network(NamedTuple):
    """The last row of each layer's matrix is its bias."""

    embeddings: np.ndarray  # (rows, WIDTH)
    hidden: np.ndarray  # (WIDTH + 1, HIDDEN)
    output: np.ndarray  # (HIDDEN + 1, LOGITS)


class Classifier(NamedTuple):
    by_line: Network
    by_document: Network

    def to_bytes(self) -> bytes:
        archive = io.BytesIO()
        np.savez(archive, *(array.astype(np.float16) for network in self for array in network))
        return archive.getvalue()


@cache
def shipped_classifier() -> Classifier:
    data = (resources.files("hacseg") / "data" / "headings.npz").read_bytes()
    arrays = [array.astype(np.float32) for array in np.load(io.BytesIO(data)).values()]
    return Classifier(Network(*arrays[:3]), Network(*arrays[3:]))


def logits_of(network: Network, features: np.ndarray) -> np.ndarray:
    """Shape (rows, LOGITS). Each row is summed in one order, so the batch changes nothing."""
    logits = np.empty((len(features), LOGITS), np.float32)
    _forward(network, features, np.empty(WIDTH, np.float32), np.empty(HIDDEN, np.float32), logits)
    return logits


@kernel
def _forward(
    network: Network, features: np.ndarray, sums: np.ndarray, hidden: np.ndarray, logits: np.ndarray
) -> None:
    zero = np.float32(0)
    for row in range(len(features)):
        for axis in range(len(sums)):
            sums[axis] = zero
        for place in range(features.shape[1]):
            embedding = network.embeddings[np.uint64(features[row, place])]
            for axis in range(len(sums)):
                sums[axis] += embedding[axis]
        for axis in range(len(hidden)):
            hidden[axis] = network.hidden[WIDTH, axis]
        for inner in range(WIDTH):
            value, weights = max(sums[inner], zero), network.hidden[inner]
            for axis in range(len(hidden)):
                hidden[axis] += value * weights[axis]
        for logit in range(LOGITS):
            total = network.output[HIDDEN, logit]
            for inner in range(HIDDEN):
                total += max(hidden[inner], zero) * network.output[inner, logit]
            logits[row, logit] = total
