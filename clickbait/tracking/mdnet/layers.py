"""The dense layers and their losses. All chance comes from one NumPy generator, never from torch's shared one."""

import math
from typing import Iterable, Optional, Tuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

Random = np.random.Generator

_MOMENTUM = 0.9
_WEIGHT_DECAY = 5e-4
_MAX_GRADIENT_NORM = 10.0


class Dense(nn.Module):
    def __init__(self, inputs: int, outputs: int, random: Random, spread: Optional[float] = None) -> None:
        super().__init__()
        weight = random.standard_normal((outputs, inputs), dtype=np.float32)
        self.weight = nn.Parameter(torch.from_numpy(weight) * (spread or 1 / math.sqrt(inputs)))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return functional.linear(values, self.weight, self.bias)


class Embedding(nn.Module):
    """fc4 and fc5, which all domains share."""

    def __init__(self, inputs: int, units: int, random: Random) -> None:
        super().__init__()
        self.fc4 = Dense(inputs, units, random)
        self.fc5 = Dense(units, units, random)

    def forward(self, features: torch.Tensor, dropping: Optional[Random] = None) -> torch.Tensor:
        hidden = dropout(self.fc4(features.flatten(1)).relu(), dropping)
        return dropout(self.fc5(hidden).relu(), dropping)


class Classifier(nn.Module):
    """The shared layers and one domain's fc6."""

    def __init__(self, embedding: Embedding, random: Random) -> None:
        super().__init__()
        self.embedding = embedding
        self.fc6 = Dense(len(embedding.fc5.bias), 2, random, spread=0.01)

    def forward(self, features: torch.Tensor, dropping: Optional[Random] = None) -> torch.Tensor:
        """The log-odds that each is the target."""
        return log_odds(self.fc6(self.embedding(features, dropping)))


def log_odds(logits: torch.Tensor) -> torch.Tensor:
    """From (..., 2) logits of background and target. Its sigmoid is the two-class softmax."""
    return logits[..., 1].float() - logits[..., 0].float()


def dropout(values: torch.Tensor, random: Optional[Random]) -> torch.Tensor:
    """Half of them, or none without `random`."""
    if random is None:
        return values
    return values * torch.from_numpy(2 * random.integers(2, size=tuple(values.shape), dtype=np.uint8)).to(values)


def classification_loss(positives: torch.Tensor, negatives: torch.Tensor, cost_sensitive: bool) -> torch.Tensor:
    """Mean cross-entropy, from log-odds. The cost-sensitive form weighs each by its probability of being wrong."""
    errors = torch.cat([-positives, negatives])
    entropy = functional.softplus(errors)
    return (entropy * errors.sigmoid() if cost_sensitive else entropy).mean()


def make_optimiser(*groups: Tuple[Iterable[nn.Parameter], float]) -> torch.optim.SGD:
    """From pairs of parameters and their rate."""
    rated = [{"params": list(parameters), "lr": rate} for parameters, rate in groups]
    return torch.optim.SGD(rated, lr=groups[0][1], momentum=_MOMENTUM, weight_decay=_WEIGHT_DECAY)


def descend(optimiser: torch.optim.Optimizer, loss: Optional[torch.Tensor] = None) -> None:
    """One clipped step, on `loss` and on whatever gradient has built up."""
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    if loss is not None:
        loss.backward(inputs=parameters)
    nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM)
    optimiser.step()
    optimiser.zero_grad(set_to_none=True)
