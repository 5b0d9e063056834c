"""What one aircraft's MAVLink messages say about its camera, whether they come live or from a log."""

import math
from typing import Any, Dict, Optional, Tuple

# The dialect itself: `mavutil` starts as MAVLink 1, and runs some paths that it is given as programs.
from pymavlink.dialects.v20 import ardupilotmega as dialect

from clickbait.geo.earth import LatLon, distance_m
from clickbait.sources.telemetry.timeline import Timeline, is_fix

_NOT_AIRCRAFT = (
    dialect.MAV_TYPE_GCS,
    dialect.MAV_TYPE_ANTENNA_TRACKER,
    dialect.MAV_TYPE_ONBOARD_CONTROLLER,
    dialect.MAV_TYPE_GIMBAL,
    dialect.MAV_TYPE_CAMERA,
    dialect.MAV_TYPE_ADSB,
)
_UNKNOWN_HEADING = 65535
_GPS_STATUS_STALE_S = 5.0
_GIMBAL_STALE_S = 3.0
_ON_THE_GROUND_M = 2.0
_LEVEL = math.sin(math.radians(1))

# A gimbal or a camera may send ATTITUDE too, about itself.
_FROM_AUTOPILOT = ("GLOBAL_POSITION_INT", "ATTITUDE", "GPS_RAW_INT", "GPS2_RAW", "HOME_POSITION")
_FROM_GIMBAL = ("GIMBAL_DEVICE_ATTITUDE_STATUS", "MOUNT_ORIENTATION", "MOUNT_STATUS")  # the best first
MESSAGE_NAMES = ("HEARTBEAT", *_FROM_AUTOPILOT, *_FROM_GIMBAL, "CAMERA_FOV_STATUS")


def message_id(name: str) -> int:
    return getattr(dialect, f"MAVLINK_MSG_ID_{name}")


def is_aircraft(heartbeat: Any) -> bool:
    return heartbeat.autopilot != dialect.MAV_AUTOPILOT_INVALID and heartbeat.type not in _NOT_AIRCRAFT


class Aircraft:
    """Writes the messages of one system to a timeline, and ignores all others."""

    def __init__(self, system: int, component: int, timeline: Timeline, wait_for_gps_until_s: float) -> None:
        """Until that time a position counts only once the receiver has said that it has a fix."""
        self.system, self.component = system, component
        self._timeline = timeline
        self._wait_for_gps_until_s = wait_for_gps_until_s
        self._receivers: Dict[str, Tuple[float, Any]] = {}
        self._home: Optional[LatLon] = None
        self._airframe_tilt_deg = 0.0
        self._gimbal: Tuple[float, Tuple[int, int, int]] = (-math.inf, (0, 0, 0))
        self._camera: Optional[Tuple[int, int]] = None

    def hear(self, message: Any, time_s: float) -> bool:
        """Whether the message was this aircraft's, and of use."""
        name = message.get_type()
        if message.get_srcSystem() != self.system or name not in MESSAGE_NAMES[1:]:
            return False
        if name in _FROM_AUTOPILOT and message.get_srcComponent() != self.component:
            return False
        if name in _FROM_GIMBAL and not self._is_chosen_gimbal(message, time_s):
            return False
        getattr(self, f"_{name.lower()}")(message, time_s)
        return True

    def _global_position_int(self, message: Any, time_s: float) -> None:
        here, height_m = (message.lat / 1e7, message.lon / 1e7), message.relative_alt / 1000
        self._timeline.add(time_s, height_m=height_m)
        if message.hdg != _UNKNOWN_HEADING:
            self._timeline.add(time_s, heading_deg=message.hdg / 100)
        # The position has no mark for "unknown", and outlives the fix.
        error_m = self._fix_error_m(time_s)
        if error_m is None or not is_fix(*here):
            self._timeline.add(time_s, lat=None, lon=None)
            return
        if self._home is None and abs(height_m) < _ON_THE_GROUND_M:
            self._home = here
        takeoff_m = self._home and distance_m(self._home, here)
        self._timeline.add(time_s, lat=here[0], lon=here[1], position_error_m=error_m, takeoff_distance_m=takeoff_m)

    def _fix_error_m(self, time_s: float) -> Optional[float]:
        """None without a fix."""
        if not self._receivers:
            return 0.0 if time_s >= self._wait_for_gps_until_s else None
        fixes = [
            status
            for heard_s, status in self._receivers.values()
            if abs(time_s - heard_s) <= _GPS_STATUS_STALE_S and status.fix_type >= dialect.GPS_FIX_TYPE_3D_FIX
        ]
        return min(map(_receiver_error_m, fixes), default=None)

    def _gps_raw_int(self, message: Any, time_s: float) -> None:
        self._receivers[message.get_type()] = time_s, message
        if self._fix_error_m(time_s) is None:
            self._timeline.add(time_s, lat=None, lon=None)

    _gps2_raw = _gps_raw_int

    def _home_position(self, message: Any, time_s: float) -> None:
        home = message.latitude / 1e7, message.longitude / 1e7
        if is_fix(*home):
            self._home = home

    def _attitude(self, message: Any, time_s: float) -> None:
        yaw, pitch, roll = (math.degrees(each) for each in (message.yaw, message.pitch, message.roll))
        self._airframe_tilt_deg = math.hypot(pitch, roll)
        self._timeline.add(time_s, heading_deg=yaw, pitch_deg=pitch, roll_deg=roll)

    def _is_chosen_gimbal(self, message: Any, time_s: float) -> bool:
        """Stay with one gimbal and its best kind of message for as long as it keeps coming."""
        voice = (
            _FROM_GIMBAL.index(message.get_type()),
            message.get_srcComponent(),
            getattr(message, "gimbal_device_id", 0),
        )
        heard_s, chosen = self._gimbal
        if voice > chosen and abs(time_s - heard_s) <= _GIMBAL_STALE_S:
            return False
        self._gimbal = time_s, voice
        return True

    def _gimbal_device_attitude_status(self, message: Any, time_s: float) -> None:
        # ArduPilot sets "in vehicle frame" together with "lock", so the lock decides only when nothing else does.
        if message.flags & dialect.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME:
            from_north = False
        else:
            north_flags = dialect.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME | dialect.GIMBAL_DEVICE_FLAGS_YAW_LOCK
            from_north = bool(message.flags & north_flags)
        self._point(time_s, *_angles_deg(message.q), from_north=from_north)

    def _mount_orientation(self, message: Any, time_s: float) -> None:
        # A sender that leaves out yaw_absolute appears to say 0.
        from_north = math.isfinite(message.yaw_absolute) and (message.yaw_absolute != 0 or math.isnan(message.yaw))
        yaw_deg = message.yaw_absolute if from_north else message.yaw
        self._point(time_s, yaw_deg, message.pitch, message.roll, from_north=from_north)

    def _mount_status(self, message: Any, time_s: float) -> None:
        angles = [each / 100 for each in (message.pointing_c, message.pointing_a, message.pointing_b)]
        if max(map(abs, angles)) > 360:  # old firmware puts the coordinates of a point of interest here
            angles = [math.nan] * 3
        # Servo mounts measure from the airframe and others from the horizon, and the message does not say which.
        self._point(time_s, angles[0], angles[1], angles[2], from_north=False, error_deg=self._airframe_tilt_deg)

    def _point(
        self, time_s: float, yaw: float, pitch: float, roll: float, from_north: bool, error_deg: float = 0.0
    ) -> None:
        self._timeline.add(
            time_s,
            gimbal_yaw_deg=yaw if from_north else None,
            gimbal_pan_deg=None if from_north else yaw,
            gimbal_pitch_deg=pitch,
            gimbal_roll_deg=roll,
            tilt_error_deg=error_deg,
        )

    def _camera_fov_status(self, message: Any, time_s: float) -> None:
        camera = message.get_srcComponent(), getattr(message, "camera_device_id", 0)
        self._camera = min(self._camera or camera, camera)
        if camera == self._camera:
            self._timeline.add(time_s, hfov_deg=message.hfov)


def _receiver_error_m(status: Any) -> float:
    if getattr(status, "h_acc", 0):
        return status.h_acc / 1000
    # Each unit of dilution beyond the first adds about a plain receiver's error.
    return 0.0 if status.eph == 65535 else 1.5 * max(status.eph / 100 - 1, 0)


def _angles_deg(quaternion: Any) -> Tuple[float, float, float]:
    """Yaw, pitch and roll from w, x, y, z; NaN from one that is no rotation."""
    norm = math.hypot(*quaternion)
    if not 0.5 < norm < 2:
        return math.nan, math.nan, math.nan
    w, x, y, z = (each / norm for each in quaternion)
    forward = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)
    right = 2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)
    if abs(forward[2]) > 0.98 and abs(right[2]) < _LEVEL:
        # Looking straight down, yaw and roll are one and the same turn. The level side axis tells which way is ahead.
        yaw = math.atan2(-right[0], right[1])
        pitch, roll = math.atan2(-forward[2], forward[0] * math.cos(yaw) + forward[1] * math.sin(yaw)), 0.0
    else:
        yaw, pitch = math.atan2(forward[1], forward[0]), math.atan2(-forward[2], math.hypot(*forward[:2]))
        roll = math.atan2(right[2], 1 - 2 * (x * x + y * y))
    return math.degrees(yaw), math.degrees(pitch), math.degrees(roll)
