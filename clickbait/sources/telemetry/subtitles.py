"""DJI's subtitles. No specification is public; docs/telemetry.md lists the dialects and what is read from each."""

import math
import re
import sys
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Dict, Iterable, Iterator, List, NamedTuple, Optional, Tuple
from unicodedata import normalize

from clickbait.errors import ClickbaitError
from clickbait.files import read_text
from clickbait.geo.earth import distance_m
from clickbait.settings.camera import CameraSettings
from clickbait.sources.telemetry.dji import METRES_PER_FOOT, Entries, Readings, allow_for_yaw_fault, drop_lost_fixes
from clickbait.sources.telemetry.timeline import MAX_LOG_MB, Log, is_fix

_NUMBER = r"[-+]?\d{1,9}(?:\.\d{1,20})?"
_WITH_COMMA = r"[-+]?\d{1,9},\d{1,20}(?= *(?:\]|m\b))"
_TIMECODE = re.compile(r"^[^\S\n]*(\d{1,3}):(\d\d?):(\d\d?)(?:[,.](\d{1,3}))?[^\S\n]*-+ ?>.*", re.MULTILINE)
_COUNTER = re.compile(r"^[^\S\n]*\d+[^\S\n]*$", re.MULTILINE)
_DATE = re.compile(r"\b(\d{4})[-./](\d\d?)[-./](\d\d?)[ t](\d\d?):(\d\d):(\d\d)(?:[,.](\d{1,3}))?")
# "latitude : 1.5", "BAROMETER:0.3M", "H 85.80m", "D=5.2m"; a value cut short at the end of the file has no delimiter.
_NAMED = re.compile(rf"(?<![\w.])([a-z_]{{1,20}})(?: *[:=(] *| )({_WITH_COMMA}|{_NUMBER}) ?(m|ft)?(?=[\s,\])<])")
_TUPLE = re.compile(r"\b(gps|rtk|home|[fg]\.pry) *\(([^()]{0,100})\)")
_ANGLE = r"([^\s\]]{1,30}?)"
_GROUP = re.compile(rf"\[ *(drone|gimbal) *: *yaw *: *{_ANGLE},? *pitch *: *{_ANGLE},? *roll *: *{_ANGLE} *\]")
_LEADING_NUMBER = re.compile(_NUMBER)

# The names that each reading goes by, the best first. "altitude" and "abs_alt" are not above take-off.
_NAMES = {
    "lat": ("latitude", "lat"),
    "lon": ("longitude", "longtitude", "lon"),
    "height_m": ("rel_alt", "h", "barometer", "hb"),
    "takeoff_distance_m": ("d",),
    "heading_deg": ("drone_yaw",),
    "pitch_deg": ("drone_pitch",),
    "roll_deg": ("drone_roll",),
    "gimbal_yaw_deg": ("gb_yaw", "gimbal_yaw"),
    "gimbal_pitch_deg": ("gb_pitch", "gimbal_pitch"),
    "gimbal_roll_deg": ("gb_roll", "gimbal_roll"),
}
_EQUIVALENT_WIDTH_MM = 34.6  # of a 4:3 sensor with the diagonal of 35 mm film
_MIN_EQUIVALENT_MM = 18  # anything shorter is a fisheye, or the lens's real focal length
_METRES_PER_DEGREE = 111_000
_MAX_CUES = 1_000_000  # over four hours at 60 a second
_MAX_CUE_LENGTH = 2000


class NotTelemetry(ClickbaitError):
    """Ordinary subtitles, or none."""


class Cue(NamedTuple):
    start_s: Optional[float]
    text: str


class _Parsed(NamedTuple):
    named: Dict[str, float]
    tuples: Dict[str, List[str]]
    decimals: int  # of its coordinates


def read_subtitles(path: Path, camera: CameraSettings) -> Log:
    # All that matters is ASCII, so a stray byte or a degree sign in another encoding does no harm.
    return interpret(path, _cues(read_text(path, MAX_LOG_MB)), camera)


def interpret(path: Path, cues: Iterable[Cue], camera: CameraSettings) -> Log:
    timed = [(time_s, _parse(text)) for time_s, text in islice(_timed(cues), _MAX_CUES + 1)]
    if len(timed) > _MAX_CUES:
        raise ClickbaitError(f"{path} is over the limit of {_MAX_CUES:,} subtitles")
    parsed = [each for _, each in timed]
    if not any(each.tuples or each.named.keys() & {"iso", "latitude", "lat"} for each in parsed):
        raise NotTelemetry(f"{path} holds no DJI telemetry")
    lat_first = _is_lat_first(path, parsed, camera)
    # Four decimals are steps of 11 m.
    rounding_m = _METRES_PER_DEGREE * 10.0 ** -max(each.decimals for each in parsed) / math.sqrt(12)
    entries: Entries = [
        (time_s, {**_readings(each, lat_first), "position_error_m": rounding_m}) for time_s, each in timed
    ]
    drop_lost_fixes(entries, [_satellites(each) for each in parsed])
    allow_for_yaw_fault(entries)
    log = Log(path, follows_video=True)
    log.add_entries(entries)
    log.timing_error_s = 0.1 + (log.times_s[-1] - log.times_s[0]) / len(entries) / 3
    return log


def _cues(text: str) -> Iterator[Cue]:
    """Blank lines divide nothing: one dialect has them inside a cue. Another has no timecodes, only counters."""
    heads = (_TIMECODE if _TIMECODE.search(text) else _COUNTER).finditer(text)
    head = next(heads, None)
    while head:
        following = next(heads, None)
        start_s = None
        if head.re is _TIMECODE:
            hours, minutes, seconds, fraction = head.groups("0")
            start_s = int(hours) * 3600 + int(minutes) * 60 + float(f"{seconds}.{fraction}")
        yield Cue(start_s, text[head.end() : following.start() if following else None])
        head = following


def _timed(cues: Iterable[Cue]) -> Iterator[Tuple[float, str]]:
    first: Optional[datetime] = None
    for start_s, text in cues:
        text = normalize("NFKC", text[:_MAX_CUE_LENGTH]).lower()
        if start_s is not None:
            yield start_s, text
        elif date := _DATE.search(text):
            with suppress(ValueError):
                year, month, day, hour, minute, second, millisecond = map(int, date.groups("0"))
                moment = datetime(year, month, day, hour, minute, second, millisecond * 1000)
                first = first or moment
                yield (moment - first).total_seconds(), text


def _parse(text: str) -> _Parsed:
    named: Dict[str, float] = {}
    coordinates = []
    for name, digits, unit in _NAMED.findall(text):
        digits = digits.replace(",", ".")
        named.setdefault(sys.intern(name), float(digits) * (METRES_PER_FOOT if unit == "ft" else 1))
        if name in ("latitude", "lat"):
            coordinates.append(digits)
        elif name == "focal_len" and "." not in digits:
            named[name] = float(digits) / 10  # older files count tenths of a millimetre
    tuples = {name: [part.strip() for part in inside.split(",")] for name, inside in _TUPLE.findall(text)}
    if "rtk" in tuples:
        tuples["gps"] = tuples["rtk"]
    coordinates += tuples.get("gps", [])[:2]
    angles = [(body, [pitch, roll, yaw]) for body, yaw, pitch, roll in _GROUP.findall(text)]
    angles += [(body, tuples[name]) for name, body in (("f.pry", "drone"), ("g.pry", "gimbal")) if name in tuples]
    for body, parts in angles:
        for axis, value in zip(("pitch", "roll", "yaw"), map(_number, parts)):
            if value is not None:
                named[f"{body}_{axis}"] = value
    return _Parsed(named, tuples, max((len(each.partition(".")[2]) for each in coordinates), default=0))


def _readings(cue: _Parsed, lat_first: bool) -> Readings:
    readings: Readings = {
        field: next((cue.named[name] for name in names if name in cue.named), None) for field, names in _NAMES.items()
    }
    order = 1 if lat_first else -1
    gps, home = _pair(cue, "gps"), _pair(cue, "home")
    if gps and readings["lat"] is None:
        readings["lat"], readings["lon"] = here = gps[::order]
        if home and is_fix(*here) and is_fix(*home[::order]):
            readings["takeoff_distance_m"] = distance_m(here, home[::order])  # type: ignore[arg-type]
    # Whether the focal length already includes a digital zoom differs between cameras, so then the lens is unknown.
    zoomed = any(cue.named.get(name, 1) not in (1, 10000) for name in ("dzoom_ratio", "dzoom"))
    focal_mm = 0 if zoomed else cue.named.get("focal_len", 0)
    known = focal_mm >= _MIN_EQUIVALENT_MM
    readings["hfov_deg"] = math.degrees(2 * math.atan(_EQUIVALENT_WIDTH_MM / 2 / focal_mm)) if known else None
    return readings


def _is_lat_first(path: Path, cues: List[_Parsed], camera: CameraSettings) -> bool:
    """The order inside GPS(...). A value beyond 90 proves it; failing that, the dialect decides."""
    fixes = [(cue, pair) for cue in cues if (pair := _pair(cue, "gps")) and (is_fix(*pair) or is_fix(*pair[::-1]))]
    if not fixes:
        return True
    lat_first_fits = sum(is_fix(first, second) for _, (first, second) in fixes) > len(fixes) / 2
    lon_first_fits = sum(is_fix(second, first) for _, (first, second) in fixes) > len(fixes) / 2
    cue, pair = fixes[0]
    shown = f"GPS({','.join(cue.tuples['gps'])})"
    if camera.gps_order:
        if not (lat_first_fits if camera.gps_order == "lat,lon" else lon_first_fits):
            raise ClickbaitError(f"{path}: {shown} cannot be in the order {camera.gps_order}")
        return camera.gps_order == "lat,lon"
    if lat_first_fits != lon_first_fits:
        return lat_first_fits
    if re.fullmatch(rf"{_NUMBER}m", cue.tuples["gps"][-1]) and "barometer" in cue.named:
        return True  # Matrice 300
    if _satellites(cue) is not None and ("home" in cue.tuples or cue.named.keys() & {"barometer", "hb", "h", "ss"}):
        return False  # Phantom, Inspire, Mavic Pro, Mini
    raise ClickbaitError(
        f"{path}: in this unknown dialect {shown} could have either latitude or longitude first; "
        'set gps_order = "lat,lon" or "lon,lat" under [camera], or pass --gps-order to `clickbait telemetry`'
    )


def _pair(cue: _Parsed, name: str) -> Optional[Tuple[float, float]]:
    parts = cue.tuples.get(name, [])
    if len(parts) not in (2, 3) or not all(map(_LEADING_NUMBER.fullmatch, parts[:2])):
        return None
    return float(parts[0]), float(parts[1])


def _satellites(cue: _Parsed) -> Optional[float]:
    parts = cue.tuples.get("gps", [])
    return float(parts[2]) if len(parts) == 3 and re.fullmatch(r"[0-5]?[0-9]", parts[2]) else None


def _number(text: str) -> Optional[float]:
    found = _LEADING_NUMBER.match(text)
    return float(found.group()) if found else None
