"""What chunks keep together: a block, a line, a heading and its text, a table and its header."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hacseg.compiled import in_place, inlined
from hacseg.structure.chunks.breaks import Measured
from hacseg.text.blocks import Blocks
from hacseg.text.buffers import gather, string_array
from hacseg.text.characters import decode, is_line_end, is_space, skip_space, step_back
from hacseg.text.document import BlockKind
from hacseg.text.paragraphs import words_before

_PROSE, _WHOLE, _HEADING, _HIDDEN, _TABLE = (
    int(BlockKind[name]) for name in ("PROSE", "WHOLE", "HEADING", "HIDDEN", "TABLE")
)


class Headers(NamedTuple):
    """The headers that chunks repeat. A chunk that starts in `starts[h]:ends[h]` gets `h`."""

    texts: pa.StringArray  # then an empty one
    sizes: np.ndarray  # then 0
    starts: np.ndarray
    ends: np.ndarray

    def at(self, cuts: np.ndarray) -> np.ndarray:
        """For each cut, its table's header or -1."""
        last = np.searchsorted(self.starts, cuts, side="right") - 1
        return np.where(cuts < np.append(self.ends, 0)[last], last, -1)


def keep_together(text: Measured, blocks: Blocks, rooms: np.ndarray) -> tuple[Measured, np.ndarray]:
    """The text with its unbreakable spans, and the tables that are too large to stay whole.

    `rooms` is the most that a chunk can hold, per unit. Each table is a row of three bytes:
    where its header starts, where the header ends, and where the table ends.
    """
    tables = np.empty((len(blocks.kinds), 3), np.int32)
    if not len(blocks.kinds):
        return text, tables
    lines = np.count_nonzero((text.data == 10) | (text.data == 13))
    spans = np.empty((2, len(blocks.kinds) + lines), np.int32)
    span_count, table_count = _find_spans(text, blocks, rooms, spans, tables)
    starts, ends = spans[:, :span_count]
    return text._replace(span_starts=starts, span_ends=ends), tables[:table_count]


def table_headers(text: Measured, tables: np.ndarray, rooms: np.ndarray) -> Headers:
    """The tables' headers, but for those that would take over half of a chunk's room."""
    sizes = text.ruler[tables[:, 1]] - text.ruler[tables[:, 0]]
    is_small = 2 * sizes <= rooms[units_at(text, tables[:, 0])]
    openings, starts, ends = tables[is_small].T.copy()
    texts = string_array(gather(text.data, openings, starts)).to_pylist() if len(starts) else []
    return Headers(pa.array([*texts, ""], pa.string()), np.append(sizes[is_small], 0), starts, ends)


def units_at(text: Measured, positions: np.ndarray) -> np.ndarray:
    return np.searchsorted(text.unit_starts, positions, side="right") - 1


def at_line_starts(text: Measured, blocks: Blocks, starts: np.ndarray) -> np.ndarray:
    """Move the places that fall inside code or a table's row on to the end of that span."""
    if not len(text.span_starts):
        return starts
    span = np.searchsorted(text.span_starts, starts) - 1
    kinds = blocks.kinds[np.searchsorted(blocks.starts, starts, side="right") - 1]
    is_inside = (span >= 0) & (starts < text.span_ends[span])
    is_lined = (kinds == BlockKind.CODE) | (kinds == BlockKind.TABLE)
    return np.where(is_inside & is_lined, text.span_ends[span], starts)


@in_place
def _find_spans(
    text: Measured, blocks: Blocks, rooms: np.ndarray, spans: np.ndarray, tables: np.ndarray
) -> tuple[int, int]:
    """Fill `spans` with starts and ends in order, and `tables`, and count both."""
    data, count, table_count = text.data, 0, 0
    for block in range(len(blocks.kinds)):
        kind, end = blocks.kinds[block], np.int64(blocks.ends[block])
        start = skip_space(data, np.int64(blocks.starts[block]), end)[0]
        if kind in (_HEADING, _HIDDEN) or start >= end:
            continue
        unit = words_before(text.unit_starts, start + 1) - 1
        # A unit that starts earlier holds the headings, or the header, which lead into this.
        lead, room = np.int64(text.unit_starts[unit]), rooms[unit]
        if count and spans[1, count - 1] > lead:
            lead = start
        if kind == _PROSE:
            if lead < blocks.starts[block]:
                count = _add_span(text, lead, start, decode(data, start)[1], room, spans, count)
            continue
        before, count = count, _add_span(text, lead, start, end, room, spans, count)
        if count > before:
            continue
        opening = start
        for _ in range(blocks.levels[block] if kind == _TABLE else 0):
            start = _next_line(data, start, end)
        if opening < start < end:
            tables[table_count, 0], tables[table_count, 1] = opening, start
            tables[table_count, 2] = _without_spaces(data, start, end)
            table_count += 1
        while start < end:
            following = _next_line(data, start, end)
            if kind != _WHOLE or _opens_item(data, start, following):
                count = _add_span(text, lead, start, following, room, spans, count)
            lead = start = following
    return count, table_count


@in_place
def _add_span(
    text: Measured, lead: int, start: int, end: int, room: int, spans: np.ndarray, count: int
) -> int:
    """Add as much as fits: from `lead` or from `start`, with the last white space or without."""
    for first in (lead, start):
        for last in (end, _without_spaces(text.data, start, end)):
            if last > first and text.ruler[last] - text.ruler[first] <= room:
                spans[0, count], spans[1, count] = first, last
                return count + 1
    return count


@inlined
def _next_line(data: np.ndarray, position: int, end: int) -> int:
    """The start of the next line that is not empty."""
    while position < end and not is_line_end(data[position]):
        position += 1
    while position < end and is_line_end(data[position]):
        position += 1
    return position


@inlined
def _without_spaces(data: np.ndarray, start: int, end: int) -> int:
    while end > start and is_space(decode(data, step_back(data, end))[0]):
        end = step_back(data, end)
    return end


@inlined
def _opens_item(data: np.ndarray, start: int, end: int) -> bool:
    """Whether a line of a list starts with anything but a small letter, as wrapped lines do."""
    opening = skip_space(data, start, end)[0]
    return opening < end and not 0x61 <= data[opening] <= 0x7A
