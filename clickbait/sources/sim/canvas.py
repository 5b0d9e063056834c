"""Painting on a map of the ground, in metres."""

import math
from typing import Any, Sequence, Tuple, Union

import cv2
import numpy as np

from clickbait.sources.sim.layout import EAST_M, LOOK_DOWN_DEG, NORTH_M, SHADOW_PER_M, SOUTH_M, WEST_M

Colour = Union[Sequence[float], np.ndarray]  # blue, green, red

_BITS = 4
# The camera always looks roughly north, so a tall thing painted leaning that way appears to stand up.
_LEAN_PER_M = (0.0, 1 / math.tan(math.radians(LOOK_DOWN_DEG)))


class Canvas:
    """Points are rows of (east, north) or (east, north, up)."""

    def __init__(self, px_per_m: int, colour: Colour) -> None:
        self.px_per_m = px_per_m
        self.size = (EAST_M - WEST_M) * px_per_m, (NORTH_M - SOUTH_M) * px_per_m
        self.image = cv2.repeat(np.full((1, self.size[0], 3), colour, np.uint8), self.size[1], 1)
        self.to_metres = np.array([[1 / px_per_m, 0, WEST_M], [0, -1 / px_per_m, NORTH_M], [0, 0, 1]])

    def fill(self, points: Any, colour: Colour) -> None:
        cv2.fillPoly(self.image, [self._pixels(points)], tuple(colour), cv2.LINE_AA, _BITS)

    def stroke(self, lines: Any, width_m: float, colour: Colour) -> None:
        """`lines` is (lines, points, 2 or 3)."""
        thickness = max(round(width_m * self.px_per_m) - 1, 1)
        cv2.polylines(self.image, list(self._pixels(lines)), False, tuple(colour), thickness, cv2.LINE_AA, _BITS)

    def dots(self, points: Any, radii_m: Any, colours: Any) -> None:
        centres = self._pixels(points)
        radii = np.broadcast_to(np.multiply(radii_m, self.px_per_m * 2**_BITS), len(centres)).astype(int)
        colours = np.broadcast_to(colours, (len(centres), 3))
        for centre, radius, colour in zip(centres.tolist(), radii.tolist(), colours.tolist()):
            cv2.circle(self.image, centre, radius, colour, cv2.FILLED, cv2.LINE_8, _BITS)

    def stamp(self, foot: Tuple[float, float, float], sprite: np.ndarray, opacity: np.ndarray) -> None:
        """Blend a picture in, centred on a point."""
        rows, columns = opacity.shape
        left, top = (self._pixels([foot])[0] >> _BITS) - (columns // 2, rows // 2)
        patch = self.image[max(top, 0) : max(top + rows, 0), max(left, 0) : max(left + columns, 0)]
        if patch.size:
            inside = np.s_[max(-top, 0) :, max(-left, 0) :]
            sprite, opacity = (each[inside][: patch.shape[0], : patch.shape[1]] for each in (sprite, opacity))
            patch[:] = cv2.blendLinear(sprite, patch, opacity, 1 - opacity)

    def shade(self, light: np.ndarray, full: int = 255) -> None:
        """Multiply by a map of any size, in which `full` changes nothing."""
        cv2.multiply(self.image, cv2.resize(light, self.size), self.image, 1 / full)

    def _pixels(self, points: Any) -> np.ndarray:
        metres = _flatten(points, _LEAN_PER_M)
        return ((metres - (WEST_M, NORTH_M)) * (1, -1) * self.px_per_m * 2**_BITS).astype(np.int32)


def shadow_of(points: Any) -> np.ndarray:
    return _flatten(points, SHADOW_PER_M)


def _flatten(points: Any, per_m: Tuple[float, float]) -> np.ndarray:
    points = np.asarray(points, float)
    return points[..., :2] + points[..., 2:] * per_m if points.shape[-1] == 3 else points
