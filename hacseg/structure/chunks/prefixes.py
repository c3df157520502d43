"""Heading paths as the opening line of a chunk, shortened so that they leave room for the text."""

from bisect import bisect_right
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Count = Callable[[list[str]], np.ndarray]

_BETWEEN, _END = " > ", "\n\n"


def heading_prefixes(paths: pa.ListArray, count: Count, limit: int) -> tuple[list[str], np.ndarray]:
    """Each section's prefix, and its size, which is at most `limit`."""
    # One line each, so that the first blank line of a chunk always ends its prefix.
    titles = pc.replace_substring_regex(paths.values, r"\s+", " ")
    lists = pa.ListArray.from_arrays(paths.offsets, titles).to_pylist()
    prefixes = [_joined(path) for path in lists]
    sizes = count(prefixes)
    too_long = np.flatnonzero(sizes > limit).tolist()
    for section in too_long:
        prefixes[section] = _shortened(lists[section], count, limit)
    sizes[too_long] = count([prefixes[section] for section in too_long])
    return prefixes, sizes


def _joined(titles: list[str]) -> str:
    line = _BETWEEN.join(filter(None, titles))
    return line + _END if line else ""


def _shortened(titles: list[str], count: Count, limit: int) -> str:
    """Drop the outer titles first, then the last words of the section's own."""

    def size(kept: list[str]) -> int:
        return count([_joined(kept)])[0]

    for first in range(1, len(titles)):
        if size(titles[first:]) <= limit:
            return _joined(titles[first:])
    title = titles[-1]
    length = bisect_right(range(1, len(title)), limit, key=lambda end: size([title[:end]]))
    start = title[: length + 1].rpartition(" ")[0] or title[:length]
    return _joined([start]) if size([start]) <= limit else ""
