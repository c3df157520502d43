"""The `kernel` decorator: numba, with a cache that is never stale and never an obstacle."""

import contextlib
import hashlib
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache, UserProvidedCacheLocator
from numba.core.runtime import rtsys

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function on first use. There is no fastmath: it would change ties."""
    return _cached(numba.njit(**_OPTIONS, nogil=True)(function))


def in_place(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that makes no arrays, and so is spared counting references to those it is given."""
    return _cached(numba.njit(**_OPTIONS, nogil=True, _nrt=False)(function))


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A small in-place step of other kernels, compiled into its callers."""
    return numba.njit(**_OPTIONS, _nrt=False, forceinline=True, no_cpython_wrapper=True)(function)


def _cached(compiled: Any) -> Callable[..., Any]:
    """Keep the machine code where a folder is writable."""
    if _cache_root() and not numba.config.DISABLE_JIT:
        compiled._cache = _Cache(compiled.py_func)
    return compiled


class _Locator(UserProvidedCacheLocator):
    """Finds machine code by its source's content, wherever the package was unpacked."""

    def __init__(self, function: Any, path: str) -> None:
        self._py_file, self._lineno = path, function.__code__.co_firstlineno
        self._cache_path = f"{_cache_root()}/{_fingerprint(function.__module__)}"

    @classmethod
    def from_function(cls, function: Any, path: str) -> "_Locator":
        return cls(function, path)

    def get_source_stamp(self) -> str:
        return Path(self._cache_path).name


class _Storage(CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _Cache(FunctionCache):
    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all of its compiler, and SciPy, though only its runtime runs."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def _cache_root() -> Path | None:
    """The first folder that we can write to and nobody else owns: the cache holds code."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    home_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for parent in (numba.config.CACHE_DIR, home_cache, tempfile.gettempdir()):
        if parent and not parent.startswith("~"):
            folder = Path(parent, f"hacseg-{user}")
            with contextlib.suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                if folder.lstat().st_uid == user and os.access(folder, os.W_OK):
                    return folder
    return None


@cache
def _fingerprint(module_name: str) -> str:
    """A digest of a module and all it imports from hacseg; numba itself watches only one file."""
    module: Any = sys.modules[module_name]
    source = module.__loader__.get_data(module.__file__)
    machine = f"{numba.__version__} {numba.config.BOUNDSCHECK} {get_host_cpu_name()}"
    digest = hashlib.sha256(source + machine.encode())
    for imported in re.findall(rb"^from (hacseg[\w.]*) import", source, re.MULTILINE):
        digest.update(_fingerprint(imported.decode()).encode())
    return digest.hexdigest()[:16]


class _CompileNotice(event.Listener):
    """Explains, once, why the first call is slow."""

    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("hacseg"):
            self.said = True
            print("hacseg: compiling for this machine, which takes up to a minute", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
