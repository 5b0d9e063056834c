"""A stream that we dial: RTSP, or anything that FFmpeg reads over TCP or HTTP."""

import av

from clickbait.sources.base import without_credentials
from clickbait.sources.video.decoding import LOW_DELAY_OPTIONS, shots_of
from clickbait.sources.video.live import Interrupted, LiveSource, Shots

_OPEN_TIMEOUT_S, _READ_TIMEOUT_S = 5.0, 3.0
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
        timeouts_s = _OPEN_TIMEOUT_S, _READ_TIMEOUT_S
        yield from shots_of(
            av.open(self._url, container_options=_OPTIONS, timeout=timeouts_s, metadata_errors="replace")
        )
        raise Interrupted("the stream ended")
