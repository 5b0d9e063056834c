"""An MPEG transport stream as a file for FFmpeg to read, with a watch on what went missing from it."""

from typing import Any, Dict, Iterator, Set, Tuple

SYNC_BYTE = 0x47
PACKET_BYTES = 188


class TransportStream:
    def __init__(self, chunks: Iterator[Tuple[bytes, bool]]) -> None:
        """`chunks` are whole packets, each with whether the carrier knows of a loss before it."""
        self._chunks = chunks
        self._unread = b""
        self._offset = 0
        self._counters: Dict[int, int] = {}
        self._video_ids: Set[int] = set()
        self._lost_at = -1
        self._picture_at = 0

    def read(self, count: int) -> bytes:
        while not self._unread:
            chunk = next(self._chunks, None)
            if chunk is None:
                return b""
            self._unread = chunk[0]
            self._watch(*chunk)
        data, self._unread = self._unread[:count], self._unread[count:]
        return data

    def is_lossy(self, packet: Any) -> bool:
        """The demuxer reads a picture or two ahead, so this errs towards yes."""
        if packet.pos is not None:
            self._picture_at = packet.pos
        return self._lost_at > self._picture_at

    def _watch(self, data: bytes, gap: bool) -> None:
        for start in range(0, len(data) - PACKET_BYTES + 1, PACKET_BYTES):
            flags, low_id, control, field_bytes = data[start + 1 : start + 5]
            stream_id, counter = (flags & 0x1F) << 8 | low_id, control & 0x0F
            payload = start + 4 + (1 + field_bytes if control & 0x20 else 0)
            if flags & 0x40 and b"\x00\x00\x01\xe0" <= data[payload : payload + 4] <= b"\x00\x00\x01\xef":
                self._video_ids.add(stream_id)
            if stream_id in self._video_ids and control & 0x10:
                gap |= bool(flags & 0x80) or counter != self._counters.get(stream_id, counter)
                self._counters[stream_id] = (counter + 1) & 0x0F
        self._offset += len(data)
        if gap:
            self._lost_at = self._offset
