"""Sharing work between threads. The kernels release the GIL."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice, starmap
from typing import TypeVar

Result = TypeVar("Result")


def mapped(
    work: Callable[..., Result], arguments: Iterator[tuple], threads: int
) -> Iterator[Result]:
    """As `starmap`, in order. Unlike an executor's `map`, it reads only a little ahead."""
    first = list(islice(arguments, 2))
    if threads == 1 or len(first) < 2:
        yield from starmap(work, chain(first, arguments))
        return
    pool = ThreadPoolExecutor(threads, "hacseg")
    pending: deque[Future[Result]] = deque()
    try:
        for given in chain(first, arguments):
            pending.append(pool.submit(work, *given))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(cancel_futures=True)
