"""Topical boundaries and nested outlines for every document in a collection."""

import importlib
from typing import TYPE_CHECKING, Any

from hacseg.errors import HacsegError
from hacseg.settings import Settings

if TYPE_CHECKING:
    from hacseg.api.calls import segment, segment_batch
    from hacseg.api.results import Segmentation
    from hacseg.pipeline.pieces import Chunk, Section
    from hacseg.retrieval.output import open_output
    from hacseg.retrieval.spans import best_spans
    from hacseg.structure.titler import SectionToTitle, TitlerError
    from hacseg.text.idf import Idf

__version__ = "0.2.0"
__all__ = [
    "Chunk",
    "HacsegError",
    "Idf",
    "Section",
    "SectionToTitle",
    "Segmentation",
    "Settings",
    "TitlerError",
    "best_spans",
    "open_output",
    "segment",
    "segment_batch",
]

# Loaded on first use, so that `hacseg --help` does not wait for numba.
_MODULES = {
    "Chunk": "hacseg.pipeline.pieces",
    "Idf": "hacseg.text.idf",
    "Section": "hacseg.pipeline.pieces",
    "Segmentation": "hacseg.api.results",
    "SectionToTitle": "hacseg.structure.titler",
    "TitlerError": "hacseg.structure.titler",
    "best_spans": "hacseg.retrieval.spans",
    "open_output": "hacseg.retrieval.output",
    "segment": "hacseg.api.calls",
    "segment_batch": "hacseg.api.calls",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'hacseg' has no attribute {name!r}")
    globals()[name] = value = getattr(importlib.import_module(_MODULES[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
