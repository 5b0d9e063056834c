"""Readings that arrive at their own rates, and the pose that they give at any moment."""

import math
from array import array
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from pathlib import Path
from typing import Dict, List, Optional, Tuple

from clickbait.geo.earth import distance_m, signed_deg
from clickbait.records import Pose

STALE_AFTER_S = 1.5
MAX_LOG_MB = 200

_MAX_GAP_S = 2.5  # interpolated across; one lost reading of a 1 Hz log
_LENS_STALE_AFTER_S = 10.0  # it is reported seldom
_RATE_WINDOW_S = 0.3
_WRAPPING = ("lon", "heading_deg", "roll_deg", "gimbal_yaw_deg", "gimbal_pan_deg", "gimbal_roll_deg")
# Beside a pose's own fields there is the gimbal's yaw from the nose, which needs the heading at the same moment.
_FIELDS = (*Pose.__struct_fields__, "gimbal_pan_deg")


class _Series:
    """One quantity over time. NaN is a reading that says "unknown"."""

    def __init__(self, name: str) -> None:
        self.times, self.values = array("d"), array("d")
        self._wraps = name in _WRAPPING
        self._stale_after_s = _LENS_STALE_AFTER_S if name == "hfov_deg" else STALE_AFTER_S

    def at(self, time_s: float) -> Optional[float]:
        times, values = self.times, self.values
        after = bisect_right(times, time_s)
        nearest = max(after - 1, 0)
        if not times or math.isnan(values[nearest]):
            return None
        if 0 < after < len(times) and times[after] - times[nearest] <= _MAX_GAP_S and not math.isnan(values[after]):
            share = (time_s - times[nearest]) / (times[after] - times[nearest])
            return values[nearest] + share * self._change(nearest, after)
        return values[nearest] if abs(time_s - times[nearest]) <= self._stale_after_s else None

    def blur(self, time_s: float, timing_error_s: float) -> float:
        """How far the value may be off because it is changing and the nearest reading is not from this very moment."""
        times = self.times
        last = min(bisect_left(times, time_s + _RATE_WINDOW_S), len(times) - 1)
        if last > 0 and times[last] - times[last - 1] > _MAX_GAP_S and times[last] > time_s:
            last -= 1
        if last < 1:
            return 0.0
        first = max(bisect_right(times, min(time_s, times[last]) - _RATE_WINDOW_S) - 1, 0)
        span_s, change = times[last] - times[first], self._change(first, last)
        if span_s <= 0 or math.isnan(change):
            return 0.0
        held_s = max(time_s - times[last], times[0] - time_s, 0)
        return abs(change) / max(span_s, _RATE_WINDOW_S) * math.hypot(timing_error_s, held_s)

    def _change(self, first: int, last: int) -> float:
        change = self.values[last] - self.values[first]
        return signed_deg(change) if self._wraps else change


class Timeline:
    def __init__(self) -> None:
        self._series = {name: _Series(name) for name in _FIELDS}

    def add(self, time_s: float, **readings: Optional[float]) -> None:
        """Readings by their names in `Pose`. None says that one is unknown from now on."""
        if "lat" in readings and not is_fix(readings["lat"], readings["lon"]):
            readings.update(lat=None, lon=None)
        if not 0 < (readings.get("hfov_deg") or 1) < 180 or readings.get("hfov_deg") == 0:
            readings["hfov_deg"] = None
        for name, value in readings.items():
            series = self._series[name]
            while series.times and series.times[-1] > time_s:  # the clock was set back
                series.times.pop()
                series.values.pop()
            series.times.append(time_s)
            series.values.append(value if value is not None and abs(value) < 1e9 else math.nan)

    def forget_before(self, time_s: float) -> None:
        for series in self._series.values():
            old = bisect_left(series.times, time_s)
            del series.times[:old], series.values[:old]

    def pose_at(self, time_s: float, timing_error_s: float = 0.0) -> Optional[Pose]:
        """None when nothing at all is known."""
        known = {name: value for name, series in self._series.items() if (value := series.at(time_s)) is not None}
        pan_deg = known.pop("gimbal_pan_deg", None)
        yaw_from = ["gimbal_yaw_deg"] if "gimbal_yaw_deg" in known else ["heading_deg", "gimbal_pan_deg"]
        if pan_deg is not None and "heading_deg" in known:
            known.setdefault("gimbal_yaw_deg", known["heading_deg"] + pan_deg)
        if not any("error" not in name for name in known):
            return None

        def blur(*names: str) -> float:
            return math.hypot(*(self._series[name].blur(time_s, timing_error_s) for name in names))

        tilt_from = ["gimbal_pitch_deg"] if "gimbal_pitch_deg" in known else ["pitch_deg", "roll_deg"]
        errors = {"yaw_error_deg": blur(*yaw_from), "tilt_error_deg": blur(*tilt_from)}
        if "lat" in known:
            lat, lon = known["lat"], known["lon"]
            known["lon"] = signed_deg(lon)
            errors["position_error_m"] = distance_m((lat, lon), (lat + blur("lat"), lon + blur("lon")))
        for name, error in errors.items():
            if error:
                known[name] = math.hypot(known.get(name, 0), error)
        for name in {"heading_deg", "gimbal_yaw_deg"} & known.keys():
            known[name] %= 360
        return Pose(**known)


@dataclass
class Log:
    """A flight's log. Its times are seconds from its own start."""

    path: Path
    timeline: Timeline = field(default_factory=Timeline)
    times_s: List[float] = field(default_factory=list)  # of its entries
    timing_error_s: float = 0.05  # one sigma, within the log
    follows_video: bool = False  # its times are the video's own, as subtitles' are
    started_at: Optional[float] = None  # Unix seconds
    recordings_s: List[Tuple[float, float]] = field(default_factory=list)  # when the camera was recording

    def add_entries(self, entries: List[Tuple[float, Dict[str, Optional[float]]]]) -> None:
        for time_s, readings in sorted(entries, key=lambda entry: entry[0]):
            self.times_s.append(time_s)
            self.timeline.add(time_s, **readings)


def is_fix(lat: Optional[float], lon: Optional[float]) -> bool:
    """Receivers without a fix write zeros, or very nearly."""
    return lat is not None and lon is not None and abs(lat) <= 90 and abs(lon) <= 180 and abs(lat) + abs(lon) > 1e-4
