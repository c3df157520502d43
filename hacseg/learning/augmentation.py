"""Draws an excerpt and a rendering of a document, so that the model sees what users will bring."""

import numpy as np
from numpy.random import Generator

from hacseg.learning import examples, renderings
from hacseg.learning.examples import Example
from hacseg.text.document import Document

_MOST_UNITS = 448


def augmented(example: Example, random: Generator) -> tuple[Document | list[str], np.ndarray]:
    """A text to segment, and the level of the heading that opens each of its units, or 0."""
    if random.random() < 0.12:
        example = examples.one_section(example, random)
    elif random.random() < 0.2:
        example = examples.some_sections(example, random)
    example = examples.cropped(example, _MOST_UNITS, random)
    if random.random() < 0.3:
        example = _spoken(example, random) if _is_dialogue(example) else _marked(example, random)
    shows_headings = random.random() < 0.13
    if not shows_headings:
        example = examples.cropped(_split_anew(example, random), _MOST_UNITS, random)
    if random.random() < 0.04:
        example = renderings.lower_case(example)
    text = renderings.with_headings(example, random) if shows_headings else example.units
    return text, example.levels


def _is_dialogue(example: Example) -> bool:
    return sum(": " in unit[:25] for unit in example.units) > 0.3 * len(example.units)


def _spoken(example: Example, random: Generator) -> Example:
    example = renderings.without_speakers(example)
    return renderings.with_speakers(example, random) if random.random() < 0.4 else example


def _marked(example: Example, random: Generator) -> Example:
    choice = random.random()
    if choice < 0.06:
        return renderings.with_clause_numbers(example, random)
    if choice < 0.1:
        return renderings.with_speakers(example, random)
    if choice < 0.3:
        return renderings.in_lines(example)
    return renderings.as_markdown(example, random)


def _split_anew(example: Example, random: Generator) -> Example:
    choice = random.random()
    if choice < 0.11:
        example = examples.in_sentences(example)
    elif choice < 0.15:
        example = renderings.run_on(example, random)
    elif choice < 0.2:
        example = renderings.merged(example, random)
    if random.random() < 0.02:
        example = renderings.unpunctuated(example)
    return renderings.with_timestamps(example, random) if random.random() < 0.03 else example
