"""What a candidate and the lines around it look like. Each feature is a row of an embedding."""

import numpy as np

from hacseg.compiled import inlined, kernel, step
from hacseg.structure.detection.numbering import PATH_BITS, word_key
from hacseg.structure.detection.shapes import (
    BAR,
    COLON,
    COMMA,
    DIGIT,
    IDEOGRAPH,
    LOWER,
    QUOTE,
    SHAPES,
    SPACE,
    STOP,
    SYMBOL,
    UPPER,
    is_letter,
    read,
)
from hacseg.text.hashing import mix

VALUES = 32  # that a feature of layout can take
LAYOUT, WORDING = 65, 17  # features
WORD_ROWS = 1 << 14
ROWS = LAYOUT * VALUES + WORD_ROWS
# Two steps for each doubling, and exact below 6.
LOG_SCALE = np.searchsorted(
    [*range(1, 6), *(6 * 2 ** (np.arange(26) / 2))], range(1 << 16), "right"
)
LOG_SCALE = LOG_SCALE.astype(np.int8)

_OWN, _PER_NEIGHBOUR = 41, 6
_WORDS = 6  # of the title, after its first
_ECHOED_WORDS, _ECHO_BYTES = 4, 240
_TAB = 9


@kernel
def line_features(
    data: np.ndarray, lines: np.ndarray, candidates: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """Shape (candidates, LAYOUT + WORDING). It also fills in their `text` and `is_capitals`."""
    features = np.zeros((len(candidates), LAYOUT + WORDING), np.int16)
    counts, keys = np.zeros(SHAPES, np.int64), np.zeros(SHAPES, np.uint64)
    for index in range(len(candidates)):
        candidate, row = candidates[index], features[index]
        _write_title(row, keys, counts, candidate, data, lines, table)
        _write_layout(row, candidate, lines)
        _write_surroundings(row, keys, candidate, data, lines)
        for place in range(LAYOUT):
            row[place] = place * VALUES + min(max(row[place], 0), VALUES - 1)
        for place in range(WORDING):
            key = mix(keys[place], np.uint64(min(place, WORDING - _WORDS)))
            row[LAYOUT + place] = LAYOUT * VALUES + np.int64(key & np.uint64(WORD_ROWS - 1))
    return features


@inlined
def _scaled(size: int) -> int:
    return LOG_SCALE[min(max(size, 0), len(LOG_SCALE) - 1)]


@step
def _write_title(
    row: np.ndarray,
    keys: np.ndarray,
    counts: np.ndarray,
    candidate: np.void,
    data: np.ndarray,
    lines: np.ndarray,
    table: np.ndarray,
) -> None:
    """One pass over the title after its number."""
    for place in range(SHAPES):
        counts[place] = keys[place] = 0
    position, end = np.int64(candidate["body"]), np.int64(candidate["title_end"])
    previous, word, opening, longest_size = SPACE, position, 0, 0
    before, after = lines[candidate["first"] - 1], lines[candidate["after"]]
    far = lines[
        candidate["after"] + (after.length < 100 and lines[candidate["after"] + 1].length > 0)
    ]
    asked = below = above = 0  # a heading's words come back below it more than they stood above
    words = capitalized = gaps = stops = runs = characters = 0
    text = pattern = np.uint64(0)
    while position <= end:
        shape, _, following = read(data, position, table) if position < end else (0, 0, end + 1)
        counts[shape] += 1
        opening = opening or shape * (shape != SPACE)
        if is_letter(previous) and (not is_letter(shape) or previous == IDEOGRAPH):
            key = word_key(data, word, position)
            text, keys[1] = mix(text, key), key
            if position - word > 3 and asked < _ECHOED_WORDS:
                size, asked = min(int(position - word), 5), asked + 1
                echo = word_key(data, word, word + size)
                below += _occurs(
                    data, echo, size, after.start, min(far.end, after.start + _ECHO_BYTES)
                )
                above += _occurs(
                    data, echo, size, max(before.start, before.end - _ECHO_BYTES), before.end
                )
            if words <= _WORDS:
                keys[WORDING - words if words else 0] = key
            longest_size = max(longest_size, int(position - word))
            words += 1
        if is_letter(shape) and (not is_letter(previous) or previous == IDEOGRAPH):
            word, capitalized = position, capitalized + (shape == UPPER)
        if shape != previous and runs < 4 and (runs or shape != SPACE):
            pattern, runs = pattern * np.uint64(SHAPES) + np.uint64(shape), runs + 1
        is_gap = shape == SPACE and (previous == SPACE or data[position] == _TAB)
        gaps += is_gap and opening > 0 and data[position] != 10
        stops += shape == SPACE and previous == STOP
        previous, position, characters = shape if shape else previous, following, characters + 1
    letters = counts[LOWER] + counts[UPPER]
    candidate["text"] = text if text else mix(candidate["label"], np.uint64(candidate["path"]))
    candidate["is_capitals"] = counts[UPPER] >= 3 and 10 * counts[LOWER] < counts[UPPER]
    row[0], row[1], row[2], row[3] = _scaled(characters), _scaled(words), opening, previous
    row[4], row[5] = 8 * capitalized // max(words, 1), 8 * counts[UPPER] // max(letters, 1)
    row[6], row[7], row[8] = 12 * counts[DIGIT] // characters, _scaled(gaps), _scaled(stops)
    row[9], row[10], row[11] = _scaled(counts[STOP]), _scaled(counts[COMMA]), _scaled(counts[COLON])
    row[12], row[13], row[14] = (
        _scaled(counts[SYMBOL]),
        _scaled(counts[BAR]),
        _scaled(counts[QUOTE]),
    )
    row[15], row[16] = 8 * letters // characters, _scaled(longest_size)
    row[17], row[18] = 5 * asked + below, 5 * asked + above
    keys[2], keys[3], keys[4] = text, pattern, candidate["label"]
    keys[7] = word_key(data, max(end - 3, np.int64(candidate["title_start"])), end)


@inlined
def _occurs(data: np.ndarray, key: np.uint64, size: int, start: int, end: int) -> bool:
    """Whether some word's first bytes occur in a span."""
    found = False
    for position in range(np.int64(start), np.int64(end)):
        found |= word_key(data, position, position + size) == key
    return found


@step
def _write_surroundings(
    row: np.ndarray, keys: np.ndarray, candidate: np.void, data: np.ndarray, lines: np.ndarray
) -> None:
    """Signs of a list: a colon above, lines without stops, and neighbours that open alike."""
    first, after = np.int64(candidate["first"]), np.int64(candidate["after"])
    above = below = 1
    while above < 20 and lines[first - above].last not in (0, STOP, COLON):
        above += 1
    while below < 20 and lines[after + below - 1].last not in (0, STOP, COLON):
        below += 1
    row[34] = _scaled(above) + 10 * (lines[first - above].last == COLON)
    row[35] = _scaled(below) + 10 * (lines[after + below - 1].last == COLON)
    own = _first_word(data, lines[first].start)
    keys[5], keys[8] = (
        _first_word(data, lines[after].start),
        _first_word(data, lines[first - 1].start),
    )
    keys[5] *= lines[after].length > 0
    keys[8] *= lines[first - 1].length > 0
    row[36] = (own == keys[5]) + 2 * (own == keys[8])
    end = np.int64(lines[first - 1].end)
    keys[6] = word_key(data, end - 2, end) if lines[first - 1].length > 1 else np.uint64(0)
    keys[9], keys[10] = mix(own, np.uint64(row[1] > 3)), mix(keys[0], keys[WORDING - 1])
    # How far the block of adjoining lines reaches on each side.
    above = below = 0
    while above < 20 and not lines[first - above].blanks:
        above += 1
    while below < 20 and not lines[after + below].blanks:
        below += 1
    row[37], row[38] = _scaled(above), _scaled(below)
    row[39] = _scaled(lines[after + 2].length) * (lines[after + 1].length > 0)
    row[40] = lines[after + 2].last * (lines[after + 1].length > 0)


@inlined
def _first_word(data: np.ndarray, start: int) -> np.uint64:
    end = np.int64(start)
    while end < start + 8 and data[end] > 0x20:
        end += 1
    return word_key(data, start, end)


@step
def _write_layout(row: np.ndarray, candidate: np.void, lines: np.ndarray) -> None:
    first, after, width = candidate["first"], candidate["after"], max(candidate["width"], 1)
    line, last = lines[first + candidate["is_overlined"]], lines[after - 1]
    row[19], row[20], row[21] = _scaled(line.indent), lines[first].blanks, line.first
    row[22], row[23], row[24] = _scaled(width), candidate["spacing"], 10 * line.length // width
    row[25] = candidate["numbering"] + 5 * (candidate["label"] != 0)
    row[26], row[27] = candidate["depth"], _scaled(candidate["path"] & ((1 << PATH_BITS) - 1))
    row[28] = candidate["mark"] % 4 * 8 + min(candidate["marks"], 7)
    row[29] = candidate["underline"] and 1 + candidate["underline"] % 31
    row[30] = candidate["underline"] and 4 + min(max(last.length - line.length, -3), 3)
    row[31], row[32] = candidate["is_overlined"], after - first
    row[33] = _scaled(candidate["body"] - candidate["title_start"])
    for side, other in enumerate((first - 2, first - 1, np.int64(after), after + 1)):
        neighbour, at = lines[other], _OWN + side * _PER_NEIGHBOUR
        row[at], row[at + 1], row[at + 2] = (
            _scaled(neighbour.length),
            neighbour.first,
            neighbour.last,
        )
        row[at + 3] = neighbour.blanks + 6 * (neighbour.rule > 0)
        row[at + 4] = 5 + min(max(neighbour.indent - line.indent, -5), 5) * (neighbour.length > 0)
        row[at + 5] = 10 * neighbour.length // width
