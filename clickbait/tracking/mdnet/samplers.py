"""Draws boxes around a box. A box here is centre x, centre y, width, height; many are an (n, 4) array."""

from dataclasses import dataclass
from typing import Tuple

import numpy as np

_MIN_SIDE_PX = 4.0
_ROUNDS = (2, 4, 8)  # how many times the shortfall each round of rejection sampling draws


@dataclass(frozen=True)
class Sampler:
    shift: float  # the farthest move of the centre, in the box's mean side
    scale: float  # the largest factor on both sides
    aspect: float = 1.0  # the largest further factor on each side
    gaussian: bool = False
    overlap: Tuple[float, float] = (0.0, 1.0)  # the range of IoU with the box that a sample must have

    def draw(self, random: np.random.Generator, box: np.ndarray, count: int, bounds: np.ndarray) -> np.ndarray:
        """Up to `count` boxes with their centres in `bounds`. Fewer come back if the overlap is hard to meet."""
        kept = np.empty((0, 4))
        for excess in _ROUNDS:
            drawn = confine(self._scatter(random, box, excess * (count - len(kept))), bounds)
            overlap = overlaps(drawn, box)
            kept = np.concatenate([kept, drawn[(overlap >= self.overlap[0]) & (overlap <= self.overlap[1])]])[:count]
        return kept

    def _scatter(self, random: np.random.Generator, box: np.ndarray, count: int) -> np.ndarray:
        moves = random.normal(0, 0.5, (count, 3)).clip(-1, 1) if self.gaussian else random.uniform(-1, 1, (count, 3))
        centres = box[:2] + self.shift * box[2:].mean() * moves[:, :2]
        sides = box[2:] * self.scale ** moves[:, 2:] * self.aspect ** random.uniform(-1, 1, (count, 2))
        return np.hstack([centres, sides])


def anywhere(
    random: np.random.Generator, box: np.ndarray, count: int, bounds: np.ndarray, max_overlap: float
) -> np.ndarray:
    """Boxes of the target's size from all over `bounds`."""
    centres = bounds[:2] + bounds[2:] * random.uniform(-0.5, 0.5, (count, 2))
    drawn = np.hstack([centres, np.tile(box[2:], (count, 1))])
    return drawn[overlaps(drawn, box) <= max_overlap]


def confine(boxes: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Move centres into `bounds`. A box may hang over the edge, as a target that is leaving the picture does."""
    centres = boxes[..., :2].clip(bounds[:2] - bounds[2:] / 2, bounds[:2] + bounds[2:] / 2)
    return np.concatenate([centres, boxes[..., 2:].clip(_MIN_SIDE_PX)], axis=-1)


def overlaps(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Intersection over union of each of `boxes` with `box`, or with its own row of `box`."""
    reach = (boxes[..., 2:] + box[..., 2:]) / 2 - abs(boxes[..., :2] - box[..., :2])
    shared = np.minimum(reach, np.minimum(boxes[..., 2:], box[..., 2:])).clip(0).prod(axis=-1)
    return (shared / (boxes[..., 2:].prod(axis=-1) + box[..., 2:].prod(axis=-1) - shared)).clip(0, 1)


def whole(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    return np.array([width / 2, height / 2, width, height])
