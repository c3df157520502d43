"""From plain texts to the blocks that markup would have given them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hacseg.structure.detection.candidates import find_candidates
from hacseg.structure.detection.classifier import (
    DOCUMENT_TITLE,
    HEADING,
    TOP_LEVEL,
    Classifier,
    logits_of,
    shipped_classifier,
)
from hacseg.structure.detection.document_features import document_features
from hacseg.structure.detection.line_features import line_features
from hacseg.structure.detection.lines import EDGE, find_lines
from hacseg.structure.detection.outline_features import outline_features
from hacseg.structure.detection.remarks import without_remarks
from hacseg.structure.detection.sequences import with_missing_numbers
from hacseg.structure.detection.shapes import character_table
from hacseg.structure.detection.styles import levels_by_style
from hacseg.text.buffers import Strings, gather, number_array, string_array
from hacseg.text.document import BLOCK_TYPE, UNSPACED_PROSE, BlockKind
from hacseg.text.units import character_spans

THRESHOLD = -0.4  # F1 is best where a heading needs a little less than even odds
_HOPELESS = -3.0  # a logit; with no line above it, a text is spared the second network


class Candidates(NamedTuple):
    lines: np.ndarray
    rows: np.ndarray  # of `CANDIDATE`
    features: np.ndarray


class Detection(NamedTuple):
    """The blocks of the documents that have headings; `d` has `offsets[d]:offsets[d + 1]`."""

    offsets: np.ndarray
    starts: np.ndarray  # in characters
    kinds: np.ndarray
    levels: np.ndarray
    titles: pa.StringArray
    document_titles: pa.StringArray
    bare: np.ndarray  # the blocks of headings whose look gives no level, stacked ones aside
    top_logits: np.ndarray  # for each of those, whether it reads like a top-level heading

    def column(self) -> pa.ListArray:
        """As the input's `blocks` column, null where nothing was found."""
        numbers = map(number_array, (self.starts, self.kinds, self.levels.copy()))
        blocks = pa.StructArray.from_arrays([*numbers, self.titles], fields=list(BLOCK_TYPE))
        is_found = np.append(self.offsets[1:] > self.offsets[:-1], True)
        return pa.ListArray.from_arrays(number_array(self.offsets, is_found), blocks)


def candidates_in(texts: Strings, documents: np.ndarray) -> Candidates:
    table = character_table()
    lines = find_lines(texts, documents, table)
    rows = find_candidates(texts.data, lines, table)
    return Candidates(lines, rows, line_features(texts.data, lines, rows, table))


def classify(candidates: Candidates, classifier: Classifier) -> np.ndarray:
    """Each candidate's logits. Only documents with a promising line are looked at whole."""
    lines, rows, features = candidates
    logits = logits_of(classifier.by_line, features)
    documents = rows["document"]
    promising = documents[logits[:, HEADING] > _HOPELESS]
    if len(promising):
        chosen = np.bincount(promising, minlength=documents[-1] + 1)[documents] > 0
        own = logits[chosen]
        rows, layout = rows.compress(chosen), features[chosen]
        features = document_features(lines, rows, own[:, HEADING], layout)
        # The second network corrects the first.
        logits[chosen] = own + logits_of(classifier.by_document, features)
    return logits


def detect_headings(texts: Strings, documents: np.ndarray) -> Detection | None:
    """The headings of the given documents, if any has one."""
    candidates = candidates_in(texts, documents)
    if not len(candidates.rows):
        return None
    logits = classify(candidates, shipped_classifier())
    is_heading = logits[:, HEADING] > THRESHOLD
    if is_heading.any():
        is_heading = without_remarks(candidates.lines, candidates.rows, is_heading)
    if not is_heading.any():
        return None
    is_heading = with_missing_numbers(candidates.rows, logits[:, HEADING], is_heading)
    lines, headings = candidates.lines, candidates.rows.compress(is_heading)
    logits = logits[is_heading]
    is_stacked = np.append(False, headings["after"][:-1] == headings["first"][1:])
    is_title = (lines["blanks"][headings["first"]] == EDGE) & (logits[:, DOCUMENT_TITLE] > 0)
    levels = _levels(headings, is_stacked, is_title, logits[:, TOP_LEVEL] > 0)
    outline = outline_features(headings, candidates.features[is_heading])
    top_logits = logits_of(shipped_classifier().by_outline, outline)[:, 0]
    return _blocks(texts, lines, headings, levels, is_title, top_logits)


def _levels(
    headings: np.ndarray, is_stacked: np.ndarray, is_title: np.ndarray, tops: np.ndarray
) -> np.ndarray:
    """0 for a bare heading that a model must nest, and -1 for a title with no text of its own."""
    documents, levels = headings["document"], np.zeros(len(headings), np.int8)
    is_marked = (headings["mark"] > 0) | (headings["underline"] > 0)
    stands_apart = is_title & ~is_marked  # a bare title says nothing of what lies under it
    is_stacked = is_stacked & ~np.append(False, stands_apart[:-1])
    cues = 2 * is_marked + (headings["numbering"] > 0) + headings["is_capitals"]
    for document in np.flatnonzero(np.bincount(documents, cues) >= 2).tolist():
        start, end = documents.searchsorted((document, document + 1)).tolist()
        if (start := start + int(stands_apart[start])) < end:
            rows = slice(start, end)
            levels[rows] = levels_by_style(headings[rows], is_stacked[rows], tops[rows])
    # Of bare headings in a row, each lies under the one before.
    follows = is_stacked & (levels == 0)
    places = np.arange(len(levels))
    heads = np.maximum.accumulate(places * ~follows)
    levels[follows] = np.minimum(np.maximum(levels[heads], 1) + places - heads, 100)[follows]
    has_no_text = np.append(headings["after"][:-1] == headings["first"][1:], False)
    levels[stands_apart] = np.where(has_no_text, -1, 1)[stands_apart]
    return levels


def _blocks(
    texts: Strings,
    lines: np.ndarray,
    headings: np.ndarray,
    levels: np.ndarray,
    is_title: np.ndarray,
    top_logits: np.ndarray,
) -> Detection:
    """Up to three blocks a heading: the prose that opens its document, itself, and its prose."""
    documents, after = headings["document"], lines.take(headings["after"])
    is_first = np.append(True, documents[1:] != documents[:-1])
    opens_text = lines["blanks"][headings["first"]] == EDGE
    has_text = (after["length"] > 0) & np.append(
        headings["after"][:-1] != headings["first"][1:], True
    )
    text_starts = texts.offsets[documents]
    own_starts = np.where(opens_text, text_starts, lines["start"][headings["first"]])
    is_kept = np.array([is_first & ~opens_text, np.ones(len(levels), bool), has_text]).T.ravel()
    owners, parts = np.divmod(np.flatnonzero(is_kept), 3)
    is_own = parts == 1
    starts = np.array([text_starts, own_starts, after["start"]], np.int32)[parts, owners]
    offsets = documents[owners].searchsorted(np.arange(len(texts.offsets))).astype(np.int32)
    is_heading = is_own & (levels >= 0)[owners]
    kinds = np.where(is_heading, int(BlockKind.HEADING), is_own * int(BlockKind.HIDDEN))
    prose_levels = (headings["spacing"] == 0) * UNSPACED_PROSE
    titles = string_array(gather(texts.data, headings["title_start"], headings["title_end"]))
    if (headings["after"] - headings["first"] > 1).any():
        titles = pc.replace_substring_regex(titles, r"\s*[\r\n]\s*", " ")
    title_rows = np.full(len(offsets) - 1, -1)
    title_rows[documents[is_title]] = np.flatnonzero(is_title)
    return Detection(
        offsets,
        character_spans(texts.data, np.append(starts, starts[-1]), offsets)[0],
        kinds.astype(np.int8),
        np.where(is_own, np.maximum(levels, 1)[owners], prose_levels[owners]).astype(np.int8),
        titles.take(number_array(owners, is_heading)),
        titles.take(number_array(title_rows, title_rows >= 0)),
        np.flatnonzero(is_own)[levels == 0],
        top_logits[levels == 0],
    )
