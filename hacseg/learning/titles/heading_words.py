"""Counting which words and phrases authors put in headings."""

from typing import NamedTuple

import numpy as np

from hacseg.learning.titles.examples import Examples, paired
from hacseg.structure.phrases import MOST_WORDS, PHRASE_MULTIPLIER, PHRASE_SLOTS
from hacseg.text.buffers import sizes_of
from hacseg.text.hashing import KeyTable
from hacseg.text.title_model import RATE_BUCKETS, VOICES

_FEWEST_USES = 20  # of a word that is listed
_PRIOR_USES, _PRIOR_RATE = 20, 0.02  # shrink the rates of rare words
_RATE_EDGES = np.geomspace(0.001, 0.4, RATE_BUCKETS - 2)  # bucket 0 is for unlisted words
_DOCUMENT_EDGES = np.array([1.5, 6, 25])  # a phrase's four buckets


class Counts(NamedTuple):
    """Sections are counted by their importance."""

    words: np.ndarray
    sections: (
        np.ndarray
    )  # (words, voices, 3): that use it, and whose heading has it, or has its stem
    phrases: np.ndarray  # (2, PHRASE_SLOTS): documents with a heading that holds it, or that is it


def count_heading_words(examples: Examples) -> Counts:
    sections, spellings = examples.bag_sections, examples.bag_spellings
    weights = (examples.importance * list(map(bool, examples.titles)))[sections]
    hits = [1, examples.has_word(sections, spellings), examples.has_stem(sections, spellings)]
    words, rows = np.unique(examples.forms.keys, return_inverse=True)
    cells = rows[spellings] * VOICES + examples.windows.voices[sections]
    columns = [np.bincount(cells, weights * hit, len(words) * VOICES) for hit in hits]
    by_voice = np.stack(columns, axis=1).reshape(len(words), VOICES, -1)
    return Counts(words, by_voice, _count_phrases(examples))


def heading_word_arrays(counts: list[Counts]) -> dict[str, np.ndarray]:
    """The arrays of a weights file, from the sum of some counts."""
    table, keys = KeyTable(), np.concatenate([each.words for each in counts])
    rows, firsts = table.add(keys)
    parts = np.concatenate([each.sections for each in counts])
    sums = np.zeros((table.size, *parts.shape[1:]))
    np.add.at(sums, rows, parts)
    is_listed = (sums[:, :, 0] >= _FEWEST_USES).any(axis=1)
    uses, hits = sums[is_listed, :, :1], sums[is_listed, :, 1:]
    rates = (hits + _PRIOR_USES * _PRIOR_RATE) / (uses + _PRIOR_USES)
    buckets = ((_RATE_EDGES.searchsorted(rates) + 1) * (uses >= _FEWEST_USES)).reshape(
        -1, 2 * VOICES
    )
    holding, being = _DOCUMENT_EDGES.searchsorted(sum(each.phrases for each in counts))
    return {
        "words": keys[firsts][is_listed],
        "rates": np.pad(buckets, ((0, 1), (0, 0))).astype(np.uint8),
        "phrases": (4 * holding + being).astype(np.uint8),
    }


def _count_phrases(examples: Examples) -> np.ndarray:
    offsets = examples.headings.words.offsets
    stems = examples.analysis.spellings.stem_keys[examples.headings.word_spellings]
    sections = np.arange(len(examples.titles)).repeat(sizes_of(offsets))
    starts, keys = np.arange(len(stems)), np.zeros(len(stems), np.uint64)
    counts = np.zeros((2, PHRASE_SLOTS))
    for length in range(1, MOST_WORDS + 1):
        fits = starts + length <= offsets[sections[starts] + 1]
        starts, keys = starts[fits], keys[fits]
        keys = keys * np.uint64(PHRASE_MULTIPLIER) + stems[starts + length - 1]
        documents = examples.windows.documents[sections[starts]]
        is_whole = sizes_of(offsets)[sections[starts]] == length
        for row, chosen in enumerate([slice(None), is_whole]):
            once = np.unique(paired(documents[chosen], keys[chosen]), return_index=True)[1]
            slots = (keys[chosen][once] % np.uint64(PHRASE_SLOTS)).astype(np.intp)
            counts[row] += np.bincount(slots, minlength=PHRASE_SLOTS)
    return counts
