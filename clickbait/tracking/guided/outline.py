"""Fits the box to the target's own pixels, so that it follows changes of size and shape instead of compounding them."""

from typing import List, Sequence, Tuple

import cv2
import numpy as np

from clickbait.learning.instant.maps import Maps
from clickbait.learning.instant.prior import Prior
from clickbait.tracking.guided.locator import TARGET_PX, WINDOW_PX

_PATCH_PX = 3 * TARGET_PX
_STEP_PX = 4
_CELLS = _PATCH_PX // _STEP_PX
_COLOURS = 16**3
_COLOUR_SHARE = 0.6  # of the mask; the rest is a linear read-out of the cells
_RIDGE = 0.3
_FIRST_SHARE = 0.5  # the first box is the only one known to be right
_LEARNING_RATE = 0.05
_STIFFNESS = 0.6
_LOOSE, _USUAL_SNUGNESS, _TIGHTENING = 0.65, 0.4, 0.95
_USUAL_FILL, _ADAPTIVE_SHARE = 0.7, 0.5


class Patch:
    """The part of a window around the target. Positions are in the window's pixels, from its centre."""

    def __init__(self, prior: Prior, window: Maps, offset_px: np.ndarray) -> None:
        corner = np.clip(
            np.round((offset_px + (WINDOW_PX - _PATCH_PX) / 2) / _STEP_PX) * _STEP_PX, 0, WINDOW_PX - _PATCH_PX
        )
        left, top = corner.astype(int).tolist()
        self.corner_px = corner - WINDOW_PX / 2
        cells = prior.standardise(window.grid(left, top, _STEP_PX, _CELLS, _CELLS).reshape(_CELLS**2, -1))
        self.cells = np.hstack([cells, np.full((len(cells), 1), 5, np.float32)])  # a bias that the ridge hardly holds
        levels = (window.image[top : top + _PATCH_PX, left : left + _PATCH_PX] >> 4).astype(np.int16)
        self.colours = (levels[..., 0] << 8 | levels[..., 1] << 4 | levels[..., 2]).ravel()

    def statistics(self, offset_px: np.ndarray, sides_px: np.ndarray) -> List[np.ndarray]:
        """Sums that tell the inside of this box from its surroundings, by cell and by colour."""
        by_cell, by_pixel = (self.cover(offset_px, sides_px, step_px) for step_px in (_STEP_PX, 1))
        return [
            self.cells.T @ self.cells / len(by_cell),
            self.cells.T @ by_cell / len(by_cell),
            np.bincount(self.colours, by_pixel, _COLOURS),
            np.bincount(self.colours, minlength=_COLOURS).astype(float),
        ]

    def cover(self, offset_px: np.ndarray, sides_px: np.ndarray, step_px: int) -> np.ndarray:
        distances_px = np.abs(np.arange(step_px / 2, _PATCH_PX, step_px) + (self.corner_px - offset_px)[:, None])
        across, down = np.clip((sides_px[:, None] / 2 - distances_px) / step_px + 0.5, 0, 1).astype(np.float32)
        return np.outer(down, across).ravel()


class Outline:
    def __init__(self, boxes: Sequence[Tuple[Patch, np.ndarray, np.ndarray]]) -> None:
        """From patches, each with the offset and sides of its box. The first is the box as it was given."""
        statistics = zip(*(patch.statistics(offset_px, sides_px) for patch, offset_px, sides_px in boxes))
        self._first = self._recent = [np.mean(each, axis=0) for each in statistics]
        self._solve()
        # Bisect for the levels at which the fit gives back the first box, however tight or loose that was.
        patch, offset_px, sides_px = boxes[0]
        sums = self._mask_sums(patch)
        low, high = np.full(2, 0.15), np.full(2, 0.9)
        for _ in range(6):
            self._edge_levels = (low + high) / 2
            grows = self._fit(sums, patch, offset_px, sides_px)[1] > sides_px
            low, high = np.where(grows, self._edge_levels, low), np.where(grows, high, self._edge_levels)
        self._edge_levels = (low + high) / 2
        self._first_snugness = self._snugness(patch, offset_px, sides_px)

    def fit(self, patch: Patch, offset_px: np.ndarray, sides_px: np.ndarray) -> Tuple[np.ndarray, np.ndarray]:
        """The offset and sides of the best box near this one."""
        fitted_offset_px, fitted_sides_px = self._fit(self._mask_sums(patch), patch, offset_px, sides_px)
        if self._snugness(patch, offset_px, sides_px) < _LOOSE * min(self._first_snugness, _USUAL_SNUGNESS):
            fitted_sides_px = np.minimum(fitted_sides_px, _TIGHTENING * sides_px)
        return fitted_offset_px, fitted_sides_px

    def learn(self, patch: Patch, offset_px: np.ndarray, sides_px: np.ndarray) -> None:
        newest = patch.statistics(offset_px, sides_px)
        self._recent = [old + _LEARNING_RATE * (new - old) for old, new in zip(self._recent, newest)]
        self._solve()

    def _solve(self) -> None:
        gram, moments, inside, everywhere = (
            _FIRST_SHARE * first + (1 - _FIRST_SHARE) * recent for first, recent in zip(self._first, self._recent)
        )
        gram[np.diag_indices_from(gram)] += _RIDGE
        self._read_out = np.linalg.solve(gram, moments)
        self._colour_odds = ((inside + 0.1) / (everywhere + 0.5)).astype(np.float32)

    def _snugness(self, patch: Patch, offset_px: np.ndarray, sides_px: np.ndarray) -> float:
        """1 if the target's colours reach the box's edge, and 0 if a margin of ground lies between.

        The cells see far around them, and would go on vouching for a box that has grown too large.
        """
        odds = self._colour_odds.take(patch.colours)
        core, box, wide = (patch.cover(offset_px, share * sides_px, 1) for share in (0.6, 1.0, 1.5))
        middle, margin, outside = (float(odds @ part / (part.sum() + 1e-6)) for part in (core, box - core, wide - box))
        return (margin - outside + 0.01) / (max(middle - outside, 0) + 0.01)

    def _mask_sums(self, patch: Patch) -> np.ndarray:
        """The integral image of each pixel's chance of belonging to the target."""
        by_cell = cv2.resize((patch.cells @ self._read_out).reshape(_CELLS, _CELLS), (_PATCH_PX, _PATCH_PX))
        by_colour = self._colour_odds.take(patch.colours).reshape(_PATCH_PX, _PATCH_PX)
        return cv2.integral((1 - _COLOUR_SHARE) * np.clip(by_cell, 0, 1) + _COLOUR_SHARE * by_colour)

    def _fit(
        self, sums: np.ndarray, patch: Patch, offset_px: np.ndarray, sides_px: np.ndarray
    ) -> Tuple[np.ndarray, np.ndarray]:
        """Each edge moves, against a spring, to where the mask falls through its level."""
        places = np.arange(_PATCH_PX + 1)
        outward = np.array([[-1], [1]])
        start = (offset_px - patch.corner_px)[:, None] + sides_px[:, None] / 2 * outward.T  # (axis, edge)
        edges = start.copy()
        for axis in (0, 1, 0, 1):
            first, last = (min(max(round(edge), 0), _PATCH_PX) for edge in edges[1 - axis].tolist())
            if last <= first:
                break
            lines = sums.T if axis else sums
            mass = (lines[last] - lines[first]) / (last - first)
            low, high = np.interp(start[axis], places, mass)
            # A level tied wholly to the present fill would let a box that is too large grow without end.
            fill = _ADAPTIVE_SHARE * (high - low) / sides_px[axis] + (1 - _ADAPTIVE_SHARE) * _USUAL_FILL
            gain = outward * (mass / fill - self._edge_levels[axis] * places) / sides_px[axis]
            gain -= _STIFFNESS * ((places - start[axis, :, None]) / sides_px[axis]) ** 2
            chances = np.exp(200 * (gain - gain.max(axis=1, keepdims=True)))
            edges[axis] = chances @ places / chances.sum(axis=1)
        return edges.mean(axis=1) + patch.corner_px, np.maximum(edges[:, 1] - edges[:, 0], 2)
