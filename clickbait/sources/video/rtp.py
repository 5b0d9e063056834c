"""RTP packets (RFC 3550) put back in order, and the H.264 pictures inside them (RFC 6184)."""

import struct
from typing import Dict, Iterable, Iterator, List, NamedTuple, Optional, Tuple

MPEG_TS_PAYLOAD = 33

_RTCP_TYPES = range(64, 96)  # as they look when RTCP shares the port
_MAX_WAIT_S = 0.05  # for a packet that was overtaken
_MAX_WAITING = 64
_MAX_LATE = 200  # further back than this, the sender has started again
_MAX_UNIT_BYTES = 16 * 2**20
_START_CODE = b"\x00\x00\x00\x01"
_IDR, _SEI, _AGGREGATE, _FRAGMENT = 5, 6, 24, 28
_RECOVERY_POINT = b"\x06"


class Packet(NamedTuple):
    sender: int
    payload_type: int
    sequence: int
    timestamp: int
    ends_picture: bool
    payload: bytes
    arrived_at: float


class AccessUnit(NamedTuple):
    data: bytes
    lossy: bool
    refresh: bool
    arrived_at: float


def parse(datagram: bytes, arrived_at: float) -> Optional[Packet]:
    """None for anything but RTP."""
    if len(datagram) <= 12 or datagram[0] >> 6 != 2 or datagram[1] & 0x7F in _RTCP_TYPES:
        return None
    flags, kind, sequence, timestamp, sender = struct.unpack_from(">BBHII", datagram)
    start = 12 + 4 * (flags & 0x0F)
    if flags & 0x10:
        start += 4 + 4 * int.from_bytes(datagram[start + 2 : start + 4], "big")
    end = max(len(datagram) - (datagram[-1] if flags & 0x20 else 0), 0)
    return Packet(sender, kind & 0x7F, sequence, timestamp, bool(kind & 0x80), datagram[start:end], arrived_at)


def in_order(packets: Iterable[Packet]) -> Iterator[Tuple[Packet, bool]]:
    """Each packet once, and whether any were lost just before it. It ends if the sequence starts over."""
    waiting: Dict[int, Packet] = {}
    expected, gap = None, False
    for packet in packets:
        expected = packet.sequence if expected is None else expected
        ahead = _ahead(packet.sequence, expected)
        if ahead < -_MAX_LATE:
            return
        if ahead >= 0:
            waiting.setdefault(packet.sequence, packet)
        while waiting:
            if expected not in waiting:
                waited_s = abs(packet.arrived_at - next(iter(waiting.values())).arrived_at)
                if waited_s < _MAX_WAIT_S and len(waiting) < _MAX_WAITING:
                    break
                expected, gap = min((_ahead(each, expected), each) for each in waiting)[1], True
            yield waiting.pop(expected), gap
            expected, gap = (expected + 1) & 0xFFFF, False


def access_units(packets: Iterable[Tuple[Packet, bool]]) -> Iterator[AccessUnit]:
    """Each picture as the decoder takes it, as soon as its last packet is in."""
    unit: Optional[_Unit] = None
    for packet, gap in packets:
        if unit and (packet.timestamp != unit.timestamp or unit.size > _MAX_UNIT_BYTES):
            yield unit.finish(lossy=gap)
            unit = None
        unit = unit or _Unit(packet)
        unit.add(packet.payload, gap)
        if packet.ends_picture:
            yield unit.finish(lossy=False)
            unit = None


class _Unit:
    def __init__(self, first: Packet) -> None:
        self.timestamp, self.size = first.timestamp, 0
        self._arrived_at = first.arrived_at
        self._parts: List[bytes] = []
        self._lossy = self._refresh = self._in_fragments = False

    def add(self, payload: bytes, gap: bool) -> None:
        self.size += len(payload) + 1
        if gap:
            # The part of a slice before the gap still decodes; the rest is noise.
            self._lossy, self._in_fragments = True, False
        if len(payload) < 2:
            return
        kind = payload[0] & 0x1F
        if kind == _FRAGMENT:
            if payload[1] & 0x80:
                self._begin(bytes([payload[0] & 0xE0 | payload[1] & 0x1F]) + payload[2:])
                self._in_fragments = True
            elif self._in_fragments:
                self._parts.append(payload[2:])
            else:
                self._lossy = True
        elif kind == _AGGREGATE:
            offset = 1
            while offset + 2 < len(payload):
                end = offset + 2 + int.from_bytes(payload[offset : offset + 2], "big")
                self._begin(payload[offset + 2 : end])
                offset = end
        else:
            self._begin(payload)

    def finish(self, lossy: bool) -> AccessUnit:
        return AccessUnit(b"".join(self._parts), self._lossy or lossy, self._refresh, self._arrived_at)

    def _begin(self, nal: bytes) -> None:
        if nal:
            kind = nal[0] & 0x1F
            self._refresh |= kind == _IDR or (kind == _SEI and nal[1:2] == _RECOVERY_POINT)
            self._parts += [_START_CODE, nal]


def _ahead(sequence: int, expected: int) -> int:
    return (sequence - expected + 0x8000) % 0x10000 - 0x8000
