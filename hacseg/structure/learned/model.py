"""A trained model: its words, their vectors, the network, and the rules that read its output."""

import hashlib
import os
from dataclasses import dataclass
from functools import lru_cache
from importlib import resources
from pathlib import Path

import numpy as np

from hacseg.errors import InputError
from hacseg.lazy import cached_property
from hacseg.structure.learned import model_file
from hacseg.structure.learned.decoding import Decoding
from hacseg.structure.learned.network import Network, laid_out
from hacseg.structure.learned.simd import aligned_copy
from hacseg.text.model_words import ModelWords


@dataclass(eq=False)
class Model:
    """The word with the key `word_keys[i]` has the vector `vectors[word_rows[i]]`."""

    word_keys: np.ndarray
    word_rows: np.ndarray
    vectors: np.ndarray  # row 0 is for unknown words
    network: Network
    decoding: Decoding = Decoding()  # noqa: RUF009  (a tuple)
    strips_endings: bool = True  # see `ModelWords`
    reads_speakers: bool = True  # see `part_spans`

    def __post_init__(self) -> None:
        self.vectors, self.laid_out = aligned_copy(self.vectors), laid_out(self.network)

    def __reduce__(self) -> tuple:
        return Model._from_arrays, (self._arrays(),)

    @cached_property
    def words(self) -> ModelWords:
        return ModelWords(self.word_keys, self.word_rows, self.strips_endings)

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for array in self._arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]

    def to_bytes(self) -> bytes:
        return model_file.write_arrays(self._arrays())

    @staticmethod
    def from_bytes(data: bytes, name: str) -> "Model":
        return Model._from_arrays(model_file.read_arrays(data, name))

    @staticmethod
    def _from_arrays(arrays: model_file.Arrays) -> "Model":
        return Model(
            arrays["word_keys"],
            arrays["word_rows"],
            model_file.joined_vectors(arrays),
            Network(*(arrays[part] for part in Network._fields)),
            Decoding(*arrays["decoding"].tolist()),
            bool(arrays["strips_endings"]),
            bool(arrays["reads_speakers"]),
        )

    def _arrays(self) -> model_file.Arrays:
        return {
            "word_keys": self.word_keys,
            "word_rows": self.word_rows,
            "strips_endings": np.array(self.strips_endings),
            "reads_speakers": np.array(self.reads_speakers),
            "decoding": np.array(self.decoding, np.float64),
            **model_file.split_vectors(self.vectors),
            **self.network._asdict(),
        }


def load_model(path: str | None) -> Model:
    """The model in a file, or the shipped one. A file is read again only when it has changed."""
    try:
        status = Path(path).stat() if path else None
        return _read(
            path and os.path.realpath(path), status and (status.st_mtime_ns, status.st_size)
        )
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error


@lru_cache(maxsize=4)
def _read(path: str | None, version: object) -> Model:
    file = Path(path) if path else resources.files("hacseg") / "data" / "model.npz"
    return Model.from_bytes(file.read_bytes(), str(file))
