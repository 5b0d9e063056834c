"""The countryside, painted once as a map, so that a frame costs one perspective warp."""

from functools import lru_cache
from typing import Any, List, Tuple

import cv2
import numpy as np

from clickbait.frames import Image
from clickbait.sources.sim import props
from clickbait.sources.sim.canvas import Canvas
from clickbait.sources.sim.layout import EAST_M, NORTH_M, SOUTH_M, WEST_M, on_trail

MEADOW = (72, 138, 108)
_SHADOW = (168, 142, 128)
_RED = (44, 42, 200)
# The colour of each crop and of its rows.
_CROPS = (
    ((104, 178, 204), (88, 158, 186)),
    ((78, 108, 134), (60, 130, 84)),
    ((84, 160, 140), (74, 146, 122)),
    ((82, 112, 142), (66, 92, 118)),
)
# Corners. Rows run along the first side.
_FIELDS = (
    ((-34, -26), (6, -28), (8, -56), (-36, -56)),
    ((9, -27), (46, -22), (52, -56), (11, -56)),
    ((38, -17), (41, 22), (72, 25), (70, -20)),
    ((-12, 35), (-14, 76), (24, 76), (22, 38)),
    ((26, 38), (72, 36), (76, 76), (28, 76)),
    ((-76, 18), (-40, 22), (-38, -8), (-78, -12)),
    ((75, -22), (77, 26), (100, 28), (100, -24)),
    ((3, -11.5), (3.5, -2.5), (20, -1.5), (19, -8)),
)
# East, north, half the width, half the depth, and how many trees to try.
_WOODS = (
    (-44, 48, 28, 15, 110),
    (-62, -32, 26, 17, 100),
    (-15, -3, 7, 7, 12),
    (74, -40, 24, 14, 60),
    (-90, 8, 10, 18, 36),
)
_POND = (-1, 10, 7, 3.6)

_TRAIL = np.array([on_trail(laps) for laps in np.linspace(0, 1, 240)])
_ROAD = np.array([(east, 29 + 2.5 * np.sin(east / 19)) for east in range(WEST_M, EAST_M + 1, 2)])


@lru_cache(maxsize=2)
def paint_landscape(seed: int, px_per_m: int) -> Tuple[Image, np.ndarray]:
    """The map, and the matrix from its pixels to metres. The layout is fixed; the seed picks crops and plants trees."""
    random = np.random.default_rng([seed, 0])
    canvas = Canvas(px_per_m, MEADOW)
    _paint_meadow(canvas, random)
    _paint_fields(canvas, seed)
    _paint_ways(canvas)
    _weather(canvas, random)
    _paint_pond(canvas)
    standing = sorted([*_built(), *_trees(random)], key=lambda prop: -prop.north_m)
    shadows = Canvas(4, (255, 255, 255))
    for prop in standing:
        prop.cast_shadow(shadows, _SHADOW)
    canvas.shade(cv2.GaussianBlur(shadows.image, (5, 5), 0.9))
    for prop in standing:
        prop.paint(canvas)
    return canvas.image, canvas.to_metres


def _scatter(random: np.random.Generator, count: int) -> np.ndarray:
    return random.uniform((WEST_M, SOUTH_M), (EAST_M, NORTH_M), (count, 2))


def _paint_meadow(canvas: Canvas, random: np.random.Generator) -> None:
    tufts = _scatter(random, 16000)
    canvas.dots(tufts, random.uniform(0.06, 0.2, len(tufts)), random.uniform(0.78, 1.16, (len(tufts), 1)) * MEADOW)
    for patch, colour in zip(_scatter(random, 90), [(206, 222, 222), (80, 196, 214), (190, 160, 180)] * 30):
        canvas.dots(patch + random.normal(0, 1.5, (40, 2)), 0.05, colour)


def _paint_fields(canvas: Canvas, seed: int) -> None:
    for place, corners in enumerate(np.array(_FIELDS, float)):
        ground, rows = _CROPS[(place + place // 4 * 2 + seed) % len(_CROPS)]
        canvas.stroke([[*corners, corners[0]]], 1.2, (62, 116, 96))
        canvas.fill(corners, ground)
        count = int(np.linalg.norm(corners[3] - corners[0]) / 0.9)
        canvas.stroke(np.linspace(corners[[0, 1]], corners[[3, 2]], count)[1:-1], 0.36, rows)


def _paint_ways(canvas: Canvas) -> None:
    canvas.stroke([_TRAIL], 2.1, (88, 144, 132))
    canvas.stroke([_TRAIL], 1.3, (122, 162, 180))
    canvas.fill([(-8, 29), (20, 31), (19, 24.5), (8, 23.5), (-6, 24.5)], (146, 164, 174))
    canvas.stroke([_ROAD], 4.6, (98, 144, 142))
    canvas.stroke([_ROAD], 3.4, (146, 168, 180))
    canvas.stroke([_ROAD], 0.5, (108, 150, 146))


def _paint_pond(canvas: Canvas) -> None:
    east, north, half_width, half_depth = _POND
    angles = np.linspace(0, 2 * np.pi, 60)
    shore = np.column_stack([half_width * np.cos(angles), half_depth * np.sin(angles)])
    shore *= 1 + 0.1 * np.sin(3 * angles + 1)[:, None]
    canvas.fill(shore * 1.14 + (east, north), (70, 112, 104))
    for depth in np.linspace(0, 1, 12):
        canvas.fill(
            shore * (1 - 0.6 * depth) + (east, north), np.add((96, 108, 78), np.multiply((52, 16, 2), depth**0.5))
        )


def _weather(canvas: Canvas, random: np.random.Generator) -> None:
    """Uneven light and grain at every scale, which also gives trackers something to hold."""
    width_m, depth_m = EAST_M - WEST_M, NORTH_M - SOUTH_M
    light = np.full((depth_m * 3, width_m * 3, 3), 128, np.float32)
    for cell_m, strength in ((22, 7), (7, 5), (2, 3.5), (0.7, 3)):
        shape = round(depth_m / cell_m), round(width_m / cell_m)
        noise = random.normal(0, strength, (*shape, 1)) + random.normal(0, strength, (*shape, 1)) * (0.2, 0, 0.7)
        light += cv2.resize(noise.astype(np.float32), light.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    canvas.shade(cv2.convertScaleAbs(light), full=128)
    grain = cv2.cvtColor(random.integers(116, 141, (depth_m * 9, width_m * 9), np.uint8), cv2.COLOR_GRAY2BGR)
    canvas.shade(grain, full=128)


def _built() -> List[Any]:
    """Some are red, so that colour alone does not find the hiker."""
    return [
        props.building(15, 3.5, 10, 9, (214, 226, 232), (72, 92, 168)),
        props.building(-22, 35, 8, 12, (92, 118, 150), (128, 124, 122)),
        props.building(52, 36.5, 20, 8, (196, 208, 214), (96, 92, 94)),
        props.building(-40, -15, 28, 6, (84, 110, 140), (110, 122, 130)),
        props.car(2, 25.6, 12, _RED),
        props.car(12, 26.5, 20, (226, 224, 220)),
        props.car(-48, 27.6, 0, (150, 96, 48)),
        props.tent(-3, -10, 35, _RED),
        props.tent(-5, 1.5, 20, (60, 170, 226)),
        props.tent(-35, 10, 30, _RED),
    ]


def _trees(random: np.random.Generator) -> List[props.Tree]:
    sprites = props.tree_sprites(random)
    woods = [random.uniform(-1, 1, (count, 2)) * size + (east, north) for east, north, *size, count in _WOODS]
    hedges = [np.linspace(field[0], field[1], 22) + random.normal(0, 0.35, (22, 2)) for field in _FIELDS[:-1]]
    meadow = random.uniform((-40, -26), (40, 26), (70, 2))
    plans = [(np.vstack(woods), 2.2, 3.8), (np.vstack(hedges), 0.8, 1.5), (meadow, 0.5, 1.7)]
    ways = np.vstack([_TRAIL, _ROAD, [(_POND[0] + east, _POND[1]) for east in range(-5, 6)]])
    built = np.array([prop[:2] for prop in _built()] + [(7, -6), (11, -4), (16, -4)])
    trees = []
    for places, least_m, most_m in plans:
        for place, radius_m in zip(places, random.uniform(least_m, most_m, len(places))):
            crown = place + np.array([0, radius_m * 0.7])
            room_m = min(np.hypot(*(ways - crown).T).min() - 2.6, np.hypot(*(built - crown).T).min() - 5)
            if room_m > radius_m:
                trees.append(props.Tree(place[0], place[1], radius_m, sprites[random.integers(len(sprites))]))
    return trees
