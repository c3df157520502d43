"""Training examples: labelled documents, their excerpts and their sentences."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hacseg.learning.labelled import Heading, Labelled
from hacseg.structure.cuts import LEARNED_LEVELS
from hacseg.text.buffers import strings_of
from hacseg.text.document import Document
from hacseg.text.inputs import batch_of
from hacseg.text.sentences import next_sentence


class Example(NamedTuple):
    units: list[str]
    levels: np.ndarray  # per unit: the highest heading that it opens, or 0
    titles: list[tuple[str, ...]]  # per unit: of the headings that it opens, outermost first

    def with_units(self, units: list[str], places: Sequence[int] | np.ndarray) -> "Example":
        """The same text split another way. `places` has the new unit of each old one."""
        headings = (
            Heading(places[unit], self.levels[unit], title)
            for unit in np.flatnonzero(self.levels).tolist()
            for title in self.titles[unit] or [None]
        )
        return _example(units, headings)


def example_of(document: Labelled) -> Example:
    return _example(document.units, document.headings)


def _example(units: list[str], headings: Iterable[Heading]) -> Example:
    levels = np.zeros(len(units), np.int64)
    titles: list[tuple[str, ...]] = [()] * len(units)
    for start, level, title in headings:
        if 0 <= start < len(units):
            levels[start] = min(levels[start] or level, max(level, 1))
            titles[start] += (title,) if title else ()
    levels[0] = 0
    return Example(units, levels, titles)


def in_sentences(example: Example) -> Example:
    """The same text with each sentence a unit."""
    return example.with_units(*_sentences(example.units))


def labelled_in_sentences(document: Labelled) -> Labelled:
    if document.unit == "sentence":
        return document
    sentences, firsts = _sentences(document.units)
    headings = [h._replace(start=firsts[min(h.start, len(firsts) - 1)]) for h in document.headings]
    return document._replace(unit="sentence", units=sentences, headings=headings)


def _sentences(units: list[str]) -> tuple[list[str], list[int]]:
    """The units' sentences, with the index of each unit's first and then their number."""
    data, offsets = strings_of(batch_of([Document(unit) for unit in units])["text"])
    text, firsts = data.tobytes(), [0]
    sentences: list[str] = []
    for start, end in itertools.pairwise(offsets.tolist()):
        while start < end or firsts[-1] == len(sentences):
            following = next_sentence(data, start, end)
            sentences.append(text[start:following].decode().strip())
            start = following
        firsts.append(len(sentences))
    return sentences, firsts


def one_section(example: Example, random: np.random.Generator) -> Example:
    """A section as a document of its own; many have no boundary, as a short note has none."""
    starts = np.flatnonzero(example.levels)
    if not len(starts):
        return example
    start = random.choice(starts)
    later = starts[(starts > start) & (example.levels[starts] <= example.levels[start])]
    return _excerpt(example, np.arange(start, later[0] if len(later) else len(example.units)))


def some_sections(example: Example, random: np.random.Generator) -> Example:
    """A run of top-level sections without the lead, at times in another order."""
    sections = np.split(np.arange(len(example.units)), np.flatnonzero(example.levels == 1))[1:]
    if len(sections) < 2:
        return example
    first = random.integers(1 + len(sections) // 3)
    sections = sections[first : random.integers(first + 2, 2 * len(sections) + 2)]
    if random.random() < 0.4:
        sections = [sections[index] for index in random.permutation(len(sections))]
    return _excerpt(example, np.concatenate(sections))


def cropped(example: Example, most_units: int, random: np.random.Generator) -> Example:
    """A passage from anywhere, as inference cuts them from a long document."""
    spare = len(example.units) - most_units
    if spare <= 0:
        return example
    start = int(np.clip(random.integers(-most_units // 2, spare + most_units // 2), 0, spare))
    levels = example.levels[start : start + most_units].copy()
    levels[0] = 0
    kept = slice(start, start + most_units)
    return Example(example.units[kept], levels, example.titles[kept])


def _excerpt(example: Example, kept: np.ndarray) -> Example:
    """Some units, with the levels renumbered from 1."""
    levels = example.levels[kept]
    levels[0] = 0
    renumbered = np.minimum(np.unique(levels, return_inverse=True)[1], LEARNED_LEVELS)
    units, titles = ([column[unit] for unit in kept] for column in (example.units, example.titles))
    return Example(units, renumbered, titles)  # type: ignore[arg-type]
