"""Runs a function in a helper process, under limits on memory and CPU time.

PDFium is not safe across threads, and it aborts its process when memory runs out. In a process of
its own, the worst that a file can do is to be refused.
"""

import atexit
import contextlib
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from hacseg.errors import HacsegError

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Limits(NamedTuple):
    memory_bytes: int  # on top of what the idle process holds; enforced on Linux
    cpu_seconds: float  # enforced on Linux and macOS


class ProcessDiedError(Exception):
    """The call passed a limit or crashed."""


class Helper:
    """A process that starts on first use, calls `prepare`, and then serves one call at a time."""

    def __init__(self, prepare: Callable[[], None]) -> None:
        self._prepare = prepare
        self._forget()
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._forget)

    def call(self, limits: Limits, function: Callable[..., Any], *arguments: Any) -> Any:
        with self._lock:
            if not self._process or self._process.poll() is not None:
                self._start()
            return self._request(limits, function, arguments)

    def _forget(self) -> None:
        """A forked child shares neither its parent's process nor a lock that may be held."""
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def _start(self) -> None:
        self._stop()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *map(str, sys.path)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
            self._request(None, self._prepare, ())
        except (OSError, ProcessDiedError) as error:
            raise HacsegError(f"cannot start {sys.executable} to read PDFs: {error}") from error

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with process:
                process.kill()

    def _request(
        self, limits: Limits | None, function: Callable[..., Any], arguments: tuple[Any, ...]
    ) -> Any:
        process = cast("subprocess.Popen[bytes]", self._process)
        try:
            with _buffered(process.stdin, "wb") as requests:
                pickle.dump((limits, function, arguments), requests)
            with _buffered(process.stdout, "rb") as replies:
                result, error = pickle.load(replies)
        except (OSError, EOFError, pickle.UnpicklingError) as broken:
            self._stop()
            raise ProcessDiedError("the process ended") from broken
        except BaseException:  # such as Ctrl-C: the reply must not reach the next caller
            self._stop()
            raise
        if error:
            raise error
        return result


def _buffered(pipe: IO[bytes] | None, mode: str) -> IO[bytes]:
    """A buffer for one message. A lasting one would be flushed again by a forked child."""
    return open(cast(IO[bytes], pipe).fileno(), mode, closefd=False)


def serve() -> None:
    """The helper's loop, which ends when its parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    for stream in (1, 2):  # a library's messages would garble the replies or the user's terminal
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    gc.disable()  # a call makes many objects and few cycles, so collect only between calls
    while True:
        try:
            limits, function, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        gc.collect(0)
        reply: tuple[Any, Exception | None]
        try:
            with _limited(limits):
                reply = function(*arguments), None
        except MemoryError:
            return
        except Exception as error:
            reply = None, error
        pickle.dump(reply, replies)
        replies.flush()
        del arguments, reply


@contextlib.contextmanager
def _limited(limits: Limits | None) -> Iterator[None]:
    if not limits or sys.platform == "win32":
        yield
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    with contextlib.suppress(OSError):
        held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        if soft == resource.RLIM_INFINITY or soft > held + limits.memory_bytes:
            resource.setrlimit(resource.RLIMIT_AS, (held + limits.memory_bytes, hard))
    signal.setitimer(signal.ITIMER_PROF, limits.cpu_seconds)  # its signal ends the process
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
