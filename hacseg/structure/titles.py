"""A title for every section: the author's, or a phrase that no sibling or parent has taken."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.compiled import in_place, inlined, kernel
from hacseg.structure.keywords import KEYWORDS, find_keywords
from hacseg.structure.outline import Sections
from hacseg.structure.phrases import Wording, best_phrase, occurrence_scratch
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import (
    Strings,
    gather,
    list_array,
    number_array,
    offsets_of,
    string_array,
    strings_of,
)
from hacseg.text.characters import decode, skip_space
from hacseg.text.hashing import claim, empty_slots, mix
from hacseg.text.units import Units

_OPENING_CHARACTERS = 30  # of a section with no usable word


class _Choices(NamedTuple):
    """Per section: the title's bytes, and whether it needs a number to be distinct."""

    starts: np.ndarray
    ends: np.ndarray
    is_repeated: np.ndarray
    keys: np.ndarray


def name_sections(
    analysis: Analysis, sections: Sections, blocks: pa.ListArray, document_titles: pa.StringArray
) -> tuple[pa.StringArray, pa.ListArray]:
    """Each section's title and keywords. `blocks` is the input column, with authors' titles."""
    words, terms, data = analysis.words, analysis.terms, analysis.texts.data
    keywords = find_keywords(sections, analysis)
    size = len(sections.levels)
    choices = _Choices(*(np.zeros(size, kind) for kind in (np.int32, np.int32, bool, np.uint64)))
    is_author = sections.heading_blocks >= 0
    if is_author.any():
        written = _tidied(blocks.flatten().field("title").take(sections.heading_blocks[is_author]))
        choices.keys[is_author] = _title_keys(strings_of(written))
    wording = Wording(
        data, words, terms.of_words, analysis.word_spellings, analysis.spellings, terms.idf
    )
    _choose(
        choices,
        sections,
        analysis.units,
        keywords,
        wording,
        empty_slots(size),
        occurrence_scratch(),
    )
    titles = string_array(gather(data, choices.starts, choices.ends))
    if choices.is_repeated.any():
        titles = _numbered(titles, choices.is_repeated, sections)
    if is_author.any():
        titles = pc.replace_with_mask(titles, is_author, written)
    is_keyword = keywords >= 0
    chosen = keywords[is_keyword]
    spelled = string_array(gather(data, words.starts[chosen], words.ends[chosen]))
    return titles, list_array(spelled, offsets_of(is_keyword.sum(axis=1)))


def _tidied(titles: pa.StringArray) -> pa.StringArray:
    spaced = pc.replace_substring_regex(titles.fill_null(""), r"[\x00-\x20]+", " ")
    return pc.utf8_trim_whitespace(spaced)


def _numbered(
    titles: pa.StringArray, is_repeated: np.ndarray, sections: Sections
) -> pa.StringArray:
    """Add the section's place in its document to the titles that need it."""
    repeated = np.flatnonzero(is_repeated)
    first = sections.offsets[np.searchsorted(sections.offsets, repeated, side="right") - 1]
    places = number_array(repeated - first + 1).cast(pa.string())
    numbered = pc.binary_join_element_wise(titles.take(repeated), " (", places, ")", "")
    return pc.replace_with_mask(titles, is_repeated, pc.utf8_ltrim_whitespace(numbered))


@kernel
def _choose(
    choices: _Choices,
    sections: Sections,
    units: Units,
    keywords: np.ndarray,
    wording: Wording,
    taken: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Fill in the inferred sections' titles. `taken` is a set of (family, title) keys."""
    families = _families(sections)
    for section in range(len(families)):
        if sections.heading_blocks[section] >= 0:
            claim(taken, mix(choices.keys[section], families[section]))
    # Per term, the last section named after it: relatives would rather be about different things.
    named = np.full(len(wording.term_idf), -1, np.int32)
    for section in range(len(families)):
        if sections.heading_blocks[section] >= 0:
            continue
        parent, family = sections.parents[section], families[section]
        first_unit, end_unit = sections.start_units[section], sections.end_units[section]
        is_distinct = False
        for attempt in range(2 * KEYWORDS):
            keyword = np.int64(keywords[section, attempt % KEYWORDS])
            if keyword < 0 or is_distinct:
                continue
            other = named[wording.word_terms[keyword]]
            is_related = other >= 0 and (other == parent or families[other] == family)
            if is_related == (attempt >= KEYWORDS):
                start, end = best_phrase(wording, keyword, units, first_unit, end_unit, scratch)
                is_distinct = _offer(choices, section, parent, wording.data, start, end)
                is_distinct = is_distinct and claim(taken, mix(choices.keys[section], family))
                named[wording.word_terms[keyword]] = section
        if keywords[section, 0] < 0:
            start, end = _opening(wording.data, units, first_unit)
            is_distinct = _offer(choices, section, parent, wording.data, start, end) and start < end
            is_distinct = is_distinct and claim(taken, mix(choices.keys[section], family))
        choices.is_repeated[section] = not is_distinct


@kernel
def _families(sections: Sections) -> np.ndarray:
    """Per section, a key that only its siblings share."""
    families = np.empty(len(sections.levels), np.uint64)
    for document in range(len(sections.offsets) - 1):
        for section in range(sections.offsets[document], sections.offsets[document + 1]):
            parent = sections.parents[section]
            families[section] = 2 * parent if parent >= 0 else 2 * document + 1
    return families


@inlined
def _offer(
    choices: _Choices, section: int, parent: int, data: np.ndarray, start: int, end: int
) -> bool:
    """Make a span the section's title for now, and say whether it differs from the parent's."""
    choices.starts[section], choices.ends[section] = start, end
    choices.keys[section] = _title_key(data, np.int64(start), np.int64(end))
    return parent < 0 or choices.keys[section] != choices.keys[parent]


@inlined
def _opening(data: np.ndarray, units: Units, unit: int) -> tuple[int, int]:
    """The first few characters of a unit's first line."""
    limit = np.int64(units.starts[unit + 1])
    start = end = position = skip_space(data, np.int64(units.starts[unit]), limit)[0]
    for _ in range(_OPENING_CHARACTERS):
        if position >= limit or data[position] < 0x20:
            break
        code, position = decode(data, position)
        end = position if code > 0x20 else end
    return start, end


@in_place
def _title_key(data: np.ndarray, start: int, end: int) -> np.uint64:
    """A key that ignores case, by dropping the bit that marks it in Latin, Greek and Cyrillic."""
    key, position = np.uint64(0), start
    while position < end:
        code, position = decode(data, position)
        key = key * np.uint64(0x100000001B3) + np.uint64(
            code & 0x1F if 0x410 <= code < 0x450 else code | 0x20
        )
    return mix(key, np.uint64(1))


@kernel
def _title_keys(titles: Strings) -> np.ndarray:
    keys = np.empty(len(titles.offsets) - 1, np.uint64)
    for title in range(len(keys)):
        keys[title] = _title_key(
            titles.data, np.int64(titles.offsets[title]), np.int64(titles.offsets[title + 1])
        )
    return keys
