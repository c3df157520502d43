"""A batch with its tree cut into titled sections: all that tables and chunks are made from."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hacseg.settings import Settings
from hacseg.structure.cuts import Clustering, cut_ranks
from hacseg.structure.headings import Headings, heading_tiers
from hacseg.structure.ids import section_ids
from hacseg.structure.outline import OPENING_TEXT, Sections, leaves_of, nest_sections
from hacseg.structure.titles import name_sections
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import list_array, number_array, offsets_of, text_array
from hacseg.text.hashing import hash_strings


class StructuredBatch(NamedTuple):
    analysis: Analysis
    clustering: Clustering
    strengths: np.ndarray  # per gap, from 0 to 1; 1 at an author's heading
    sections: Sections
    leaves: np.ndarray  # the sections that are segments
    document_keys: np.ndarray  # per document, the key of its id
    document_titles: pa.StringArray  # per document; null where it has none
    ids: pa.StringArray  # this and the rest are per section
    titles: pa.StringArray
    keywords: pa.ListArray
    detected_blocks: pa.ListArray | None = None  # per document, where its text showed headings

    def heading_paths(self) -> pa.ListArray:
        """Each section's ancestors' titles, then its own."""
        offsets = offsets_of(self.sections.levels)
        path = np.empty(offsets[-1], np.int32)
        ancestors, places = np.arange(len(offsets) - 1), offsets[1:] - 1
        while len(ancestors):
            path[places] = ancestors
            ancestors = self.sections.parents[ancestors]
            ancestors, places = ancestors[ancestors >= 0], places[ancestors >= 0] - 1
        return list_array(self.titles.take(number_array(path)), offsets)


def outline_batch(
    batch: pa.RecordBatch,
    analysis: Analysis,
    clustering: Clustering,
    headings: Headings,
    settings: Settings,
    document_titles: pa.StringArray,
) -> StructuredBatch:
    units = analysis.units
    author_tiers = heading_tiers(headings, units.offsets)
    ranks = cut_ranks(clustering, analysis, author_tiers, settings)
    sections = nest_sections(units.offsets, ranks, headings, settings.max_levels)
    leaves = leaves_of(sections)
    titles, keywords = name_sections(analysis, sections, batch["blocks"], document_titles)
    if (is_untitled := sections.heading_blocks == OPENING_TEXT).any():
        rows = np.where(is_untitled, len(titles), np.arange(len(titles)))
        titles = pa.concat_arrays([titles, text_array([""])]).take(number_array(rows))
    document_keys = hash_strings(batch["doc_id"])
    return StructuredBatch(
        analysis,
        clustering,
        np.where(author_tiers > 0, 1, np.round(1 - clustering.merges.proximities, 9)),
        sections,
        leaves,
        document_keys,
        document_titles,
        section_ids(document_keys, sections, leaves, analysis.texts, units),
        titles,
        keywords,
    )
