"""The lines that could be headings: short ones that do not continue the line before."""

import numpy as np

from hacseg.compiled import inlined, kernel, step
from hacseg.structure.detection.lines import MARGIN
from hacseg.structure.detection.numbering import read_number
from hacseg.structure.detection.shapes import BULLET, COMMA, DASH, DIGIT, LOWER, STAR, STOP

CANDIDATE = np.dtype(
    [
        ("path", np.int64),  # the parts of its number
        ("label", np.uint64),  # the key of the word before the number, or 0
        ("series", np.uint64),  # the same for all numbers of one look
        ("text", np.uint64),  # the key of its title's letters
        ("document", np.int32),
        ("first", np.int32),  # its lines are `first:after`, with any that underline it
        ("after", np.int32),
        ("title_start", np.int32),  # bytes, without marks
        ("title_end", np.int32),
        ("body", np.int32),  # where the title goes on after its number
        ("numbering", np.int32),
        ("depth", np.int32),  # of its number
        ("mark", np.int32),  # the byte of Markdown's or a wiki's marks, or 0
        ("marks", np.int32),  # how many open the line
        ("underline", np.int32),  # a byte, or 0
        ("is_overlined", np.int32),
        ("is_capitals", np.int32),
        ("width", np.int32),  # of its document's usual line
        ("spacing", np.int32),  # eighths of its document's lines that follow a blank one
    ]
)
LONGEST = 240  # characters
_WRAPPED = 110  # characters; a wider usual line means that paragraphs are not wrapped
_HASH, _EQUALS, _STAR, _SPACE = b"#=* "


@kernel
def find_candidates(data: np.ndarray, lines: np.ndarray, table: np.ndarray) -> np.ndarray:
    candidates, count, row = np.zeros(len(lines), CANDIDATE), 0, MARGIN
    while row < len(lines):
        end, squares, total, spaced = row, 0, 1, 0
        while lines[end].length:
            length = lines[end].length
            squares, total = squares + length * length, total + length
            spaced, end = spaced + (lines[end].blanks > 0), end + 1
        width, spacing = squares // total, 8 * max(spaced - 1, 0) // max(end - row - 1, 1)
        while row < end:
            if _could_be_heading(lines, row, width):
                candidate = candidates[count]
                candidate.document, candidate.width = lines[row].document, width
                candidate.spacing = spacing
                row = _take_lines(candidate, data, lines, row, table)
                count += 1
            else:
                row += 1
        row = end + MARGIN
    return candidates[:count]


@inlined
def _could_be_heading(lines: np.ndarray, row: int, width: int) -> bool:
    line, before, after = lines[row], lines[row - 1], lines[row + 1]
    if line.length > LONGEST or line.rule or line.is_fenced:
        return False
    if width > _WRAPPED or after.rule:
        return True
    follows_open = not line.blanks and (before.last <= DIGIT or before.last == COMMA)
    is_full, follows_full = 10 * line.length > 8 * width > 320, 10 * before.length > 8 * width > 320
    runs_on = is_full and not after.blanks and not lines[row + 2].blanks and after.first == LOWER
    return not (runs_on or (follows_open and follows_full and (is_full or line.first == LOWER)))


@step
def _take_lines(
    candidate: np.void, data: np.ndarray, lines: np.ndarray, row: int, table: np.ndarray
) -> int:
    """Make a candidate of the line at `row` and any that belong to it. Give the next row."""
    line, following = lines[row], lines[row + 1]
    candidate["title_start"], candidate["title_end"] = line.start, line.end
    _strip_marks(candidate, data)
    read_number(candidate, data, table)
    last = row
    if not (following.blanks or following.rule or candidate["mark"]):
        is_short = following.length <= min(100, 0.8 * candidate["width"])
        is_pair = line.blanks > 0 and (lines[row + 2].blanks > 0 or lines[row + 2].rule > 0)
        is_wrapped = is_pair and 320 < 7 * candidate["width"] < 10 * line.length < 10 * _WRAPPED
        is_label = candidate["numbering"] > 0 and candidate["body"] >= line.end
        is_title = is_short and following.first < DIGIT and not STOP <= following.last <= COMMA
        is_item = following.first in (BULLET, DASH, STAR, DIGIT)
        if (is_wrapped and not is_item and candidate["width"] <= _WRAPPED) or (
            is_label and is_title
        ):
            last, candidate["title_end"] = row + 1, following.end
    below = lines[last + 1]
    underline = below.rule * (below.blanks == 0)
    is_overlined = underline > 0 and lines[row - 1].rule == underline and line.blanks == 0
    is_overlined = is_overlined and lines[row - 1].blanks > 0
    candidate["underline"], candidate["is_overlined"] = underline, is_overlined
    candidate["first"], candidate["after"] = row - is_overlined, last + 1 + (underline > 0)
    return candidate["after"]


@inlined
def _strip_marks(candidate: np.void, data: np.ndarray) -> None:
    """Leave `## Title ##`, `== Title ==` and `**Title**` with their title alone."""
    start, end = np.int64(candidate["title_start"]), np.int64(candidate["title_end"])
    mark, first, last = data[start], start, end
    if mark not in (_HASH, _EQUALS, _STAR):
        return
    while first < end and data[first] == mark:
        first += 1
    while last > first and data[last - 1] == mark:
        last -= 1
    marks, is_spaced = first - start, data[first] == _SPACE
    if mark == _HASH and data[last - 1] != _SPACE:  # as in "C#"
        last = end
    is_paired = end - last == marks
    if not (is_spaced if mark == _HASH else is_paired or (mark == _EQUALS and is_spaced)):
        return
    while first < last and data[first] == _SPACE:
        first += 1
    while last > first and data[last - 1] == _SPACE:
        last -= 1
    if first < last:
        candidate["title_start"], candidate["title_end"] = first, last
        candidate["mark"], candidate["marks"] = mark, marks
