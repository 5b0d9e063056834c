"""The short-term half of `guided`: from one frame to the next, where the target went and what size it is now."""

from dataclasses import dataclass
from typing import List, Sequence, Tuple

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.learning.instant.maps import Maps
from clickbait.learning.instant.view import View
from clickbait.records import Box
from clickbait.tracking.guided.locator import TARGET_PX, WINDOW_PX, Locator
from clickbait.tracking.guided.outline import Outline, Patch

# The first box again, so that one frame teaches a little variety: shift right and down, zoom, and facing.
_VARIANTS = [((0, 0), 1.0, 1), ((4, 4), 1.0, -1), ((4, 0), 1.2, 1), ((0, 4), 0.83, 1)]
_FINE_PX = 2  # the step at which the locator's peak is read
_REACH_PX = 1.6 * TARGET_PX
_RIVAL_REACH_PX = 0.5 * TARGET_PX
_RIVAL_SHARE = 0.6
_CENTRING, _RESIZING, _RESHAPING, _MOST_GROWTH = 0.4, 0.5, 0.4, 0.12
_SMALLEST_PX, _MOST_STRETCH = 5.0, 7.0


@dataclass(frozen=True, eq=False)
class Fix:
    box: Box
    strength: float  # the locator's peak: about 0.7 on the target
    # What it takes to learn from it, in the window's pixels.
    features: np.ndarray
    patch: Patch
    offset_px: np.ndarray
    sides_px: np.ndarray


class Lock:
    def __init__(self, view: View, box: Box) -> None:
        crops, offsets_px, sides_px = [], [], []
        for (right, down), zoom, facing in _VARIANTS:
            step_px = zoom * box.size_px / TARGET_PX
            crop = view.pyramid.cut(box.x + right * step_px, box.y + down * step_px, WINDOW_PX * step_px, WINDOW_PX)
            crops.append(crop[:, ::facing])
            offsets_px.append(np.array([-right * facing, -down], float))
            sides_px.append(np.array([box.w, box.h]) / step_px)
        windows = _windows(view, crops)
        self._locator = Locator(view.prior, windows, offsets_px)
        patches = [Patch(view.prior, window, np.zeros(2)) for window in windows]
        self._outline = Outline(list(zip(patches, offsets_px, sides_px)))

    def fix(self, view: View, expected: Box, doubt: float) -> Fix:
        """The best place near `expected`. `doubt`, from 1 up, widens how far that reaches."""
        step_px = expected.size_px / TARGET_PX
        (window,) = _windows(view, [view.pyramid.cut(expected.x, expected.y, WINDOW_PX * step_px, WINDOW_PX)])
        features = self._locator.features(window)
        offset_px, strength = _peak(self._locator.respond(features), doubt * max(1, 20 / expected.size_px))

        patch, sides_px = Patch(view.prior, window, offset_px), np.array([expected.w, expected.h]) / step_px
        fitted_offset_px, fitted_sides_px = self._outline.fit(patch, offset_px, sides_px)
        growth = np.log(fitted_sides_px / sides_px)
        growth = _RESIZING * growth.mean() + _RESHAPING * (growth - growth.mean())
        sides_px = sides_px * np.exp(np.clip(growth, -_MOST_GROWTH, _MOST_GROWTH))
        sides_px = np.maximum(sides_px, max(_SMALLEST_PX / step_px, sides_px.max() / _MOST_STRETCH))
        sides_px = np.minimum(sides_px, np.array(view.image.shape[1::-1]) / step_px)
        offset_px = offset_px + _CENTRING * (fitted_offset_px - offset_px)
        (right, down), (w, h) = (offset_px * step_px).tolist(), (sides_px * step_px).tolist()
        return Fix(Box(expected.x + right, expected.y + down, w, h), strength, features, patch, offset_px, sides_px)

    def learn(self, fix: Fix) -> None:
        self._locator.learn(fix.features, fix.offset_px)
        self._outline.learn(fix.patch, fix.offset_px, fix.sides_px)


def _windows(view: View, crops: Sequence[Image]) -> List[Maps]:
    batch = np.stack(crops)
    return Maps.of_batch(batch, view.trunk.crops(batch))


def _peak(response: np.ndarray, doubt: float) -> Tuple[np.ndarray, float]:
    """The offset and height of the best peak. Between peaks of about one height, the nearer is the target."""
    fine = cv2.resize(response, (WINDOW_PX // _FINE_PX,) * 2, interpolation=cv2.INTER_CUBIC)
    rows, columns = np.nonzero(fine == cv2.dilate(fine, np.ones((5, 5), np.uint8)))
    offsets_px = (np.column_stack([columns, rows]) + 0.5) * _FINE_PX - WINDOW_PX / 2
    heights, distances_px = fine[rows, columns], np.linalg.norm(offsets_px, axis=1) / doubt
    odds = heights * np.exp(-0.5 * (distances_px / _REACH_PX) ** 2)
    rivals = odds >= min(odds.max(), _RIVAL_SHARE * odds.max())
    best = np.where(rivals, heights * np.exp(-0.5 * (distances_px / _RIVAL_REACH_PX) ** 2), -np.inf).argmax()
    return offsets_px[best], float(heights[best])
