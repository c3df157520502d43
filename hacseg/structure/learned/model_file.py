"""A model's file: plain arrays in a NumPy archive, with no pickle."""

import io
import zipfile
import zlib
from typing import Any

import numpy as np

from hacseg.errors import InputError
from hacseg.structure.learned.decoding import Decoding
from hacseg.structure.learned.embeddings import CUE_WIDTH, PARTS, TOPIC_WIDTH, WIDTH
from hacseg.structure.learned.features import FEATURES
from hacseg.structure.learned.layout import LAYOUT
from hacseg.structure.learned.network import network_shapes

FORMAT = 2
Arrays = dict[str, np.ndarray]

_RENAMED_SINCE_FORMAT_1 = {
    "forward_memory": "forward_recurrent",
    "backward_memory": "backward_recurrent",
    "to_verdicts": "to_logits",
    "verdict_bias": "logit_bias",
}
_FORMAT_1_DECODING = Decoding(0.32, 0.27, 0.6, adaptation=0.0, most_words=np.inf)


def write_arrays(arrays: Arrays) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, format=FORMAT, **arrays)
    return archive.getvalue()


def read_arrays(data: bytes, name: str) -> Arrays:
    """The arrays of a file of any format, converted to today's and checked."""
    try:
        arrays = dict(np.lib.npyio.NpzFile(io.BytesIO(data)))
        version = int(arrays["format"])
        if version == 1:
            arrays = _from_format_1(arrays)
    except (
        OSError,
        EOFError,
        ValueError,
        TypeError,
        LookupError,
        NotImplementedError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{name} is not a hacseg model, or is damaged") from error
    if not 1 <= version <= FORMAT:
        raise InputError(f"{name} has model format {version}; this hacseg reads up to {FORMAT}")
    if part := _damaged_part(arrays):
        raise InputError(f"the model {name} is damaged: its {part} is wrong or missing")
    return arrays


def split_vectors(vectors: np.ndarray) -> Arrays:
    """Only common words have cue axes, so a file leaves out the others' zeros."""
    cue_rows = np.flatnonzero(vectors[:, TOPIC_WIDTH:].any(axis=1)).astype(np.int32)
    return {
        "topics": vectors[:, :TOPIC_WIDTH],
        "cue_rows": cue_rows,
        "cues": vectors[cue_rows, TOPIC_WIDTH:],
    }


def joined_vectors(arrays: Arrays) -> np.ndarray:
    vectors = np.zeros((len(arrays["topics"]), WIDTH), np.int8)
    vectors[:, :TOPIC_WIDTH] = arrays["topics"]
    vectors[arrays["cue_rows"], TOPIC_WIDTH:] = arrays["cues"]
    return vectors


def _from_format_1(old: Arrays) -> Arrays:
    """The same results: later features get no weight, and later rules are turned off."""
    arrays = {_RENAMED_SINCE_FORMAT_1.get(part, part): array for part, array in old.items()}
    return arrays | {
        **split_vectors(old["vectors"]),
        "word_rows": np.arange(1, len(old["word_keys"]) + 1, dtype=np.int32),
        "strips_endings": np.array(False),
        "reads_speakers": np.array(False),
        "decoding": np.array(_FORMAT_1_DECODING),
        "from_features": np.pad(old["from_features"], ((0, LAYOUT), (0, 0))),
    }


def _damaged_part(arrays: Arrays) -> str | None:
    """Kernels trust these shapes and rows, and check no bounds."""
    words, cues = (np.size(arrays.get(part, ())) for part in ("word_keys", "cue_rows"))
    rows = max(np.size(arrays.get("topics", ())) // TOPIC_WIDTH, 1)
    expected: dict[str, Any] = {
        "word_keys": ((words,), np.uint64),
        "word_rows": ((words,), np.int32),
        "strips_endings": ((), np.bool_),
        "reads_speakers": ((), np.bool_),
        "topics": ((rows, TOPIC_WIDTH), np.int8),
        "cue_rows": ((cues,), np.int32),
        "cues": ((cues, CUE_WIDTH), np.int8),
        "decoding": ((len(Decoding._fields),), np.float64),
    }
    for part, shape in network_shapes(PARTS * WIDTH, FEATURES).items():
        expected[part] = shape, np.float32
    for part, (shape, kind) in expected.items():
        array = np.asarray(arrays.get(part, ()))
        if (
            (array.shape, array.dtype) != (shape, kind)
            or (kind is np.float32 and not np.isfinite(array).all())
            or (kind is np.float64 and not (array >= 0).all())
            or (kind is np.int32 and not ((array >= 0) & (array < rows)).all())
        ):
            return part
    return None
