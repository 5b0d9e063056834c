"""The masks of localized learning (section V-B). Each is (cells, cells) float32 with a mean of 1."""

import math
from typing import Tuple

import numpy as np

Place = Tuple[float, float]  # across and down, as fractions of the frame


def distances(place: Place, cells: int) -> np.ndarray:
    """From the place to the centre of each cell, in cells."""
    centres = np.arange(cells) + 0.5
    return np.hypot(centres - place[0] * cells, centres[:, None] - place[1] * cells)


def click_masks(place: Place, cells: int, radius: float, squared: bool) -> Tuple[np.ndarray, np.ndarray]:
    """Z of Equations 9 and 10 for the target, and 1 - Z for its background."""
    distance = distances(place, cells)
    falloff = np.exp(-4 * math.log(2) * (distance**2 if squared else distance) / (1.5 * radius) ** 2)
    z = np.where(distance <= radius, 1.0, falloff)
    return _with_mean_one(z), _with_mean_one(1 - z)


def disc_mask(place: Place, cells: int, radius: float) -> np.ndarray:
    """For "not this". The skirt of Z covers the whole frame, where the real target may be."""
    return _with_mean_one(distances(place, cells) <= radius)


def _with_mean_one(mask: np.ndarray) -> np.ndarray:
    return (mask / mask.mean()).astype(np.float32)
