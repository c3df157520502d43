"""Where to cut a stretch that is too long: between units, sentences, words, or at last letters."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.text.characters import (
    LETTER,
    MARK,
    UNSPACED,
    decode,
    is_among,
    is_line_end,
    is_space,
    skip_space,
    step_back,
)
from hacseg.text.paragraphs import words_before
from hacseg.text.sentences import next_sentence

# What a cut would fall between, from the worst to the best. From _IDEOGRAPHS up it breaks no word.
_BYTES, _CODE_POINTS, _LETTERS, _SYMBOLS, _IDEOGRAPHS, _SPACES, _WORDS = range(7)
_CLAUSES, _STOPS, _LINES = range(7, 10)

_COMMAS = np.array([ord(mark) for mark in ",:)，、：،"])
_FULL_STOPS = np.array([ord(mark) for mark in ".!?;。！？；"])
_JOINER = 0x200D


class Measured(NamedTuple):
    """A batch's text. The size of `data[a:b]` is `ruler[b] - ruler[a]`; for tokens, an estimate."""

    data: np.ndarray
    ruler: np.ndarray
    classes: np.ndarray  # per code point
    unit_starts: np.ndarray
    weakness: np.ndarray  # per gap, its place in the order in which gaps close
    span_starts: np.ndarray = np.empty(0, np.int32)  # of the spans that must not be cut, in order
    span_ends: np.ndarray = np.empty(0, np.int32)


@kernel
def character_ruler(data: np.ndarray) -> np.ndarray:
    """Per position, the code points before it."""
    ruler, passed = np.empty(len(data), np.int32), 0
    for position in range(len(data)):
        ruler[position] = passed
        passed += data[position] & 0xC0 != 0x80
    return ruler


@kernel
def reach(text: Measured, start: int, end: int, size: int) -> int:
    """The last character boundary up to `end` that lies within `size` of `start`."""
    low, high = start, end
    while low < high:
        middle = (low + high + 1) >> 1
        if text.ruler[middle] - text.ruler[start] <= size:
            low = middle
        else:
            high = middle - 1
    return step_back(text.data, low + 1)


@kernel
def best_cut(text: Measured, start: int, end: int, room: int, least: int) -> int:
    """Where the first of some even pieces ends. `start:end` is larger than `room`.

    Both sides keep `least`, unless that would break a span, or a word which fits the room.
    A span that opens the stretch stays whole even if it is larger than `room`.
    """
    span = words_before(text.span_starts, start + 1) - 1
    earliest = max(int(text.span_ends[span]), start) if span >= 0 else start
    if earliest >= end or text.ruler[earliest] - text.ruler[start] > room:
        return min(earliest, end)
    cut = _cut_from(text, start, earliest, end, room, least)
    span = words_before(text.span_starts, cut) - 1
    if span >= 0 and cut < text.span_ends[span]:
        return max(int(text.span_starts[span]), earliest)
    return cut


@kernel
def _cut_from(text: Measured, start: int, earliest: int, end: int, room: int, least: int) -> int:
    """The best place between units, sentences or words, preferably from `earliest` on."""
    size = text.ruler[end] - text.ruler[start]
    least = min(least, room // 2)
    second_character = decode(text.data, start)[1]
    farthest = max(reach(text, start, end, room), second_character)
    high = max(reach(text, start, farthest, size - least), second_character, earliest)
    low = min(max(reach(text, start, high, least - 1) + 1, earliest), high)
    target = reach(text, start, high, size // -(-size // room))
    cut = _weakest_gap(text, max(low, reach(text, start, high, size - room - 1) + 1), high)
    if cut < 0:
        cut = _nearest_sentence(text.data, start, low, min(high + 1, end), target)
    if cut >= 0:
        return cut
    grades = _grades(text, start, high)
    cut = start + _best_graded(grades, low - start, high - start, target - start)
    if grades[cut - start] >= _IDEOGRAPHS or cut == end:
        return cut
    word_start, word_end = _word_around(text, start, cut, room)
    if 0 <= word_end <= farthest:
        next_word = skip_space(text.data, word_end, end)[0]
        return next_word if next_word <= farthest else word_end
    return word_start if word_end >= 0 and word_start > start else cut


@kernel
def overlap_starts(
    text: Measured, previous: np.ndarray, cuts: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """For each cut, a good place to start reading: up to its size earlier, but after `previous`."""
    starts = cuts.copy()
    for index in range(len(cuts)):
        earliest, cut = np.int64(previous[index]), np.int64(cuts[index])
        size = np.int64(sizes[index])
        if earliest == cut or size <= 0:
            continue
        low = reach(text, earliest, cut, text.ruler[cut] - text.ruler[earliest] - size - 1)
        origin = step_back(text.data, max(low - 4, earliest) + 1)  # to see a stop before the space
        grades = _grades(text, origin, cut)
        for high in ((low + cut + 1) // 2, cut - 1):
            best = _best_graded(grades, low + 1 - origin, high - origin, low - origin)
            if grades[best] >= _IDEOGRAPHS:
                starts[index] = origin + best
                break
    return starts


@inlined
def _weakest_gap(text: Measured, low: int, high: int) -> int:
    """The start of the unit in `low:high + 1` that is least tied to the one before, or -1."""
    best = -1
    for unit in range(
        words_before(text.unit_starts, low), words_before(text.unit_starts, high + 1)
    ):
        if unit < len(text.weakness) and (best < 0 or text.weakness[unit] > text.weakness[best]):
            best = unit
    return text.unit_starts[best] if best >= 0 else -1


@inlined
def _nearest_sentence(data: np.ndarray, start: int, low: int, end: int, target: int) -> int:
    """The sentence start in `low:end` nearest the target, or -1. One that opens a line wins."""
    best, best_cost = -1, 2 * end
    position = next_sentence(data, start, end)
    while position < end:
        cost = abs(position - target) + (0 if is_line_end(data[position - 1]) else end - start)
        if position >= low and cost < best_cost:
            best, best_cost = position, cost
        position = next_sentence(data, position, end)
    return best


@kernel
def _best_graded(grades: np.ndarray, low: int, high: int, target: int) -> int:
    """The place in `low:high + 1` with the best grade, and of those the nearest to the target."""
    best = high
    for place in range(low, high):
        if (grades[place], -abs(place - target)) > (grades[best], -abs(best - target)):
            best = place
    return best


@inlined
def _word_around(text: Measured, start: int, inside: int, room: int) -> tuple[int, int]:
    """The edges of the word at `inside`. Its end is -1 if it is larger than `room`."""
    unit_end = np.int64(text.unit_starts[words_before(text.unit_starts, inside)])
    grades = _grades(text, start, reach(text, inside, unit_end, room))
    first = last = inside - start
    while first > 0 and grades[first] < _IDEOGRAPHS:
        first -= 1
    while last < len(grades) and start + last < unit_end and grades[last] < _IDEOGRAPHS:
        last += 1
    fits = last < len(grades) and text.ruler[start + last] - text.ruler[start + first] <= room
    return start + first, start + last if fits else -1


@kernel
def _grades(text: Measured, start: int, end: int) -> np.ndarray:
    """How good a cut each position in `start:end + 1` would be."""
    grades = np.full(end - start + 1, _BYTES, np.int8)
    before, position = decode(text.data, start)
    last_visible, after_line, half_flag = 0, False, False
    while position <= end:
        if not is_space(before):
            last_visible, after_line = before, False
        after_line |= is_line_end(before)
        half_flag = _is_flag_letter(before) and not half_flag
        code, following = decode(text.data, position)
        if _continues(text.classes, before, code) or (half_flag and _is_flag_letter(code)):
            grade = _CODE_POINTS
        elif is_space(code):
            grade = _SPACES
        elif after_line:
            grade = _LINES if is_line_end(before) else _STOPS
        elif is_space(before) or text.classes[code] == UNSPACED:
            grade = _WORDS if is_space(before) else _IDEOGRAPHS
            if is_among(last_visible, _FULL_STOPS):
                grade = _STOPS
            elif is_among(last_visible, _COMMAS):
                grade = _CLAUSES
        else:
            grade = _LETTERS if text.classes[before] >= LETTER or 48 <= before <= 57 else _SYMBOLS
        grades[position - start] = grade
        before, position = code, following
    return grades


@inlined
def _is_flag_letter(code: int) -> bool:
    return 0x1F1E6 <= code <= 0x1F1FF


@inlined
def _continues(classes: np.ndarray, before: int, code: int) -> bool:
    """Whether a reader sees the two code points as one character."""
    return (
        classes[code] == MARK
        or code == _JOINER
        or before == _JOINER
        or 0x1F3FB <= code <= 0x1F3FF  # skin tones
        or 0xE0020 <= code <= 0xE007F  # the tags of regional flags
        or 0x1160 <= code <= 0x11FF  # the vowel and tail of a decomposed Hangul syllable
        or (before == 13 and code == 10)
    )
