"""Decodes a live stream, and knows which pictures a lost packet may have spoiled.

The decoder conceals a loss and flags at most the picture that it was in, yet every later one is built on that.
"""

import math
import re
from collections import deque
from typing import Any, Callable, Deque, Dict, List, Optional

import av

from clickbait.sources.video.live import Interrupted, Shot, Shots
from clickbait.sources.video.pictures import DECODER_OPTIONS

# Open at the first keyframe rather than after seconds of study.
LOW_DELAY_OPTIONS = {"probesize": "500000", "analyzeduration": "100000", "fpsprobesize": "0"}

_MAX_PACKETS_IN_DECODER = 64
# H.264's SPS, PPS and an IDR slice: all that a new decoder needs.
_SELF_CONTAINED = {7, 8, 5}
_NAL_HEADER = re.compile(rb"\0\0\x01(.)", re.DOTALL)
_INTRA = (1, "I")  # the picture type, as newer and older PyAV have it


class Decoder:
    def __init__(self, codec: Any) -> None:
        self._codec = _configured(codec)
        self._number = 0
        self._arrivals: Dict[int, Optional[float]] = {}
        self._refreshes: Deque[int] = deque(maxlen=2)
        self._last_lossy = 0  # what came before we joined is lost too
        self._whole_from = math.inf

    def decode(self, packet: Any, lossy: bool, refresh: bool, arrived_at: Optional[float] = None) -> List[Shot]:
        """`refresh` marks a keyframe, or the start of a sweep that renews the picture a strip at a time."""
        self._number += 1
        packet.pts = packet.dts = self._number  # each picture comes back with the number of its packet
        self._arrivals[self._number] = arrived_at
        self._arrivals.pop(self._number - _MAX_PACKETS_IN_DECODER, None)
        healing = refresh and not lossy and self._whole_from == math.inf and self._codec.name == "h264"
        if healing and _SELF_CONTAINED.issubset(each[0] & 0x1F for each in _NAL_HEADER.findall(bytes(packet))):
            # A slice that broke off leaves coefficients behind in FFmpeg's decoder, and they tint even a keyframe.
            self._codec = _configured(av.CodecContext.create("h264", "r"))
        if refresh:
            self._refreshes.append(self._number)
        if lossy:
            self._spoil(self._number)
        elif refresh and len(self._refreshes) == 2 and self._refreshes[0] > self._last_lossy:
            self._whole_from = min(self._whole_from, self._number)  # one whole sweep has passed
        try:
            return [self._shot(picture) for picture in self._codec.decode(packet)]
        except av.FFmpegError:
            self._spoil(self._number)
            return []

    def _shot(self, picture: av.VideoFrame) -> Shot:
        number = picture.pts or self._number
        if picture.is_corrupt:
            self._spoil(number)
        elif picture.key_frame and getattr(picture.pict_type, "name", picture.pict_type) in _INTRA:
            self._whole_from = min(self._whole_from, number if number > self._last_lossy else math.inf)
        return Shot(picture, number < self._whole_from, self._arrivals.get(number), self._codec.sample_aspect_ratio)

    def _spoil(self, number: int) -> None:
        self._last_lossy, self._whole_from = max(self._last_lossy, number), math.inf


def _configured(codec: Any) -> Any:
    codec.options = dict(DECODER_OPTIONS)
    codec.thread_type = "SLICE"  # a thread per frame would add a frame of delay each
    return codec


def shots_of(
    container: Any,
    is_lossy: Callable[[Any], bool] = lambda packet: packet.is_corrupt,
    arrival: Callable[[Any], Optional[float]] = lambda packet: None,
) -> Shots:
    """The pictures of an opened stream, which is closed afterwards."""
    with container:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise Interrupted("the stream holds no video that can be decoded")
        stream = container.streams.video[0]
        decoder = Decoder(stream.codec_context)
        for packet in container.demux(stream):
            if packet.size:
                yield from decoder.decode(packet, is_lossy(packet), packet.is_keyframe, arrival(packet))
