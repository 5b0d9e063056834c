"""The hiker and the other walkers: where they are, and how they are drawn."""

import cmath
import math
from typing import List, NamedTuple, Tuple

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.records import Box
from clickbait.sources.sim.layout import LAP_S, SHADOW_PER_M, on_trail

Colour = Tuple[int, int, int]  # blue, green, red

_SIZE = 1.5  # larger than life, to be easy to click in a small window
_STRIDES_PER_S = 0.9
_SKIN = (140, 172, 222)
_SUBPIXEL_BITS = 4
_SUBPIXELS = 2**_SUBPIXEL_BITS
_HALF_CIRCLE = [cmath.rect(1, math.radians(angle)) for angle in range(-90, 91, 30)]


class Clothes(NamedTuple):
    jacket: Colour
    trousers: Colour
    pack: Colour
    hair: Colour


class Person(NamedTuple):
    east_m: float
    north_m: float
    facing: float  # radians clockwise from north
    stride: float  # -1 to 1
    clothes: Clothes


_HIKER = Clothes((38, 34, 222), (70, 48, 38), (48, 44, 150), (36, 48, 72))
_TWIN_LEAD_S = 8.0
# Clothes, seconds ahead of the hiker at the start, laps per lap of the hiker's, and metres to the side of the trail.
_OTHERS = (
    (Clothes((196, 112, 36), (52, 52, 56), (120, 70, 30), (30, 32, 36)), -9.0, 1, 0.0),
    (Clothes((44, 200, 236), (84, 66, 48), (50, 110, 130), (40, 60, 96)), 20.0, -1, 2.2),
    (Clothes((226, 226, 222), (60, 78, 96), (110, 110, 112), (60, 110, 150)), 62.0, -1, 2.2),
    (Clothes((150, 64, 112), (46, 46, 48), (90, 44, 70), (28, 30, 34)), 95.0, -1, 2.2),
)


def hiker(time_s: float, twin: bool = False) -> Person:
    return _walker(time_s, _HIKER, _TWIN_LEAD_S if twin else 0.0, 1, 0.0)


def others(time_s: float) -> List[Person]:
    return [_walker(time_s, *each) for each in _OTHERS]


def outline(person: Person, projection: np.ndarray) -> Box:
    ends, radii_px, _ = _limbs(person, projection)
    low, high = (ends - radii_px[:, None, None]).min(axis=(0, 1)), (ends + radii_px[:, None, None]).max(axis=(0, 1))
    return Box.from_corner(*low, *(high - low))


def draw(image: Image, person: Person, projection: np.ndarray) -> None:
    feet = projection @ (person.east_m, person.north_m, 0, 1)
    x, y, reach = feet[0] / feet[2], feet[1] / feet[2], image.shape[1] / 12
    left, top = max(round(x - reach), 0), max(round(y - reach), 0)
    patch = image[top : max(round(y + reach / 2), 0), left : max(round(x + reach), 0)]
    if not patch.size:
        return
    shadow = np.full_like(patch, 255)
    ends, radii_px, _ = _limbs(person, projection, flattened=True)
    for limb, radius_px in zip(ends - (left, top), radii_px):
        _capsule(shadow, limb, radius_px, (170, 152, 145))
    patch[:] = cv2.multiply(patch, cv2.blur(shadow, (3, 3)), scale=1 / 255)
    ends, radii_px, colours = _limbs(person, projection)
    for limb, radius_px, colour in zip(ends - (left, top), radii_px, colours):
        _capsule(patch, limb, radius_px, tuple(0.72 * channel for channel in colour))
        _capsule(patch, limb - radius_px * 0.22, radius_px * 0.62, colour)  # the sunlit side


def _walker(time_s: float, clothes: Clothes, lead_s: float, direction: int, aside_m: float) -> Person:
    laps = (direction * time_s + lead_s) / LAP_S
    (east_m, north_m), ahead = on_trail(laps), on_trail(laps + direction * 1e-3)
    facing = math.atan2(ahead[0] - east_m, ahead[1] - north_m)
    stride = math.sin(2 * math.pi * _STRIDES_PER_S * (time_s + lead_s))
    return Person(east_m + aside_m * math.cos(facing), north_m - aside_m * math.sin(facing), facing, stride, clothes)


def _limbs(
    person: Person, projection: np.ndarray, flattened: bool = False
) -> Tuple[np.ndarray, np.ndarray, List[Colour]]:
    """Each limb's two ends (limbs, 2, 2) and radius in pixels, and its colour, the farthest first."""
    jacket, trousers, pack, hair = person.clothes
    swing = 0.3 * person.stride
    # From and to (right, forward, up), and the radius, in metres.
    parts = [
        ((-0.1, swing, 0.08), (-0.1, 0, 0.9), 0.1, trousers),
        ((0.1, -swing, 0.08), (0.1, 0, 0.9), 0.1, trousers),
        ((-0.33, -swing, 0.9), (-0.25, 0, 1.42), 0.08, jacket),
        ((0.33, swing, 0.9), (0.25, 0, 1.42), 0.08, jacket),
        ((0, 0, 0.95), (0, 0, 1.33), 0.24, jacket),
        ((0, -0.24, 1.1), (0, -0.24, 1.3), 0.13, pack),
        ((0, 0.04, 1.64), (0, 0.04, 1.68), 0.11, _SKIN),
        ((0, -0.02, 1.74), (0, -0.02, 1.75), 0.11, hair),
    ]
    sine, cosine = math.sin(person.facing), math.cos(person.facing)
    body = np.array([part[:2] for part in parts]) * _SIZE @ np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
    if flattened:
        body = body @ np.array([[1, 0, 0], [0, 1, 0], [*SHADOW_PER_M, 0]])
    seen = (body + np.array([person.east_m, person.north_m, 0])) @ projection[:, :3].T + projection[:, 3]
    depths_m = seen[..., 2].mean(axis=1)
    # The lens's focal length, from a projection whose last row is the unit vector along the view.
    focal_px = np.linalg.norm(np.cross(projection[0, :3], projection[2, :3]))
    radii_px = np.array([part[2] for part in parts]) * _SIZE * focal_px / depths_m
    order = np.argsort(-depths_m)
    return (seen[..., :2] / seen[..., 2:])[order], radii_px[order], [parts[each][3] for each in order]


def _capsule(image: Image, ends: np.ndarray, radius_px: float, colour: Tuple[float, ...]) -> None:
    """A line with round ends. OpenCV's own thick lines come in whole pixels only."""
    start, end = (complex(x, y) * _SUBPIXELS for x, y in ends.tolist())
    along = cmath.rect(max(radius_px - 0.4, 0.1) * _SUBPIXELS, cmath.phase(end - start))  # smoothing adds to the edge
    corners = [end + along * turn for turn in _HALF_CIRCLE] + [start - along * turn for turn in _HALF_CIRCLE]
    points = np.array([(round(corner.real), round(corner.imag)) for corner in corners], np.int32)
    cv2.fillConvexPoly(image, points, colour, cv2.LINE_AA, _SUBPIXEL_BITS)
