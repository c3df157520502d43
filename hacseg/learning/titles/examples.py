"""The authors' sections, analysed as in use, beside the words of their headings."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hacseg.learning.labelled import Labelled
from hacseg.settings import Settings
from hacseg.structure.keywords import Bags, count_section_terms
from hacseg.structure.outline import Sections
from hacseg.structure.windows import INFERRED, Windows, section_windows
from hacseg.structure.wording import Wording, read_wording
from hacseg.text import tags
from hacseg.text.analysis import Analysis, analyse
from hacseg.text.batches import conformed
from hacseg.text.buffers import offsets_of, sizes_of
from hacseg.text.forms import Forms, word_forms
from hacseg.text.hashing import KeyTable
from hacseg.text.idf import Idf
from hacseg.text.inputs import as_document, batch_of
from hacseg.text.words import spelling_lines

_NUMBERING = re.compile(r"^\W*(?:(?:\d+|[A-Z]|[ivxIVX]+)[.):]\s*)*(?:\d+\s+)?")
_PAIRING = np.uint64(0x9E3779B97F4A7C15)


class Examples(NamedTuple):
    analysis: Analysis
    forms: Forms  # per spelling
    idf: np.ndarray  # per spelling
    wording: Wording
    windows: Windows  # this and the next three are per section
    titles: list[str]
    importance: np.ndarray
    bags: Bags
    headings: Analysis  # each title as a document

    @property
    def bag_sections(self) -> np.ndarray:
        return np.arange(len(self.titles)).repeat(sizes_of(self.bags.offsets))

    @property
    def bag_words(self) -> np.ndarray:
        return self.bags.words[: self.bags.offsets[-1]]

    @property
    def bag_spellings(self) -> np.ndarray:
        return self.analysis.word_spellings[self.bag_words]

    def heading_stems(self) -> tuple[np.ndarray, np.ndarray]:
        """The section and key of each distinct stem in a heading, function words aside."""
        sections, spellings = self._heading_spellings()
        stems = self.analysis.spellings.stem_keys[spellings]
        firsts = np.unique(paired(sections, stems), return_index=True)[1]
        return sections[firsts], stems[firsts]

    def has_stem(self, sections: np.ndarray, spellings: np.ndarray) -> np.ndarray:
        """Whether each section's heading holds the stem of the spelling beside it."""
        stems = self.analysis.spellings.stem_keys[spellings]
        return _are_among(paired(sections, stems), paired(*self.heading_stems()))

    def has_word(self, sections: np.ndarray, spellings: np.ndarray) -> np.ndarray:
        holders, held = self._heading_spellings()
        keys = self.forms.keys
        return _are_among(paired(sections, keys[spellings]), paired(holders, keys[held]))

    def _heading_spellings(self) -> tuple[np.ndarray, np.ndarray]:
        spellings = self.headings.word_spellings
        sections = np.arange(len(self.titles)).repeat(sizes_of(self.headings.words.offsets))
        is_kept = self.forms.classes[spellings] >= tags.UNKNOWN
        return sections[is_kept], spellings[is_kept]


def paired(sections: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return keys + sections.astype(np.uint64) * _PAIRING


def read_examples(
    documents: list[tuple[Labelled, float]], language: str, has_lexicon: bool = True
) -> Examples:
    """From documents with their importance. Without a lexicon, most open words are unknown."""
    idf = Idf()  # a vocabulary of their own
    texts = _analysed([document.units for document, _ in documents], language, idf)
    sections, titles = _sections([document for document, _ in documents], texts)
    headings = _analysed([[title or "-"] for title in titles], language, idf)
    forms = _forms([texts, headings], language)
    if not has_lexicon:
        forms = forms._replace(classes=_as_guessed(forms))
    spellings = headings.spellings._replace(classes=forms.classes)
    analysis = texts._replace(spellings=spellings)
    wording = read_wording(analysis, sections)
    windows = section_windows(analysis, wording, sections)
    return Examples(
        analysis,
        forms,
        idf.weights(spellings.stem_keys[: len(forms.keys)], language),
        wording,
        windows,
        titles,
        np.array([importance for _, importance in documents])[windows.documents],
        count_section_terms(wording, windows),
        headings,
    )


def _analysed(texts: list[list[str]], language: str, idf: Idf) -> Analysis:
    batch: pa.RecordBatch = batch_of([as_document(units, Settings()) for units in texts])
    return analyse(conformed(batch), language, idf, "auto")


def _sections(documents: list[Labelled], analysis: Analysis) -> tuple[Sections, list[str]]:
    """Only as much of `Sections` as `section_windows` reads."""
    rows, titles, counts = [], [], []
    for document, first, last in zip(
        documents, analysis.units.offsets, analysis.units.offsets[1:], strict=False
    ):
        headings = document.headings if last - first == len(document.units) else []
        for index, (start, level, title) in enumerate(headings):
            ends = (later.start for later in headings[index + 1 :] if later.level <= level)
            rows.append(
                (first + start, first + next(ends, last - first), level, level - 2, INFERRED)
            )
            titles.append(_NUMBERING.sub("", title or "").strip())
        counts.append(len(headings))
    return Sections(offsets_of(np.array(counts)), *np.array(rows, np.int32).T.copy()), titles


def _forms(analyses: list[Analysis], language: str) -> Forms:
    """Of every spelling, in order. The analyses share a vocabulary, which they filled in turn."""
    lines, known = "", 0
    for analysis in analyses:
        numbers, firsts = np.unique(analysis.word_spellings, return_index=True)
        lines += spelling_lines(analysis.texts, analysis.words, firsts[numbers >= known])
        known = max(known, numbers[-1] + 1)
    return word_forms(lines, language)


def _as_guessed(forms: Forms) -> np.ndarray:
    """Classes as rough as endings give: a third of them are known."""
    is_missed = (forms.classes >= tags.ADVERB) & (forms.keys % np.uint64(3) > 0)
    is_missed |= np.isin(forms.classes, [tags.NOUN, tags.PARTICIPLE, tags.GERUND, tags.VERB])
    is_listed = np.isin(forms.classes, [tags.ARTICLE, tags.OF, tags.AND])
    known = np.where(is_listed | (forms.classes >= tags.FINITE), forms.classes, tags.CLOSED)
    return np.where(is_missed, tags.UNKNOWN, known).astype(np.uint8)


def _are_among(keys: np.ndarray, others: np.ndarray) -> np.ndarray:
    return KeyTable(others).find(keys) >= 0
