"""The `[camera]` table of a profile: what the telemetry does not say, and how far to trust what it does."""

import math
from typing import Literal, Optional

from clickbait.settings.section import Section, require


class CameraSettings(Section, frozen=True):
    hfov_deg: Optional[float] = None  # across the upright picture; wins over the telemetry's

    # A "gimbal" holds pitch_deg from the horizon, and these angles only fill in for ones that it does not report.
    # A "fixed" camera tilts with the airframe.
    mount: Optional[Literal["gimbal", "fixed"]] = None
    pitch_deg: Optional[float] = None  # -90 looks straight down
    yaw_deg: Optional[float] = None  # clockwise from the nose

    # One sigma each.
    position_error_m: float = 2.0  # along each axis
    height_error_m: float = 1.5
    yaw_error_deg: float = 3.0
    tilt_error_deg: float = 1.0
    ground_slope: float = 0.05  # rise over run

    video_delay_s: float = 0.15  # how much later than its telemetry a live frame arrives
    log_offset_s: Optional[float] = None  # the log's time_s at the video's first frame
    gps_order: Optional[Literal["lat,lon", "lon,lat"]] = None  # inside a subtitle's GPS(...)
    mavlink_system: Optional[int] = None  # the aircraft's id, on a link or in a log with several

    def __post_init__(self) -> None:
        require(self.hfov_deg is None or 0.1 <= self.hfov_deg <= 150, "hfov_deg must be from 0.1 to 150")
        require(self.pitch_deg is None or -180 <= self.pitch_deg <= 0, "pitch_deg must be from -180 to 0; -90 is down")
        require(self.yaw_deg is None or abs(self.yaw_deg) <= 360, "yaw_deg must be from -360 to 360")
        angles = (self.pitch_deg, self.yaw_deg)
        require(self.mount is not None or angles == (None, None), 'an angle needs mount = "gimbal" or "fixed"')
        require(self.mount != "fixed" or None not in angles, "a fixed mount needs pitch_deg and yaw_deg")
        for name in ("position_error_m", "height_error_m", "yaw_error_deg", "tilt_error_deg", "video_delay_s"):
            require(0 <= getattr(self, name) <= 30, f"{name} must be from 0 to 30")
        require(self.mavlink_system is None or 1 <= self.mavlink_system <= 255, "mavlink_system must be from 1 to 255")
        require(0 <= self.ground_slope <= 1, "ground_slope must be from 0 to 1")
        require(self.log_offset_s is None or math.isfinite(self.log_offset_s), "log_offset_s must be a number")
