"""Heading paths as the opening line of a chunk, shortened so that they leave room for the text."""

from bisect import bisect_right
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.structure.batch import StructuredBatch

Count = Callable[[list[str]], np.ndarray]

_BETWEEN, _END = " > ", "\n\n"
_LONGEST_TITLE = 1000  # characters; each is copied for all the sections below it


def heading_prefixes(
    outlined: StructuredBatch, count: Count, limit: int
) -> tuple[list[str], np.ndarray]:
    """Each section's prefix, and its size, which is at most `limit`."""
    lists = outlined._replace(titles=_one_line(outlined.titles)).heading_paths().to_pylist()
    offsets = outlined.sections.offsets.tolist()
    for document, title in enumerate(_one_line(outlined.document_titles).to_pylist()):
        for path in lists[offsets[document] : offsets[document + 1]] if title else ():
            if path[0].casefold() != title.casefold():
                path.insert(0, title)
    prefixes = [_joined(path) for path in lists]
    sizes = count(prefixes)
    too_long = np.flatnonzero(sizes > limit).tolist()
    for section in too_long:
        prefixes[section] = _shortened(lists[section], count, limit)
    sizes[too_long] = count([prefixes[section] for section in too_long])
    return prefixes, sizes


def _one_line(titles: pa.StringArray) -> pa.StringArray:
    """So that the first blank line of a chunk always ends its prefix."""
    clipped = pc.utf8_slice_codeunits(titles, 0, _LONGEST_TITLE)
    return pc.replace_substring_regex(clipped, r"\s+", " ")


def _joined(titles: list[str]) -> str:
    line = _BETWEEN.join(filter(None, titles))
    return line + _END if line else ""


def _shortened(titles: list[str], count: Count, limit: int) -> str:
    """Drop the outer titles first, then the last words of the section's own."""

    def size(kept: list[str]) -> int:
        return count([_joined(kept)])[0]

    titles = [title for title in titles if title]
    for first in range(1, len(titles)):
        if size(titles[first:]) <= limit:
            return _joined(titles[first:])
    title = titles[-1]
    length = bisect_right(range(1, len(title)), limit, key=lambda end: size([title[:end]]))
    start = title[: length + 1].rpartition(" ")[0] or title[:length]
    return _joined([start]) if size([start]) <= limit else ""
