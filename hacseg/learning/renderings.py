"""The ways in which one text arrives: as speech, with numbers or marks, with its headings shown.

Each function rewrites the units of a training example, and keeps its labels true.
"""

import itertools
import re

import numpy as np
from numpy.random import Generator

from hacseg.learning.examples import Example
from hacseg.text.document import Block, BlockKind, Document

_SPEAKER = re.compile(r"^[\w .]{1,24}: ?(?:\d\d:\d\d:\d\d)? ?")
_SPEAKERS = (
    ("Host", "Guest"),
    ("Q", "A"),
    ("Speaker 1", "Speaker 2", "Speaker 3"),
    ("Interviewer", "Respondent"),
    ("CHAIR", "MEMBER", "WITNESS"),
)
_CODE = re.compile(r"[={}<>$_;]")
_RUN_ON_WORDS = (8, 12, 20, 30, 30, 30, 45)  # captions are short; unbroken text is cut every 30


def lower_case(example: Example) -> Example:
    """As in a script with no capitals."""
    return example._replace(units=[unit.lower() for unit in example.units])


def unpunctuated(example: Example) -> Example:
    return example._replace(units=[re.sub(r"[^\w\s']", "", u).lower() for u in example.units])


def run_on(example: Example, random: Generator) -> Example:
    """As speech recognition writes it: even pieces, so a section may open inside one."""
    size = random.choice(_RUN_ON_WORDS)
    example = unpunctuated(example) if random.random() < 0.8 else example
    by_unit = [unit.split() for unit in example.units]
    words = list(itertools.chain.from_iterable(by_unit)) or [""]
    units = [" ".join(words[start : start + size]) for start in range(0, len(words), size)]
    firsts = np.cumsum([0, *map(len, by_unit[:-1])])
    return example.with_units(units, np.minimum((firsts + size // 2) // size, len(units) - 1))


def merged(example: Example, random: Generator) -> Example:
    """With longer paragraphs: some neighbours within a section are joined."""
    opens = (example.levels > 0) | (random.random(len(example.units)) < random.uniform(0.2, 0.7))
    opens[0] = True
    edges = itertools.pairwise([*np.flatnonzero(opens), len(opens)])
    units = [" ".join(example.units[start:end]) for start, end in edges]
    return example.with_units(units, opens.cumsum() - 1)


def without_speakers(example: Example) -> Example:
    """Also without the spaces that some transcripts put before punctuation."""
    texts = [re.sub(r" (?=[.,?!'])", "", _SPEAKER.sub("", unit)) for unit in example.units]
    is_kept = np.array([bool(text) for text in texts])
    is_kept[-1] = True
    return example.with_units(list(itertools.compress(texts, is_kept)), is_kept.cumsum() - is_kept)


def with_speakers(example: Example, random: Generator) -> Example:
    names = _SPEAKERS[random.integers(len(_SPEAKERS))]
    turns = np.cumsum(random.random(len(example.units)) < random.uniform(0.2, 1))
    return _prefixed(example, [f"{names[turn % len(names)]}: " for turn in turns])


def with_timestamps(example: Example, random: Generator) -> Example:
    form = str(random.choice(["[{:02}:{:02}:{:02}] ", "{:02}:{:02}:{:02} ", "({1}:{2:02}) "]))
    seconds = np.cumsum([len(unit) // 15 for unit in example.units])
    return _prefixed(example, [form.format(s // 3600, s // 60 % 60, s % 60) for s in seconds])


def with_clause_numbers(example: Example, random: Generator) -> Example:
    """As in a contract (4.1, 4.2), a statute (from 1 in each section) or a judgment (all along)."""
    style = random.integers(3)
    opens = example.levels == 1 if style == 0 else (example.levels > 0) & (style == 1)
    is_numbered = opens | (random.random(len(opens)) < 0.8)
    prefixes, section, clause = [], 1, 0
    for is_opening, numbered in zip(opens, is_numbered, strict=True):
        section, clause = (section + 1, 1) if is_opening else (section, clause + numbered)
        prefixes.append((f"{clause}. " if style else f"{section}.{clause} ") if numbered else "")
    return _prefixed(example, prefixes)


def as_markdown(example: Example, random: Generator) -> Example:
    """Units of several lines get the marks of a table, of code or of a list."""

    def marked(unit: str) -> str:
        lines = unit.split("\n")
        if len(lines) == 1:
            return unit
        if "\t" in lines[0]:
            return "\n".join("| " + line.replace("\t", " | ") + " |" for line in lines)
        if len(_CODE.findall(unit)) >= len(lines):
            return f"```{random.choice(['', 'sh', 'python', 'text', 'rust'])}\n{unit}\n```"
        bullet = str(random.choice(["- ", "- ", "* ", "{}. "]))
        return "\n".join(bullet.format(number) + line for number, line in enumerate(lines, 1))

    return example._replace(units=list(map(marked, example.units)))


def in_lines(example: Example) -> Example:
    """As many extractors leave it: each item or row is a unit."""
    lines = [re.split(r"\s*\n\s*", unit.strip()) for unit in example.units]
    firsts = np.cumsum([0, *map(len, lines[:-1])])
    return example.with_units(list(itertools.chain.from_iterable(lines)), firsts)


def with_headings(example: Example, random: Generator) -> Document:
    """All of the headings, the top ones or some, with no sign of their levels."""
    choice = random.random()
    text, blocks = "", []
    for unit, level, titles in zip(example.units, example.levels, example.titles, strict=True):
        if choice > 0.9:
            titles = titles * (random.random() < 0.6)
        elif choice > 0.65:
            titles = titles[: int(level <= 1)]
        for depth, title in enumerate(titles, 1):
            blocks.append(Block(len(text), BlockKind.HEADING, depth, title))
            text += title + "\n\n"
        blocks.append(Block(len(text), BlockKind.WHOLE))
        text += unit + "\n\n"
    return Document(text, blocks)


def _prefixed(example: Example, prefixes: list[str]) -> Example:
    return example._replace(units=list(map(str.__add__, prefixes, example.units)))
