"""Where a pixel's ray meets flat ground at the height of take-off, and how far off that may be."""

import math
from typing import List, NamedTuple, Optional, Tuple, Union

import numpy as np

from clickbait.geo.earth import LatLon, moved
from clickbait.records import Box, Detection, Location, Pose
from clickbait.settings.camera import CameraSettings

MIN_DEPRESSION_DEG = 10.0
MIN_HEIGHT_M = 2.0

_LENS_ERROR = 0.05  # of the focal length, one sigma: video modes crop, and lenses distort
_UNKNOWN_TAKEOFF_DISTANCE_M = 200.0
_UNREPORTED_ROLL_ERROR_DEG = 2.0  # a gimbal holds the horizon level, roughly
_MIN_CLOSING_SLOPE = 0.03  # between the ray and the ground, with both errors against us
_POINTS_PER_EDGE = 6


class _View(NamedTuple):
    aircraft: LatLon
    height_m: float
    rotation: np.ndarray  # from the camera's forward, right and down to north, east and down
    focal_px: float
    width: int
    height: int
    pixel_aspect: float

    def offset_px(self, x: float, y: float) -> Tuple[float, float]:
        """From the middle of the picture, both in widths of a pixel."""
        return x - self.width / 2, (y - self.height / 2) / self.pixel_aspect

    def ray(self, x: float, y: float) -> List[float]:
        """A unit vector: north, east and down."""
        ray = self.rotation @ (self.focal_px, *self.offset_px(x, y))
        return (ray / math.sqrt(ray @ ray)).tolist()


def locate(
    box: Union[Box, Detection], pose: Optional[Pose], width: int, height: int, camera: CameraSettings
) -> Optional[Location]:
    """The place under the box's centre, or else the aircraft's as "seen_from". None without a position fix."""
    if pose is None or pose.lat is None or pose.lon is None:
        return None
    view = _view(pose, width, height, camera)
    if isinstance(view, str):
        return Location("seen_from", pose.lat, pose.lon, reason=view)
    north, east, down = view.ray(box.x, box.y)
    radius_m = _radius_m(box, view, math.asin(min(max(down, -1), 1)), pose, camera)
    if radius_m is None:
        return Location("seen_from", pose.lat, pose.lon, reason="it is too near the horizon")
    lat, lon = moved(view.aircraft, north * view.height_m / down, east * view.height_m / down)
    return Location("located", round(lat, 7), round(lon, 7), math.ceil(radius_m * 10) / 10)


def footprint(pose: Optional[Pose], width: int, height: int, camera: CameraSettings) -> Optional[List[LatLon]]:
    """The ground in view, clockwise from the picture's top left corner, cut off where the horizon is too near."""
    view = _view(pose or Pose(), width, height, camera)
    if isinstance(view, str):
        return None
    corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], float)
    rays = [view.ray(x, y) for x, y in corners]
    least_down = math.sin(math.radians(MIN_DEPRESSION_DEG))
    if all(down < least_down for _, _, down in rays):
        return None
    if any(down < least_down for _, _, down in rays):
        edges = np.linspace(corners, np.roll(corners, -1, axis=0), _POINTS_PER_EDGE, endpoint=False, axis=1)
        rays = [view.ray(x, y) for x, y in edges.reshape(-1, 2)]
    least_slope = math.tan(math.radians(MIN_DEPRESSION_DEG))
    reaches = [view.height_m / max(down, least_slope * math.hypot(north, east), 1e-9) for north, east, down in rays]
    return [moved(view.aircraft, north * reach, east * reach) for (north, east, _), reach in zip(rays, reaches)]


def why_not_located(pose: Optional[Pose], width: int, height: int, camera: CameraSettings) -> Optional[str]:
    """What keeps finds in such a frame off the map, or None when nothing does."""
    view = _view(pose or Pose(), width, height, camera)
    return view if isinstance(view, str) else None


def _view(pose: Pose, width: int, height: int, camera: CameraSettings) -> Union[_View, str]:
    """The camera's geometry, or the reason why it is unknown."""
    if pose.lat is None or pose.lon is None:
        return "there is no position fix"
    pixel_aspect = pose.pixel_aspect or 1.0
    # Telemetry describes the sensor's long side, which an upright portrait picture no longer has across it.
    hfov_deg = camera.hfov_deg or (pose.hfov_deg if width * pixel_aspect >= height else None)
    if hfov_deg is None:
        return "the lens is unknown; set hfov_deg under [camera]"
    rotation = _orientation(pose, camera)
    if isinstance(rotation, str):
        return rotation
    if pose.height_m is None:
        return "the height above take-off is unknown"
    if pose.height_m < MIN_HEIGHT_M:
        return "the aircraft is not above its take-off point"
    focal_px = width / 2 / math.tan(math.radians(hfov_deg / 2))
    return _View((pose.lat, pose.lon), pose.height_m, rotation, focal_px, width, height, pixel_aspect)


def _orientation(pose: Pose, camera: CameraSettings) -> Union[np.ndarray, str]:
    if camera.mount == "fixed" and camera.yaw_deg is not None and camera.pitch_deg is not None:
        if pose.heading_deg is None or pose.pitch_deg is None or pose.roll_deg is None:
            return "the aircraft's attitude is unknown"
        airframe = _rotation(pose.heading_deg, pose.pitch_deg, pose.roll_deg)
        return airframe @ _rotation(camera.yaw_deg, camera.pitch_deg, 0)
    pitch_deg = camera.pitch_deg if pose.gimbal_pitch_deg is None else pose.gimbal_pitch_deg
    yaw_deg = pose.gimbal_yaw_deg
    if yaw_deg is None and camera.yaw_deg is not None:
        if pose.heading_deg is None:
            return "the aircraft's heading is unknown"
        yaw_deg = pose.heading_deg + camera.yaw_deg
    if pitch_deg is None or yaw_deg is None:
        return "the camera's direction is unknown; if it never changes, state it under [camera]"
    return _rotation(yaw_deg, pitch_deg, pose.gimbal_roll_deg or 0.0)


def _rotation(yaw_deg: float, pitch_deg: float, roll_deg: float) -> np.ndarray:
    """Yaw, then pitch, then roll, as MAVLink and DJI have them."""
    angles = [math.radians(each) for each in (yaw_deg, pitch_deg, roll_deg)]
    (cos_y, cos_p, cos_r), (sin_y, sin_p, sin_r) = map(math.cos, angles), map(math.sin, angles)
    return np.array(
        [
            [cos_y * cos_p, cos_y * sin_p * sin_r - sin_y * cos_r, cos_y * sin_p * cos_r + sin_y * sin_r],
            [sin_y * cos_p, sin_y * sin_p * sin_r + cos_y * cos_r, sin_y * sin_p * cos_r - cos_y * sin_r],
            [-sin_p, cos_p * sin_r, cos_p * cos_r],
        ]
    )


def _radius_m(
    box: Union[Box, Detection], view: _View, depression: float, pose: Pose, camera: CameraSettings
) -> Optional[float]:
    """The circle that holds the truth 95% of the time. None when the ray may miss the ground altogether."""
    if depression < math.radians(MIN_DEPRESSION_DEG):
        return None
    off_axis = math.atan(math.hypot(*view.offset_px(box.x, box.y)) / view.focal_px)
    roll_error_deg = _UNREPORTED_ROLL_ERROR_DEG if pose.gimbal_roll_deg is None else camera.tilt_error_deg
    aim_error = math.hypot(
        math.radians(camera.tilt_error_deg),
        math.radians(pose.tilt_error_deg or 0),
        math.radians(roll_error_deg) * math.sin(off_axis),
        _LENS_ERROR * math.sin(2 * off_axis) / 2,
        max(box.w, box.h) / 4 / view.focal_px,  # the box's centre is not exactly over the thing's foot
    )
    # Errors stretch the range more than they shrink it, so take the far side at two sigma rather than a derivative.
    slope_error = math.hypot(aim_error, camera.ground_slope * math.cos(depression) ** 2)
    closing = depression - 2 * slope_error
    if closing < _MIN_CLOSING_SLOPE:
        return None
    range_m, slant_m = view.height_m / math.tan(depression), view.height_m / math.sin(depression)
    stretch_m = (view.height_m / math.tan(closing) - range_m) / 2
    # The ground below the aircraft is not at the height of take-off either.
    takeoff_m = _UNKNOWN_TAKEOFF_DISTANCE_M if pose.takeoff_distance_m is None else pose.takeoff_distance_m
    height_error_m = math.hypot(camera.height_error_m, camera.ground_slope * takeoff_m)
    position_error_m = math.hypot(camera.position_error_m, pose.position_error_m or 0)
    along_m = math.hypot(position_error_m, stretch_m, height_error_m / math.tan(depression))
    yaw_error = math.radians(math.hypot(camera.yaw_error_deg, pose.yaw_error_deg or 0))
    across_m = math.hypot(position_error_m, aim_error * slant_m, yaw_error * range_m)
    minor_m, major_m = sorted((along_m, across_m))
    # From 1.96 sigma for a line to 2.45 for a circle.
    return major_m * (1.96 + 0.49 * (minor_m / major_m) ** 2)
