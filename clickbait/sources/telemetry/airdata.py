"""Airdata's CSV export of a flight record."""

import re
from contextlib import suppress
from datetime import datetime, timezone
from itertools import chain, groupby
from pathlib import Path
from typing import Dict, Iterator, List, Optional, Sequence, Tuple

from clickbait.errors import ClickbaitError
from clickbait.settings.camera import CameraSettings
from clickbait.sources.telemetry.dji import METRES_PER_FOOT, Entries, Readings, allow_for_yaw_fault, drop_lost_fixes
from clickbait.sources.telemetry.timeline import MAX_LOG_MB, Log
from clickbait.tables import Row, read_table

_LENGTHS = {"feet": METRES_PER_FOOT, "ft": METRES_PER_FOOT, "meters": 1.0, "metres": 1.0, "m": 1.0}
_ANGLES = {"degrees": 1.0, "deg": 1.0, "": 1.0}
_TIMES = {"millisecond": 0.001, "milliseconds": 0.001, "ms": 0.001, "second": 1.0, "seconds": 1.0, "s": 1.0}
# The columns that may hold each reading, the best first, and the units that they come in.
# "altitude" is above the sea, so it is not among them.
_COLUMNS = {
    "time_s": (("time",), _TIMES),
    "lat": (("latitude",), _ANGLES),
    "lon": (("longitude",), _ANGLES),
    "height_m": (("height_above_takeoff", "ascent"), _LENGTHS),
    "takeoff_distance_m": (("distance",), _LENGTHS),
    "heading_deg": (("compass_heading",), _ANGLES),
    "pitch_deg": (("pitch",), _ANGLES),
    "roll_deg": (("roll",), _ANGLES),
    "gimbal_yaw_deg": (("gimbal_heading",), _ANGLES),
    "gimbal_pitch_deg": (("gimbal_pitch",), _ANGLES),
    "gimbal_roll_deg": (("gimbal_roll",), _ANGLES),
}

_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_TRUE = ("1", "1.0", "true", "yes")
_MAX_TIME_S = 1e10

_Column = Tuple[str, float]  # its header, and the factor to our unit


def read_airdata(path: Path, camera: CameraSettings) -> Log:
    rows = _whole_rows(path)
    first = next(rows, None)
    if first is None:
        raise ClickbaitError(f"{path} has no rows below its header")
    columns = _find_columns(path, first.columns)
    if "time_s" not in columns:
        raise ClickbaitError(f"{path} has no column time(millisecond), as an Airdata export does")
    entries: Entries = []
    satellites, filming = [], []
    for row in chain([first], rows):
        entries.append(_entry(row, columns))
        satellites.append(_value(row, "satellites"))
        filming.append((entries[-1][0], row.text("isvideo").lower() in _TRUE))
    _drop_missing_gimbal(entries)
    drop_lost_fixes(entries, satellites)
    allow_for_yaw_fault(entries)
    log = Log(path, timing_error_s=0.1, started_at=_started_at(first, entries[0][0]), recordings_s=_spells(filming))
    log.add_entries(entries)
    return log


def _whole_rows(path: Path) -> Iterator[Row]:
    """Without a last one that was cut off, maybe in mid-number."""
    before = last = None
    for row in read_table(path, ("latitude", "longitude"), MAX_LOG_MB):
        if last:
            yield last
        before, last = last, row
    if last and not (before and len(last.cells) < len(before.cells) - 1):
        yield last


def _entry(row: Row, columns: Dict[str, _Column]) -> Tuple[float, Readings]:
    readings = {field: _value(row, *column) for field, column in columns.items()}
    time_s = readings.pop("time_s")
    if time_s is None or abs(time_s) > _MAX_TIME_S:
        raise row.error("the time is missing" if time_s is None else "the time is impossible")
    if columns["time_s"][1] < 1 and _THOUSANDS.fullmatch(text := row.text(columns["time_s"][0])):
        raise row.error(f"the time '{text}' has either a decimal or a thousands point; write whole milliseconds")
    if abs(readings.get("lat") or 0) > 90 or abs(readings.get("lon") or 0) > 180:
        raise row.error(f"{row.text('latitude')}, {row.text('longitude')} is not a latitude and a longitude")
    return time_s, readings


def _find_columns(path: Path, headers: Sequence[str]) -> Dict[str, _Column]:
    units = {}
    for header in headers:
        name, _, unit = header.partition("(")
        units[re.sub(r"[\s-]+", "_", name.strip())] = header, unit.strip(" )")
    columns = {}
    for field, (names, factors) in _COLUMNS.items():
        header, unit = next((units[name] for name in names if name in units), ("", ""))
        if header and unit not in factors:
            raise ClickbaitError(f"{path}: the column '{header}' needs a unit in brackets: {', '.join(factors)}")
        if header:
            columns[field] = header, factors[unit]
    return columns


def _value(row: Row, header: str, factor: float = 1.0) -> Optional[float]:
    # A column that the account does not pay for holds an advertisement.
    if row.text(header).lower().startswith(("available with", "n/a", "nan")):
        return None
    value = row.number(header)
    return None if value is None else value * factor


def _drop_missing_gimbal(entries: Entries) -> None:
    """For an aircraft that does not report an angle, its column is all zeros."""
    for field in ("gimbal_yaw_deg", "gimbal_pitch_deg"):
        turns = any(readings.get("heading_deg") for _, readings in entries)
        if turns and not any(readings.get(field) or readings.get("gimbal_yaw_deg") for _, readings in entries):
            for _, readings in entries:
                readings[field] = None


def _started_at(first: Row, time_s: float) -> Optional[float]:
    with suppress(ValueError):  # a spreadsheet rewrites dates, and drops their seconds
        moment = datetime.strptime(first.text("datetime(utc)"), "%Y-%m-%d %H:%M:%S")
        return moment.replace(tzinfo=timezone.utc).timestamp() - time_s
    return None


def _spells(filming: List[Tuple[float, bool]]) -> List[Tuple[float, float]]:
    spells = (list(spell) for recording, spell in groupby(sorted(filming), key=lambda flag: flag[1]) if recording)
    return [(spell[0][0], spell[-1][0]) for spell in spells]
