"""Guesses the box around a clicked thing: the one, at any scale, that stands out most from its surroundings."""

import itertools
import math
from functools import lru_cache
from typing import Optional, Tuple

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.learning.instant.crops import Pyramid
from clickbait.learning.instant.view import View
from clickbait.records import Box, Point

_CROP_PX, _GRID = 96, 24  # stride 4
_THING_PX = 32  # each crop is searched for things of about this size
_SURROUND_PX = 10
_SMALLEST_PX = 9
_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_TAIL = 0.4  # beyond this the cost of an odd size grows only linearly, so a clear giant still wins
_LEEWAY, _GROWTH_FIRMNESS = 1.7, 2.5
_USUAL_PX = 48  # up to 720p. It grows more slowly than the frame, because a sharper camera is flown higher

# What a box's log-odds gain from each cue.
_TEXTURE_WEIGHT, _VARIETY_WEIGHT, _COLOUR_WEIGHT, _OFF_CENTRE_WEIGHT, _ODD_SIZE_WEIGHT = 2.0, 2.0, 4.5, -9.0, -3.2


def estimate_extent(view: View, click: Point, expected_px: Optional[float] = None) -> Box:
    """`expected_px` is the size of a known target that seems to be there."""
    height, width = view.image.shape[:2]
    octaves = max(1, int(math.log2(0.8 * min(width, height) / _SMALLEST_PX)) + 1)
    zooms = _SMALLEST_PX * 2.0 ** np.arange(octaves) / _THING_PX
    crops = np.stack([view.pyramid.cut(click.x, click.y, _CROP_PX * zoom, _CROP_PX) for zoom in zooms])
    fine, _, coarse = view.trunk.crops(crops)
    spread = view.prior.cell_spread
    fine, coarse = fine / spread[: fine.shape[3]], coarse / spread[-3 - coarse.shape[3] : -3]
    boxes, inside, around, coarse_inside = _candidates()

    contrast = (_pool(inside - around, fine) ** 2).mean(axis=2)
    # A whole thing has parts that differ; a patch of one does not.
    energy = _pool(coarse_inside, (coarse**2).mean(axis=3, keepdims=True))[..., 0]
    variety = np.maximum(energy - (_pool(coarse_inside, coarse) ** 2).mean(axis=2), 0)
    novelty = np.stack([_joined_to_click(_novelty(crop)) for crop in crops], axis=1)
    sizes_px = np.sqrt(boxes[:, 2] * boxes[:, 3])[:, None] * zooms
    usual_px = _USUAL_PX * max(1, width * height / 960**2) ** 0.25
    oddness = np.abs(np.log(sizes_px / usual_px)) - math.log(_LEEWAY)
    if expected_px is not None:
        # Taking in a neighbour teaches the wrong thing; taking only a part just adds duplicates.
        growth = np.log(sizes_px / expected_px)
        oddness = np.maximum(_GROWTH_FIRMNESS * growth, -growth)
    log_odds = (
        _TEXTURE_WEIGHT * np.log(contrast + 1e-3)
        + _VARIETY_WEIGHT * np.log(variety + 0.05)
        + _COLOUR_WEIGHT * np.log((inside @ novelty + 0.1) / (around @ novelty + 0.1))
        + _OFF_CENTRE_WEIGHT * ((boxes[:, :2] / boxes[:, 2:]) ** 2).sum(axis=1, keepdims=True)
        + _ODD_SIZE_WEIGHT * (np.hypot(np.maximum(oddness, 0), _TAIL) - _TAIL)
    )

    # The mean of the likely boxes near the best one is finer than the lattice.
    scaled = (boxes[:, None] * zooms[:, None]).reshape(-1, 4)
    best = log_odds.argmax()
    near = np.abs(np.log(sizes_px.ravel() / sizes_px.flat[best])) < 0.5
    x, y, w, h = np.average(scaled, axis=0, weights=np.exp(log_odds.ravel() - log_odds.flat[best]) * near)
    return Box(click.x + float(x), click.y + float(y), float(w), float(h))


def _pool(weights: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """(boxes, crops, channels) from (boxes, cells) and (crops, rows, columns, channels)."""
    by_cell = maps.transpose(1, 2, 0, 3).reshape(weights.shape[1], -1)
    return (weights @ by_cell).reshape(len(weights), len(maps), -1)


def _joined_to_click(novelty: np.ndarray) -> np.ndarray:
    """Each cell is as novel as the dullest on its best path from the middle, so a neighbour across a gap is not."""
    ceiling = novelty.reshape(_GRID, _GRID)
    middle = (slice(_GRID // 2 - 2, _GRID // 2 + 2),) * 2
    joined = np.zeros_like(ceiling)
    joined[middle] = ceiling[middle]
    for _ in range(_GRID // 2):
        joined = np.minimum(cv2.dilate(joined, _NEIGHBOURS), ceiling)
    return joined.ravel()


def _novelty(crop: Image) -> np.ndarray:
    """For each cell, how far its colour is from the nearest few on the crop's rim."""
    small = Pyramid(crop).whole(_GRID, _GRID)
    colours = cv2.cvtColor(small, cv2.COLOR_BGR2Lab).reshape(-1, 3) * np.array([0.5, 1, 1], np.float32) / 14
    outer = np.abs(np.arange(_GRID) - (_GRID - 1) / 2) > _GRID * 3 / 8
    rim = colours[np.logical_or.outer(outer, outer).ravel()][::3]
    squares = (colours**2).sum(axis=1)[:, None] + (rim**2).sum(axis=1) - 2 * colours @ rim.T
    return np.sqrt(np.maximum(np.sort(squares, axis=1)[:, :4], 0)).mean(axis=1)


@lru_cache(maxsize=None)
def _candidates() -> Tuple[np.ndarray, ...]:
    """Boxes around a crop's centre, with weights that average inside each, around it, and inside at stride 16."""
    sizes_px = _THING_PX * 2 ** np.array([-1 / 3, 0, 1 / 3])
    stretches = 2 ** np.array([-0.8, -0.5, -0.25, 0, 0.25, 0.5, 0.8])
    shifts = [-0.2, -0.07, 0.07, 0.2]
    boxes = np.array(
        [
            (right * size * stretch, down * size / stretch, size * stretch, size / stretch)
            for size, stretch, right, down in itertools.product(sizes_px, stretches, shifts, shifts)
        ]
    )
    inside = _cover(boxes, 0)
    around = _cover(boxes, _SURROUND_PX) - inside
    covers = (inside, around, _cover(boxes, 0, _GRID // 4))
    return (boxes, *(cover / cover.sum(axis=1, keepdims=True) for cover in covers))


def _cover(boxes: np.ndarray, margin_px: float, grid: int = _GRID) -> np.ndarray:
    step_px = _CROP_PX / grid
    centres = (np.arange(grid) + 0.5) * step_px - _CROP_PX / 2
    depth = boxes[:, 2:, None] / 2 + margin_px - np.abs(centres - boxes[:, :2, None])
    along = np.clip(depth / step_px + 0.5, 0, 1).astype(np.float32)
    return (along[:, 1, :, None] * along[:, 0, None, :]).reshape(len(boxes), -1)
