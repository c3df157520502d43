"""Machine code on disk, named by its source's content so that it is never stale.

numba's own cache watches only one source file, by its time, and fails inside a zip. This one stands
in for it through numba's private interface, which is why `pyproject.toml` bounds numba's version.
"""

import contextlib
import hashlib
import os
import pickle
import re
import sys
import tempfile
import zlib
from collections.abc import Callable
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from hacseg.compiled.background import start_compiling

BUNDLED = "machine_code"  # a folder of the package in which a job's bundle carries the files
requests: dict[str, tuple[Callable[..., Any], Any]] = {}  # by file name, in order of first use


class KernelCache:
    """One kernel's files, one for each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @property
    def cache_path(self) -> Path | None:
        return cache_folder()

    def file_name(self, signature: Any) -> str:
        key = f"{_fingerprint(self._function.__module__)} {signature}"
        return f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or None, which makes numba compile it."""
        name = self.file_name(signature)
        requests[name] = self._function, signature
        if (payload := stored(name)) is None:
            _begin_compiling()
            return None
        rtsys.initialize(context)  # numba's own cache would import all of its compiler, and SciPy
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        folder = cache_folder()
        if folder and not result.library.has_dynamic_globals:
            payload = dumps(result._reduce())
            with contextlib.suppress(OSError):  # a full disk costs only the next start's time
                with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
                    file.write(_checksum(payload) + payload)
                Path(file.name).replace(folder / self.file_name(signature))


def stored(name: str) -> bytes | None:
    """A file's machine code, unless it is missing or damaged."""
    for folder in filter(None, (cache_folder(), resources.files("hacseg") / BUNDLED)):
        with contextlib.suppress(OSError, KeyError):
            data = (folder / name).read_bytes()
            if data[4:] and data[:4] == _checksum(data[4:]):
                return data[4:]
    return None


def files_in_use() -> list[Path]:
    """The files of the kernels that this process has run, for a bundle's `hacseg/BUNDLED`."""
    folder = cache_folder()
    return [folder / name for name in requests if folder and (folder / name).is_file()]


@cache
def cache_folder() -> Path | None:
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


def _checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(4)


@cache
def _machine() -> str:
    """All that machine code depends on besides its source."""
    config = numba.config
    return (
        f"{sys.platform} {sys.implementation.cache_tag} {numba.__version__} {config.BOUNDSCHECK} "
        f"{config.CPU_NAME or get_host_cpu_name()} {get_host_cpu_features().flatten()} "
        f"{config.CPU_FEATURES} {config.OPT}"
    )


@cache
def _fingerprint(module_name: str) -> str:
    """A digest of a module and all that it imports from hacseg."""
    module: Any = sys.modules[module_name]
    source = module.__loader__.get_data(module.__file__)
    digest = hashlib.sha256(source + _machine().encode())
    for imported in re.findall(rb"^from (hacseg[\w.]*) import", source, re.MULTILINE):
        digest.update(_fingerprint(imported.decode()).encode())
    return digest.hexdigest()


@cache
def _begin_compiling() -> None:
    print("hacseg: compiling for this machine, which happens only once", file=sys.stderr)
    if cache_folder():
        start_compiling()
