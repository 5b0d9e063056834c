"""Short distances on the WGS-84 ellipsoid. Away from the poles, a kilometre is good to a few decimetres."""

import math
from typing import Tuple

LatLon = Tuple[float, float]

_EQUATORIAL_RADIUS_M = 6378137.0
_ECCENTRICITY_SQUARED = 6.69437999014e-3


def moved(place: LatLon, north_m: float, east_m: float) -> LatLon:
    north_per_deg, east_per_deg = _metres_per_degree(place[0])
    return min(max(place[0] + north_m / north_per_deg, -90.0), 90.0), signed_deg(place[1] + east_m / east_per_deg)


def offset_m(start: LatLon, end: LatLon) -> Tuple[float, float]:
    """North and east."""
    north_per_deg, east_per_deg = _metres_per_degree(start[0])
    return (end[0] - start[0]) * north_per_deg, signed_deg(end[1] - start[1]) * east_per_deg


def distance_m(start: LatLon, end: LatLon) -> float:
    return math.hypot(*offset_m(start, end))


def signed_deg(angle_deg: float) -> float:
    """The same direction, from -180 to 180."""
    return math.remainder(angle_deg, 360)


def _metres_per_degree(lat: float) -> Tuple[float, float]:
    squeeze = 1 - _ECCENTRICITY_SQUARED * math.sin(math.radians(lat)) ** 2
    across_m = math.radians(_EQUATORIAL_RADIUS_M) / math.sqrt(squeeze)
    return across_m * (1 - _ECCENTRICITY_SQUARED) / squeeze, across_m * math.cos(math.radians(lat))
