"""A trained model and its file: plain arrays in a NumPy archive, with no pickle."""

import hashlib
import io
import os
import zipfile
import zlib
from functools import cached_property, lru_cache
from importlib import resources
from pathlib import Path

import numpy as np

from hacseg.errors import InputError
from hacseg.structure.learned.features import FEATURES
from hacseg.structure.learned.lanes import aligned_copy
from hacseg.structure.learned.meaning import PARTS, WIDTH
from hacseg.structure.learned.network import Network, laid_out, network_shapes
from hacseg.text.hashing import KeyTable

FORMAT = 1


class Model:
    """Word vectors and a network. Vector 0 is for unknown words, and vector i + 1 for key i."""

    def __init__(self, word_keys: np.ndarray, vectors: np.ndarray, network: Network) -> None:
        self.word_keys, self.vectors = word_keys, aligned_copy(vectors)
        self.network, self.laid_out = network, laid_out(network)

    def __reduce__(self) -> tuple:
        return Model, (self.word_keys, self.vectors, self.network)

    def rows_of(self, word_keys: np.ndarray) -> np.ndarray:
        return self.words.find(word_keys) + 1

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for array in self._arrays().values():
            digest.update(array.data)
        return digest.hexdigest()[:16]

    def to_bytes(self) -> bytes:
        archive = io.BytesIO()
        np.savez(archive, allow_pickle=False, format=FORMAT, **self._arrays())
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> "Model":
        try:
            arrays = dict(np.lib.npyio.NpzFile(io.BytesIO(data)))
            version = int(arrays["format"])
        except (
            OSError,
            EOFError,
            ValueError,
            TypeError,
            KeyError,
            NotImplementedError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise InputError(f"{name} is not a hacseg model, or is damaged") from error
        if version != FORMAT:
            raise InputError(f"{name} has model format {version}; this hacseg reads {FORMAT}")
        # Kernels trust these shapes.
        words = np.size(arrays.get("word_keys", ()))
        layout: dict[str, tuple] = {
            "word_keys": ((words,), np.uint64),
            "vectors": ((words + 1, WIDTH), np.int8),
        }
        layout |= {
            part: (shape, np.float32)
            for part, shape in network_shapes(PARTS * WIDTH, FEATURES).items()
        }
        for part, (shape, kind) in layout.items():
            array = np.asarray(arrays.get(part, ()))
            if (array.shape, array.dtype) != (shape, kind) or not np.isfinite(array).all():
                raise InputError(f"the model {name} is damaged: its {part} is wrong or missing")
        return cls(
            arrays["word_keys"],
            arrays["vectors"],
            Network(*(arrays[part] for part in Network._fields)),
        )

    def _arrays(self) -> dict[str, np.ndarray]:
        return {"word_keys": self.word_keys, "vectors": self.vectors, **self.network._asdict()}

    @cached_property
    def words(self) -> KeyTable:
        return KeyTable(self.word_keys)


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
