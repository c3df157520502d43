"""Candidate titles: the noun phrases around a section's keywords, each with its features."""

from typing import Any, NamedTuple

import numpy as np

from hacseg.compiled import in_place, inlined
from hacseg.structure.keywords import KEYWORDS, Keywords
from hacseg.structure.windows import SIZE_BUCKETS, Windows
from hacseg.structure.wording import CONTEXTS, GLUE, SPACE, STOP, Wording
from hacseg.text import tags
from hacseg.text.analysis import Analysis
from hacseg.text.tags import CLASSES

MOST_WORDS = 5  # a hyphenated word counts as one
PHRASE_SLOTS, PHRASE_BUCKETS = 1 << 18, 16
PHRASE_MULTIPLIER = 0x100000001B3  # a phrase's key is a polynomial in its stems' keys
_MOST_CANDIDATES, _PER_WORD, _SEEN_SLOTS = 40, 3, 256
_OCCURRENCES = 3  # of each keyword
_BYSTANDER = 0.5  # turns the naming weight of a word that is no keyword into rough odds
_SEARCHED, _REACH, _MOST_PIECES = 250, 3, 9  # words: of a section, before a keyword, of a phrase

# A phrase is what this automaton accepts. Its states from _NOUN on are final.
_DEAD, _START, _LINK, _AND, _MODIFIER, _NOUN, _PLURAL, _GERUND = range(8)
_NOUNS = {tags.UNKNOWN: _NOUN, tags.NAME: _NOUN, tags.NOUN: _NOUN, tags.PLURAL: _PLURAL}
_MODIFIERS = {tags.ADJECTIVE: _MODIFIER, tags.PARTICIPLE: _MODIFIER}
_LINKS = {tags.OF: _LINK, tags.AND: _AND, tags.PREPOSITION: _LINK, tags.TO: _LINK}
_MOVES = {
    _START: {**_NOUNS, **_MODIFIERS, tags.GERUND: _GERUND, tags.VERB: _NOUN},
    _LINK: {**_NOUNS, **_MODIFIERS, tags.GERUND: _NOUN, tags.ARTICLE: _LINK, tags.OBLIQUE: _NOUN},
    _AND: {**_NOUNS, tags.ADJECTIVE: _MODIFIER},
    _MODIFIER: {**_NOUNS, tags.ADJECTIVE: _MODIFIER, tags.GERUND: _NOUN, tags.VERB: _NOUN},
    _NOUN: {**_NOUNS, **_LINKS, tags.GERUND: _PLURAL, tags.VERB: _PLURAL, tags.OBLIQUE: _NOUN},
    _PLURAL: _LINKS,
    _GERUND: {**_NOUNS, **_MODIFIERS, tags.ARTICLE: _LINK, tags.AND: _AND},
}
_MOVES[_LINK][tags.YOUR] = _MOVES[_GERUND][tags.YOUR] = _LINK
_TRANSITIONS = np.array(
    [[_MOVES.get(state, {}).get(kind, _DEAD) for kind in range(CLASSES)] for state in range(8)],
    np.uint8,
)
# By its last piece: "e-mail" is a noun, and "well-known" or "Newton's" an adjective.
_CLASS_WHEN_GLUED = np.array(
    [kind if kind in _NOUNS else tags.ADJECTIVE for kind in range(CLASSES)]
)
_LINK_KINDS = np.zeros(CLASSES, np.uint8)
_LINK_KINDS[[tags.OF, tags.AND, tags.PREPOSITION, tags.TO]] = 1, 2, 3, 3

# A word's neighbours may show that it is a verb, or only a piece of a name.
_DETERMINERS = [tags.ARTICLE, tags.DETERMINER, tags.YOUR]
_CAN_START = np.ones((CONTEXTS, CLASSES), np.bool_)  # by what precedes, and the first word
_CAN_START[:, tags.VERB] = False
_CAN_START[[*_DETERMINERS, tags.OF, tags.PREPOSITION], tags.VERB] = True
_CAN_START[[tags.SUBJECT, tags.WE, GLUE]] = False
_CAN_START[tags.SUBJECT, tags.NAME] = True
_CAN_START[tags.NAME, tags.NAME] = _CAN_START[tags.AUXILIARY, tags.GERUND] = False
_CAN_START[[tags.AUXILIARY, tags.NOUN, tags.PLURAL, tags.NAME, tags.ADVERB], tags.PARTICIPLE] = (
    False
)
_CAN_END = np.ones((CLASSES, CONTEXTS), np.bool_)  # by the last word, and what follows
_CAN_END[:, _DETERMINERS] = _CAN_END[tags.NAME, tags.NAME] = False
_CAN_END[[tags.NAME, tags.UNKNOWN], tags.ARTICLE] = True
_CAN_END[[tags.VERB, tags.GERUND], :CLASSES] = False
_CAN_END[[[tags.VERB], [tags.GERUND]], [tags.OF, tags.AND, tags.AUXILIARY, tags.FINITE]] = True
_CAN_END[tags.GERUND, [tags.SUBJECT, tags.WE, tags.PREPOSITION]] = True
# After a link, a noun that the text goes on with is cut short: "ice for billions" of years.
_CAN_END_LINKED = _CAN_END.copy()
_CAN_END_LINKED[:, [tags.OF, tags.NOUN, tags.NAME, tags.PLURAL, tags.UNKNOWN]] = False
_CAN_END_LINKED[tags.UNKNOWN, tags.UNKNOWN] = True

_ODDS_BUCKETS, _POSITIONS = 64, 12
_POSITION_BUCKETS = np.array([0, 1, 2, 4, 7, 11, 17, 26, 40, 70, 130]).searchsorted(
    np.arange(_SEARCHED)
)
FEATURE_SIZES = {
    "relevance": _ODDS_BUCKETS,
    "length and link": 4 * (MOST_WORDS + 1),
    "before and first word": CONTEXTS * CLASSES,
    "last word and after": CLASSES * CONTEXTS,
    "first and last word": 2 * CLASSES * CLASSES,
    "position": 2 * _POSITIONS,
    "repeats and length": 4 * (MOST_WORDS + 1),
    "last word's weight": 2 * _ODDS_BUCKETS,
    "weakest word's weight": 2 * _ODDS_BUCKETS,
    "in known headings": 2 * PHRASE_BUCKETS,
    "section's size": 2 * SIZE_BUCKETS,
    "keywords held": 2 * 2**KEYWORDS,
}
# For features whose values are in order: how far apart the weights of neighbouring values lie.
ORDERED_FEATURES = {"relevance": 1, "last word's weight": 2, "weakest word's weight": 2}
FEATURE_OFFSETS = np.cumsum([0, *FEATURE_SIZES.values()])  # of each feature's weights
FEATURES = len(FEATURE_SIZES)
# Odds go into four buckets an octave, by the exponent and two more bits of their float32.
_LOWEST_ODDS_BITS = int(np.float32(2**-14).view(np.int32) >> 21)


class Candidates(NamedTuple):
    """Section `s` has the candidates `offsets[s]:offsets[s + 1]`."""

    offsets: np.ndarray
    spans: np.ndarray  # (candidates, 2): the first word and the last
    features: np.ndarray  # (candidates, FEATURES)


def find_phrases(
    analysis: Analysis,
    wording: Wording,
    keywords: Keywords,
    windows: Windows,
    wanted: np.ndarray,
    known_phrases: np.ndarray,
) -> Candidates:
    """The candidates of those sections for which `wanted` is true."""
    firsts, ends = windows.firsts, np.where(wanted, windows.ends, windows.firsts)
    capacity = int(np.minimum(_PER_WORD * (ends - firsts), _MOST_CANDIDATES).sum()) + 1
    candidates = Candidates(
        np.zeros(len(firsts) + 1, np.int64),
        np.empty((capacity, 2), np.int32),
        np.empty((capacity, FEATURES), np.int16),
    )
    _enumerate(
        wording.terms,
        wording.classes,
        wording.joints,
        analysis.word_spellings,
        analysis.spellings.naming_weights,
        analysis.spellings.stem_keys,
        *keywords,
        firsts,
        ends,
        windows.sizes,
        windows.voices,
        known_phrases,
        np.zeros(2 * wording.term_count + 1, np.uint8),
        np.zeros((_SEEN_SLOTS, 3), np.int64),
        *candidates,
    )
    return candidates


@in_place
def _enumerate(
    terms: np.ndarray,
    classes: np.ndarray,
    joints: np.ndarray,
    word_spellings: np.ndarray,
    naming_weights: np.ndarray,
    stem_keys: np.ndarray,
    keywords: np.ndarray,
    keyword_odds: np.ndarray,
    firsts: np.ndarray,
    ends: np.ndarray,
    sizes: np.ndarray,
    voices: np.ndarray,
    known_phrases: np.ndarray,
    ranks: np.ndarray,
    seen: np.ndarray,
    offsets: np.ndarray,
    spans: np.ndarray,
    features: np.ndarray,
) -> None:
    """Run the automaton from each word shortly before one of a keyword's first few uses.

    `ranks` gives each term, after -1, its keyword's place from 1. `seen` is a small hash table of
    a section's phrases: rows of key, uses and first word.
    """
    count = 0
    for section in range(len(firsts)):
        first: Any = np.int64(firsts[section])
        end: Any = np.int64(ends[section])
        most = count + min(_PER_WORD * (end - first), _MOST_CANDIDATES)
        for place in range(KEYWORDS):
            if keywords[section, place] >= 0:
                ranks[terms[keywords[section, place]] + 1] = place + 1
        unread = first
        uses: Any = 0  # a byte for each keyword
        for anchor in range(first, min(end, first + _SEARCHED)):
            rank: Any = np.int64(ranks[np.uint64(terms[np.uint64(anchor)] + 1)])
            if not rank or (uses >> 8 * rank) & 255 == _OCCURRENCES:
                continue
            uses += 1 << 8 * rank
            for start in range(max(unread, anchor - _REACH), anchor + 1):
                before = _context(classes, joints, start - 1, start - 1) if start > first else STOP
                state: Any = _START
                key: Any = 0
                length, link, held = 0, 0, 0
                nouns, relevance, weakest, opening = 0, 0.0, np.inf, 0
                for word in range(start, min(end, start + _MOST_PIECES)):
                    at = np.uint64(word)
                    kind: Any = np.int64(classes[at])
                    spelling = np.uint64(word_spellings[at])
                    key = key * PHRASE_MULTIPLIER + np.int64(stem_keys[spelling])
                    weight, rank = (
                        naming_weights[spelling, np.uint64(voices[section])],
                        np.int64(ranks[np.uint64(terms[at] + 1)]),
                    )
                    if terms[at] >= 0:
                        odds = keyword_odds[section, rank - 1] if rank else _BYSTANDER * weight
                        relevance += 0 if (held >> rank) & 1 and rank else odds / (1 + odds)
                        nouns, held, weakest = nouns + 1, held | 1 << rank, min(weakest, weight)
                    if joints[at] == GLUE:
                        continue
                    if word > start and joints[at - np.uint64(1)] == GLUE:
                        kind = _CLASS_WHEN_GLUED[kind]
                    if state == _START:
                        opening = kind
                        if not _CAN_START[before, kind]:
                            break
                    state, length = np.int64(_TRANSITIONS[state, kind]), length + 1
                    if state == _DEAD or length > MOST_WORDS or (link and _LINK_KINDS[kind]):
                        break
                    link += _LINK_KINDS[kind]
                    after = _context(classes, joints, word, word + 1) if word + 1 < end else STOP
                    is_linked = link > 0 or (opening == tags.GERUND and length > 1)
                    can_end = _CAN_END_LINKED[kind, after] if is_linked else _CAN_END[kind, after]
                    if state >= _NOUN and word >= anchor and can_end and count < most:
                        slot, stamp = (key >> 8) & (_SEEN_SLOTS - 1), key + section
                        if seen[slot, 0] != stamp:
                            seen[slot, 0], seen[slot, 1], seen[slot, 2] = stamp, -1, start - first
                        seen[slot, 1] = min(seen[slot, 1] + 1, 3)
                        is_long = np.int64(length > 1)
                        row = np.uint64(count)
                        spans[row, 0], spans[row, 1] = start, word
                        features[row, 0] = _odds_bucket(relevance / (nouns + 1.5))
                        features[row, 1] = 4 * length + link
                        features[row, 2] = CLASSES * before + opening
                        features[row, 3] = CONTEXTS * kind + after
                        features[row, 4] = 2 * (CLASSES * opening + kind) + is_long
                        features[row, 5] = 2 * _POSITION_BUCKETS[seen[slot, 2]] + is_long
                        features[row, 6] = 4 * length + seen[slot, 1]
                        features[row, 7] = 2 * _odds_bucket(np.float64(weight)) + is_long
                        features[row, 8] = 2 * _odds_bucket(weakest) + is_long
                        features[row, 9] = 2 * known_phrases[key & (PHRASE_SLOTS - 1)] + is_long
                        features[row, 10] = 2 * sizes[section] + is_long
                        features[row, 11] = held
                        count += 1
                    if joints[at] != SPACE:
                        break
            unread = anchor + 1
        for place in range(KEYWORDS):
            if keywords[section, place] >= 0:
                ranks[terms[keywords[section, place]] + 1] = 0
        offsets[section + 1] = count


@inlined
def _context(classes: np.ndarray, joints: np.ndarray, gap: int, neighbour: int) -> Any:
    """The neighbour's class, if only a space follows the word `gap`; else what does follow."""
    joint = joints[np.uint64(gap)]
    return np.int64(classes[np.uint64(neighbour)] if joint == SPACE else joint)


@inlined
def _odds_bucket(odds: float) -> int:
    bits: Any = np.float32(odds).view(np.int32) >> 21
    return min(max(bits - _LOWEST_ODDS_BITS, 0), _ODDS_BUCKETS - 1)
