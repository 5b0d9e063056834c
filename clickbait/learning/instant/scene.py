"""One frame as the trunk sees it, and the first stage of the search: a matched filter for each size of target."""

from typing import List, NamedTuple, Optional, Tuple

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.learning.instant.crops import Pyramid
from clickbait.learning.instant.light import Relighting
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


class Spot(NamedTuple):
    """Where a close-up is taken, and in what light."""

    x: float
    y: float
    size_px: float  # of the thing there
    relighting: Optional[Relighting] = None

    def lit_by(self, relighting: Optional[Relighting]) -> "Spot":
        return Spot(self.x, self.y, self.size_px, relighting)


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

    def search(self, templates: np.ndarray) -> List[Tuple[np.ndarray, List[Spot]]]:
        """For each target, a rough map from 0 to 1, and its peaks, strongest first.

        `templates` is (targets, sizes, channels), a cell for each of SIZES_PX. One pass over the maps serves them all.
        """
        own = self._loudness(templates)
        filters = (templates - self._mean) @ self._precision / own[..., None]
        # Small things are the finest level's work.
        responses = [self._respond(level, filters[:, 2 if depth else 0 :]) for depth, level in enumerate(self._levels)]
        bests = [response.max(axis=1) for response in responses]
        peaks = np.concatenate([self._peaks(*each) for each in zip(self._levels, bests, responses)], axis=1)
        roughs = np.clip(bests[0] / own.mean(axis=1)[:, None, None], 0, 1)
        return [(rough, _apart(found)) for rough, found in zip(roughs, peaks)]

    def _loudness(self, cells: np.ndarray) -> np.ndarray:
        """Each cell's Mahalanobis distance from the background."""
        centred = (cells - self._mean).reshape(-1, len(self._mean))
        return np.sqrt(np.maximum((centred @ self._precision * centred).sum(axis=1), 1e-6)).reshape(cells.shape[:-1])

    def _respond(self, level: Maps, filters: np.ndarray) -> np.ndarray:
        """(targets, sizes, rows, columns)"""
        flat = filters.reshape(-1, filters.shape[2])
        planes = np.subtract(level.respond(flat.T).transpose(2, 0, 1), (flat @ self._mean)[:, None, None], order="C")
        return planes.reshape(*filters.shape[:2], *planes.shape[1:])

    def _peaks(self, level: Maps, best: np.ndarray, response: np.ndarray) -> np.ndarray:
        """(targets, peaks, 4): x, y, size and strength. Where a map has too few, the rest have no strength."""
        summits = np.stack([np.where(each == cv2.dilate(each, _PEAK_WINDOW), each, -np.inf).ravel() for each in best])
        count = min(_PEAKS, summits.shape[1])
        cells = np.sort(np.argpartition(-summits, count - 1, axis=1)[:, :count], axis=1)
        targets, (rows, columns) = np.arange(len(best))[:, None], np.divmod(cells, best.shape[2])
        # A plain matched filter also answers to anything loud, so loudness is partly divided out.
        loudness = self._loudness(level.at(rows.ravel(), columns.ravel())).reshape(cells.shape)
        shortfalls = response[targets, :, rows, columns] - best[targets, rows, columns, None]
        votes = np.exp(20 * shortfalls / loudness[..., None])
        sizes = np.exp(votes @ np.log(SIZES_PX[-response.shape[1] :]) / votes.sum(axis=2)) * self._width / level.width
        xs = (columns + 0.5 + _vertex(best.transpose(0, 2, 1), columns, rows)) * CELL_PX * self._width / level.width
        ys = (rows + 0.5 + _vertex(best, rows, columns)) * CELL_PX * self._height / level.height
        return np.stack([xs, ys, sizes, summits[targets, cells] / np.sqrt(loudness)], axis=2)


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
    # NumPy's inverse takes three times as long: it widens to 64 bits, and ignores the symmetry.
    return mean, cv2.invert(covariance, flags=cv2.DECOMP_CHOLESKY)[1] / np.outer(prior.cell_spread, prior.cell_spread)


def _vertex(heights: np.ndarray, along: np.ndarray, across: np.ndarray) -> np.ndarray:
    """How far from each peak's cell a parabola through its two neighbours tops out."""
    neighbours = np.clip(along + np.arange(-1, 2)[:, None, None], 0, heights.shape[1] - 1)
    before, top, after = heights[np.arange(len(heights))[:, None], neighbours, across]
    return np.clip((after - before) / (2 * np.maximum(2 * top - before - after, 0) + 1e-6), -0.45, 0.45)


def _apart(peaks: np.ndarray) -> List[Spot]:
    """The strongest of rows of x, y, size and strength, less those that repeat a stronger one in place and size."""
    peaks = peaks[np.isfinite(peaks[:, 3])]
    spots = peaks[np.argsort(-peaks[:, 3], kind="stable")[:_PEAKS], :3]
    sizes_px = spots[:, 2]
    across_px, down_px = np.abs(spots.T[:2, :, None] - spots.T[:2, None])
    near = np.maximum(across_px, down_px) < 0.4 * np.minimum.outer(sizes_px, sizes_px)
    alike = np.abs(np.log(sizes_px[:, None] / sizes_px)) < 0.5
    return [Spot(*row) for row in spots[~np.tril(near & alike, -1).any(axis=1)].tolist()]
