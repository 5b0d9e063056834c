"""A USB camera, through Video4Linux: `/dev/video0`, or `/dev/video0?video_size=1280x720&input_format=mjpeg`."""

from urllib.parse import parse_qsl

import av

from clickbait.errors import ClickbaitError
from clickbait.sources.video.containers import open_container
from clickbait.sources.video.decoding import shots_of
from clickbait.sources.video.live import LiveSource, Shots

_OPTIONS = ("video_size", "framerate", "input_format")


class UsbSource(LiveSource):
    def __init__(self, spec: str) -> None:
        device, _, query = spec.partition("?")
        super().__init__(device)
        self._options = dict(parse_qsl(query, keep_blank_values=True))
        for name in self._options.keys() - set(_OPTIONS):
            raise ClickbaitError(f"{device} has no option '{name}'; there are {', '.join(_OPTIONS)}")
        if not any("v4l2" in name for name in av.formats_available):
            raise ClickbaitError("USB cameras need Linux; elsewhere use a gst: pipeline")

    def _connect(self) -> Shots:
        return shots_of(open_container(self.name, self._options, format="v4l2"))
