"""The adversarial mask generator. It hides the cells that the classifier leans on, so that it learns the others."""

from typing import Optional

import numpy as np
import torch
from torch import nn

from clickbait.tracking.mdnet.features import CELLS
from clickbait.tracking.mdnet.layers import Classifier, Dense, Random, classification_loss, dropout

_HIDDEN_UNITS = 256
_MASKS_TRIED = 9
_CELLS_HIDDEN = 3
_IMITATION_WEIGHT = 1.0  # lambda of the thesis's Equation 7


class MaskGenerator(nn.Module):
    def __init__(self, inputs: int, random: Random) -> None:
        super().__init__()
        self.hidden = Dense(inputs, _HIDDEN_UNITS, random)
        self.output = Dense(_HIDDEN_UNITS, CELLS, random, spread=0.01)

    def forward(self, features: torch.Tensor, dropping: Optional[Random] = None) -> torch.Tensor:
        """(samples, 9, 1), from 0 to 1: a mask for each sample, shared by its channels."""
        hidden = dropout(self.hidden(dropout(features.flatten(1), dropping)).relu(), dropping)
        return self.output(hidden).float().sigmoid()[:, :, None]

    def loss(
        self, classifier: Classifier, positives: torch.Tensor, random: Random, cost_sensitive: bool
    ) -> torch.Tensor:
        """Low when the masks raise the classifier's loss, and are close to the most harmful of some random ones."""
        masks = self(positives, random)
        scores = classifier(positives * masks)
        harm = classification_loss(scores, scores[:0], cost_sensitive)
        distance = (masks - most_harmful_masks(classifier, positives, random)).square().sum(dim=1).mean()
        return _IMITATION_WEIGHT * distance - harm


@torch.no_grad()
def most_harmful_masks(classifier: Classifier, positives: torch.Tensor, random: Random) -> torch.Tensor:
    """For each positive, the one of some random masks that leaves it the lowest score."""
    kept = np.argsort(random.random((_MASKS_TRIED, CELLS)), axis=1) >= _CELLS_HIDDEN
    masks = torch.from_numpy(kept).to(positives)[:, :, None]
    scores = classifier((positives[:, None] * masks).flatten(0, 1)).view(len(positives), _MASKS_TRIED)
    return masks[scores.argmin(dim=1)]
