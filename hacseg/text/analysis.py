"""The paper's morphological analysis of a batch: from texts to units and their terms."""

import copy
import threading
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from hacseg.compiled import hold_during_fork
from hacseg.text.blocks import Blocks, blocks_of, visible_words
from hacseg.text.buffers import Strings, looked_up, strings_of
from hacseg.text.characters import byte_positions
from hacseg.text.idf import Idf
from hacseg.text.languages import ENGLISH
from hacseg.text.model_words import NO_WORDS, ModelWords
from hacseg.text.tags import open_in_context
from hacseg.text.terms import Entries, Terms, count_terms
from hacseg.text.units import Units, find_units, units_at
from hacseg.text.vocabulary import Spellings, Vocabulary
from hacseg.text.words import Words

_MOST_SPELLINGS = 1_000_000  # then the vocabularies start afresh, to bound memory
_vocabularies: WeakKeyDictionary[Idf, tuple[Any, dict[tuple, Vocabulary]]] = WeakKeyDictionary()
_vocabulary_lock = threading.Lock()
hold_during_fork(_vocabulary_lock)
_scratch = threading.local()


class Analysis(NamedTuple):
    """All that later steps know of a batch of documents in one language."""

    texts: Strings
    blocks: Blocks
    words: Words
    units: Units
    unit_kinds: np.ndarray  # per document, an index into UNIT_NAMES
    terms: Terms
    entries: Entries
    word_spellings: np.ndarray  # per word, a row of `spellings`
    spellings: Spellings
    language: str


def analyse(
    batch: pa.RecordBatch,
    language: str,
    idf: Idf,
    unit: str | np.ndarray,
    tagger: Any = None,
    model_words: ModelWords | None = None,
) -> Analysis:
    """Analyse a screened batch. `unit` is the setting, or one document's known unit starts."""
    texts = strings_of(batch["text"])
    blocks = blocks_of(texts, batch["blocks"])
    words = visible_words(texts, blocks)
    if isinstance(unit, str):
        units, kinds = find_units(texts, blocks, words, unit)
    else:
        offsets = np.array([0, len(unit)], np.int32)
        starts = byte_positions(texts.data, texts.offsets, unit, offsets)
        units, kinds = units_at(texts, words, starts, offsets), np.zeros(1, np.int64)
    in_context = tagger is not None and language == ENGLISH
    word_spellings, spellings, stem_idf = _identify(
        texts, words, idf, language, not in_context, model_words or NO_WORDS
    )
    stems = looked_up(spellings.stems, word_spellings)
    if in_context:
        stems[~open_in_context(tagger, texts, words, units)] = -1
    if len(getattr(_scratch, "stems", ())) < len(stem_idf):
        _scratch.stems = np.full(len(stem_idf), -1, np.int32)
    terms, entries = count_terms(stems, units, stem_idf, _scratch.stems)
    return Analysis(
        texts, blocks, words, units, kinds, terms, entries, word_spellings, spellings, language
    )


def excerpts(analysis: Analysis, pieces: Iterable[np.ndarray]) -> Iterator[Analysis]:
    """For each array of ascending units: the stretches between them, analysed as documents."""
    whole, scratch = analysis.units, np.full(len(analysis.terms.idf), -1, np.int32)
    for edges in pieces:
        start, end = edges[0], edges[-1]
        first, last = whole.words[start], whole.words[end]
        units = Units(
            edges - start,
            whole.starts[start : end + 1],
            whole.words[start : end + 1] - first,
            whole.start_chars[start:end],
            whole.end_chars[start:end],
        )
        terms, entries = count_terms(
            analysis.terms.of_words[first:last], units, analysis.terms.idf, scratch
        )
        yield analysis._replace(
            words=Words(
                analysis.words.starts[first:last],
                analysis.words.ends[first:last],
                units.words[units.offsets],
            ),
            units=units,
            terms=terms,
            entries=entries,
            word_spellings=analysis.word_spellings[first:last],
        )


def _identify(
    texts: Strings, words: Words, idf: Idf, *reading: Any
) -> tuple[np.ndarray, Spellings, np.ndarray]:
    """Each word's spelling, the spellings, and their stems' IDF. Only new ones need the lock."""
    with _vocabulary_lock:
        vocabulary = _vocabulary(idf, *reading)
    numbers = vocabulary.known_numbers(texts, words)
    with _vocabulary_lock:
        if vocabulary is not (current := _vocabulary(idf, *reading)):  # replaced by another thread
            vocabulary, numbers = current, current.known_numbers(texts, words)
        try:
            vocabulary.add_missing(texts, words, numbers)
        except BaseException:  # an interrupt would leave spellings numbered but not described
            del _vocabularies[idf]
            raise
        return numbers, vocabulary.spellings, vocabulary.stem_idf


def _vocabulary(idf: Idf, *reading: Any) -> Vocabulary:
    """The vocabulary kept for this table, unless it is full or the table has since grown."""
    counted, kept = _vocabularies.get(idf, (None, {}))
    if counted is not idf.languages or sum(old.size for old in kept.values()) > _MOST_SPELLINGS:
        kept = {}
        _vocabularies[idf] = idf.languages, kept
    if reading not in kept:
        # A copy, since a reference to `idf` itself would keep the entry alive for ever.
        kept[reading] = Vocabulary(copy.copy(idf), *reading)
    return kept[reading]
