"""A position written in the three ways that ground teams ask for, all on WGS 84."""

import re

import mgrs

_GRID = mgrs.MGRS()


def coordinates(lat: float, lon: float) -> dict[str, str]:
    return {
        "degrees": f"{lat:.6f}, {lon:.6f}",
        "minutes": f"{_minutes(lat, 'N', 'S')} {_minutes(lon, 'E', 'W')}",
        "mgrs": _grid_reference(lat, lon),
    }


def _minutes(degrees: float, positive: str, negative: str) -> str:
    # Rounded before it is split, so that 59.9999' carries into the degrees.
    whole, thousandths = divmod(round(abs(degrees) * 60_000), 60_000)
    return f"{whole}°{thousandths / 1000:06.3f}'{positive if degrees >= 0 else negative}"


def _grid_reference(lat: float, lon: float) -> str:
    """To one metre, in the groups in which it is read aloud."""
    return re.sub(r"^(\d*[A-Z])([A-Z]{2})(\d{5})(\d{5})$", r"\1 \2 \3 \4", _GRID.toMGRS(lat, lon).strip())
