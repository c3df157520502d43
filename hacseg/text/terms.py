"""Term vectors: which stems each unit holds, and how often."""

from typing import NamedTuple

import numpy as np

from hacseg.compiled import kernel
from hacseg.text.buffers import looked_up
from hacseg.text.units import Units


class Terms(NamedTuple):
    """A term is a stem within one document, numbered by first appearance across the batch.

    Numbering them so keeps every sum's order, and so every result, independent of the batch.
    """

    offsets: np.ndarray  # document d has the terms offsets[d]:offsets[d + 1]
    idf: np.ndarray
    counts: np.ndarray  # in the document
    unit_counts: np.ndarray  # the units that hold it
    of_words: np.ndarray  # each word's term, or -1


class Entries(NamedTuple):
    """The sparse units-by-terms matrix; unit `u` has the entries `offsets[u]:offsets[u + 1]`."""

    offsets: np.ndarray
    terms: np.ndarray
    counts: np.ndarray
    words: np.ndarray  # the term's first word in the unit
    previous: np.ndarray  # the term's entry in the last unit that held it, or -1


def count_terms(
    stems: np.ndarray, units: Units, stem_idf: np.ndarray, scratch: np.ndarray
) -> tuple[Terms, Entries]:
    """From each word's stem number, which is -1 for a word to leave out.

    `scratch` has a place per stem, and holds -1 throughout before and after.
    """
    kept = np.flatnonzero(stems >= 0).astype(np.int32)
    kept_offsets = np.searchsorted(kept, units.words).astype(np.int32)
    of_words = np.full(len(stems), -1, np.int32)
    offsets, term_stems = _number_terms(stems, kept, kept_offsets[units.offsets], scratch, of_words)
    counts, unit_counts = np.zeros((2, len(term_stems)), np.int32)
    terms = Terms(offsets, looked_up(stem_idf, term_stems), counts, unit_counts, of_words)
    return terms, _fill_entries(terms, kept, kept_offsets)


@kernel
def _number_terms(
    stems: np.ndarray,
    kept: np.ndarray,
    documents: np.ndarray,
    latest_term: np.ndarray,
    of_words: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill `of_words`; give each document's first term, and each term's stem."""
    offsets = np.zeros(len(documents), np.int32)
    term_stems = np.empty(len(kept) + 1, np.int32)
    count = 0
    for document in range(len(documents) - 1):
        first = count
        for index in range(np.uint64(documents[document]), np.uint64(documents[document + 1])):
            word = np.uint64(kept[index])
            stem = np.uint64(stems[word])
            is_new = latest_term[stem] < first
            term = count if is_new else latest_term[stem]
            of_words[word] = latest_term[stem] = term
            term_stems[np.uint64(count)] = stem
            count += is_new
        offsets[document + 1] = count
    for term in range(count):
        latest_term[term_stems[term]] = -1
    return offsets, term_stems[:count]


@kernel
def _fill_entries(terms: Terms, kept: np.ndarray, units: np.ndarray) -> Entries:
    """The entries, and the counts in `terms`. Writes are unconditional, to avoid branches."""
    size = len(kept) + 1
    offsets, counts = np.zeros(len(units), np.int32), np.zeros(size, np.int32)
    entry_terms, words = np.empty(size, np.int32), np.empty(size, np.int32)
    previous, latest_entry = np.empty(size, np.int32), np.full(len(terms.idf), -1, np.int32)
    count = 0
    for unit in range(len(units) - 1):
        first = count
        for index in range(np.uint64(units[unit]), np.uint64(units[unit + 1])):
            term, free = np.uint64(terms.of_words[np.uint64(kept[index])]), np.uint64(count)
            latest = latest_entry[term]
            entry_terms[free], words[free], previous[free] = term, kept[index], latest
            is_new = latest < first
            latest_entry[term] = entry = count if is_new else latest
            counts[np.uint64(entry)] += 1
            terms.counts[term] += 1
            terms.unit_counts[term] += is_new
            count += is_new
        offsets[unit + 1] = count
    return Entries(offsets, entry_terms[:count], counts[:count], words[:count], previous[:count])
