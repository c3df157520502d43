"""The network in PyTorch, for its gradients. A test holds it equal to the compiled one."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hacseg.learning.lessons import PADDING_LEVEL, Lesson
from hacseg.structure.learned.meaning import (
    CUE_WIDTH,
    TOPIC_WIDTH,
    VECTOR_STEP,
    pool,
    quantized,
    unpool,
)
from hacseg.structure.learned.model import Model
from hacseg.structure.learned.network import MEMORY, Network

_DROPPED_AXES, _DROPPED_UNITS = 0.12, 0.08
_VERDICT_WEIGHTS = torch.tensor([1.4, 0.3, 1])
_GIST_WEIGHT = 0.25
_LSTM_INPUTS = ("to_gates", "gate_bias", "forward_memory", "backward_memory")


class Student(nn.Module):
    """A model whose network, and the cue axes of some words, can be trained.

    The first layer is trained on standardized features and on vectors in their true scale.
    """

    def __init__(self, model: Model, cue_rows: np.ndarray, features: np.ndarray) -> None:
        super().__init__()
        self.model, self.cue_rows = model, cue_rows
        self.vectors = model.vectors * np.float32(VECTOR_STEP)
        self.cue_of_row = np.full(len(self.vectors), len(cue_rows), np.int32)
        self.cue_of_row[cue_rows] = np.arange(len(cue_rows))
        self.cues = nn.Parameter(torch.tensor(self.vectors[cue_rows, TOPIC_WIDTH:]))
        self.mean, self.scale = torch.tensor(features.mean(0)), torch.tensor(features.std(0) + 0.02)
        weights = {name: torch.tensor(array) for name, array in model.network._asdict().items()}
        weights["unit_bias"] += self.mean @ weights["from_features"]
        weights["from_features"] *= self.scale[:, None]
        weights["from_words"] /= VECTOR_STEP
        self.weights = nn.ParameterDict({n: w for n, w in weights.items() if n not in _LSTM_INPUTS})
        self.memories = nn.ModuleList(_lstm(weights, direction) for direction in range(2))
        self.to_gists = nn.Linear(2 * MEMORY, 2 * TOPIC_WIDTH)

    def trained(self) -> Model:
        weights = {name: weight.detach().clone() for name, weight in self.weights.items()}
        weights["from_words"] *= VECTOR_STEP
        weights["from_features"] /= self.scale[:, None]
        weights["unit_bias"] -= self.mean @ weights["from_features"]
        lstms: Any = self.memories
        weights["to_gates"] = torch.cat([lstm.weight_ih_l0 for lstm in lstms]).T
        weights["gate_bias"] = torch.cat([lstm.bias_ih_l0 + lstm.bias_hh_l0 for lstm in lstms])[
            None
        ]
        weights["forward_memory"], weights["backward_memory"] = (
            lstm.weight_hh_l0.T for lstm in lstms
        )
        network = Network(
            **{name: weight.detach().contiguous().numpy() for name, weight in weights.items()}
        )
        self._store_cues()
        return Model(self.model.word_keys, quantized(self.vectors), network)

    def forward(self, lesson: Lesson) -> tuple[Tensor, Tensor, Tensor]:
        """Each gap's three verdicts as logits, each unit's context, and its pooled vectors."""
        weights, is_unit = self.weights, torch.tensor(lesson.levels != PADDING_LEVEL)
        self._store_cues()
        pooled = _Pool.apply(self.cues, self, lesson).view(*is_unit.shape, -1)
        words = self._dropped(pooled, (len(pooled), 1, pooled.shape[2]), _DROPPED_AXES)
        words = self._dropped(words, (*is_unit.shape, 1), _DROPPED_UNITS)
        features = (torch.tensor(lesson.features) - self.mean) / self.scale
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training and _has_bfloat16()):
            units = (
                words @ weights.from_words + features @ weights.from_features + weights.unit_bias
            ).relu()
            before = _shifted(units)
            mixed = (
                before @ weights.from_before
                + units @ weights.from_self
                + (units - before).abs() @ weights.from_change
            )
            units = self._dropped(
                units + (mixed + weights.neighbour_bias).relu(), units.shape, _DROPPED_AXES
            )
            back = _reversed(self.memories[1](_reversed(units, is_unit))[0], is_unit)
            context = torch.cat([self.memories[0](units)[0], back], dim=-1)
            gaps = (
                units @ weights.from_unit
                + context @ weights.from_context
                + _shifted(context) @ weights.from_context_before
            )
            verdicts = (gaps + weights.gap_bias).relu() @ weights.to_verdicts + weights.verdict_bias
        return verdicts[..., :3].float(), context.float(), pooled.detach()

    def loss(self, lesson: Lesson) -> Tensor:
        """Summed over the gaps."""
        verdicts, context, pooled = self(lesson)
        levels = torch.tensor(lesson.levels)
        wanted = torch.stack([levels > 0, (levels > 0) & (levels <= 2), levels == 1], dim=-1)
        loss = _verdict_loss(verdicts, wanted, levels)
        return loss + _GIST_WEIGHT * _gist_loss(self.to_gists(context), pooled, levels)

    def imitation_loss(self, lesson: Lesson, chances: np.ndarray) -> Tensor:
        """As `loss`, but against other models' chances, of shape (documents, units, 3)."""
        return _verdict_loss(self(lesson)[0], torch.tensor(chances), torch.tensor(lesson.levels))

    def _store_cues(self) -> None:
        self.cues.data.clamp_(-127 * VECTOR_STEP, 127 * VECTOR_STEP)
        self.vectors[self.cue_rows, TOPIC_WIDTH:] = self.cues.detach().numpy()

    def _dropped(self, values: Tensor, shape: Any, share: float) -> Tensor:
        return values * ((torch.rand(shape) > share) / (1 - share)) if self.training else values


def _verdict_loss(verdicts: Tensor, wanted: Tensor, levels: Tensor) -> Tensor:
    errors = functional.binary_cross_entropy_with_logits(verdicts, wanted.float(), reduction="none")
    return ((errors @ _VERDICT_WEIGHTS) * (levels != PADDING_LEVEL))[:, 1:].sum()


def _gist_loss(guesses: Tensor, pooled: Tensor, levels: Tensor) -> Tensor:
    """Each unit must also guess the topic of the rest of its segment and of its top-level section.

    That is far more to learn from than one bit a gap, and it keeps the network from memorizing.
    """
    is_unit = (levels != PADDING_LEVEL)[..., None]
    topics = functional.normalize(pooled[..., :TOPIC_WIDTH], dim=-1)
    topics = (
        (topics - topics.sum(1, keepdim=True) / is_unit.sum(1, keepdim=True)) * is_unit
    ).flatten(0, 1)
    loss = torch.zeros(())
    for opens, guess in zip(
        (levels > 0, levels == 1), guesses.flatten(0, 1).chunk(2, dim=1), strict=True
    ):
        opens[:, 0] = True
        section = opens.flatten().cumsum(0) - 1
        rest = torch.zeros_like(topics).index_add_(0, section, topics)[section] - topics
        loss = (
            loss
            + (1 - functional.cosine_similarity(guess, rest, eps=1e-3)) @ is_unit.flatten().float()
        )
    return loss


class _Pool(torch.autograd.Function):
    """The pooling of inference, with a gradient for the trained cues."""

    @staticmethod
    def forward(context: Any, cues: Tensor, student: Student, lesson: Lesson) -> Tensor:
        context.spans, context.cues = lesson.spans.reshape(-1, *lesson.spans.shape[2:]), len(cues)
        context.rows = student.cue_of_row[lesson.rows]
        return torch.from_numpy(pool(context.spans, lesson.rows, student.vectors))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        sums = np.zeros((context.cues + 1, CUE_WIDTH), np.float32)  # the last takes untrained words
        unpool(context.spans, context.rows, gradients[0].contiguous().numpy(), sums)
        return torch.from_numpy(sums[:-1]), None, None


def _lstm(weights: dict[str, Tensor], direction: int) -> nn.LSTM:
    lstm = nn.LSTM(len(weights["to_gates"]), MEMORY, batch_first=True)
    bias = weights["gate_bias"][0].chunk(2)[direction]
    lstm.load_state_dict(
        {
            "weight_ih_l0": weights["to_gates"].chunk(2, dim=1)[direction].T,
            "weight_hh_l0": weights["backward_memory" if direction else "forward_memory"].T,
            "bias_ih_l0": bias,
            "bias_hh_l0": torch.zeros_like(bias),
        }
    )
    return lstm


def _shifted(values: Tensor) -> Tensor:
    """Each unit's place takes the values of the unit before it."""
    return functional.pad(values, (0, 0, 1, -1))


def _reversed(values: Tensor, is_unit: Tensor) -> Tensor:
    """Each document back to front, with its padding still at the end."""
    documents, length = is_unit.shape
    places = torch.arange(length).expand(documents, length)
    places = torch.where(is_unit, is_unit.sum(1, keepdim=True) - 1 - places, places)
    rows = places + length * torch.arange(documents)[:, None]
    return values.flatten(0, 1).index_select(0, rows.flatten()).view(values.shape)


def _has_bfloat16() -> bool:
    """Where the processor has it, training is twice as fast; elsewhere it would be slower."""
    return torch.cpu._is_avx512_bf16_supported()
