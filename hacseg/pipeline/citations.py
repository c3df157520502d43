"""Where spans of text lie in their source: on which pages, and at which times."""

import numpy as np
import pyarrow as pa

from hacseg.text.blocks import list_offsets
from hacseg.text.buffers import number_array, numbers_of, sizes_of


def citation_columns(
    batch: pa.RecordBatch, owners: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> dict[str, pa.Array]:
    """Each span's first and last page and its times, null where its document has none.

    `owners` are the spans' rows in `batch`, and `starts` and `ends` their offsets in characters.
    """
    no_pages, no_times = pa.nulls(len(owners), pa.int32()), pa.nulls(len(owners), pa.float64())
    columns = dict.fromkeys(("start_page", "end_page"), no_pages)
    columns |= dict.fromkeys(("start_time", "end_time"), no_times)
    pages, properties = batch["page_starts"], batch["_properties"]
    has_pages, has_properties = (len(batch) > column.null_count for column in (pages, properties))
    cues = properties.flatten()[-1] if has_properties else None
    for edge, characters in (("start", starts), ("end", ends - 1)):
        if has_pages and len(page_starts := pages.flatten()):
            offsets = list_offsets(pages)
            places, found = _holding(offsets, numbers_of(page_starts), owners, characters)
            numbers = (places - offsets[owners] + 1).astype(np.int32)
            columns[f"{edge}_page"] = number_array(numbers, found)
        if cues is not None and len(flat := cues.flatten()):
            cue_starts = numbers_of(flat.field("start_char"))
            places, found = _holding(list_offsets(cues), cue_starts, owners, characters)
            columns[f"{edge}_time"] = flat.field(f"{edge}_time").take(number_array(places, found))
    return columns


def _holding(
    offsets: np.ndarray, starts: np.ndarray, owners: np.ndarray, characters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The page or cue that holds each character, and whether its document has any."""
    counts = sizes_of(offsets)
    keys = np.repeat(np.arange(len(counts)) << 32, counts) + starts
    places = np.searchsorted(keys, (owners.astype(np.int64) << 32) + characters, side="right") - 1
    return np.maximum(places, offsets[owners]), counts[owners] > 0
