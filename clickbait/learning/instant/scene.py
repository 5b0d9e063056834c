"""One frame as the trunk sees it, and the first stage of the search: a matched filter for each size of target."""

from typing import List, Optional, Tuple

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.learning.instant.crops import Pyramid
from clickbait.learning.instant.maps import CELL_PX, Maps
from clickbait.learning.instant.prior import Prior
from clickbait.networks.runtime import Trunk

# The sizes, at the working resolution, that a target has a filter for.
SIZES_PX = np.array([8, 12, 18, 27, 40, 60], np.float32)

_LEVEL_STEP = 5  # each coarser copy of the frame takes over where the largest filter ends
_SMALLEST_LEVEL_PX = 48
_MOST_PIXELS = 3840 * 2160  # bounds the trunk's memory
_BACKGROUND_CELLS = 600
_PRIOR_SHARE, _RIDGE = 0.5, 0.2
_PEAK_WINDOW = np.ones((3, 3), np.uint8)
_PEAKS = 24


Spot = Tuple[float, float, float]  # x, y and the size of the thing there


class Scene:
    """The background is this frame's own, so the filters adapt to new ground and depend on no other frame."""

    def __init__(self, trunk: Trunk, prior: Prior, pyramid: Pyramid, scale: float) -> None:
        self.scale = scale
        self._height, self._width = pyramid.height, pyramid.width
        self._levels: List[Maps] = []
        while not self._levels or min(self._width, self._height) * scale >= _SMALLEST_LEVEL_PX:
            width, height = (max(2, round(side * scale / 16 - 0.01)) * 16 for side in (self._width, self._height))
            image = pyramid.whole(width, height)
            run = trunk.crops if self._levels else trunk.frames
            self._levels += Maps.of_batch(image[None], run(image[None]))
            scale /= _LEVEL_STEP
        self._mean, self._precision = _background(self._levels[0], prior)

    def search(self, templates: np.ndarray) -> Tuple[np.ndarray, List[Spot]]:
        """From one cell for each of SIZES_PX: a rough map from 0 to 1, and its peaks, strongest first."""
        own = self._loudness(templates)
        filters = self._precision @ (templates - self._mean).T / own
        peaks, rough = [], None
        for level in self._levels:
            # Small things are the finer level's work.
            first = 0 if rough is None else 2
            response = level.respond(filters[:, first:]) - self._mean @ filters[:, first:]
            best = np.ascontiguousarray(response.transpose(2, 0, 1)).max(axis=0)
            peaks.append(self._peaks(level, best, response, SIZES_PX[first:]))
            if rough is None:
                rough = np.clip(best / own.mean(), 0, 1)
        assert rough is not None
        return rough, _apart(np.vstack(peaks))

    def _loudness(self, cells: np.ndarray) -> np.ndarray:
        """Each cell's Mahalanobis distance from the background."""
        centred = cells - self._mean
        return np.sqrt(np.maximum((centred @ self._precision * centred).sum(axis=1), 1e-6))

    def _peaks(self, level: Maps, best: np.ndarray, response: np.ndarray, sizes_px: np.ndarray) -> np.ndarray:
        rows, columns = np.nonzero(best == cv2.dilate(best, _PEAK_WINDOW))
        top = np.argsort(-best[rows, columns], kind="stable")[:_PEAKS]
        rows, columns = rows[top], columns[top]
        # A plain matched filter also answers to anything loud, so loudness is partly divided out.
        loudness = self._loudness(level.at(rows, columns))
        votes = np.exp(20 * (response[rows, columns] - best[rows, columns, None]) / loudness[:, None])
        sizes = np.exp(votes @ np.log(sizes_px) / votes.sum(axis=1)) * self._width / level.width
        xs = (columns + 0.5 + _vertex(best.T, columns, rows)) * CELL_PX * self._width / level.width
        ys = (rows + 0.5 + _vertex(best, rows, columns)) * CELL_PX * self._height / level.height
        strengths = best[rows, columns] / np.sqrt(loudness)
        return np.column_stack([xs, ys, sizes, strengths])


def working_scale(image: Image, width_px: int, smallest_px: Optional[float]) -> float:
    """The usual working resolution, raised in steps of √2 until the smallest target has a filter."""
    scale = width_px / max(image.shape[:2])
    while smallest_px is not None and scale < 1 and smallest_px * scale < _least_size_px(scale):
        scale *= 2**0.5
    return min(1.0, round(scale, 6), (_MOST_PIXELS / (image.shape[0] * image.shape[1])) ** 0.5)


def _least_size_px(scale: float) -> float:
    """Where much detail is being thrown away, there is room left for the target to shrink."""
    return float(SIZES_PX[0]) * (2 if scale < 0.4 else 1)


def _background(level: Maps, prior: Prior) -> Tuple[np.ndarray, np.ndarray]:
    """The mean of a sample of the cells, and the inverse of their covariance."""
    step = max(1, round((level.width * level.height / _BACKGROUND_CELLS) ** 0.5 / CELL_PX + 0.1))
    columns, rows = (-(-side // (step * CELL_PX)) for side in (level.width, level.height))
    inset_px = (1 - step) * CELL_PX / 2
    cells = level.grid(inset_px, inset_px, step * CELL_PX, columns, rows).reshape(rows * columns, -1)
    mean = cells.mean(axis=0)
    centred = (cells - mean) / prior.cell_spread
    covariance = centred.T @ centred / len(cells) + _PRIOR_SHARE * prior.cell_correlation
    covariance[np.diag_indices_from(covariance)] += _RIDGE
    return mean, np.linalg.inv(covariance) / np.outer(prior.cell_spread, prior.cell_spread)


def _vertex(heights: np.ndarray, along: np.ndarray, across: np.ndarray) -> np.ndarray:
    """How far from each peak's cell a parabola through its two neighbours tops out."""
    before, after = heights[np.maximum(along - 1, 0), across], heights[np.minimum(along + 1, len(heights) - 1), across]
    return np.clip((after - before) / (2 * (2 * heights[along, across] - before - after) + 1e-6), -0.45, 0.45)


def _apart(peaks: np.ndarray) -> List[Spot]:
    """The strongest of rows of x, y, size and strength, less those that repeat a stronger one in place and size."""
    spots = peaks[np.argsort(-peaks[:, 3], kind="stable")[:_PEAKS], :3]
    sizes_px = spots[:, 2]
    near = np.abs(spots[:, None, :2] - spots[:, :2]).max(axis=2) < 0.4 * np.minimum.outer(sizes_px, sizes_px)
    alike = np.abs(np.log(sizes_px[:, None] / sizes_px)) < 0.5
    return [(x, y, size_px) for x, y, size_px in spots[~np.tril(near & alike, -1).any(axis=1)].tolist()]
