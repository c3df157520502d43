"""Chunks: pieces under a hard size cap, cut along the tree."""

from typing import Protocol

import numpy as np
import pyarrow as pa

from hacseg.settings import Settings
from hacseg.structure.outlined import Outlined


class Chunker(Protocol):
    def cut(self, outlined: Outlined) -> tuple[dict[str, pa.Array], np.ndarray]:
        """The `chunks` columns but `doc_id` and `ordinal`, and each row's document in the batch."""


def chunker_for(settings: Settings) -> Chunker | None:
    if settings.max_chars or settings.max_tokens:
        raise NotImplementedError("chunks")
    return None
