"""What keywords and titles read of each section: its first words, its size and its place."""

from typing import NamedTuple

import numpy as np

from hacseg.structure.outline import Sections
from hacseg.structure.wording import Wording
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import sizes_of
from hacseg.text.document import BlockKind
from hacseg.text.tags import WE, YOUR
from hacseg.text.title_model import VOICES

INFERRED = -1  # in `Sections.heading_blocks`
WORDS_READ = 600  # of each section
_SIZE_EDGES = np.array([25, 50, 90, 150, 250, 400, WORDS_READ])
SIZE_BUCKETS = len(_SIZE_EDGES) + 1
SITUATIONS = SIZE_BUCKETS * VOICES * 4
_WORDS_PER_ADDRESS = 100  # with a "we" or "you" this often, a text addresses its reader


class Windows(NamedTuple):
    """Per section. Its words `firsts[s]:ends[s]` are read."""

    firsts: np.ndarray
    ends: np.ndarray
    documents: np.ndarray
    sizes: np.ndarray  # as a bucket
    voices: np.ndarray  # 1 if it addresses its reader
    situations: np.ndarray  # the last two, whether it is nested, and whether it opens its document


def section_windows(analysis: Analysis, wording: Wording, sections: Sections) -> Windows:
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
    sizes = _SIZE_EDGES.searchsorted(ends - firsts, "right")
    addresses = ((wording.classes == WE) | (wording.classes == YOUR)).nonzero()[0]
    counts = addresses.searchsorted(ends) - addresses.searchsorted(firsts)
    voices = (counts * _WORDS_PER_ADDRESS > ends - firsts).astype(np.intp)
    opens = sections.start_units == units.offsets[documents]
    situations = 4 * (VOICES * sizes + voices) + 2 * (sections.parents >= 0) + opens
    return Windows(firsts, ends, documents, sizes, voices, situations)
