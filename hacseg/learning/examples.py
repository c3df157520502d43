"""Training examples: labelled documents, varied to look like all that users will bring."""

import itertools
import re
from typing import NamedTuple

import numpy as np

from hacseg.learning.labelled import Labelled
from hacseg.structure.cuts import LEARNED_LEVELS
from hacseg.text.buffers import strings_of
from hacseg.text.document import Document
from hacseg.text.inputs import batch_of
from hacseg.text.sentences import next_sentence

_LONGEST = 320  # units
# How often an example is of each kind.
_ONE_SECTION, _NO_LEAD, _REORDERED, _SENTENCES, _RUN_ON = 0.15, 0.2, 0.1, 0.13, 0.1


class Example(NamedTuple):
    units: list[str]
    levels: np.ndarray  # per unit: the highest heading that it opens, or 0


def example_of(document: Labelled) -> Example:
    levels = np.zeros(len(document.units), np.int64)
    for start, level, _ in sorted(document.headings, key=lambda heading: -heading.level):
        if 0 < start < len(levels):
            levels[start] = max(level, 1)
    return Example(document.units, levels)


def varied(example: Example, random: np.random.Generator) -> Example:
    """The document, or an excerpt or another rendering of it."""
    if random.random() < _ONE_SECTION:
        example = _one_section(example, random)
    elif random.random() < _NO_LEAD:
        example = _some_sections(example, random)
    if random.random() < _SENTENCES:
        example = in_sentences(example)
        if random.random() < _RUN_ON:
            example = example._replace(
                units=[re.sub(r"[^\w\s']", "", unit).lower() for unit in example.units]
            )
    if len(example.units) > _LONGEST:
        start = random.choice([0, *np.flatnonzero(example.levels[: -_LONGEST // 2] == 1)])
        example = _excerpt(example, np.arange(start, min(start + _LONGEST, len(example.units))))
    return example


def in_sentences(example: Example) -> Example:
    """The same text with each sentence a unit."""
    sentences, firsts = _sentences(example.units)
    levels = np.zeros(len(sentences), np.int64)
    levels[firsts[:-1]] = example.levels
    return Example(sentences, levels)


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


def _one_section(example: Example, random: np.random.Generator) -> Example:
    """A section as a document of its own; many have no boundary, as a short note has none."""
    starts = np.flatnonzero(example.levels)
    if not len(starts):
        return example
    start = random.choice(starts)
    later = starts[(starts > start) & (example.levels[starts] <= example.levels[start])]
    return _excerpt(example, np.arange(start, later[0] if len(later) else len(example.units)))


def _some_sections(example: Example, random: np.random.Generator) -> Example:
    """A run of top-level sections without the lead, at times in another order."""
    sections = np.split(np.arange(len(example.units)), np.flatnonzero(example.levels == 1))[1:]
    if len(sections) < 2:
        return example
    first = random.integers(1 + len(sections) // 3)
    sections = sections[first : random.integers(first + 2, 2 * len(sections) + 2)]
    if random.random() < _REORDERED / _NO_LEAD:
        sections = [sections[index] for index in random.permutation(len(sections))]
    return _excerpt(example, np.concatenate(sections))


def _excerpt(example: Example, kept: np.ndarray) -> Example:
    """Some units, with the levels renumbered from 1."""
    levels = example.levels[kept]
    levels[0] = 0
    renumbered = np.unique(levels, return_inverse=True)[1]
    return Example([example.units[unit] for unit in kept], np.minimum(renumbered, LEARNED_LEVELS))
