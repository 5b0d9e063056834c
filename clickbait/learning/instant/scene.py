"""One frame as the trunk sees it, and the first stage of the search: a matched filter for each size of target."""

from dataclasses import dataclass
from typing import List, Optional, Tuple

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.learning.instant.crops import shrink
from clickbait.learning.instant.maps import CELL_PX, Maps, unit
from clickbait.learning.instant.prior import Prior
from clickbait.networks.runtime import Trunk

# The sizes, at the working resolution, that a target has a filter for.
SIZES_PX = np.array([8, 12, 18, 27, 40, 60], np.float32)

_LEVEL_STEP = 5  # each coarser copy of the frame takes over where the largest filter ends
_SMALLEST_LEVEL_PX = 48
_BACKGROUND_CELLS = 600
_PRIOR_SHARE, _RIDGE = 0.5, 0.2
_PEAK_WINDOW = np.ones((5, 5), np.uint8)
_PEAKS_PER_LEVEL = 24


@dataclass(frozen=True)
class Candidate:
    x: float
    y: float
    size_px: float
    strength: float


class Scene:
    """The background is this frame's own, so the filters adapt to new ground and depend on no other frame."""

    def __init__(self, trunk: Trunk, prior: Prior, image: Image, scale: float) -> None:
        self.scale = scale
        self._height, self._width = image.shape[:2]
        self._levels: List[Maps] = []
        while not self._levels or min(self._width, self._height) * scale >= _SMALLEST_LEVEL_PX:
            width, height = (max(2, round(side * scale / 16 - 0.01)) * 16 for side in (self._width, self._height))
            image = shrink(image, width, height)
            run = trunk.crops if self._levels else trunk.frames
            self._levels += Maps.of_batch(image[None], run(image[None]))
            scale /= _LEVEL_STEP
        self._mean, self._whitening = _background(self._levels[0], prior)

    def search(self, templates: np.ndarray) -> Tuple[np.ndarray, List[Candidate]]:
        """From one cell for each of SIZES_PX: a rough map from 0 to 1, and its peaks, strongest first."""
        directions = unit((templates - self._mean) @ self._whitening)
        filters = self._whitening @ directions.T
        candidates, rough = [], None
        for level in self._levels:
            # Small things are the finer level's work.
            first = 0 if rough is None else 2
            response = level.respond(filters[:, first:]) - self._mean @ filters[:, first:]
            best = np.ascontiguousarray(response.transpose(2, 0, 1)).max(axis=0)
            candidates += self._peaks(level, best, response, SIZES_PX[first:])
            if rough is None:
                own = float(np.linalg.norm((templates - self._mean) @ self._whitening, axis=1).mean())
                rough = np.clip(best / (own + 1e-6), 0, 1)
        assert rough is not None
        return rough, _apart(sorted(candidates, key=lambda candidate: -candidate.strength))

    def _peaks(self, level: Maps, best: np.ndarray, response: np.ndarray, sizes_px: np.ndarray) -> List[Candidate]:
        rows, columns = np.nonzero(best == cv2.dilate(best, _PEAK_WINDOW))
        top = np.argsort(-best[rows, columns], kind="stable")[:_PEAKS_PER_LEVEL]
        rows, columns = rows[top], columns[top]
        # A plain matched filter also answers to anything loud, so loudness is partly divided out.
        loudness = np.linalg.norm((level.at(rows, columns) - self._mean) @ self._whitening, axis=1) + 1e-6
        votes = np.exp(20 * (response[rows, columns] - best[rows, columns, None]) / loudness[:, None])
        sizes = np.exp(votes @ np.log(sizes_px) / votes.sum(axis=1)) * self._width / level.width
        xs = (columns + 0.5 + _vertex(best.T, columns, rows)) * CELL_PX * self._width / level.width
        ys = (rows + 0.5 + _vertex(best, rows, columns)) * CELL_PX * self._height / level.height
        strengths = best[rows, columns] / np.sqrt(loudness)
        return [Candidate(*each) for each in np.column_stack([xs, ys, sizes, strengths]).tolist()]


def working_scale(image: Image, width_px: int, smallest_px: Optional[float]) -> float:
    """The usual working resolution, raised in steps of √2 until the smallest target has a filter."""
    scale = width_px / max(image.shape[:2])
    while smallest_px is not None and scale < 1 and smallest_px * scale < SIZES_PX[0]:
        scale *= 2**0.5
    return min(1.0, round(scale, 6))


def _background(level: Maps, prior: Prior) -> Tuple[np.ndarray, np.ndarray]:
    """The mean cell, and the matrix that whitens cells."""
    step_px = CELL_PX * max(1, round((level.width * level.height / _BACKGROUND_CELLS) ** 0.5 / CELL_PX + 0.1))
    columns, rows = np.meshgrid(*(np.arange(0, side, step_px) // CELL_PX for side in (level.width, level.height)))
    cells = level.at(rows.ravel(), columns.ravel())
    mean = cells.mean(axis=0)
    centred = (cells - mean) / prior.cell_spread
    covariance = centred.T @ centred / len(cells) + _PRIOR_SHARE * prior.cell_correlation
    covariance[np.diag_indices_from(covariance)] += _RIDGE
    return mean, np.linalg.inv(np.linalg.cholesky(covariance)).T / prior.cell_spread[:, None]


def _vertex(heights: np.ndarray, along: np.ndarray, across: np.ndarray) -> np.ndarray:
    """How far from each peak's cell a parabola through its two neighbours tops out."""
    before, after = heights[np.maximum(along - 1, 0), across], heights[np.minimum(along + 1, len(heights) - 1), across]
    return np.clip((after - before) / (2 * (2 * heights[along, across] - before - after) + 1e-6), -0.45, 0.45)


def _apart(candidates: List[Candidate]) -> List[Candidate]:
    """Drop a peak that is a stronger one again, at the same place and size."""
    kept: List[Candidate] = []
    for new in candidates[:_PEAKS_PER_LEVEL]:
        if not any(
            max(abs(new.x - old.x), abs(new.y - old.y)) < 0.4 * min(new.size_px, old.size_px)
            and 0.6 < new.size_px / old.size_px < 1.7
            for old in kept
        ):
            kept.append(new)
    return kept
