"""A text's lines that are not blank, with what can be seen of each at a glance."""

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.structure.detection.shapes import DIGIT, SPACE, read
from hacseg.text.buffers import Strings
from hacseg.text.characters import count_characters, skip_space, step_back
from hacseg.text.paragraphs import line_end

LINE = np.dtype(
    [
        ("document", np.int32),
        ("start", np.int32),  # these two are bytes, without the white space around the line
        ("end", np.int32),
        ("length", np.int32),  # in characters
        ("indent", np.int32),
        ("blanks", np.int32),  # lines before it; EDGE for the first line and after the last
        ("first", np.int32),  # these two are shapes
        ("last", np.int32),
        ("rule", np.int32),  # the byte that it consists of, if it could underline a heading
        ("is_fenced", np.int32),  # it lies in a Markdown code block
    ]
)
EDGE = 5
MARGIN = 3  # empty rows on both sides of each document, so that every line has neighbours
_FENCE, _LONG = ord("`"), 1024


@kernel
def find_lines(texts: Strings, documents: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The lines of the given documents."""
    data = texts.data
    lines, count = np.zeros(len(data) // 128 + 4 * MARGIN * (len(documents) + 1), LINE), MARGIN
    for document in documents:
        start, end = np.int64(texts.offsets[document]), np.int64(texts.offsets[document + 1])
        position, _, indent = skip_space(data, start, end)
        blanks, is_fenced = EDGE, False
        while position < end:
            if count + 2 * MARGIN * (len(documents) + 1) >= len(lines):
                larger = np.zeros(2 * len(lines), LINE)
                for row in range(count):
                    larger[row] = lines[row]
                lines = larger
            line, stop = lines[count], line_end(data, position, end)
            line.document, line.blanks, line.indent = document, blanks, indent
            _describe(line, data, position, stop, table)
            opens_fence = data[position] == data[position + 1] == data[position + 2] == _FENCE
            is_fence = opens_fence and (line.rule == 0 or line.length <= 4)
            line.is_fenced, is_fenced = is_fenced | is_fence, is_fenced ^ is_fence
            line.rule *= not line.is_fenced
            position, breaks, indent = skip_space(data, stop, end)
            blanks, count = min(breaks - 1, EDGE - 1), count + 1
        lines[count].blanks = EDGE
        count += MARGIN
    return lines[:count]


@inlined
def _describe(line: np.void, data: np.ndarray, start: int, end: int, table: np.ndarray) -> None:
    last = step_back(data, end)
    while last > start and read(data, last, table)[0] == SPACE:
        end, last = last, step_back(data, last)
    line["start"], line["end"] = start, end
    line["length"] = count_characters(data, start, min(end, start + _LONG))
    line["first"], _, second = read(data, start, table)
    line["last"] = read(data, last, table)[0]
    is_rule = line["first"] > DIGIT and line["length"] >= 2
    for position in range(second, end):
        if not is_rule:
            break
        is_rule = data[position] == data[position - second + start]
    line["rule"] = data[second - 1] * is_rule
