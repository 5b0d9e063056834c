"""Corrects a box from its features, by ridge regression fitted on the first frame."""

import numpy as np
import torch

from clickbait.tracking.mdnet.samplers import overlaps

_PENALTY = 1000.0
_MIN_OVERLAP = 0.6  # a correction larger than any in training is not believed


class BoxRegression:
    def __init__(self, features: torch.Tensor, boxes: np.ndarray, truth: np.ndarray) -> None:
        moves = np.hstack([(truth[:2] - boxes[:, :2]) / boxes[:, 2:], np.log(truth[2:] / boxes[:, 2:])])
        inputs, outputs = features.flatten(1).cpu(), torch.from_numpy(moves).float()
        self._mean_input, self._mean_output = inputs.mean(dim=0), outputs.mean(dim=0)
        inputs = inputs - self._mean_input
        # The dual form, as there are fewer samples than features.
        gram = inputs @ inputs.T + _PENALTY * torch.eye(len(inputs))
        self._weights = inputs.T @ torch.linalg.solve(gram, outputs - self._mean_output)

    def correct(self, features: torch.Tensor, boxes: np.ndarray) -> np.ndarray:
        moves = ((features.flatten(1).cpu() - self._mean_input) @ self._weights + self._mean_output).numpy().clip(-1, 1)
        corrected = np.hstack([boxes[:, :2] + moves[:, :2] * boxes[:, 2:], boxes[:, 2:] * np.exp(moves[:, 2:])])
        return np.where(overlaps(corrected, boxes)[:, None] >= _MIN_OVERLAP, corrected, boxes)
