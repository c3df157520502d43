"""Reading order. Most files store a column at a time, but some store the page row by row."""

import re
from collections import Counter
from itertools import groupby, pairwise

from hacseg.formats.pdf.lines import Line

_FEWEST_ROWS = 3
_SHORTEST_LINE = 16  # characters
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")


def in_reading_order(parts: list[Line]) -> list[Line]:
    """A page's lines: columns of prose one after the other, and other rows each as one line."""
    lines: list[Line] = []
    for part in _by_column(parts):
        if not part.text:
            continue
        if part.follows_gap and lines and abs(lines[-1].baseline - part.baseline) < part.size:
            lines[-1] = _extended(lines[-1], part)
        else:
            lines.append(part)
    return lines


def _extended(line: Line, part: Line) -> Line:
    main = line if len(line.text) >= len(part.text) else part
    return Line(
        f"{line.text} {part.text}",
        line.page,
        min(line.left, part.left),
        max(line.right, part.right),
        main.baseline,
        main.size,
        main.font,
        main.is_bold,
        line.is_code and part.is_code,
        line.angle,
        cells=(*(line.cells or [line]), part),
    )


def _by_column(parts: list[Line]) -> list[Line]:
    gutter = _gutter(parts)
    if gutter is None:
        return parts
    ordered: list[Line] = []
    for crosses, run in groupby(parts, lambda part: part.left < gutter < part.right):
        region = list(run)
        left = [part for part in region if part.left < gutter]
        right = [part for part in region if part.left >= gutter]
        turns = sum((a.left < gutter) != (b.left < gutter) for a, b in pairwise(region))
        if crosses or turns < _FEWEST_ROWS or not (_is_prose(left) and _is_prose(right)):
            ordered += region
            continue
        is_mirrored = sum(bool(_RIGHT_TO_LEFT.search(part.text)) for part in left) > len(left) / 2
        for column in (right, left) if is_mirrored else (left, right):
            ordered += _by_column(column)
    return ordered


def _gutter(parts: list[Line]) -> float | None:
    """A position between two columns, if the file steps across it again and again."""
    gaps = [
        (min(a.right, b.right), max(a.left, b.left))
        for a, b in pairwise(parts)
        if (a.right < b.left or b.right < a.left)
        and abs(a.baseline - b.baseline) < 1.5 * a.size
        and min(len(a.text), len(b.text)) >= _SHORTEST_LINE
    ]
    if len(gaps) < _FEWEST_ROWS:
        return None
    edge = Counter(round(end) for _, end in gaps).most_common(1)[0][0] - 2
    return edge if sum(start < edge < end for start, end in gaps) >= _FEWEST_ROWS else None


def _is_prose(parts: list[Line]) -> bool:
    """Whether lines fill their column and run on from one to the next, unlike a table's cells."""
    widths = sorted(part.right - part.left for part in parts)
    full = [part for part in parts if part.right - part.left > 0.7 * widths[len(widths) * 3 // 4]]
    wordy = [
        part
        for part in full
        if len(part.text) >= _SHORTEST_LINE
        and (part.text.count(" ") >= 2 or not part.text.isascii())
    ]
    running_on = sum(part.text[0].isalpha() and not part.text[0].isupper() for part in wordy)
    return len(wordy) >= max(_FEWEST_ROWS, 0.6 * len(parts)) and running_on >= 0.3 * len(wordy)
