"""Features that need no vectors: a unit's place, its punctuation, and where its terms recur.

None may depend on line ends, on wrapping or on how accents are composed.
"""

import numpy as np

from hacseg.compiled import in_place, inlined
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
    units, terms, entries, words = analysis.units, analysis.terms, analysis.entries, analysis.words
    documents, data = units.offsets, analysis.texts.data
    # Kernels get single arrays: each unused array in a tuple would add to their compile time.
    _write_place(documents, units.words, features, first)
    first += PLACE
    _write_edges(data, units.starts, _ENDING_COLUMNS, _BEGINNING_COLUMNS, features, first)
    _write_capitals(
        units.words, analysis.word_spellings, analysis.spellings.capitalized, features, first + 12
    )
    _write_marks(
        data, documents, units.starts, units.words, words.starts, words.ends, features, first + 15
    )
    seen = np.zeros(len(term_weights), np.int32)
    _write_term_use(
        documents,
        units.words,
        entries.offsets,
        entries.terms,
        entries.words,
        terms.unit_counts,
        term_weights,
        seen,
        features,
        first + SURFACE,
    )


@inlined
def _log(value: float, ceiling: float) -> float:
    """Capped, so that a book looks no stranger than a long article."""
    return np.log(np.float32(1 + min(value, ceiling)))


@in_place
def _write_place(
    documents: np.ndarray, words: np.ndarray, features: np.ndarray, first: int
) -> None:
    for document in range(len(documents) - 1):
        start, end = documents[document], documents[document + 1]
        total = words[end] - words[start]
        length, usual = _log(float(total), 20_000.0), _log(total / (end - start), 300.0)
        for unit in range(start, end):
            features[unit, first] = _log(float(words[unit + 1] - words[unit]), 600.0)
            features[unit, first + 1] = length
            features[unit, first + 2] = usual
            features[unit, first + 3] = (words[unit] - words[start]) / (total if total else 1)
            features[unit, first + 4] = _log(float(words[unit] - words[start]), 3000.0)
            features[unit, first + 5] = _log(float(words[end] - words[unit]), 3000.0)
            features[unit, first + 6] = 1 / (1 + unit - start)
            features[unit, first + 7] = 1 / (end - unit)


@in_place
def _write_edges(
    data: np.ndarray,
    starts: np.ndarray,
    endings: np.ndarray,
    beginnings: np.ndarray,
    features: np.ndarray,
    first: int,
) -> None:
    """The kind of each unit's last character, in 7 columns, and of its first, in 5."""
    for unit in range(len(features)):
        end = np.int64(starts[unit + 1])
        start = skip_space(data, np.int64(starts[unit]), end)[0]
        if start < end:
            features[unit, first + endings[min(_last_character(data, end), 0xFFFF)]] = 1
            features[unit, first + 7 + beginnings[min(decode(data, start)[0], 0xFFFF)]] = 1


@in_place
def _write_capitals(
    words: np.ndarray,
    spellings: np.ndarray,
    capitalized: np.ndarray,
    features: np.ndarray,
    first: int,
) -> None:
    """Capitalized words: the first, those among the first three, and their share of all."""
    for unit in range(len(features)):
        start, end, capitals = words[unit], words[unit + 1], 0
        for word in range(np.uint64(start), np.uint64(end)):
            capitals += capitalized[np.uint64(spellings[word])]
        for word in range(start, start + 3 if start + 3 < end else end):
            features[unit, first] += capitalized[spellings[word]] & (word == start)
            features[unit, first + 1] += capitalized[spellings[word]]
        features[unit, first + 2] = capitals * np.float32(1 / (end - start + 3))


@in_place
def _write_marks(
    data: np.ndarray,
    documents: np.ndarray,
    starts: np.ndarray,
    words: np.ndarray,
    word_starts: np.ndarray,
    word_ends: np.ndarray,
    features: np.ndarray,
    first: int,
) -> None:
    """Digits, periods, commas and brackets; how early a year comes, and how far from the last."""
    for document in range(len(documents) - 1):
        last_year = 0
        for unit in range(documents[document], documents[document + 1]):
            end, first_word, end_word = np.int64(starts[unit + 1]), words[unit], words[unit + 1]
            digits, stops, commas, brackets = _count_marks(data, np.int64(starts[unit]), end)
            per_word = np.float32(1 / (end_word - first_word + 3))
            features[unit, first] = np.sqrt(min(digits * per_word, 2.0))
            features[unit, first + 1] = min(stops * per_word, 0.5)
            features[unit, first + 2] = min(commas * per_word, 0.5)
            features[unit, first + 3] = np.sqrt(min(brackets * per_word, 0.5))
            year = year_at = 0
            for word in range(first_word, end_word if digits >= 4 else first_word):
                following = word_starts[word + 1] if word + 1 < end_word else end
                if following - word_ends[word] > 4:
                    year = _year_at(data, np.int64(word_ends[word]), following)
                    year_at = word - first_word
                    if year:
                        break
            if year:
                elapsed = year - last_year if last_year else 0
                features[unit, first + 4] = 1 / np.sqrt(1 + year_at)
                features[unit, first + 5] = elapsed / (abs(elapsed) + 5)
                last_year = year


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


@in_place
def _write_term_use(
    documents: np.ndarray,
    words: np.ndarray,
    entry_offsets: np.ndarray,
    entry_terms: np.ndarray,
    entry_words: np.ndarray,
    unit_counts: np.ndarray,
    weights: np.ndarray,
    seen: np.ndarray,
    features: np.ndarray,
    first: int,
) -> None:
    """How much of a unit, and of its opening, is new, lasting, last seen, or the text's subject."""
    for document in range(len(documents) - 1):
        start, end = documents[document], documents[document + 1]
        per_unit = np.float32(1 / (end - start + 2))
        for unit in range(start, end):
            total = alone = begun = ended = spread = subject = early_subject = np.float32(0)
            entry, last = np.uint64(entry_offsets[unit]), np.uint64(entry_offsets[unit + 1])
            for part in range(2):
                limit = words[unit] + OPENING_WORDS if part == 0 else words[unit + 1]
                while entry < last and entry_words[entry] < limit:
                    term = np.uint64(entry_terms[entry])
                    weight, holders = weights[term], unit_counts[term]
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
                        subject if entry_words[entry] < words[unit] + 3 else early_subject
                    )
                    entry += np.uint64(1)
                share = np.float32(1) / (total + np.float32(3))
                column = first + 6 * part
                features[unit, column] = alone * share
                features[unit, column + 1] = begun * share
                features[unit, column + 2] = ended * share
                features[unit, column + 3] = spread * share
                features[unit, column + 4] = subject
                features[unit, column + 5] = np.sqrt(total) if total < 900 else 30
            features[unit, first + 12] = early_subject
            features[unit, first + 13] = total / (words[unit + 1] - words[unit] + 3)
