"""Features that need no vectors: a unit's place, its punctuation, and where its terms recur.

None may depend on line ends, on wrapping or on how accents are composed.
"""

import numpy as np

from hacseg.compiled import inlined, kernel
from hacseg.structure.learned.cohesion import OPENING_WORDS
from hacseg.text.analysis import Analysis
from hacseg.text.characters import decode, is_space, skip_space, step_back

PLACE, SURFACE, TERM_USE = 8, 21, 14  # columns of each kind

# Which column a unit's last character sets, and which its first; other characters set none.
_ENDINGS = (".。।!！…", ":：", "?？", ",;，；、", "\"'”’»」", ")]）")
_BEGINNINGS = ("0123456789", "-*•–—·", "\"'“‘«„「", "([（")


def _column_table(groups: tuple[str, ...]) -> np.ndarray:
    table = np.full(0x10000, len(groups), np.uint8)
    for column, characters in enumerate(groups):
        table[[ord(character) for character in characters]] = column
    return table


_ENDING_COLUMNS, _BEGINNING_COLUMNS = _column_table(_ENDINGS), _column_table(_BEGINNINGS)


def write_cues(
    analysis: Analysis, term_weights: np.ndarray, features: np.ndarray, first: int
) -> None:
    """Write `PLACE + SURFACE + TERM_USE` columns from `first` on; they must hold zeros."""
    _write_place(analysis.units.offsets, analysis.units.words, features, first)
    _write_surface(analysis, _ENDING_COLUMNS, _BEGINNING_COLUMNS, features, first + PLACE)
    _write_term_use(analysis, term_weights, features, first + PLACE + SURFACE)


@inlined
def _log(value: float, ceiling: float) -> float:
    """Capped, so that a book looks no stranger than a long article."""
    return np.log(np.float32(1 + min(value, ceiling)))


@kernel
def _write_place(
    documents: np.ndarray, words: np.ndarray, features: np.ndarray, first: int
) -> None:
    for document in range(len(documents) - 1):
        start, end = documents[document], documents[document + 1]
        total = words[end] - words[start]
        length, usual = _log(total, 20_000), _log(total / (end - start), 300)
        for unit in range(start, end):
            values = (
                _log(words[unit + 1] - words[unit], 600),
                length,
                usual,
                np.float32((words[unit] - words[start]) / max(total, 1)),
                _log(words[unit] - words[start], 3000),
                _log(words[end] - words[unit], 3000),
                np.float32(1 / (1 + unit - start)),
                np.float32(1 / (end - unit)),
            )
            for column in range(PLACE):
                features[unit, first + column] = values[column]


@kernel
def _write_surface(
    analysis: Analysis,
    endings: np.ndarray,
    beginnings: np.ndarray,
    features: np.ndarray,
    first: int,
) -> None:
    data, units, capitalized = analysis.texts.data, analysis.units, analysis.spellings.capitalized
    word_starts, word_ends, spellings = (
        analysis.words.starts,
        analysis.words.ends,
        analysis.word_spellings,
    )
    for document in range(len(units.offsets) - 1):
        last_year = 0
        for unit in range(units.offsets[document], units.offsets[document + 1]):
            start, end = np.int64(units.starts[unit]), np.int64(units.starts[unit + 1])
            start = skip_space(data, start, end)[0]
            first_word, end_word = units.words[unit], units.words[unit + 1]
            if start < end:
                features[unit, first + endings[min(_last_character(data, end), 0xFFFF)]] = 1
                features[unit, first + 7 + beginnings[min(decode(data, start)[0], 0xFFFF)]] = 1
            capitals = opening_capitals = year = year_at = 0
            for word in range(np.uint64(first_word), np.uint64(end_word)):
                capitals += capitalized[np.uint64(spellings[word])]
            for word in range(first_word, min(first_word + 3, end_word)):
                opening_capitals += capitalized[spellings[word]]
            digits, stops, commas, brackets = _count_marks(data, start, end)
            for word in range(first_word, end_word if digits >= 4 else first_word):
                following = word_starts[word + 1] if word + 1 < end_word else end
                if following - word_ends[word] > 4:
                    year, year_at = _year_at(data, word_ends[word], following), word - first_word
                    if year:
                        break
            per_word = np.float32(1 / (end_word - first_word + 3))
            elapsed = year - last_year if year and last_year else 0
            values = (
                np.float32(first_word < end_word and capitalized[spellings[first_word]]),
                np.float32(opening_capitals),
                np.float32(capitals * per_word),
                np.float32(np.sqrt(min(digits * per_word, 2))),
                np.float32(min(stops * per_word, 0.5)),
                np.float32(min(commas * per_word, 0.5)),
                np.float32(np.sqrt(min(brackets * per_word, 0.5))),
                np.float32(1 / np.sqrt(1 + year_at) if year else 0),
                np.float32(elapsed / (abs(elapsed) + 5)),
            )
            for column in range(len(values)):
                features[unit, first + 12 + column] = values[column]
            last_year = year or last_year


@inlined
def _last_character(data: np.ndarray, end: int) -> int:
    """The last that is not a space, of which there must be one."""
    end = step_back(data, end)
    while is_space(decode(data, end)[0]):
        end = step_back(data, end)
    return decode(data, end)[0]


@inlined
def _year_at(data: np.ndarray, position: int, end: int) -> int:
    """The number at `position`, past spaces and a bracket, if it looks like a year; else 0."""
    while position < end and (data[position] <= 0x20 or data[position] == 0x28):
        position += 1
    number = 0
    while position < end and 0x30 <= data[position] <= 0x39 and number < 10_000:
        number = 10 * number + data[position] - 0x30
        position += 1
    return number if 1000 <= number <= 2100 else 0


@inlined
def _count_marks(data: np.ndarray, start: int, end: int) -> tuple[np.int32, ...]:
    """Digits, periods, commas and opening brackets in a unit."""
    digits = stops = commas = brackets = np.int32(0)
    for position in range(np.uint64(start), np.uint64(end)):
        byte = data[position]
        digits = np.int32(digits + ((byte >= 0x30) & (byte <= 0x39)))
        stops = np.int32(stops + (byte == 0x2E))
        commas = np.int32(commas + (byte == 0x2C))
        brackets = np.int32(brackets + ((byte == 0x28) | (byte == 0x5B)))
    return digits, stops, commas, brackets


@kernel
def _write_term_use(
    analysis: Analysis, weights: np.ndarray, features: np.ndarray, first: int
) -> None:
    """How much of a unit, and of its opening, is new, lasting, last seen, or the text's subject."""
    units, terms, entries = analysis.units, analysis.terms, analysis.entries
    seen = np.zeros(len(terms.idf), np.int32)
    for document in range(len(units.offsets) - 1):
        start, end = units.offsets[document], units.offsets[document + 1]
        per_unit = np.float32(1 / (end - start + 2))
        for unit in range(start, end):
            total = alone = begun = ended = spread = subject = early_subject = np.float32(0)
            entry, last = np.uint64(entries.offsets[unit]), np.uint64(entries.offsets[unit + 1])
            for part in range(2):
                limit = units.words[unit] + OPENING_WORDS if part == 0 else units.words[unit + 1]
                while entry < last and entries.words[entry] < limit:
                    term = np.uint64(entries.terms[entry])
                    weight, holders = weights[term], terms.unit_counts[term]
                    before = seen[term]
                    seen[term] = before + 1
                    total += weight
                    alone += weight * np.float32(holders == 1)
                    begun += weight * np.float32((before == 0) * min(holders - 1, 3))
                    ended += weight * np.float32((before == holders - 1) * min(before, 3))
                    prominence = weight * np.float32(holders) * per_unit
                    spread += prominence
                    subject = max(subject, prominence)
                    early_subject = (
                        subject if entries.words[entry] < units.words[unit] + 3 else early_subject
                    )
                    entry += np.uint64(1)
                share = np.float32(1) / (total + np.float32(3))
                values = (
                    alone * share,
                    begun * share,
                    ended * share,
                    spread * share,
                    subject,
                    np.sqrt(total),
                )
                for column in range(6):
                    features[unit, first + 6 * part + column] = (
                        values[column] if column < 5 else min(values[column], 30)
                    )
            features[unit, first + 12] = early_subject
            features[unit, first + 13] = total / (units.words[unit + 1] - units.words[unit] + 3)
