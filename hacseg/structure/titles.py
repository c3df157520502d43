"""A title for every section: the author's, a stock heading, or the section's best phrase.

A title depends only on its own top-level section and on the document's title. An edit therefore
renames nothing far away, and two top-level sections may have the same title.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.structure.keywords import (
    WORDS_READ,
    count_section_terms,
    find_keywords,
    size_buckets,
)
from hacseg.structure.outline import Sections
from hacseg.structure.phrases import find_phrases
from hacseg.structure.stock_headings import FRONT_MATTER, best_stock_headings, situations_of
from hacseg.structure.title_choice import INFERRED, Options, choose_titles
from hacseg.structure.wording import Wording, read_wording, without_markup
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import (
    Strings,
    gather,
    list_array,
    number_array,
    offsets_of,
    sizes_of,
    string_array,
    string_offsets,
    strings_of,
    text_array,
)
from hacseg.text.document import BlockKind
from hacseg.text.languages import ENGLISH, TURKISH
from hacseg.text.tags import ARTICLE, AUXILIARY, FINITE, OBLIQUE, SUBJECT, TO
from hacseg.text.title_model import title_model

LONGEST_TITLE = 300  # characters; a title is repeated in the heading path of all below it
_OPENING_BYTES, _OPENING_CHARACTERS = 2000, 30  # of a section with no usable word
_FRONT_MATTER_WORDS, _FRONT_MATTER_GRAMMAR = 200, 0.1  # the most words, and share of these:
_GRAMMAR = [ARTICLE, SUBJECT, TO, AUXILIARY, FINITE]
_LAST_RESORTS = ("Untitled", "Continued", "Further text")


class Windows(NamedTuple):
    """Per section: the words that are read, and its size and place."""

    firsts: np.ndarray
    ends: np.ndarray
    sizes: np.ndarray
    situations: np.ndarray
    documents: np.ndarray


def name_sections(
    analysis: Analysis, sections: Sections, blocks: pa.ListArray, document_titles: pa.StringArray
) -> tuple[pa.StringArray, pa.ListArray]:
    """Each section's title and keywords. `blocks` is the input column, with authors' titles."""
    model, wording = title_model(analysis.language), read_wording(analysis)
    firsts, ends, sizes, situations, documents = section_windows(analysis, sections)
    bags = count_section_terms(wording, firsts, ends)
    keywords = find_keywords(analysis, wording, bags, firsts, sizes, model)
    is_inferred = sections.heading_blocks == INFERRED
    inferred = is_inferred.nonzero()[0]
    searched = np.where(is_inferred, ends, firsts)
    known_phrases = model.heading_words.phrases
    headings, scores = best_stock_headings(
        analysis, bags, firsts, situations, inferred, model.stock
    )
    if analysis.language == ENGLISH:
        front_matter = _front_matter(wording, sections, firsts, ends)
        headings[front_matter], scores[front_matter] = FRONT_MATTER, np.inf
    phrases = find_phrases(analysis, wording, keywords, firsts, searched, sizes, known_phrases)
    is_noun = wording.classes[keywords.words] <= OBLIQUE if len(wording.classes) else False
    options = Options(headings, scores, phrases, np.where(is_noun, keywords.words, -1))
    given = _given_titles(sections, blocks, document_titles)
    chosen = choose_titles(analysis, sections, documents, options, given, model)
    titles = _finished(chosen, inferred, analysis, sections, document_titles)
    return titles, _spelled(analysis, keywords.words)


def section_windows(analysis: Analysis, sections: Sections) -> Windows:
    units, blocks = analysis.units, analysis.blocks
    firsts, ends = units.words[sections.start_units], units.words[sections.end_units]
    if len(blocks.kinds) and (is_heading := blocks.kinds == BlockKind.HEADING).any():
        # A heading is part of the unit after it, but says nothing of an inferred section there.
        heading_units = units.starts.searchsorted(blocks.starts[is_heading], "right") - 1
        bodies = units.words.copy()
        bodies[heading_units] = analysis.words.starts.searchsorted(blocks.ends[is_heading])
        after_headings = np.minimum(bodies[sections.start_units], ends)
        firsts = np.where(sections.heading_blocks == INFERRED, after_headings, firsts)
    ends = np.minimum(ends, firsts + WORDS_READ)
    documents = np.arange(len(units.offsets) - 1).repeat(sizes_of(sections.offsets))
    sizes = size_buckets(firsts, ends)
    opens = sections.start_units == units.offsets[documents]
    return Windows(
        firsts, ends, sizes, situations_of(sizes, sections.parents >= 0, opens), documents
    )


def tidied(titles: pa.StringArray) -> pa.StringArray:
    """Each title on one line, and cut at a word if it is too long."""
    titles = titles.fill_null("") if titles.null_count else titles
    titles = pc.utf8_trim_whitespace(pc.replace_substring_regex(titles, r"[\x00-\x20]+", " "))
    if sizes_of(string_offsets(titles)).max(initial=0) <= LONGEST_TITLE:
        return titles
    return text_array(
        [
            title if len(title) <= LONGEST_TITLE else _cut(title, LONGEST_TITLE - 1) + "…"
            for title in titles.to_pylist()
        ]
    )


def first_free(titles: list[str], taken: list[str | None]) -> str:
    """The first title that is neither empty nor taken, or else a placeholder."""
    folded = {(title or "").casefold() for title in [None, *taken]}
    return next((x for x in [*titles, *_LAST_RESORTS] if x.casefold() not in folded), "…")


def _cut(text: str, size: int) -> str:
    """At most `size` characters, ending with a whole word unless that would lose half of them."""
    words = text[: size + 1].rpartition(" ")[0]
    return words if len(text) > size and len(words) > size // 2 else text[:size]


def _front_matter(
    wording: Wording, sections: Sections, firsts: np.ndarray, ends: np.ndarray
) -> list[int]:
    """Title pages and mastheads: a few words, hardly in sentences, before the first heading."""
    openers = sections.offsets[:-1][sizes_of(sections.offsets) > 1]
    is_short = ends[openers] - firsts[openers] <= _FRONT_MATTER_WORDS
    blocks = sections.heading_blocks
    return [
        section
        for section in openers[
            is_short & (blocks[openers] == INFERRED) & (blocks[openers + 1] >= 0)
        ]
        if np.count_nonzero(np.isin(wording.classes[firsts[section] : ends[section]], _GRAMMAR))
        <= _FRONT_MATTER_GRAMMAR * (ends[section] - firsts[section])
    ]


def _given_titles(
    sections: Sections, blocks: pa.ListArray, document_titles: pa.StringArray
) -> Strings:
    """The documents' titles, then those of the authors' sections."""
    headings = sections.heading_blocks[sections.heading_blocks >= 0]
    if not len(headings):
        return strings_of(document_titles)
    written = tidied(blocks.flatten().field("title").take(number_array(headings)))
    return strings_of(pa.concat_arrays([document_titles, written]))


def _finished(
    chosen: Strings,
    inferred: np.ndarray,
    analysis: Analysis,
    sections: Sections,
    document_titles: pa.StringArray,
) -> pa.StringArray:
    """Do what the kernel leaves: capitals beyond ASCII, and sections with no usable word."""
    starts, language = chosen.offsets[inferred], analysis.language
    is_empty = chosen.offsets[inferred + 1] == starts
    unfinished = inferred[is_empty | (chosen.data[starts] >= 0x80) | (language == TURKISH)]
    if not len(unfinished):
        return string_array(chosen)
    titles = string_array(chosen).to_pylist()
    children: dict[int, list[int]] = {}
    for section, parent in enumerate(sections.parents.tolist() if is_empty.any() else ()):
        children.setdefault(parent, []).append(section)
    for section in unfinished.tolist():
        if not titles[section]:
            document = sections.offsets.searchsorted(section, "right") - 1
            family = [*children.get(section, ()), sections.parents[section]]
            taken = [document_titles[document].as_py(), *(titles[x] for x in family if x >= 0)]
            titles[section] = first_free([_opening(analysis, sections, section)], taken)
        titles[section] = _capitalized(titles[section], language)
    return text_array(titles)


def _opening(analysis: Analysis, sections: Sections, section: int) -> str:
    """The first few words of a section."""
    start, end = analysis.units.starts[[sections.start_units[section], sections.end_units[section]]]
    data = analysis.texts.data[start : min(end, start + _OPENING_BYTES)].tobytes()
    text = without_markup(data).decode(errors="ignore")
    visible = " ".join("".join(x if x.isprintable() else " " for x in text[:200]).split())
    return _cut(visible.lstrip("#>*`~-=|_ "), _OPENING_CHARACTERS).rstrip(" ,;:")


def _capitalized(title: str, language: str) -> str:
    if title[1:2].isupper():  # as in "iPhone" or "μM"
        return title
    initial = "İ" if language == TURKISH and title[:1] == "i" else title[:1].title()
    return initial + title[1:]


def _spelled(analysis: Analysis, keywords: np.ndarray) -> pa.ListArray:
    is_keyword = keywords >= 0
    chosen, words = keywords[is_keyword], analysis.words
    ends = words.ends[chosen] - analysis.spellings.endings[analysis.word_spellings[chosen]]
    spelled = string_array(gather(analysis.texts.data, words.starts[chosen], ends))
    return list_array(spelled, offsets_of(is_keyword.sum(axis=1)))
