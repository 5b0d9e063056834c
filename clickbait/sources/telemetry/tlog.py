"""A ground station's .tlog: MAVLink packets, each after the Unix time of its arrival in microseconds."""

import math
import re
from pathlib import Path
from typing import Any, Iterator, List, Tuple

from clickbait.errors import ClickbaitError
from clickbait.settings.camera import CameraSettings
from clickbait.sources.telemetry.mavlink import MESSAGE_NAMES, Aircraft, dialect, is_aircraft, message_id
from clickbait.sources.telemetry.timeline import Log

# Any time before 2112, since a computer without a clock starts in 1970, and then the first byte of a packet.
_RECORD = re.compile(rb"\x00[\x00-\x0f].{6}[\xfd\xfe].{7}", re.DOTALL)
_STAMP_BYTES = 8
_WANTED_IDS = frozenset(map(message_id, MESSAGE_NAMES))

_Heard = List[Tuple[float, Any]]


def read_tlog(path: Path, camera: CameraSettings) -> Log:
    heard = sorted(_messages(path.read_bytes()), key=lambda each: each[0])
    system, component = _autopilot(path, heard, camera)
    log = Log(path, timing_error_s=0.15, started_at=heard[0][0])
    has_gps = any(each.get_type() == "GPS_RAW_INT" and each.get_srcSystem() == system for _, each in heard)
    aircraft = Aircraft(system, component, log.timeline, math.inf if has_gps else -math.inf)
    for arrived_at, message in heard:
        time_s = round(arrived_at - heard[0][0], 6)
        if aircraft.hear(message, time_s) and message.get_type() == "GLOBAL_POSITION_INT":
            log.times_s.append(time_s)
    return log


def _messages(data: bytes) -> Iterator[Tuple[float, Any]]:
    """Logs hold radio noise between records, so what fails its checksum is stepped over."""
    codec = dialect.MAVLink(None)
    offset = 0
    while record := _RECORD.search(data, offset):
        start = record.start() + _STAMP_BYTES
        if data[start] == dialect.PROTOCOL_MARKER_V1:
            kind, end = data[start + 5], start + 8 + data[start + 1]
        else:
            signature = dialect.MAVLINK_SIGNATURE_BLOCK_LEN if data[start + 2] & dialect.MAVLINK_IFLAG_SIGNED else 0
            kind, end = int.from_bytes(data[start + 7 : start + 10], "little"), start + 12 + data[start + 1] + signature
        offset = record.start() + 1
        if kind not in _WANTED_IDS:
            offset = end if _RECORD.match(data, end) else offset
            continue
        try:
            message = codec.decode(bytearray(data[start:end]))
        except dialect.MAVError:
            continue
        offset = end
        yield int.from_bytes(data[record.start() : start], "big") / 1e6, message


def _autopilot(path: Path, heard: _Heard, camera: CameraSettings) -> Tuple[int, int]:
    def senders(name: str) -> Iterator[Tuple[Tuple[int, int], Any]]:
        return (((each.get_srcSystem(), each.get_srcComponent()), each) for _, each in heard if each.get_type() == name)

    others = {sender for sender, heartbeat in senders("HEARTBEAT") if not is_aircraft(heartbeat)}
    found = sorted({sender for sender, _ in senders("GLOBAL_POSITION_INT")} - others)
    systems = ", ".join(map(str, sorted({system for system, _ in found})))
    if not found:
        raise ClickbaitError(f"{path} holds no positions of an aircraft" if heard else f"{path} is not a MAVLink log")
    chosen = [each for each in found if camera.mavlink_system in (None, each[0])]
    if not chosen or chosen[0][0] != chosen[-1][0]:
        raise ClickbaitError(f"{path} holds the aircraft {systems}; set mavlink_system under [camera] to one of them")
    return chosen[0]
