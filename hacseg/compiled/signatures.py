"""The signatures of the kernels that a first call needs, so that other cores can compile them.

`python -m hacseg.compiled.signatures` writes the list again after a kernel has changed.
"""

import importlib
import json
import subprocess
import sys
from importlib import resources
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types
from numba.np.numpy_support import as_dtype

_SAMPLE = "Bees\n\nBees visit flowers, and make honey.\n\nShips\n\nShips cross seas with salt."
_FILE = "signatures.jsonl"


def listed_kernels() -> list[tuple[Any, tuple]]:
    """Each kernel with its argument types, in the order of their first use."""
    rows = map(json.loads, (resources.files(__package__) / _FILE).read_text().splitlines())
    return [(_named(name), tuple(map(_decoded, arguments))) for name, arguments in rows]


def observed_lines() -> list[str]:
    """What the file should hold. The process must not have run a kernel yet."""
    import hacseg
    from hacseg.compiled.cache import requests

    # While it compiles, a kernel also requests those that it calls. So another process compiles.
    subprocess.run(
        [sys.executable, "-c", f"import hacseg; hacseg.segment({_SAMPLE!r})"], check=True
    )
    hacseg.segment(_SAMPLE)
    return [
        json.dumps([_name_of(function), list(map(_encoded, signature))], separators=(",", ":"))
        for function, signature in requests.values()
    ]


def _name_of(value: Any) -> str:
    return f"{value.__module__}:{value.__qualname__}"


def _named(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return getattr(importlib.import_module(module), attribute)


def _encoded(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        dtype = as_dtype(kind.dtype)
        element = dtype.descr if dtype.names else dtype.name
        return ["array", element, kind.ndim, kind.layout, not kind.mutable, kind.aligned]
    if isinstance(kind, types.BaseTuple):
        named = getattr(kind, "instance_class", None)
        return ["tuple", named and _name_of(named), *map(_encoded, kind)]
    return str(kind)


def _decoded(code: Any) -> Any:
    if isinstance(code, str):
        return getattr(types, {"bool": "boolean"}.get(code, code))
    kind, first, *rest = code
    if kind == "tuple":
        return types.BaseTuple.from_types(list(map(_decoded, rest)), first and _named(first))
    element = np.dtype(first if isinstance(first, str) else list(map(tuple, first)))
    dimensions, layout, readonly, aligned = rest
    return types.Array(numba.from_dtype(element), dimensions, layout, readonly, aligned=aligned)


if __name__ == "__main__":
    Path(__file__).with_name(_FILE).write_text("".join(line + "\n" for line in observed_lines()))
