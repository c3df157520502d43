"""Train the heading detector.

Run `python -m hacseg.learning.detection.train OUTPUT PACKAGES LABELLED...` on Debian 12. PACKAGES
is a folder for Debian's packages, and each LABELLED a folder of labelled documents.
"""

import argparse
import random
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from hacseg.learning.debian import fetch
from hacseg.learning.detection import real_texts
from hacseg.learning.detection.distractors import Distractors
from hacseg.learning.detection.layouts import TEXT, TITLE, Example, Layout, Piece, written_out
from hacseg.learning.detection.nesting import fit_nesting
from hacseg.learning.labelled import Labelled, read_json_lines
from hacseg.structure.detection import document_features, line_features
from hacseg.structure.detection.classifier import (
    HEADING,
    HIDDEN,
    LOGITS,
    TOP_LEVEL,
    WIDTH,
    Classifier,
    Network,
    logits_of,
)
from hacseg.structure.detection.detector import THRESHOLD, Candidates, candidates_in, classify
from hacseg.structure.detection.outline_features import outline_features
from hacseg.text.buffers import strings_of, text_array

_MOST_UNITS, _BATCH, _EPOCHS = 160, 2048, 7
_DROPPED_LAYOUT, _DROPPED_WORDS, _FOREIGN = 0.08, 0.35, 0.15  # shares, against memorizing
# How many texts each collection gives, by how its name starts. Other collections are manuals.
_TEXTS = {
    **{"wikipedia_en": 1300, "wikipedia_de": 1500, "peps": 1800, "pmc": 1500},
    **{"workplace": 5000, "terms": 700, "talks": 400, "meetings": 500},
}
_TEXTS_OF_A_MANUAL = 50


class Rows(NamedTuple):
    """Some examples' candidates, with a target for each logit, or -1 where it has none."""

    candidates: Candidates
    targets: np.ndarray
    headings: int  # with those that are no candidate


def synthetic_examples(files: list[Path], verses: list[str], half: int) -> Iterator[Example]:
    """From the even or the odd documents of each file."""
    chance = random.Random(half)
    for file in files:
        documents = list(read_json_lines(file, "de" if "_de" in file.name else "en"))
        titles = [h.title for document in documents for h in document.headings if h.title]
        distractors = Distractors(chance, titles, verses)
        for document in chance.choices(
            documents[half::2] or documents, k=(_texts_of(file) or _TEXTS_OF_A_MANUAL) // 2
        ):
            is_headed = not file.name.startswith("meetings") and chance.random() < 0.85
            pieces = _pieces(document, *_stretch(document, is_headed, chance), is_headed)
            is_extracted = chance.random() < 0.3  # bare, unwrapped lines, as extractors give them
            if file.name.startswith("meetings") and chance.random() < 0.5:
                pieces = distractors.speech([piece.text for piece in pieces])
            elif chance.random() < (0.3 if is_extracted else 0.65):
                if is_headed and chance.random() < 0.55:
                    pieces.insert(0, Piece(_title(document, titles, chance), TITLE))
                pieces = distractors.mixed_in(pieces)
            example = written_out(pieces, Layout(chance, document.language, is_extracted), chance)
            yield distractors.paginated(example) if chance.random() < 0.06 else example
    for _ in range(150):
        yield Example("\n\n".join(chance.choices(verses, k=chance.randint(1, 30))), {})


def _title(document: Labelled, titles: list[str], chance: random.Random) -> str:
    return " ".join((document.title or chance.choice(titles)).split())


def _texts_of(file: Path) -> int:
    return next((count for name, count in _TEXTS.items() if file.name.startswith(name)), 0)


def _stretch(document: Labelled, is_headed: bool, chance: random.Random) -> tuple[int, int]:
    """A first unit and a size. Some are very short, as many real texts are."""
    size = chance.choice([_MOST_UNITS] * 5 + [chance.randint(2, 8), chance.randint(5, 30)])
    starts = [0, *document.boundaries(1)] if len(document.units) > size else [0]
    return chance.choice(starts) if is_headed else chance.randint(0, starts[-1]), size


def _pieces(document: Labelled, first: int, size: int, is_headed: bool) -> list[Piece]:
    pieces = []
    for index, unit in enumerate(document.units[first : first + size], first):
        opening = (h for h in document.headings if is_headed and h.start == index)
        pieces += [
            Piece(" ".join(h.title.split()), h.level)
            for h in opening
            if h.title and h.title.strip()
        ]
        pieces.append(Piece(unit, TEXT))
    return pieces


def rows_of(examples: Iterable[Example]) -> Iterator[Rows]:
    examples = iter(examples)
    while batch := list(islice(examples, 200)):
        texts = strings_of(text_array([example.text for example in batch]))
        candidates = candidates_in(texts, np.arange(len(batch)))
        labels = {
            int(start) + at: level
            for start, example in zip(texts.offsets, batch, strict=False)
            for at, level in example.levels.items()
        }
        lines = candidates.lines[candidates.rows["first"]]
        levels = np.array([labels.get(start, TEXT) for start in lines["start"].tolist()])
        is_first = (levels >= 0) & (lines["blanks"] > 4)
        targets = [
            levels >= 0,
            np.where(is_first, levels == TITLE, -1),
            np.where(levels > 0, levels == 1, -1),
        ]
        yield Rows(candidates, np.array(targets, np.float32).T, len(labels))


def fit(features: np.ndarray, rows: int, targets: np.ndarray, given: np.ndarray) -> Network:
    """A network whose logits, added to those `given`, predict the targets."""
    embeddings = torch.nn.EmbeddingBag(rows, WIDTH, mode="sum")
    torch.nn.init.normal_(embeddings.weight, std=0.03)
    hidden, output = torch.nn.Linear(WIDTH, HIDDEN), torch.nn.Linear(HIDDEN, LOGITS)
    weights = [*embeddings.parameters(), *hidden.parameters(), *output.parameters()]
    optimizer = torch.optim.AdamW(weights, weight_decay=0.1, fused=True)
    steps = _EPOCHS * len(features) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 6e-3, total_steps=steps, pct_start=0.1
    )
    is_word = (torch.arange(features.shape[1]) >= line_features.LAYOUT) & (
        rows == line_features.ROWS
    )
    kept = 1 - torch.where(is_word, _DROPPED_WORDS, _DROPPED_LAYOUT)
    for _ in range(steps):
        chosen = torch.randint(len(features), (_BATCH,)).numpy()
        batch, wanted = torch.from_numpy(features[chosen]).long(), torch.from_numpy(targets[chosen])
        # Words of other languages land on arbitrary rows, so training meets such words too.
        arbitrary = rows - 1 - torch.randint(line_features.WORD_ROWS, batch.shape)
        batch = torch.where((torch.rand(_BATCH, 1) < _FOREIGN) & is_word, arbitrary, batch)
        sums = embeddings(batch, per_sample_weights=(torch.rand(batch.shape) < kept) / kept)
        logits = output(hidden(functional.dropout(sums.relu(), 0.1)).relu()) + torch.from_numpy(
            given[chosen]
        )
        loss = functional.binary_cross_entropy_with_logits(
            logits, wanted.clamp(0), (wanted >= 0).float()
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    layers = (torch.cat([layer.weight.T, layer.bias[None]]) for layer in (hidden, output))
    return Network(
        *(np.ascontiguousarray(array.detach()) for array in (embeddings.weight, *layers))
    )


def nesting_network(files: list[Path]) -> Network:
    """Trained on whole documents, written out with bare headings."""
    chance, features, targets = random.Random(0), [], []
    examples = (
        written_out(
            _pieces(document, 0, len(document.units), True), Layout(chance, "en", True), chance
        )
        for file in files
        if not file.name.startswith("meetings")
        for document in islice(read_json_lines(file, "en"), None if _texts_of(file) else 20)
    )
    for (_, rows, by_line), wanted, _ in rows_of(examples):
        is_heading = wanted[:, HEADING] > 0
        features.append(outline_features(rows[is_heading], by_line[is_heading]))
        targets.append(wanted[is_heading, TOP_LEVEL] > 0)
    return fit_nesting(np.concatenate(features), np.concatenate(targets))


def fit_by_line(batches: list[Rows]) -> Network:
    targets = np.concatenate([batch.targets for batch in batches])
    features = np.concatenate([batch.candidates.features for batch in batches])
    return fit(features, line_features.ROWS, targets, np.zeros_like(targets))


def fit_by_document(halves: list[list[Rows]]) -> Network:
    """It must correct errors on new text, so each half is scored by the other's network."""
    features, targets, logits = [], [], []
    for half, other in (halves, halves[::-1]):
        by_line = fit_by_line(other)
        for (lines, rows, layout), wanted, _ in half:
            logits.append(logits_of(by_line, layout))
            own = logits[-1][:, HEADING]
            features.append(document_features.document_features(lines, rows, own, layout))
            targets.append(wanted)
    joined = np.concatenate
    return fit(joined(features), document_features.ROWS, joined(targets), joined(logits))


def f1_of(classifier: Classifier, batches: Iterable[Rows]) -> float:
    right = claimed = wanted = 0
    for candidates, targets, headings in batches:
        found = classify(candidates, classifier)[:, HEADING] > THRESHOLD
        right, claimed = right + targets[found, HEADING].sum(), claimed + int(found.sum())
        wanted += headings
    return 2 * right / (claimed + wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, count in (("output", None), ("packages", None), ("labelled", "+")):
        parser.add_argument(name, type=Path, nargs=count)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    chance, packages = random.Random(0), arguments.packages
    files = sorted(file for folder in arguments.labelled for file in folder.glob("*.jsonl.gz"))
    verses = [v for name in real_texts.VERSES for v in real_texts.verses_in(fetch(name, packages))]
    real = []
    for name in real_texts.TWINNED:
        examples = list(real_texts.twinned_examples(fetch(name, packages)))
        real += chance.sample(examples, min(len(examples), 100))
    for name, (_, pattern) in real_texts.UNDERLINED.items():
        real += real_texts.underlined_examples(fetch(name, packages), pattern, chance)
    halves = [
        [*rows_of(synthetic_examples(files, verses, half)), *rows_of(real[half::2])]
        for half in (0, 1)
    ]
    by_line = fit_by_line(halves[0] + halves[1])
    classifier = Classifier(by_line, fit_by_document(halves), nesting_network(files))
    arguments.output.write_bytes(classifier.to_bytes())
    for name in real_texts.TWINNED_FOR_TESTING:
        examples = list(real_texts.twinned_examples(fetch(name, packages)))
        print(f"{name}, not trained on: F1 {f1_of(classifier, rows_of(examples)):.3f}")


if __name__ == "__main__":
    main()
