"""Joining the headings found in plain text to those that formats mark."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.structure.detection.detector import Detection, detect_headings
from hacseg.structure.headings import Headings, lone_top_headings
from hacseg.structure.learned.network import ANY_HEADING, TOP_HEADING, UPPER_HEADING
from hacseg.structure.titles import tidied
from hacseg.text.analysis import Analysis
from hacseg.text.blocks import list_offsets
from hacseg.text.buffers import number_array, sizes_of, strings_of
from hacseg.text.document import INPUT_SCHEMA, BlockKind

_MODEL_WEIGHT = 1.2  # beside the wording, which says less in an unfamiliar genre
_TOP_BIAS = 0.8  # F1 is best where a top-level heading needs less than even odds


def headings_in(batch: pa.RecordBatch) -> Detection | None:
    """The headings of the documents that have no blocks of their own."""
    plain = (sizes_of(list_offsets(batch["blocks"])) == 0).nonzero()[0]
    return detect_headings(strings_of(batch["text"]), plain) if len(plain) else None


def with_blocks(batch: pa.RecordBatch, detected: pa.ListArray) -> pa.RecordBatch:
    if batch["blocks"].null_count < len(batch):
        detected = pc.coalesce(detected, batch["blocks"])
    return batch.set_column(INPUT_SCHEMA.get_field_index("blocks"), "blocks", detected)


def nest_bare_headings(
    detection: Detection, analysis: Analysis, probabilities: np.ndarray | None
) -> None:
    """Give levels, in both `detection` and `analysis`, to the headings that all look alike.

    The detector judges a heading's wording, and the proximity model the text on both sides.
    """
    if not len(detection.bare):
        return
    blocks = analysis.blocks
    documents = np.repeat(np.arange(len(blocks.offsets) - 1), sizes_of(detection.offsets))
    places = np.arange(len(documents)) + (blocks.offsets - detection.offsets)[documents]
    logits, is_third = detection.top_logits, False
    if probabilities is not None:
        starts = blocks.starts[places[detection.bare]]
        gaps = probabilities[analysis.units.starts.searchsorted(starts, side="right") - 1]
        top = (gaps[:, TOP_HEADING] + 1e-4) / (gaps[:, ANY_HEADING] - gaps[:, TOP_HEADING] + 1e-4)
        logits = logits + _MODEL_WEIGHT * np.log(top) + _TOP_BIAS
        is_third = 2 * gaps[:, UPPER_HEADING] < gaps[:, ANY_HEADING]
    is_first = np.diff(documents[detection.bare], prepend=-1) > 0
    lowered = np.where((logits > 0) | is_first, 0, 1 + is_third)
    # The headings stacked under one move down with it.
    is_heading = detection.kinds == BlockKind.HEADING
    stacks = np.cumsum(~is_heading)
    by_stack = np.zeros(stacks[-1] + 1, np.int8)
    by_stack[stacks[detection.bare]] = lowered
    detection.levels[:] += by_stack[stacks] * is_heading
    blocks.levels[places] = detection.levels


def document_titles(
    batch: pa.RecordBatch, analysis: Analysis, headings: Headings, detection: Detection | None
) -> pa.StringArray:
    """The title that a file states, else its title line, else a heading that spans it all."""
    titles = batch["_properties"].flatten()[0]
    if len(headings.units):
        blocks = lone_top_headings(headings, analysis.units.offsets)
        written = batch["blocks"].flatten().field("title").take(number_array(blocks, blocks >= 0))
        titles = pc.coalesce(titles, written)
    if detection:
        titles = pc.coalesce(titles, detection.document_titles)
    is_none = titles.null_count == len(titles)
    return titles if is_none else pc.if_else(titles.is_valid(), tidied(titles), titles)
