"""`hacseg train`: adapt a model to documents with headings, or fit a new one."""

import itertools
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hacseg.errors import InputError, SettingsError, import_extra
from hacseg.learning.corpora import read_collections
from hacseg.learning.evaluate import scores_table
from hacseg.learning.labelled import Collections, Labelled, Name
from hacseg.learning.sampler import (
    PADDING_LEVEL,
    UNITS_PER_BATCH,
    Sampler,
    Teachers,
    collection_shares,
)
from hacseg.learning.scoring import SCOPES, Scores, found_by, score
from hacseg.learning.word_vectors import ranked_words, topic_vectors
from hacseg.pipeline.segmenter import Segmenter
from hacseg.progress_bar import ProgressBar
from hacseg.settings import Settings
from hacseg.structure.learned.embeddings import PARTS, TOPIC_WIDTH, VECTOR_STEP, WIDTH, quantized
from hacseg.structure.learned.features import FEATURES
from hacseg.structure.learned.model import Model, load_model
from hacseg.structure.learned.network import Network, network_shapes
from hacseg.text.buffers import strings_of, text_array
from hacseg.text.files import replace_file
from hacseg.text.hashing import hash_strings

_FEWEST_DOCUMENTS = 5
_MOST_HELD_OUT = 200
_CUE_WORDS = 1500  # rarer words would only be memorized
_LEARNING_RATE, _ADAPTING_RATE, _DISTILLING_RATE, _WEIGHT_DECAY = 4e-3, 5e-4, 2.5e-3, 0.1
_FORGETTING = (
    "\nIts weights are averaged with those it started from, which limits what it forgets. It is "
    "still likely to be worse on other kinds of text: check those with `hacseg evaluate --model`."
)


class Recipe(NamedTuple):
    from_scratch: bool = False
    steps: int | None = None  # by default, as many as suit the amount of text
    seed: int = 0
    teachers: Sequence[str] = ()  # models to imitate, in place of the headings
    learning_rate: float | None = None  # by default, one that suits the kind of training
    cue_rate: float = 8e-3  # the learning rate of the word vectors
    workers: int = 0  # processes that draw batches; with none, the one that trains draws them


def train_command(paths: list[str], target: str, settings: Settings, recipe: Recipe) -> str:
    """Train, write the model, and report how it compares on the documents held out."""
    _check_target(Path(target), recipe)
    training, held_out = _split(read_collections(paths, settings))
    import_extra("torch", "train")
    start = None if recipe.from_scratch else load_model(settings.model)
    teachers = [(load_model(path), 1.0) for path in recipe.teachers]
    by_collection = dict.fromkeys(training, teachers) if teachers else None
    model = train(training, collection_shares(training), start, recipe, by_collection)
    is_adapted = start is not None and not teachers
    if start and is_adapted:
        model = interpolated(start, model, 0.5)
    replace_file(Path(target), model.to_bytes())
    shipped, new = (
        score(
            held_out,
            found_by(Segmenter(replace(settings, method="learned", model=model)), held_out),
        )
        for model in (None, target)
    )
    verdict = "beats" if _mean_f1(new) > _mean_f1(shipped) else "does not beat"
    return (
        f"Trained on {sum(map(len, training.values())):,} documents, and wrote {target}\n"
        f"\n{scores_table({'new': new, 'shipped': shipped})}\n\n"
        f"On the {len(held_out):,} documents held out, the new model {verdict} the shipped one: "
        f"mean F1 {_mean_f1(new):.3f} against {_mean_f1(shipped):.3f}."
        + (_FORGETTING if is_adapted else "")
    )


def interpolated(start: Model, trained: Model, share: float) -> Model:
    """A weighted mean of the weights. It keeps most of the gain, and undoes most of the loss.

    Rows that training added have no earlier value, and stay as they are.
    """
    vectors = trained.vectors.copy()
    old = slice(len(start.vectors))
    vectors[old] = np.rint(share * vectors[old] + (1 - share) * start.vectors)
    weights = (
        share * new + (1 - share) * earlier
        for earlier, new in zip(start.network, trained.network, strict=True)
    )
    return replace(trained, vectors=vectors, network=Network(*weights))


def train(
    collections: Collections,
    shares: dict[Name, float],
    start: Model | None,
    recipe: Recipe,
    teachers: Teachers | None = None,
) -> Model:
    """`shares` says how often to draw from each collection."""
    import torch
    from torch.utils.data import DataLoader

    from hacseg.learning.trainable import TrainableModel

    torch.manual_seed(recipe.seed)
    collections = {name: collections[name] for name in shares}
    words = ranked_words(collections, shares)
    model = _with_words(start, words[:_CUE_WORDS]) if start else _untrained(words, recipe.seed)
    cue_rows = model.words.rows_of_keys(hash_strings(text_array(words[:_CUE_WORDS])))
    sampler: Any = Sampler(collections, shares, model, recipe.seed, teachers)
    rounds = DataLoader(
        sampler, None, sampler=itertools.count(), num_workers=recipe.workers, collate_fn=list
    )
    batches = itertools.chain.from_iterable(rounds)
    features = [
        batch.features[batch.levels != PADDING_LEVEL] for batch in itertools.islice(batches, 30)
    ]
    trainable = TrainableModel(model, np.union1d([0], cue_rows), np.concatenate(features))
    trainable.train(not teachers)  # dropout guards against noise, which teachers lack

    units = sum(len(document.units) for documents in collections.values() for document in documents)
    steps = recipe.steps or int(np.clip(units // (250 if start else 25), 150, 20_000))
    rate = (_DISTILLING_RATE if teachers else _ADAPTING_RATE) if start else _LEARNING_RATE
    rate = recipe.learning_rate or rate
    network = [weight for weight in trainable.parameters() if weight is not trainable.cues]
    groups = [{"params": network}, {"params": [trainable.cues], "lr": recipe.cue_rate}]
    optimizer = torch.optim.AdamW(groups, rate, (0.9, 0.99), weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (1 + steps / 40), 1, 1.4 * (1 - step / steps))
    )
    for _ in ProgressBar(range(steps), desc="training", disable=None):
        loss = trainable.loss(next(batches), with_topics=not teachers)
        (loss / UNITS_PER_BATCH).backward()
        torch.nn.utils.clip_grad_norm_(network, 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return trainable.trained()


def _check_target(target: Path, recipe: Recipe) -> None:
    """Fail before training starts. A file is replaced only if it is a model."""
    if (recipe.steps is not None and recipe.steps < 1) or recipe.seed < 0:
        raise SettingsError("--steps must be at least 1, and --seed at least 0")
    if target.exists():
        try:
            load_model(str(target))
        except InputError as error:
            raise InputError(f"{error}, so it is not replaced") from error
    target.parent.mkdir(parents=True, exist_ok=True)


def _split(collections: Collections) -> tuple[Collections, list[Labelled]]:
    """A fifth is held out, up to a limit, chosen by content so that copies stay together."""

    def checksum(document: Labelled) -> int:
        return zlib.crc32("".join(document.units).encode(errors="replace"))

    checksums = sorted(
        {checksum(document) for documents in collections.values() for document in documents}
    )
    if len(checksums) < _FEWEST_DOCUMENTS:
        raise InputError(
            f"training needs {_FEWEST_DOCUMENTS} different documents with headings, "
            f"not {len(checksums)}"
        )
    limit = checksums[min(len(checksums) // 5, _MOST_HELD_OUT)]
    kept = {
        name: [each for each in documents if checksum(each) >= limit]
        for name, documents in collections.items()
    }
    held_out = [
        each for documents in collections.values() for each in documents if checksum(each) < limit
    ]
    return {name: documents for name, documents in kept.items() if documents}, held_out


def _mean_f1(scores: Scores) -> float:
    return sum(scores[scope]["f1"].value for scope in SCOPES) / len(SCOPES)


def _untrained(words: list[str], seed: int) -> Model:
    random = np.random.default_rng(seed)
    vectors = np.zeros((len(words) + 1, WIDTH))
    vectors[1:, :TOPIC_WIDTH] = topic_vectors(words)
    weights = {
        name: (random.uniform(-1, 1, shape) * (shape[0] > 1) / np.sqrt(2 * shape[0])).astype(
            np.float32
        )
        for name, shape in network_shapes(PARTS * WIDTH, FEATURES).items()
    }
    weights["from_words"] *= VECTOR_STEP
    rows = np.arange(1, len(vectors), dtype=np.int32)
    return Model(hash_strings(text_array(words)), rows, quantized(vectors), Network(**weights))


def _with_words(model: Model, words: list[str]) -> Model:
    """The model with a row for each of some words. A new row starts as the one that stood in."""
    array = text_array(words)
    keys = hash_strings(array)
    is_new = model.words.rows_of_keys(keys) == 0
    stand_ins = model.words.rows_of(strings_of(array), keys, is_english=False)[is_new]
    new_rows = len(model.vectors) + np.arange(len(stand_ins), dtype=np.int32)
    return replace(
        model,
        word_keys=np.append(model.word_keys, keys[is_new]),
        word_rows=np.append(model.word_rows, new_rows),
        vectors=np.concatenate([model.vectors, model.vectors[stand_ins]]),
    )
