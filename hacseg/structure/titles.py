"""A title for every section: the author's, a stock heading, or the section's best phrase.

A title depends only on its own top-level section and on the document's title. An edit therefore
renames nothing far away, and two top-level sections may have the same title.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.structure.keywords import (
    count_section_terms,
    find_keywords,
    spelled_keywords,
)
from hacseg.structure.outline import Sections
from hacseg.structure.phrases import find_phrases
from hacseg.structure.stock_headings import FRONT_MATTER, best_stock_headings
from hacseg.structure.title_choice import Options, choose_titles
from hacseg.structure.windows import INFERRED, Windows, section_windows
from hacseg.structure.wording import Wording, read_wording, without_markup
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import (
    Strings,
    number_array,
    sizes_of,
    string_array,
    string_offsets,
    strings_of,
    text_array,
)
from hacseg.text.languages import ENGLISH, TURKISH
from hacseg.text.tags import ARTICLE, AUXILIARY, FINITE, OBLIQUE, SUBJECT, TO, WE
from hacseg.text.title_model import title_model

LONGEST_TITLE = 300  # characters; a title is repeated in the heading path of all below it
_OPENING_BYTES, _OPENING_CHARACTERS = 2000, 30  # of a section with no usable word
_FRONT_MATTER_WORDS, _FRONT_MATTER_GRAMMAR = 200, 0.1  # the most words, and share of these:
_GRAMMAR = [ARTICLE, SUBJECT, WE, TO, AUXILIARY, FINITE]
_LAST_RESORTS = ("Untitled", "Continued", "Further text")


def name_sections(
    analysis: Analysis, sections: Sections, blocks: pa.ListArray, document_titles: pa.StringArray
) -> tuple[pa.StringArray, pa.ListArray]:
    """Each section's title and keywords. `blocks` is the input column, with authors' titles."""
    model, wording = title_model(analysis.language), read_wording(analysis, sections)
    windows = section_windows(analysis, wording, sections)
    bags = count_section_terms(wording, windows)
    keywords = find_keywords(analysis, wording, bags, windows, model)
    is_inferred = sections.heading_blocks == INFERRED
    inferred = is_inferred.nonzero()[0]
    headings, scores = best_stock_headings(analysis, bags, windows, inferred, model.stock)
    if analysis.language == ENGLISH and len(inferred) < len(is_inferred):
        front_matter = _front_matter(wording, sections, windows)
        headings[front_matter], scores[front_matter] = FRONT_MATTER, np.inf
    known = model.heading_words.phrases
    phrases = find_phrases(analysis, wording, keywords, windows, is_inferred, known)
    is_noun = wording.classes[keywords.words] <= OBLIQUE if len(wording.classes) else False
    options = Options(headings, scores, phrases, np.where(is_noun, keywords.words, -1))
    given = _given_titles(sections, blocks, document_titles)
    chosen = choose_titles(analysis, sections, windows, options, given, model)
    titles = _finished(chosen, inferred, analysis, sections, document_titles)
    return titles, spelled_keywords(analysis, wording, keywords.words)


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


def _front_matter(wording: Wording, sections: Sections, windows: Windows) -> list[int]:
    """Title pages and mastheads: a few words, hardly in sentences, before the first heading."""
    firsts, ends = windows.firsts, windows.ends
    openers = sections.offsets[:-1][sizes_of(sections.offsets) > 1]
    is_short = ends[openers] - firsts[openers] <= _FRONT_MATTER_WORDS
    blocks = sections.heading_blocks
    return [
        section
        for section in openers[
            is_short & (blocks[openers] == INFERRED) & (blocks[openers + 1] >= 0)
        ]
        if np.count_nonzero(np.isin(wording.classes[firsts[section] : ends[section]], _GRAMMAR))
        <= 1 + _FRONT_MATTER_GRAMMAR * (ends[section] - firsts[section])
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
    titles = string_array(chosen)
    finished: dict[int, str] = {}
    for section in unfinished.tolist():
        title = titles[section].as_py()
        if not title:
            document = sections.offsets.searchsorted(section, "right") - 1
            taken = [finished.get(x) or titles[x].as_py() for x in _family(sections, section)]
            taken.append(document_titles[document].as_py())
            title = first_free([_opening(analysis, sections, section)], taken)
        finished[section] = _capitalized(title, language)
    rows = np.arange(len(titles))
    rows[unfinished] = len(titles) + np.arange(len(unfinished))
    return pa.concat_arrays([titles, text_array(list(finished.values()))]).take(number_array(rows))


def _family(sections: Sections, section: int) -> Iterator[int]:
    """A section's parent and children."""
    if sections.parents[section] >= 0:
        yield int(sections.parents[section])
    for later in range(section + 1, len(sections.parents)):
        if sections.levels[later] <= sections.levels[section]:
            return
        if sections.parents[later] == section:
            yield later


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
