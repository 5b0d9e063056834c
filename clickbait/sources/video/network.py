"""A stream that we dial: RTSP, or anything that FFmpeg reads over TCP or HTTP."""

import math
import time
from typing import Any, Optional

from clickbait.sources.base import without_credentials
from clickbait.sources.video.containers import open_container
from clickbait.sources.video.decoding import LOW_DELAY_OPTIONS, shots_of
from clickbait.sources.video.live import MAX_BEHIND_S, Interrupted, LiveSource, Shots

_TIMEOUTS_S = 5.0, 3.0  # to open, and to read
_CLOCK_DRIFT = 0.001
_TIMED_FORMATS = ("rtsp", "mpegts")  # for others, such as Motion JPEG, FFmpeg makes up timestamps
_OPTIONS = {
    **LOW_DELAY_OPTIONS,
    "rtsp_transport": "tcp",  # over UDP, FFmpeg would hide lost packets from us
    "allowed_media_types": "video",
    "protocol_whitelist": "rtsp,rtsps,rtp,tcp,tls,http,https,crypto",
}


class NetworkSource(LiveSource):
    def __init__(self, url: str) -> None:
        super().__init__(without_credentials(url))
        scheme, _, rest = url.partition("://")
        self._url = f"{scheme.lower()}://{rest}"

    def _connect(self) -> Shots:
        container = open_container(self._url, _OPTIONS, timeout=_TIMEOUTS_S)
        timed = container.format.name in _TIMED_FORMATS
        yield from shots_of(container, arrival=_Backlog().arrival) if timed else shots_of(container)
        raise Interrupted("the stream ended")


class _Backlog:
    """TCP loses nothing, so a slow link or reader gets ever older video. The sender's timestamps show how old."""

    def __init__(self) -> None:
        self._least_delay_s = math.inf
        self._read_at = time.monotonic()

    def arrival(self, packet: Any) -> Optional[float]:
        """When the packet would have come without the backlog."""
        if packet.dts is None:
            return None
        now = time.monotonic()
        delay_s = now - float(packet.dts * packet.time_base)
        self._least_delay_s = min(delay_s, self._least_delay_s + _CLOCK_DRIFT * (now - self._read_at))
        self._read_at = now
        behind_s = delay_s - self._least_delay_s
        if behind_s > 2 * MAX_BEHIND_S:  # dialling again costs about a second itself
            raise Interrupted("the video fell behind")
        return time.time() - behind_s
