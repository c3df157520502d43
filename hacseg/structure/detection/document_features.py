"""How a candidate fits its document: headings look alike, and their numbers run in order."""

import numpy as np

from hacseg.compiled import kernel
from hacseg.structure.detection.line_features import LAYOUT, LOG_SCALE, VALUES
from hacseg.structure.detection.numbering import PATH_BITS
from hacseg.text.hashing import KeyTable

CONTEXT = 34  # features
ROWS = (LAYOUT + CONTEXT) * VALUES
_LENGTH, _LAST_SHAPE, _CAPITALIZED = 1, 3, 4  # columns of the features of layout
_ODD = np.uint64(0x9E3779B97F4A7C15)
_FIRST_ROWS = ((LAYOUT + np.arange(CONTEXT)) * VALUES).astype(np.int16)


def document_features(
    lines: np.ndarray, candidates: np.ndarray, logits: np.ndarray, layout: np.ndarray
) -> np.ndarray:
    """Shape (candidates, LAYOUT + CONTEXT), given each one's logit and features on its own."""
    scores = 1 / (1 + np.exp(-logits))
    starts, numbered = candidates["title_start"], candidates["numbering"] > 0
    documents, looks, styles, texts, numbers, predecessors = _groups(lines, candidates)
    is_marked = (candidates["mark"] > 0) | (candidates["underline"] > 0)

    def others(groups: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.bincount(groups, weights)[groups] - weights

    owners = candidates["document"] - candidates["document"][0]
    ones = np.ones(len(scores))
    expected = others(documents, scores)
    columns = [
        2 * logits + 16,
        _scaled(2 * expected),
        12 * expected / (others(documents, ones) + 1),
    ]
    for groups in (looks, styles):
        alike, count = others(groups, scores), others(groups, ones)
        columns += [_scaled(2 * alike), 12 * alike / (count + 0.5), 8 * alike / (expected + 0.5)]
    columns += [_scaled(2 * others(documents, scores * kind)) for kind in (is_marked, numbered)]
    columns += [_scaled(others(texts, ones))]
    # The same words again are a table of contents or a page header, and the next number a sibling.
    for earlier, later in (_links(texts, texts), _links(numbers, predecessors)):
        for other in (earlier, later):
            columns += [(1 + 8 * scores[other]) * (other >= 0)]
            columns += [(1 + _scaled(np.abs(starts[other] - starts) // 16)) * (other >= 0)]
    adjoins = np.append(candidates["after"][:-1] == candidates["first"][1:], False)
    touching = (1 + 8 * scores).astype(np.int64)
    columns += [np.roll(touching * adjoins, 1), np.roll(touching, -1) * adjoins]
    runs = np.cumsum(~np.roll(adjoins, 1))
    columns += [_scaled(others(runs, ones)), _scaled(2 * others(runs, scores))]
    # What the document's likely headings have in common, and how near the nearest ones are.
    for feature in (_LENGTH, _LAST_SHAPE, _CAPITALIZED):
        groups = owners * VALUES + layout[:, feature] // (1 + (feature != _LAST_SHAPE)) % VALUES
        alike = others(groups, scores)
        columns += [12 * alike / (others(groups, ones) + 0.5), 8 * alike / (expected + 0.5)]
    places = np.where(scores > 0.5, np.arange(len(scores)), -1)
    earlier = np.append(-1, np.maximum.accumulate(places[:-1]))
    later = np.append(np.minimum.accumulate(places[:0:-1] % (len(places) + 1))[::-1], len(places))
    for other in (earlier, np.where(later < len(places), later, -1)):
        is_there = (other >= 0) & (documents[other] == documents)
        columns += [(1 + _scaled(np.abs(starts[other] - starts) // 16)) * is_there]
        columns += [(1 + np.roll(adjoins, 1)[other] + 2 * adjoins[other]) * is_there]
    context = np.array(columns).T.clip(0, VALUES - 1).astype(np.int16) + _FIRST_ROWS
    return np.concatenate([layout[:, :LAYOUT], context], axis=1)


def _scaled(sizes: np.ndarray) -> np.ndarray:
    return LOG_SCALE.take((sizes + 0.5).astype(np.intp), mode="clip")


def _groups(lines: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Six rows of group numbers. Candidates of different documents share no group."""
    line, after = lines.take(candidates["first"]), lines.take(candidates["after"])
    look = combined(
        candidates["series"],
        candidates["depth"] + 8 * candidates["is_capitals"] + 16 * candidates["mark"],
        candidates["underline"],
    )
    spacing = np.minimum(line["blanks"], 2) + 4 * np.minimum(after["blanks"], 1)
    style = combined(look, spacing + 8 * np.minimum(line["indent"], 9) + 128 * line["last"])
    path, depth = candidates["path"], candidates["depth"]
    # The parts of 2.1 follow 2, whatever its label or closing mark.
    has_sibling = (path & ((1 << PATH_BITS) - 1) > 1) | (depth < 2)
    before = np.where(has_sibling, path - 1, path >> PATH_BITS)
    series = candidates["series"] * (candidates["label"] != 0) * (depth == 1)
    series += (candidates["numbering"] > 1) * np.uint64(1)
    number = combined(series, np.where(depth > 0, path, -2))
    predecessor = combined(series, np.where(depth > 0, before, -3))
    keys = np.array([np.zeros_like(look), look, style, candidates["text"], number, predecessor])
    keys += np.array([[1], [2], [3], [4], [5], [5]], np.uint64)
    keys = combined(keys, candidates["document"])
    return KeyTable().add(keys.ravel())[0].reshape(6, -1)


def combined(key: np.ndarray, *values: np.ndarray) -> np.ndarray:
    for value in values:
        key = (key * _ODD + value.astype(np.uint64)) * _ODD
        key ^= key >> np.uint64(32)
    return key


def _links(groups: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest earlier row in each row's wanted group, and the nearest that wants it, or -1."""
    links = np.full((3, 6 * len(groups)), -1, np.int32)
    _link(groups, wanted, links)
    return links[0, : len(groups)], links[1, : len(groups)]


@kernel
def _link(groups: np.ndarray, wanted: np.ndarray, links: np.ndarray) -> None:
    for row in range(len(groups)):
        earlier = links[0, row] = links[2, wanted[row]]
        if earlier >= 0 and links[1, earlier] < 0:
            links[1, earlier] = row
        links[2, groups[row]] = row
