"""What DJI's subtitles and flight records have in common."""

from statistics import median
from typing import Dict, List, Optional, Tuple

from clickbait.geo.earth import signed_deg

Readings = Dict[str, Optional[float]]
Entries = List[Tuple[float, Readings]]

METRES_PER_FOOT = 0.3048

_MIN_SATELLITES = 4
_MAX_YAW_FAULT_DEG = 30.0  # a steady difference beyond this is a gimbal panned on purpose


def drop_lost_fixes(entries: Entries, satellites: List[Optional[float]]) -> None:
    """An aircraft that has lost its satellites goes on writing its last position."""
    if not any(satellites) and len({(each.get("lat"), each.get("lon")) for _, each in entries}) > 1:
        return  # it moves, so the count was just never filled in
    for (_, readings), count in zip(entries, satellites):
        if count is not None and count < _MIN_SATELLITES:
            readings.update(lat=None, lon=None)


def allow_for_yaw_fault(entries: Entries) -> None:
    """A gimbal that follows the nose may still report a yaw many degrees from it, and then one of the two is wrong."""
    pairs = [(each.get("gimbal_yaw_deg"), each.get("heading_deg")) for _, each in entries]
    differences = [signed_deg(gimbal - nose) for gimbal, nose in pairs if gimbal is not None and nose is not None]
    fault_deg = abs(median(differences or [0]))
    if 0 < fault_deg <= _MAX_YAW_FAULT_DEG:
        for _, readings in entries:
            readings["yaw_error_deg"] = fault_deg * 0.7
