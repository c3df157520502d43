"""Three small networks over embedded features, which see a line, its document and its outline."""

import io
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from hacseg.compiled import in_place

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
    by_outline: Network  # has one logit, for the top level

    def to_bytes(self) -> bytes:
        archive = io.BytesIO()
        np.savez(archive, *(array.astype(np.float16) for network in self for array in network))
        return archive.getvalue()


@cache
def shipped_classifier() -> Classifier:
    data = (resources.files("hacseg") / "data" / "headings.npz").read_bytes()
    arrays = [array.astype(np.float32) for array in np.load(io.BytesIO(data)).values()]
    return Classifier(*(Network(*arrays[start : start + 3]) for start in (0, 3, 6)))


def logits_of(network: Network, features: np.ndarray) -> np.ndarray:
    """Shape (rows, logits). Each row is summed in one order, so the batch changes nothing."""
    logits = np.empty((len(features), network.output.shape[1]), np.float32)
    sums, hidden = (np.empty(len(layer) - 1, np.float32) for layer in network[1:])
    _forward(network, features.view(np.uint16), sums, hidden, logits)
    return logits


@in_place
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
            hidden[axis] = network.hidden[len(sums), axis]
        for inner in range(len(sums)):
            value, weights = max(sums[inner], zero), network.hidden[inner]
            for axis in range(len(hidden)):
                hidden[axis] += value * weights[axis]
        for logit in range(logits.shape[1]):
            total = network.output[len(hidden), logit]
            for inner in range(len(hidden)):
                total += max(hidden[inner], zero) * network.output[inner, logit]
            logits[row, logit] = total
