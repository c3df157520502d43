"""Headings that an author made by setting a line in bold or larger type."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

LONGEST_HEADING = 120  # characters
_LARGER = 1.12  # times the body's size
_MOST_IN_A_ROW = 3  # a title, a heading and a subheading; more is a cover or a list of contents
_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*(?=\.? )")
_CAPTION = re.compile(r"(?:fig(?:ure|\.)|table|tabelle|abbildung|exhibit|photo|chart) ?\d", re.I)


class Font(NamedTuple):
    size: float  # in points
    bold: bool


def body_font(characters: Counter[Font]) -> Font:
    """The font that most of a document is set in."""
    return max(characters, key=characters.__getitem__, default=Font(0, False))


def heading_levels(texts: Sequence[str], fonts: Mapping[int, Font], body: Font) -> dict[int, int]:
    """The level of each paragraph that is plainly a heading, by its index in `texts`.

    `fonts` has the least prominent font of each paragraph that could be one.
    """
    lines = {
        index: texts[index]
        for index, font in fonts.items()
        if stands_out(font, body) and _reads_as_heading(texts[index])
    }
    repeats = Counter(lines.values())
    found: list[int] = []
    row: list[int] = []
    for index in sorted(lines):
        row.append(index)
        if index + 1 not in lines:
            if index + 1 < len(texts):  # something follows
                found += row if len(row) <= _MOST_IN_A_ROW else row[-1:]
            row = []
    speakers = sum(repeats[lines[index]] > 2 for index in found)
    if 2 * speakers > len(found):  # a transcript names its speakers in bold
        found = [index for index in found if repeats[lines[index]] <= 2]
    if len(found) == 1 and fonts[found[0]].size < _LARGER * body.size:
        return {}
    ranks = {index: _rank(lines[index], fonts[index]) for index in found}
    levels = {rank: min(level, 6) for level, rank in enumerate(sorted(set(ranks.values())), 1)}
    return {index: levels[rank] for index, rank in ranks.items()}


def stands_out(font: Font, body: Font) -> bool:
    return font.size >= _LARGER * body.size or (font.bold > body.bold and font.size >= body.size)


def _reads_as_heading(line: str) -> bool:
    words = line.split()
    is_sentence = line[-1] in ".!。" and not (_NUMBER.match(line) and len(words) <= 6)
    is_lead_in = line[-1] in ",;" or (line[-1] == ":" and len(words) > 4)
    return (
        len(line) <= LONGEST_HEADING
        and sum(map(str.isalpha, line)) >= 2
        and not (is_sentence or is_lead_in or line[0].islower() or _CAPTION.match(line))
    )


def _rank(line: str, font: Font) -> tuple[float, bool, int, bool]:
    """Sorts higher headings first."""
    number = _NUMBER.match(line)
    in_capitals = line.isupper() and len(line) > 5  # a shorter one is an abbreviation
    return -round(font.size), not font.bold, number[0].count(".") if number else 0, not in_capitals
