"""Guesses the box around a clicked thing: the one, at any scale, that stands out most from its surroundings."""

import itertools
import math
from functools import lru_cache
from typing import Optional, Tuple

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.learning.instant.crops import cut
from clickbait.learning.instant.prior import Prior
from clickbait.networks.runtime import Trunk
from clickbait.records import Box, Point

_CROP_PX, _GRID = 96, 24  # stride 4
_THING_PX = 32  # each crop is searched for things of about this size
_SURROUND_PX = 10
_SMALLEST_PX = 9
_LEEWAY, _EXPECTED_FIRMNESS = 1.7, 1.5
_USUAL_PX = 48  # at 720p. It grows more slowly than the frame, because a sharper camera is flown higher

# What a box's log-odds gain from each cue.
_TEXTURE_WEIGHT, _COLOUR_WEIGHT, _OFF_CENTRE_WEIGHT, _ODD_SIZE_WEIGHT = 2.0, 5.0, -8.0, -2.5


def estimate_extent(trunk: Trunk, prior: Prior, image: Image, click: Point, expected_px: Optional[float] = None) -> Box:
    """`expected_px` is the size of a known target that seems to be there."""
    height, width = image.shape[:2]
    octaves = max(1, int(math.log2(0.8 * min(width, height) / _SMALLEST_PX)) + 1)
    zooms = _SMALLEST_PX * 2.0 ** np.arange(octaves) / _THING_PX
    crops = np.stack([cut(image, click.x, click.y, _CROP_PX * zoom, _CROP_PX) for zoom in zooms])
    textures = trunk.crops(crops)[0].reshape(octaves, _GRID**2, -1)
    textures = textures / prior.cell_spread[: textures.shape[2]]
    boxes, inside, around = _candidates()

    contrast = ((inside - around) @ textures.transpose(1, 0, 2).reshape(_GRID**2, -1)).reshape(len(boxes), octaves, -1)
    novelty = np.stack([_novelty(crop) for crop in crops], axis=1)
    sizes_px = np.sqrt(boxes[:, 2] * boxes[:, 3])[:, None] * zooms
    usual_px = _USUAL_PX * (width * height / 960**2) ** 0.25
    oddness = np.abs(np.log(sizes_px / usual_px)) - math.log(_LEEWAY)
    if expected_px is not None:
        oddness = _EXPECTED_FIRMNESS * np.abs(np.log(sizes_px / expected_px))
    log_odds = (
        _TEXTURE_WEIGHT * np.log((contrast**2).mean(axis=2) + 1e-3)
        + _COLOUR_WEIGHT * np.log((inside @ novelty + 0.1) / (around @ novelty + 0.1))
        + _OFF_CENTRE_WEIGHT * ((boxes[:, :2] / boxes[:, 2:]) ** 2).sum(axis=1, keepdims=True)
        + _ODD_SIZE_WEIGHT * np.maximum(oddness, 0) ** 2
    )

    # The mean of the likely boxes near the best one is finer than the lattice.
    scaled = (boxes[:, None] * zooms[:, None]).reshape(-1, 4)
    best = log_odds.argmax()
    near = np.abs(np.log(sizes_px.ravel() / sizes_px.flat[best])) < 0.5
    x, y, w, h = np.average(scaled, axis=0, weights=np.exp(log_odds.ravel() - log_odds.flat[best]) * near)
    return Box(click.x + float(x), click.y + float(y), float(w), float(h))


def _novelty(crop: Image) -> np.ndarray:
    """For each cell, how far its colour is from the nearest few on the crop's rim."""
    small = cv2.resize(crop, (_GRID, _GRID), interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(small, cv2.COLOR_BGR2Lab).reshape(-1, 3) * np.array([0.5, 1, 1], np.float32) / 14
    outer = np.abs(np.arange(_GRID) - (_GRID - 1) / 2) > _GRID * 3 / 8
    rim = colours[np.logical_or.outer(outer, outer).ravel()][::3]
    squares = (colours**2).sum(axis=1)[:, None] + (rim**2).sum(axis=1) - 2 * colours @ rim.T
    return np.sqrt(np.maximum(np.sort(squares, axis=1)[:, :4], 0)).mean(axis=1)


@lru_cache(maxsize=None)
def _candidates() -> Tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Boxes around a crop's centre, and weights that average the cells inside and around each."""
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
    return boxes, inside / inside.sum(axis=1, keepdims=True), around / around.sum(axis=1, keepdims=True)


def _cover(boxes: np.ndarray, margin_px: float) -> np.ndarray:
    step_px = _CROP_PX / _GRID
    centres = (np.arange(_GRID) + 0.5) * step_px - _CROP_PX / 2
    depth = boxes[:, 2:, None] / 2 + margin_px - np.abs(centres - boxes[:, :2, None])
    along = np.clip(depth / step_px + 0.5, 0, 1).astype(np.float32)
    return (along[:, 1, :, None] * along[:, 0, None, :]).reshape(len(boxes), -1)
