"""A batch's words as keywords and titles see them: without markup, and with what joins them."""

import re
from typing import NamedTuple

import numpy as np

from hacseg.compiled import in_place
from hacseg.structure.outline import Sections
from hacseg.text.analysis import Analysis
from hacseg.text.buffers import looked_up
from hacseg.text.characters import skip_space
from hacseg.text.document import BlockKind
from hacseg.text.hashing import KeyTable, hash_spans
from hacseg.text.tags import CLASSES, CLOSED, NAME, UNKNOWN

# What follows a word. The numbers go on from the word classes, as both are a phrase's context.
SPACE, GLUE, COMMA, COLON, DIGIT, BRACKET, STOP = range(CLASSES, CLASSES + 7)
CONTEXTS = STOP + 1

_MARKUP = re.compile(
    rb"</?[A-Za-z][\w:.-]*(?:\s[^<>]{0,1000})?/?>|<!--[^>]{0,1000}>"  # a tag or a comment
    rb"|(?<=:)//[^\s<>]*"  # the rest of a URL
    rb"|\](?:\([^\s()]*|\{[^{}\n]{0,200}\})"  # a Markdown link's target, or attributes
    rb"|\{(?:[{%<#.:][^{}\n]{0,200}|[a-z]{1,20})\}"  # a template's tag, or a note such as {laugh}
)
_OPENS_MARKUP, _SLASH = np.isin(np.arange(256), list(b"</]{")), ord("/")
_BLANK, _TAB, _HYPHEN, _APOSTROPHE, _S, _PERIOD, _COLON = b" \t-'s.:"
_LONGEST_LABEL = 4  # words
_THREE_BYTES = 0xE0  # such letters belong to scripts that set no space beside a number
_CURLY_APOSTROPHE_END = "’".encode()[-1]


_JOINTS = np.full(256, STOP, np.uint8)  # by the byte after a word, or after its space
_JOINTS[list(b",;")], _JOINTS[list(b":")] = COMMA, COLON
_JOINTS[list(b"0123456789")], _JOINTS[list(b"()[]\"'")] = DIGIT, BRACKET
_PLAIN_JOINTS = np.where(np.arange(256) == _BLANK, np.uint8(SPACE), _JOINTS)
# Next to these, a word is part of an address, an identifier, an entity or a measure.
_UNFIT_AFTER, _UNFIT_BEFORE = np.zeros((2, 256), np.bool_)
_UNFIT_AFTER[list(b"./_@\\&=<$#%0123456789")] = True
_UNFIT_BEFORE[list(b"/_@\\=")] = True


class Wording(NamedTuple):
    """Per word."""

    terms: np.ndarray  # -1 for a word that can be no keyword; from `term_count` on, it is in code
    classes: np.ndarray  # from `tags`, corrected by context
    joints: np.ndarray  # what stands between it and the next word
    term_count: int


def read_wording(analysis: Analysis, sections: Sections) -> Wording:
    words, spellings, term_count = analysis.words, analysis.spellings, len(analysis.terms.idf)
    terms = np.empty(len(words.starts), np.int32)
    classes, joints = np.empty((2, len(terms)), np.uint8)
    _classify(
        *analysis.texts,
        *words,
        analysis.word_spellings,
        spellings.classes,
        spellings.capitalized,
        analysis.terms.of_words,
        terms,
        classes,
        joints,
    )
    blocks = analysis.blocks
    if len(blocks.kinds) and (is_code := blocks.kinds == BlockKind.CODE).any():
        in_code = _words_within(analysis, blocks.starts[is_code], blocks.ends[is_code])
        terms[in_code[terms[in_code] >= 0]] += term_count
        classes[in_code] = CLOSED
    if spans := _markup_spans(analysis):
        in_markup = _words_within(analysis, *np.array(spans).T)
        terms[in_markup], classes[in_markup] = -1, CLOSED
    if len(speakers := _speakers(analysis, sections)):
        terms[speakers], classes[speakers] = -1, CLOSED
    return Wording(terms, classes, joints, term_count)


def without_markup(text: bytes) -> bytes:
    return _MARKUP.sub(b" ", re.sub(rb"\w{1,20}://\S*", b" ", text))


def _markup_spans(analysis: Analysis) -> list[tuple[int, int]]:
    """The bytes of tags and URLs. The regular expression is tried only where one could start."""
    data, offsets = analysis.texts
    starts = looked_up(_OPENS_MARKUP, data).nonzero()[0]
    if not len(starts):
        return []
    following = data[starts + 1]
    starts = starts[(following > _BLANK) & ((data[starts] != _SLASH) | (following == _SLASH))]
    limits = offsets[offsets.searchsorted(starts, "right")]
    spans, end, text = [], 0, data.data
    for start, limit in zip(starts.tolist(), limits.tolist(), strict=True):
        if start >= end and (match := _MARKUP.match(text, start, limit)):
            end = match.end()
            spans.append((start, end))
    return spans


def _speakers(analysis: Analysis, sections: Sections) -> np.ndarray:
    """The words of labels such as "Host:" that open several units of one top-level section."""
    units, words = analysis.units, analysis.words
    colons = np.empty(len(units.start_chars), np.int32)
    if _find_labels(analysis.texts.data, units.starts, units.words, words.starts, colons) < 2:
        return colons[:0]
    labelled = (colons > 0).nonzero()[0]
    tops = sections.start_units[sections.levels == 1].searchsorted(labelled, "right")
    starts = words.starts[units.words[labelled]]
    keys = hash_spans(analysis.texts.data, starts, colons[labelled])
    numbers = KeyTable().add(keys + tops.astype(np.uint64))[0]
    repeats = np.bincount(numbers)[numbers] > 1
    return _words_within(analysis, starts[repeats], colons[labelled[repeats]])


@in_place
def _find_labels(
    data: np.ndarray,
    unit_starts: np.ndarray,
    unit_words: np.ndarray,
    word_starts: np.ndarray,
    colons: np.ndarray,
) -> int:
    """Write the byte of each unit's colon, if it follows the first few words, else 0."""
    count = 0
    for unit in range(len(colons)):
        colons[unit], first, last = 0, unit_words[unit], unit_words[unit + 1]
        if first < last:
            beyond = first + _LONGEST_LABEL
            end = word_starts[beyond] if beyond < last else unit_starts[unit + 1]
            for position in range(word_starts[first], end):
                if data[position] == _COLON:
                    colons[unit], count = position, count + 1
                    break
    return count


def _words_within(analysis: Analysis, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    firsts = analysis.words.starts.searchsorted(starts.astype(np.int32))
    counts = analysis.words.starts.searchsorted(ends.astype(np.int32)) - firsts
    return np.repeat(firsts - counts.cumsum() + counts, counts) + np.arange(counts.sum())


@in_place
def _classify(
    data: np.ndarray,
    documents: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    offsets: np.ndarray,
    word_spellings: np.ndarray,
    spelling_classes: np.ndarray,
    capitalized: np.ndarray,
    word_terms: np.ndarray,
    terms: np.ndarray,
    classes: np.ndarray,
    joints: np.ndarray,
) -> None:
    """Fill `terms`, `classes` and `joints`. Most gaps are a space, or one sign and a space."""
    for document in range(len(offsets) - 1):
        joint, last = np.uint8(STOP), np.uint64(offsets[document + 1])
        text_start = np.uint64(documents[document])
        for word in range(np.uint64(offsets[document]), last):
            spelling, end = np.uint64(word_spellings[word]), np.uint64(ends[word])
            kind, before, term = spelling_classes[spelling], joint, word_terms[word]
            is_last = word + np.uint64(1) == last
            following = np.uint64(
                documents[document + 1] if is_last else starts[word + np.uint64(1)]
            )
            gap, after = np.int64(following - end), data[end]
            joint, is_unfit = _PLAIN_JOINTS[after], _UNFIT_BEFORE[after]
            if (gap != 1 + (after > _BLANK)) | (data[following - np.uint64(1)] != _BLANK) | is_last:
                after = data[end] if gap > 0 else _BLANK
                joint = _JOINTS[data[end + np.uint64(after == _BLANK and gap > 1)]]
                is_apostrophe = (gap == 1 and after == _APOSTROPHE) or (
                    gap == 3 and data[end + np.uint64(2)] == _CURLY_APOSTROPHE_END
                )
                if is_last:
                    joint = np.uint8(STOP)
                elif gap < 0:  # overlapping pairs of letters
                    other = spelling_classes[word_spellings[word + np.uint64(1)]]
                    joint = np.uint8(GLUE if min(kind, other) >= UNKNOWN else SPACE)
                elif gap == 1 and after == _HYPHEN:
                    joint = np.uint8(GLUE)
                elif is_apostrophe and kind >= UNKNOWN:
                    joint = np.uint8(GLUE if data[following] == _S else STOP)
                elif is_apostrophe or (gap == 1 and after == _BLANK):
                    joint = np.uint8(SPACE)
                elif after <= _BLANK and after != _TAB:
                    # A sentence may go on after a line break. A list's next item has a capital.
                    reached, breaks, _ = skip_space(data, np.int64(end), np.int64(following))
                    is_item = capitalized[word_spellings[word + np.uint64(1)]]
                    if reached - np.int64(end) == gap and breaks == 1 and not is_item:
                        joint = np.uint8(SPACE)
                is_unfit = _UNFIT_BEFORE[after] or (after == _PERIOD and gap == 1 and not is_last)
            start = np.uint64(starts[word])
            is_first = start == text_start
            is_unfit |= _UNFIT_AFTER[data[start - np.uint64(not is_first)]]
            kind = np.uint8(CLOSED) if is_unfit & (data[start] < _THREE_BYTES) else kind
            names = kind >= UNKNOWN
            terms[word] = term | np.int32(names - 1)  # -1 without a branch
            classes[word] = NAME if names & capitalized[spelling] & (before == SPACE) else kind
            joints[word] = joint
