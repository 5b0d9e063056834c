"""Finds the keyframe from which a frame of a file can be decoded, and that keyframe's exact index.

It counts packets, which is exact on a variable-rate file, where working out an index from a time is not.
"""

from collections import deque
from contextlib import suppress
from itertools import dropwhile, islice
from typing import Any, Callable, Deque, Iterator, List, NamedTuple, Optional, Tuple

import av

MAX_REORDERED_FRAMES = 32

_COUNTABLE_FORMATS = ("mov", "matroska", "mpegts")  # elsewhere a packet need not be one frame
_MAX_HEAD_PACKETS = 1000  # before the first picture, as when a recording joined a stream late
_MARGIN_FRAMES = 16  # a keyframe may be shown this much later than it is stored
_RUN_UP_S = 2  # a transport stream has no index, so a seek in it is rough


class Keyframe(NamedTuple):
    index: int  # type: ignore[assignment]
    pts: int
    origin_s: float  # the time of frame 0


class _Uncountable(Exception):
    """Only decoding from the beginning can number this file's frames."""


def keyframe_before(start: int, reopen: Callable[[], Any]) -> Optional[Keyframe]:
    """None where decoding has to start at the beginning."""
    if start <= MAX_REORDERED_FRAMES:
        return None
    with suppress(av.FFmpegError, _Uncountable):
        with reopen() as container:
            origin_s, unshown = _head(container)
        with reopen() as container:
            packets_before, stamp, position = _last_keyframe(container, start + unshown - _MARGIN_FRAMES)
        with reopen() as container:
            pts, leading = _try_keyframe(container, stamp, position)
        index = packets_before - unshown + leading
        if 0 < index <= start:
            return Keyframe(index, pts, origin_s)
    return None


def seek(container: Any, stamp: int) -> None:
    """To a little before this timestamp of the video's."""
    stream = container.streams.video[0]
    run_up = int(_RUN_UP_S / stream.time_base) if container.format.name == "mpegts" else 0
    container.seek(stamp - run_up, stream=stream)


def _packets(container: Any) -> Iterator[Any]:
    return (packet for packet in container.demux(container.streams.video[0]) if packet.size)


def _head(container: Any) -> Tuple[float, int]:
    """The first picture's time, and how many packets hold ones before it that cannot be decoded."""
    stream = container.streams.video[0]
    # VP8 has packets that are never shown, and interlaced video may have one for each field.
    if not container.format.name.startswith(_COUNTABLE_FORMATS) or stream.codec_context.name == "vp8":
        raise _Uncountable
    packets = _packets(container)
    head: List[Any] = []
    for packet in islice(packets, _MAX_HEAD_PACKETS):
        head.append((packet.pts, packet.is_discard))
        with suppress(av.InvalidDataError):
            for first in packet.decode():
                head += [(each.pts, each.is_discard) for each in islice(packets, MAX_REORDERED_FRAMES)]
                stamps = [pts for pts, discarded in head if not discarded]
                if first.interlaced_frame or first.pts is None or None in stamps:
                    raise _Uncountable
                return first.time, sum(pts < first.pts for pts in stamps)
    raise _Uncountable


def _last_keyframe(container: Any, most_packets: int) -> Tuple[int, int, int]:
    """The last with no more packets before it: that count, a timestamp and its place in the file."""
    entries = enumerate(islice(_entries(container), most_packets + 1))
    last = deque(((count, stamp, position) for count, (is_key, stamp, position) in entries if is_key), maxlen=1)
    if not last:
        raise _Uncountable
    return last[0]


def _entries(container: Any) -> Iterator[Tuple[bool, int, int]]:
    """One for each frame, in the order stored. An MP4 lists them, which spares reading the whole file."""
    stream = container.streams.video[0]
    listed = getattr(stream, "index_entries", ())  # older PyAV lacks it
    if container.format.name.startswith("mov") and 0 < stream.frames <= len(listed):
        yield from ((each.is_keyframe, each.timestamp, each.pos) for each in listed if not each.is_discard)
        return
    recent: Deque[int] = deque(maxlen=MAX_REORDERED_FRAMES)
    for packet in _packets(container):
        if packet.is_discard:
            continue
        # After a loss, or where the clock went back, frames are dropped and their times are shifted.
        if packet.is_corrupt or packet.pts is None or packet.pos is None or packet.pts in recent:
            raise _Uncountable
        if len(recent) == recent.maxlen and packet.pts < recent[0]:
            raise _Uncountable
        recent.append(packet.pts)
        yield packet.is_keyframe, packet.pts, packet.pos


def _try_keyframe(container: Any, stamp: int, position: int) -> Tuple[int, int]:
    """Its timestamp, and how many frames are stored after it but shown before."""
    seek(container, stamp)
    ahead = dropwhile(lambda each: (each.pos or 0) < position, _packets(container))
    packets = list(islice(ahead, MAX_REORDERED_FRAMES))
    if not packets or packets[0].pos != position or any(each.pts is None for each in packets):
        raise _Uncountable
    pts = packets[0].pts
    pictures = (each for packet in (*packets, None) for each in packets[0].stream.decode(packet))
    first = next((each for each in pictures if each.pts is None or each.pts >= pts), None)
    # Some encoders mark a frame that only begins to renew the picture.
    if first is None or first.pts != pts or not first.key_frame:
        raise _Uncountable
    return pts, sum(each.pts < pts for each in packets)
