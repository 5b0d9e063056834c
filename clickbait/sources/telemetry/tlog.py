"""A ground station's .tlog: MAVLink packets, each after the Unix time of its arrival in microseconds."""

import math
import re
from pathlib import Path
from typing import Any, Iterator, List, NamedTuple, Tuple

from clickbait.errors import ClickbaitError
from clickbait.files import read_bytes
from clickbait.settings.camera import CameraSettings
from clickbait.sources.telemetry.mavlink import MESSAGE_NAMES, Aircraft, dialect, is_aircraft, message_id
from clickbait.sources.telemetry.timeline import MAX_LOG_MB, Log

# Any time before 2112, since a computer without a clock starts in 1970, and then the first byte of a packet.
_RECORD = re.compile(rb"\x00[\x00-\x0f].{6}[\xfd\xfe].{7}", re.DOTALL)
_STAMP_BYTES = 8
_CHECKSUM_SEEDS = {kind: bytes([dialect.mavlink_map[kind].crc_extra]) for kind in map(message_id, MESSAGE_NAMES)}
_HEARTBEAT, _POSITION, _GPS = map(message_id, ("HEARTBEAT", "GLOBAL_POSITION_INT", "GPS_RAW_INT"))


class _Record(NamedTuple):
    """A decoded message takes a kilobyte, so they are decoded one at a time."""

    arrived_at: float
    kind: int
    system: int
    component: int
    packet: bytes


def read_tlog(path: Path, camera: CameraSettings) -> Log:
    records = sorted(_records(read_bytes(path, MAX_LOG_MB)), key=lambda each: each.arrived_at)
    system, component = _autopilot(path, records, camera)
    started_at = records[0].arrived_at
    log = Log(path, timing_error_s=0.15, started_at=started_at)
    has_gps = any(each.kind == _GPS and each.system == system for each in records)
    aircraft = Aircraft(system, component, log.timeline, math.inf if has_gps else -math.inf)
    codec = dialect.MAVLink(None)
    for record in records:
        time_s = round(record.arrived_at - started_at, 6)
        if aircraft.hear(_decode(codec, record), time_s) and record.kind == _POSITION:
            log.times_s.append(time_s)
    return log


def _decode(codec: Any, record: _Record) -> Any:
    return codec.decode(bytearray(record.packet))


def _records(data: bytes) -> Iterator[_Record]:
    """Logs hold radio noise between records, so what fails its checksum is stepped over."""
    offset = 0
    while found := _RECORD.search(data, offset):
        start = found.start() + _STAMP_BYTES
        if data[start] == dialect.PROTOCOL_MARKER_V1:
            system, component, kind = data[start + 3 : start + 6]
            checksum_at, signature_bytes = start + 6 + data[start + 1], 0
        else:
            system, component = data[start + 5 : start + 7]
            kind, checksum_at = int.from_bytes(data[start + 7 : start + 10], "little"), start + 10 + data[start + 1]
            signature_bytes = dialect.MAVLINK_SIGNATURE_BLOCK_LEN * (data[start + 2] & dialect.MAVLINK_IFLAG_SIGNED)
        end, offset = checksum_at + 2 + signature_bytes, found.start() + 1
        if kind not in _CHECKSUM_SEEDS:
            offset = end if _RECORD.match(data, end) else offset
            continue
        checksum = dialect.x25crc(data[start + 1 : checksum_at] + _CHECKSUM_SEEDS[kind]).crc
        if end <= len(data) and checksum == int.from_bytes(data[checksum_at : checksum_at + 2], "little"):
            offset = end
            arrived_at = int.from_bytes(data[found.start() : start], "big") / 1e6
            yield _Record(arrived_at, kind, system, component, data[start:end])


def _autopilot(path: Path, records: List[_Record], camera: CameraSettings) -> Tuple[int, int]:
    codec = dialect.MAVLink(None)
    positions = {(each.system, each.component) for each in records if each.kind == _POSITION}
    heartbeats = (each for each in records if each.kind == _HEARTBEAT)
    others = {(each.system, each.component) for each in heartbeats if not is_aircraft(_decode(codec, each))}
    found = sorted(positions - others)
    systems = ", ".join(map(str, sorted({system for system, _ in found})))
    if not found:
        raise ClickbaitError(f"{path} holds no positions of an aircraft" if records else f"{path} is not a MAVLink log")
    chosen = [each for each in found if camera.mavlink_system in (None, each[0])]
    if not chosen or chosen[0][0] != chosen[-1][0]:
        raise ClickbaitError(f"{path} holds the aircraft {systems}; set mavlink_system under [camera] to one of them")
    return chosen[0]
