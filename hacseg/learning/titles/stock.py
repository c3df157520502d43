"""Choosing the stock headings, and training their classifier."""

import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from hacseg.learning.titles.examples import Examples
from hacseg.structure.stock_headings import EARLY_WEIGHT, EARLY_WORDS, WIDTH
from hacseg.structure.windows import SITUATIONS
from hacseg.text.buffers import offsets_of, sizes_of, strings_of, text_array
from hacseg.text.hashing import KeyTable
from hacseg.text.languages import ENGLISH
from hacseg.text.tags import NAME

_FEWEST_DOCUMENTS, _MOST_HEADINGS, _LONGEST_HEADING = 3, 384, 7
_EMPHASIS = 0.75  # softens the weight of small genres, which would be learned by heart
_FEWEST_SECTIONS, _MOST_STEMS = 20, 10_000
_EPOCHS, _BATCH, _RATE, _DECAY, _DROPOUT = 18, 256, 0.01, 0.08, 0.4
# These say where a section stands in a form, and nothing of its subject.
_UNWANTED = re.compile(
    "abstract|intro|see also|table of contents|agenda|.* notice|faqs?|notes?|other.*|.* ii?"
)


def no_stock_headings() -> dict[str, np.ndarray]:
    empty = np.zeros((WIDTH + 1, 0), np.float32)
    return _arrays(
        [], np.zeros(0, np.uint64), np.ones((1, WIDTH)), np.zeros((SITUATIONS, WIDTH)), empty
    )


def train_stock_headings(
    folds: list[Examples], language: str, allowed: set[str]
) -> dict[str, np.ndarray]:
    """Each output learns its heading's F1 against the author's, so "Early history" teaches too."""
    headings, stems = _common_headings(folds, language, allowed), _common_stems(folds)
    table = KeyTable(stems)
    rows = torch.from_numpy(np.concatenate([_bag_rows(fold, table) for fold in folds]))
    weights = torch.from_numpy(np.concatenate([_bag_weights(fold) for fold in folds]))
    offsets = offsets_of(np.concatenate([sizes_of(fold.bags.offsets) for fold in folds]))
    situations = torch.from_numpy(np.concatenate([fold.windows.situations for fold in folds]))
    targets = torch.from_numpy(np.concatenate([_overlaps(fold, list(headings)) for fold in folds]))
    importance = np.concatenate([fold.importance for fold in folds]) ** _EMPHASIS

    torch.manual_seed(0)
    random = np.random.default_rng(0)
    embeddings = torch.nn.EmbeddingBag(len(stems) + 1, WIDTH, mode="sum", padding_idx=0)
    places, output = torch.nn.Embedding(SITUATIONS, WIDTH), torch.nn.Linear(WIDTH, len(headings))
    with torch.no_grad():
        embeddings.weight *= 0.05
        places.weight.fill_(0.5)
        output.bias.copy_(torch.logit(targets.mean(dim=0)))
    layers = torch.nn.ModuleList([embeddings, places, output])
    optimizer = torch.optim.AdamW(layers.parameters(), _RATE, weight_decay=_DECAY, fused=True)
    steps = max(_EPOCHS * len(targets) // _BATCH, 1000)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for chosen in random.choice(len(targets), (steps, _BATCH), p=importance / importance.sum()):
        sizes = offsets[chosen + 1] - offsets[chosen]
        starts = offsets_of(sizes)[:-1]
        entries = torch.from_numpy(
            (offsets[chosen] - starts).repeat(sizes) + np.arange(sizes.sum())
        )
        kept = functional.dropout(weights[entries], _DROPOUT)
        hidden = embeddings(rows[entries], torch.from_numpy(starts), kept) + places(
            situations[chosen]
        )
        logits = output(hidden.relu())
        loss = functional.binary_cross_entropy_with_logits(logits, targets[chosen], reduction="sum")
        optimizer.zero_grad()
        (loss / _BATCH).backward()
        optimizer.step()
        schedule.step()
    with torch.no_grad():
        final = torch.cat([output.weight.T, output.bias[None]]).numpy()
        return _arrays(
            list(headings.values()), stems, embeddings.weight.numpy(), places.weight.numpy(), final
        )


def _arrays(
    titles: list[str], stems: np.ndarray, embeddings: Any, situations: Any, output: Any
) -> dict[str, np.ndarray]:
    """Embeddings become bytes. The layers after them take over their scale."""
    scale = np.abs(embeddings).max() / 127
    data, offsets = strings_of(text_array(["Front matter", *titles]))
    return {
        "stock_data": data,
        "stock_offsets": offsets,
        "stock_stems": stems,
        "embeddings": np.round(embeddings / scale).astype(np.int8),
        "situations": (situations / scale).astype(np.float32),
        "output": np.concatenate([output[:-1] * scale, output[-1:]]).astype(np.float32),
    }


def _stem_sets(fold: Examples) -> list[frozenset[int]]:
    sets: list[set[int]] = [set() for _ in fold.titles]
    for section, stem in zip(*(column.tolist() for column in fold.heading_stems()), strict=True):
        sets[section].add(stem)
    return list(map(frozenset, sets))


def _common_headings(
    folds: list[Examples], language: str, allowed: set[str]
) -> dict[frozenset[int], str]:
    """The headings that most documents use, by their stems, each in its commonest wording."""
    documents: dict[frozenset[int], dict[tuple[int, int], float]] = defaultdict(dict)
    wordings: dict[frozenset[int], Counter[str]] = defaultdict(Counter)
    names = _names(folds[0]) if language == ENGLISH else set()
    for index, fold in enumerate(folds):
        columns = (fold.titles, _stem_sets(fold), fold.windows.documents, fold.importance)
        for title, stems, document, importance in zip(*columns, strict=True):
            is_plain = re.fullmatch(rf"[^\W\d]+(?:[ -][^\W\d]+){{,{_LONGEST_HEADING - 1}}}", title)
            is_wanted = title.lower() in allowed and not _UNWANTED.fullmatch(title.lower())
            if stems and is_plain and is_wanted and not stems & names:
                documents[stems][index, document] = importance
                wordings[stems][title.capitalize() if language == ENGLISH else title] += 1
    common = [stems for stems, users in documents.items() if len(users) >= _FEWEST_DOCUMENTS]
    common.sort(key=lambda stems: -sum(documents[stems].values()))
    return {stems: wordings[stems].most_common(1)[0][0] for stems in common[:_MOST_HEADINGS]}


def _names(fold: Examples) -> set[int]:
    """Stems that are nearly always capitalised. A name must come from the section's own text."""
    stems, rows = np.unique(fold.analysis.spellings.stem_keys, return_inverse=True)
    rows = rows[fold.analysis.word_spellings]
    as_name = np.bincount(rows, fold.wording.classes == NAME, len(stems))
    return set(stems[as_name > 0.6 * np.bincount(rows, minlength=len(stems))].tolist())


def _common_stems(folds: list[Examples]) -> np.ndarray:
    table = KeyTable()
    keys = np.concatenate([fold.analysis.spellings.stem_keys[fold.bag_spellings] for fold in folds])
    rows, firsts = table.add(keys)
    uses = np.bincount(rows, np.concatenate([fold.importance[fold.bag_sections] for fold in folds]))
    best = np.argsort(-uses, kind="stable")[:_MOST_STEMS]
    return keys[firsts[best[uses[best] >= _FEWEST_SECTIONS]]]


def _bag_rows(fold: Examples, stems: KeyTable) -> np.ndarray:
    return stems.find(fold.analysis.spellings.stem_keys[fold.bag_spellings]) + 1


def _bag_weights(fold: Examples) -> np.ndarray:
    sections = fold.bag_sections
    is_early = fold.bag_words - fold.windows.firsts[sections] < EARLY_WORDS
    scales = (sizes_of(fold.bags.offsets) + 1.0) ** -0.5
    return (np.where(is_early, EARLY_WEIGHT, 1) * scales[sections]).astype(np.float32)


def _overlaps(fold: Examples, headings: list[frozenset[int]]) -> np.ndarray:
    """Shape (sections, headings): the F1 of stems."""
    holders = defaultdict(list)
    for index, stems in enumerate(headings):
        for stem in stems:
            holders[stem].append(index)
    overlaps = np.zeros((len(fold.titles), len(headings)), np.float32)
    for section, stems in enumerate(_stem_sets(fold)):
        for index in (index for stem in stems for index in holders.get(stem, ())):
            overlaps[section, index] += 2 / (len(stems) + len(headings[index]))
    return overlaps
