"""The decorators that compile kernels with numba and keep their machine code."""

import os
from collections.abc import Callable
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock

from hacseg.compiled.cache import KernelCache
from hacseg.compiled.compiler import KernelCompiler

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": KernelCompiler,
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function on first use. There is no fastmath: it would change ties."""
    return _cached(numba.njit(**_OPTIONS, nogil=True)(function))


def in_place(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that makes no arrays, and so is spared counting references to those it is given."""
    return _cached(numba.njit(**_OPTIONS, nogil=True, _nrt=False)(function))


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A small in-place step of other kernels, compiled into its callers."""
    return numba.njit(**_OPTIONS, _nrt=False, forceinline=True, no_cpython_wrapper=True)(function)


def step(function: Callable[..., Any]) -> Callable[..., Any]:
    """A larger in-place step of other kernels. Python cannot call it, which spares a wrapper."""
    return numba.njit(**_OPTIONS, _nrt=False, no_cpython_wrapper=True)(function)


def _cached(dispatcher: Any) -> Callable[..., Any]:
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = KernelCache(dispatcher.py_func)
    return dispatcher


def hold_during_fork(lock: Any) -> None:
    """Make a fork wait for a lock. A child would otherwise wait for a thread that it lacks."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )


hold_during_fork(global_compiler_lock)
