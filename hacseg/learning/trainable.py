"""The network in PyTorch, for its gradients. A test checks it against the compiled one."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hacseg.learning.sampler import PADDING_LEVEL, Batch
from hacseg.structure.learned.embeddings import (
    CUE_WIDTH,
    TOPIC_WIDTH,
    VECTOR_STEP,
    pool,
    quantized,
    unpool,
)
from hacseg.structure.learned.model import Model
from hacseg.structure.learned.network import LSTM_WIDTH, Network

_DROPPED_AXES, _DROPPED_UNITS = 0.12, 0.08
_LEVEL_WEIGHTS = torch.tensor([1.4, 0.3, 1])
_TOPIC_WEIGHT = 0.25
_LSTM_INPUTS = ("to_gates", "gate_bias", "forward_recurrent", "backward_recurrent")


class TrainableModel(nn.Module):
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
        self.lstms = nn.ModuleList(_lstm(weights, direction) for direction in range(2))
        self.to_topics = nn.Linear(2 * LSTM_WIDTH, 2 * TOPIC_WIDTH)

    def trained(self) -> Model:
        weights = {name: weight.detach().clone() for name, weight in self.weights.items()}
        weights["from_words"] *= VECTOR_STEP
        weights["from_features"] /= self.scale[:, None]
        weights["unit_bias"] -= self.mean @ weights["from_features"]
        lstms: Any = self.lstms
        weights["to_gates"] = torch.cat([lstm.weight_ih_l0 for lstm in lstms]).T
        weights["gate_bias"] = torch.cat([lstm.bias_ih_l0 + lstm.bias_hh_l0 for lstm in lstms])[
            None
        ]
        weights["forward_recurrent"], weights["backward_recurrent"] = (
            lstm.weight_hh_l0.T for lstm in lstms
        )
        network = Network(
            **{name: weight.detach().contiguous().numpy() for name, weight in weights.items()}
        )
        self._store_cues()
        return replace(self.model, vectors=quantized(self.vectors), network=network)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Each gap's three logits as logits, each unit's context, and its pooled vectors."""
        weights, is_unit = self.weights, torch.tensor(batch.levels != PADDING_LEVEL)
        self._store_cues()
        pooled = _Pool.apply(self.cues, self, batch).view(*is_unit.shape, -1)
        words = self._dropped(pooled, (len(pooled), 1, pooled.shape[2]), _DROPPED_AXES)
        words = self._dropped(words, (*is_unit.shape, 1), _DROPPED_UNITS)
        features = (torch.tensor(batch.features) - self.mean) / self.scale
        with torch.autocast(
            "cpu", torch.bfloat16, enabled=torch.is_grad_enabled() and _has_bfloat16()
        ):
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
            back = _reversed(self.lstms[1](_reversed(units, is_unit))[0], is_unit)
            context = torch.cat([self.lstms[0](units)[0], back], dim=-1)
            gaps = (
                units @ weights.from_unit
                + context @ weights.from_context
                + _shifted(context) @ weights.from_context_before
            )
            logits = (gaps + weights.gap_bias).relu() @ weights.to_logits + weights.logit_bias
        return logits[..., :3].float(), context.float(), pooled.detach()

    def loss(self, batch: Batch, with_topics: bool) -> Tensor:
        """Summed over the gaps."""
        logits, context, pooled = self(batch)
        levels, targets = torch.tensor(batch.levels), torch.tensor(batch.targets)
        errors = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        loss = ((errors @ _LEVEL_WEIGHTS) * (levels != PADDING_LEVEL))[:, 1:].sum()
        if with_topics:
            loss = loss + _TOPIC_WEIGHT * _topic_loss(self.to_topics(context), pooled, levels)
        return loss

    def _store_cues(self) -> None:
        self.cues.data.clamp_(-127 * VECTOR_STEP, 127 * VECTOR_STEP)
        self.vectors[self.cue_rows, TOPIC_WIDTH:] = self.cues.detach().numpy()

    def _dropped(self, values: Tensor, shape: Any, share: float) -> Tensor:
        return values * ((torch.rand(shape) > share) / (1 - share)) if self.training else values


def _topic_loss(guesses: Tensor, pooled: Tensor, levels: Tensor) -> Tensor:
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
    def forward(context: Any, cues: Tensor, trainable: TrainableModel, batch: Batch) -> Tensor:
        context.spans, context.cues = batch.spans.reshape(-1, *batch.spans.shape[2:]), len(cues)
        context.rows = trainable.cue_of_row[batch.rows]
        return torch.from_numpy(pool(context.spans, batch.rows, trainable.vectors))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        sums = np.zeros((context.cues + 1, CUE_WIDTH), np.float32)  # the last takes untrained words
        unpool(context.spans, context.rows, gradients[0].contiguous().numpy(), sums)
        return torch.from_numpy(sums[:-1]), None, None


def _lstm(weights: dict[str, Tensor], direction: int) -> nn.LSTM:
    lstm = nn.LSTM(len(weights["to_gates"]), LSTM_WIDTH, batch_first=True)
    bias = weights["gate_bias"][0].chunk(2)[direction]
    lstm.load_state_dict(
        {
            "weight_ih_l0": weights["to_gates"].chunk(2, dim=1)[direction].T,
            "weight_hh_l0": weights["backward_recurrent" if direction else "forward_recurrent"].T,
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
