"""What stands on the ground: trees, buildings, cars and tents."""

import math
from typing import List, NamedTuple, Tuple

import cv2
import numpy as np

from clickbait.sources.sim.canvas import Canvas, Colour, shadow_of

_SPRITE_PX = 128
_LEAVES = ((44, 104, 66), (40, 92, 52), (52, 122, 88), (46, 86, 44), (48, 128, 112), (42, 112, 74))
_SUN = np.array([-0.47, 0.17, 0.86])

Sprite = Tuple[np.ndarray, np.ndarray]  # colours and opacity


class Tree(NamedTuple):
    east_m: float
    north_m: float
    radius_m: float
    sprite: Sprite

    def cast_shadow(self, shadows: Canvas, colour: Colour) -> None:
        crown = [(self.east_m, self.north_m, self.radius_m * up) for up in (0.8, 1.3)]
        shadows.dots(shadow_of(crown), self.radius_m * 0.85, colour)

    def paint(self, canvas: Canvas) -> None:
        crown = (self.east_m, self.north_m, self.radius_m * 0.8)
        width_px = 2.3 * self.radius_m * canvas.px_per_m
        size = round(width_px), round(width_px * 1.25)  # taller, since the camera's slant will squash it
        colours, opacity = (cv2.resize(each, size) for each in self.sprite)
        canvas.stamp(crown, colours, opacity)


def tree_sprites(random: np.random.Generator) -> List[Sprite]:
    """Crowns of leafy clumps, each clump lit from the sun's side."""
    sprites = []
    for leaves in _LEAVES * 2:
        sprite = np.zeros((_SPRITE_PX, _SPRITE_PX, 4), np.uint8)
        sprite[..., :3] = np.multiply(leaves, 0.4)
        for out in np.linspace(1, 0, 26) ** 0.5:
            angle = random.uniform(0, 2 * math.pi)
            clump = 0.31 * out * np.array([math.cos(angle), math.sin(angle)])
            offsets = random.normal(0, 0.05, (44, 2)).clip(-0.11, 0.11)
            lights = 1.0 - 0.25 * out - (clump * 0.9 + offsets * 3.2) @ (1, 0.8) + random.normal(0, 0.08, 44)
            centres = ((0.5 + clump + offsets) * _SPRITE_PX).astype(int)
            cv2.circle(sprite, centres.mean(axis=0).astype(int).tolist(), 13, (*np.multiply(leaves, 0.45), 255), -1)
            for centre, light in zip(centres.tolist(), lights.clip(0.35, 1.6).tolist()):
                cv2.circle(sprite, centre, 2, (leaves[0] * light**0.8, leaves[1] * light, leaves[2] * light, 255), -1)
        soft = cv2.GaussianBlur(sprite, (3, 3), 0.7)
        sprites.append((soft[..., :3].copy(), soft[..., 3].astype(np.float32) / 255))
    return sprites


class _Solid(NamedTuple):
    east_m: float
    north_m: float
    faces: List[Tuple[np.ndarray, Colour]]  # corners (east, north, up), in the order of painting

    def cast_shadow(self, shadows: Canvas, colour: Colour) -> None:
        corners = shadow_of(np.vstack([corners for corners, _ in self.faces])).astype(np.float32)
        shadows.fill(cv2.convexHull(corners)[:, 0], colour)

    def paint(self, canvas: Canvas) -> None:
        for corners, colour in self.faces:
            normal = np.cross(corners[1] - corners[0], corners[2] - corners[1])
            canvas.fill(corners, np.multiply(colour, 0.72 + 0.33 * float(normal @ _SUN / np.linalg.norm(normal))))


def _solid(east_m: float, north_m: float, turn_deg: float, faces: list) -> _Solid:
    """Faces run anticlockwise seen from outside. A turn of 0 to 45 degrees shows the front and the left end."""
    sine, cosine = math.sin(math.radians(turn_deg)), math.cos(math.radians(turn_deg))
    turn, place = np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]]), np.array([east_m, north_m, 0])
    return _Solid(east_m, north_m, [(np.array(corners) @ turn + place, colour) for corners, colour in faces])


def _strip(left: float, right: float, near: Tuple[float, float], far: Tuple[float, float]) -> list:
    """A rectangle along the solid's length, between two edges given as (back, up)."""
    return [(left, *near), (right, *near), (right, *far), (left, *far)]


def building(east_m: float, north_m: float, turn_deg: float, length_m: float, walls: Colour, roof: Colour) -> _Solid:
    end, side, eaves, ridge = length_m / 2, length_m * 0.28, 2.8, 2.8 + length_m * 0.17
    gable = [(-end, side, 0), (-end, -side, 0), (-end, -side, eaves), (-end, 0, ridge), (-end, side, eaves)]
    faces = [(gable, walls), (_strip(-end, end, (-side, 0), (-side, eaves)), walls)]
    for place, left in enumerate(np.arange(-end + 0.9, end - 1.2, 2.1)):
        sill = 0 if place == 1 else 0.9  # the door
        faces.append((_strip(left, left + 1, (-side, sill), (-side, 2.1)), (84, 70, 62)))
    courses = np.linspace((side + 0.3, eaves - 0.1), (0, ridge), 9)
    for place, ((back, up), (next_back, next_up)) in enumerate(zip(courses, courses[1:])):
        tiles = np.multiply(roof, 1 - 0.08 * (place % 2))
        faces.append((_strip(-end - 0.3, end + 0.3, (next_back, next_up), (back, up)), tiles * 0.85))
        faces.append((_strip(-end - 0.3, end + 0.3, (-back, up), (-next_back, next_up)), tiles))
    return _solid(east_m, north_m, turn_deg, faces)


def car(east_m: float, north_m: float, turn_deg: float, paint: Colour) -> _Solid:
    glass, tyre = (92, 74, 60), (34, 34, 34)
    faces = [
        ([(-2.2, 0.9, 0.2), (-2.2, -0.9, 0.2), (-2.2, -0.9, 0.9), (-2.2, 0.9, 0.9)], paint),
        (_strip(-2.2, 2.2, (-0.9, 0.2), (-0.9, 0.9)), paint),
        (_strip(-1.7, -1.0, (-0.9, 0), (-0.9, 0.55)), tyre),
        (_strip(1.0, 1.7, (-0.9, 0), (-0.9, 0.55)), tyre),
        (_strip(-2.2, 2.2, (-0.9, 0.9), (0.9, 0.9)), paint),
        ([(-1.2, 0.8, 0.9), (-1.2, -0.85, 0.9), (-0.5, -0.7, 1.45), (-0.5, 0.7, 1.45)], glass),
        ([(-1.2, -0.85, 0.9), (2.0, -0.85, 0.9), (1.6, -0.7, 1.45), (-0.5, -0.7, 1.45)], glass),
        (_strip(-0.5, 1.6, (-0.7, 1.45), (0.7, 1.45)), paint),
    ]
    return _solid(east_m, north_m, turn_deg, faces)


def tent(east_m: float, north_m: float, turn_deg: float, cloth: Colour) -> _Solid:
    faces = [
        (_strip(-1.5, 1.5, (0, 1.4), (1.2, 0)), cloth),
        ([(-1.5, 1.2, 0), (-1.5, -1.2, 0), (-1.5, 0, 1.4)], np.multiply(cloth, 0.6)),
        (_strip(-1.5, 1.5, (-1.2, 0), (0, 1.4)), cloth),
    ]
    return _solid(east_m, north_m, turn_deg, faces)
