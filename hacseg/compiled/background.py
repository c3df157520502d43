"""Compiling on the other cores during a machine's first call.

The caller compiles kernels in the order in which it needs them. These processes work backwards from
the last one, and it finds their results in the cache.
"""

import atexit
import contextlib
import gc
import os
import subprocess
import sys
from pathlib import Path

_MOST_PROCESSES = 5
_IS_BACKGROUND = "HACSEG_COMPILING"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_compiling() -> None:
    # Spark's workers already fill the cores, and an embedding program may not be Python.
    is_python = Path(sys.executable).name.startswith("python")
    if _IS_BACKGROUND in os.environ or "pyspark.worker" in sys.modules or not is_python:
        return
    count = min(usable_cores() - 1, _MOST_PROCESSES)
    environment = os.environ | {_IS_BACKGROUND: "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    for share in range(count):
        command = [sys.executable, "-P", "-m", __name__, str(share), str(count)]
        with contextlib.suppress(OSError):
            atexit.register(_stop, subprocess.Popen(command, env=environment, **silent))  # type: ignore[call-overload]


def _stop(process: subprocess.Popen) -> None:
    process.kill()
    process.wait()


def _compile_share(share: int, count: int) -> None:
    from hacseg.compiled.signatures import listed_kernels

    gc.disable()
    for kernel, signature in listed_kernels()[::-1][share::count]:
        kernel.compile(signature)


if __name__ == "__main__":
    _compile_share(*map(int, sys.argv[1:]))
