"""An MPEG transport stream as a file for FFmpeg to read, with a watch on what went missing from it."""

import math
import re
from typing import Any, Dict, Iterator, Optional, Set, Tuple

_SYNC = b"G"
_PACKET_BYTES = 188
_JUMP_STEPS = 3.5  # an uneven frame rate stays below this
_PACKETS = re.compile(rb"\AG.{187}\Z|\A.{0,187}G.{187}G(.{187}G|.{187}\Z)", re.DOTALL)


def is_transport_stream(datagram: bytes) -> bool:
    """FFmpeg, unless told otherwise, cuts its datagrams in mid-packet."""
    return _PACKETS.match(datagram) is not None


class TransportStream:
    def __init__(self, chunks: Iterator[Tuple[bytes, bool]]) -> None:
        """`chunks` each come with whether the carrier knows of a loss before it."""
        self._chunks = chunks
        self._unread = self._unwatched = b""
        self._offset = 0
        self._counters: Dict[int, int] = {}
        self._video_ids: Set[int] = set()
        self._lost_at = -1
        self._picture_at = 0
        self._stamp_s: Optional[float] = None
        self._step_s = math.inf

    def read(self, count: int) -> bytes:
        while not self._unread:
            chunk = next(self._chunks, None)
            if chunk is None:
                return b""
            self._unread = self._whole_packets(*chunk)
        data, self._unread = self._unread[:count], self._unread[count:]
        return data

    def is_lossy(self, packet: Any) -> bool:
        """The demuxer reads a picture or two ahead, so this errs towards yes."""
        if packet.pos is not None:
            self._picture_at = packet.pos
        return self._jumps(packet) or self._lost_at > self._picture_at

    def _jumps(self, packet: Any) -> bool:
        """The counter has 16 values, so one long outage in 16 shows only in the timestamps."""
        if packet.dts is None:
            return False
        before_s, usual_s = self._stamp_s, self._step_s
        self._stamp_s = float(packet.dts * packet.time_base)
        self._step_s = math.inf if before_s is None else abs(self._stamp_s - before_s)
        return self._step_s > _JUMP_STEPS * usual_s

    def _whole_packets(self, chunk: bytes, gap: bool) -> bytes:
        """Left to find its own way back into step, FFmpeg would drop more than we know of."""
        data, start, packets = self._unwatched + chunk, 0, []
        while start + _PACKET_BYTES <= len(data):
            if data.startswith(_SYNC, start):
                packets.append(data[start : start + _PACKET_BYTES])
                gap |= self._skips(packets[-1])
                start += _PACKET_BYTES
            else:
                found = data.find(_SYNC, start)
                gap, start = True, len(data) if found < 0 else found
        self._unwatched = data[start:]
        self._offset += len(packets) * _PACKET_BYTES
        if gap:
            self._lost_at = self._offset + 1
        return b"".join(packets)

    def _skips(self, packet: bytes) -> bool:
        """Whether it is the video's, and flagged as faulty or not the next by its counter."""
        flags, low_id, control, field_bytes = packet[1:5]
        stream_id, counter = (flags & 0x1F) << 8 | low_id, control & 0x0F
        payload = 4 + (1 + field_bytes if control & 0x20 else 0)
        if flags & 0x40 and b"\x00\x00\x01\xe0" <= packet[payload : payload + 4] <= b"\x00\x00\x01\xef":
            self._video_ids.add(stream_id)
        if stream_id not in self._video_ids or not control & 0x10:
            return False
        expected = self._counters.get(stream_id, counter)
        self._counters[stream_id] = (counter + 1) & 0x0F
        return bool(flags & 0x80) or counter != expected
