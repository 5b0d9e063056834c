"""The aircraft's path, its camera and the truth. Every frame is a pure function of the options and its index.

The projection here is written apart from `clickbait.geo`, so that each checks the other.
"""

import math
from typing import List, NamedTuple, Optional, Tuple

import cv2
import msgspec
import numpy as np
from geographiclib.geodesic import Geodesic

from clickbait.frames import Frame
from clickbait.records import Box, Pose
from clickbait.sources.base import MAX_VIDEO_PIXELS
from clickbait.sources.sim import people
from clickbait.sources.sim.landscape import MEADOW, paint_landscape
from clickbait.sources.sim.layout import LAP_S, LOOK_DOWN_DEG

ORIGIN = (47.2180, 9.0420)  # latitude and longitude of the scene's centre, where the aircraft took off
HFOV_DEG = 48.0

_LOOKS_AWAY_EVERY_S = 30.0
_LOOK_AWAY_S = (19.0, 23.0, 25.0, 29.0)  # leaves, is away, turns back, is back
_LOOK_AWAY_M = 52.0
_FULL_DETAIL_PX_PER_M = 16
# One sigma of east, north and height in metres, and of yaw, pitch and roll in degrees: a hobby autopilot and gimbal.
_SENSOR_SIGMAS = np.array([1.2, 1.2, 1.0, 1.5, 0.5, 0.5])


class _Camera(NamedTuple):
    east_m: float
    north_m: float
    height_m: float
    yaw_deg: float
    pitch_deg: float
    roll_deg: float


class Flight(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The hiker is in view for the first 20 s of every 30, and gone from about 22 s to 26 s. It repeats after 120 s."""

    width: int = 1280
    height: int = 720
    frames: int = 1800
    fps: float = 15.0
    seed: int = 0
    twin: bool = False  # a second hiker, dressed the same, walks 10 m ahead
    noise: bool = False  # poses carry the errors of real sensors; the pictures and the truth do not change

    def __post_init__(self) -> None:
        if min(self.width, self.height) < 64 or self.width * self.height > MAX_VIDEO_PIXELS:
            raise ValueError(f"a frame is from 64x64 up to {MAX_VIDEO_PIXELS // 10**6} megapixels")
        if self.frames < 1 or self.seed < 0 or not 0.01 <= self.fps <= 1000:
            raise ValueError("frames and fps must be positive, and seed not negative")

    def frame(self, index: int) -> Frame:
        time_s = index / self.fps
        projection = self._projection(time_s)
        detail = min(_FULL_DETAIL_PX_PER_M, math.ceil(_FULL_DETAIL_PX_PER_M * self.width / 1280))
        ground, to_metres = paint_landscape(self.seed, detail)
        to_frame = projection[:, [0, 1, 3]] @ to_metres
        image = cv2.warpPerspective(ground, to_frame, (self.width, self.height), borderValue=MEADOW)
        for person in sorted(self._people(time_s), key=lambda person: -person.north_m):
            people.draw(image, person, projection)
        return Frame(index, image, time_s, pose=self.pose(index))

    def pose(self, index: int) -> Pose:
        """As the sensors report it."""
        time_s = index / self.fps
        camera = self._camera(time_s)
        if self.noise:
            camera = _Camera(*(np.array(camera) + self._sensor_errors(index)).tolist())
        lat, lon = _on_the_globe(camera.east_m, camera.north_m)
        yaw_deg = camera.yaw_deg % 360
        return Pose(
            lat,
            lon,
            camera.height_m,
            heading_deg=yaw_deg,
            gimbal_pitch_deg=camera.pitch_deg,
            gimbal_yaw_deg=yaw_deg,
            gimbal_roll_deg=camera.roll_deg,
            hfov_deg=HFOV_DEG,
            takeoff_distance_m=math.hypot(camera.east_m, camera.north_m),
        )

    def box(self, index: int, twin: bool = False) -> Optional[Box]:
        """Around the hiker (or the twin), clipped to the frame. None while its centre is outside."""
        time_s = index / self.fps
        box = people.outline(people.hiker(self._lap_s(time_s), twin), self._projection(time_s))
        if not (0 <= box.x < self.width and 0 <= box.y < self.height):
            return None
        left, top, w, h = box.corner_form
        right, bottom = min(left + w, self.width), min(top + h, self.height)
        left, top = max(left, 0), max(top, 0)
        return Box.from_corner(left, top, right - left, bottom - top)

    def position(self, index: int, twin: bool = False) -> Tuple[float, float]:
        """Latitude and longitude of the hiker's (or the twin's) feet, in view or not."""
        hiker = people.hiker(self._lap_s(index / self.fps), twin)
        return _on_the_globe(hiker.east_m, hiker.north_m)

    def _lap_s(self, time_s: float) -> float:
        """Each seed starts at another point of the walk."""
        return time_s + self.seed * 37.0

    def _people(self, time_s: float) -> List[people.Person]:
        lap_s = self._lap_s(time_s)
        return [people.hiker(lap_s), *([people.hiker(lap_s, twin=True)] if self.twin else []), *people.others(lap_s)]

    def _camera(self, time_s: float) -> _Camera:
        def sway(per_lap: int) -> float:
            return math.sin(2 * math.pi * per_lap * time_s / LAP_S + per_lap * (1 + self.seed))

        cycle, into_cycle_s = divmod(time_s, _LOOKS_AWAY_EVERY_S)
        away = float(np.interp(into_cycle_s, _LOOK_AWAY_S, (0, 1, 1, 0)))
        # Towards the middle of the scene, so that its edge never shows.
        side = -math.copysign(1, people.hiker(self._lap_s(cycle * _LOOKS_AWAY_EVERY_S + _LOOK_AWAY_S[1])).east_m)
        hiker = people.hiker(self._lap_s(time_s))
        aim_east_m = hiker.east_m + 7 * sway(5) + side * _LOOK_AWAY_M * away * away * (3 - 2 * away)
        aim_north_m = hiker.north_m + 4 * sway(7)
        height_m = 50 + 3 * sway(3)
        yaw_deg, pitch_deg = 12 * sway(2) + 0.1 * sway(83), -LOOK_DOWN_DEG + 2 * sway(4) + 0.08 * sway(101)
        behind_m = height_m / math.tan(math.radians(-pitch_deg))
        yaw = math.radians(yaw_deg)
        east_m, north_m = aim_east_m - behind_m * math.sin(yaw), aim_north_m - behind_m * math.cos(yaw)
        return _Camera(east_m, north_m, height_m, yaw_deg, pitch_deg, 0.6 * sway(29))

    def _projection(self, time_s: float) -> np.ndarray:
        """(3, 4), from east, north and up in metres to pixels."""
        camera = self._camera(time_s)
        yaw, pitch, roll = np.radians([camera.yaw_deg, camera.pitch_deg, camera.roll_deg])
        forward = np.array([math.sin(yaw) * math.cos(pitch), math.cos(yaw) * math.cos(pitch), math.sin(pitch)])
        level_right = np.array([math.cos(yaw), -math.sin(yaw), 0])
        right = level_right * math.cos(roll) + np.cross(forward, level_right) * math.sin(roll)
        rotation = np.array([right, np.cross(forward, right), forward])
        focal_px = self.width / 2 / math.tan(math.radians(HFOV_DEG / 2))
        lens = np.array([[focal_px, 0, self.width / 2], [0, focal_px, self.height / 2], [0, 0, 1]])
        return lens @ np.column_stack([rotation, -rotation @ camera[:3]])

    def _sensor_errors(self, index: int) -> np.ndarray:
        """Mostly a slow drift, which averaging cannot remove, and a little jitter."""
        flight = np.random.default_rng([self.seed, 1])
        periods_s, phases = flight.uniform(20, 400, (6, 8)), flight.uniform(0, 2 * np.pi, (6, 8))
        drift = np.sin(2 * np.pi * index / self.fps / periods_s + phases).sum(axis=1) / 2
        jitter = np.random.default_rng([self.seed, 2, index]).normal(size=6)
        return _SENSOR_SIGMAS * (0.98 * drift + 0.2 * jitter)


def _on_the_globe(east_m: float, north_m: float) -> Tuple[float, float]:
    there = Geodesic.WGS84.Direct(*ORIGIN, math.degrees(math.atan2(east_m, north_m)), math.hypot(east_m, north_m))
    return there["lat2"], there["lon2"]
