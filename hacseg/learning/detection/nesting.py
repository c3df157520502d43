"""Training the network that tells top-level headings from lower ones by their wording."""

import numpy as np
import torch
from torch.nn import functional

from hacseg.structure.detection.classifier import Network
from hacseg.structure.detection.outline_features import ROWS

_WIDTH, _EPOCHS, _BATCH, _DROPPED, _OFFSET = 16, 3, 256, 0.3, 0.1


def fit_nesting(features: np.ndarray, is_top: np.ndarray) -> Network:
    """Half of the units speak for the top level and half against it, so only embeddings learn."""
    torch.manual_seed(0)
    embeddings = torch.nn.EmbeddingBag(ROWS, _WIDTH, mode="sum", sparse=True)
    torch.nn.init.normal_(embeddings.weight, std=0.02)
    signs = torch.tensor([1.0, -1.0]).repeat(_WIDTH // 2)
    optimizer = torch.optim.Adagrad(embeddings.parameters(), 0.05)
    rows, targets = torch.from_numpy(features.astype(np.int64)), torch.from_numpy(is_top).float()
    for _ in range(_EPOCHS):
        for batch in torch.randperm(len(rows)).split(_BATCH):
            kept = (torch.rand(rows[batch].shape) > _DROPPED) / (1 - _DROPPED)
            sums = embeddings(rows[batch], per_sample_weights=kept) + _OFFSET
            loss = functional.binary_cross_entropy_with_logits(sums.relu() @ signs, targets[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    weights = embeddings.weight.detach().numpy() + np.float32(_OFFSET / features.shape[1])
    output = np.append(signs.numpy(), np.float32(0))[:, None]
    return Network(weights, np.eye(_WIDTH + 1, _WIDTH, dtype=np.float32), output)
