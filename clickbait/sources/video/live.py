"""What all live sources share: they reconnect for ever, and say why there is no video."""

import math
import time
from abc import abstractmethod
from contextlib import closing
from fractions import Fraction
from typing import Generator, NamedTuple, Optional

import av

from clickbait.frames import Frame
from clickbait.photos import check_size
from clickbait.sources.base import MAX_VIDEO_PIXELS, Frames, Source
from clickbait.sources.video.pictures import Converter

SILENT_AFTER_S = 2.0
MAX_BEHIND_S = 1.0  # a reader further behind than this skips to the present

_RETRY_AFTER_S = 0.5
_LONG_DAMAGE_S = 10.0


class Shot(NamedTuple):
    picture: av.VideoFrame
    damaged: bool = False
    arrived_at: Optional[float] = None  # Unix seconds; None is just now
    pixel_aspect: Optional[Fraction] = None


Shots = Generator[Shot, None, None]


class Interrupted(Exception):
    """The video stopped, for the reason given, and may come back."""


class LiveSource(Source):
    live = True

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._fault: Optional[str] = None
        self._shot_at = self._whole_at = -math.inf

    @abstractmethod
    def _connect(self) -> Shots:
        """The pictures of one connection. It must end within seconds of `close`, with or without video."""

    @property
    def problem(self) -> Optional[str]:
        now = time.monotonic()
        if now - self._shot_at > SILENT_AFTER_S:
            return f"no video from {self.name}" + (f": {self._fault}" if self._fault else "")
        if now - self._whole_at > _LONG_DAMAGE_S:
            return "the video is losing packets, so nothing can be learned from it; send each packet twice, or use RTSP"
        return None

    def frames(self, start: int = 0, stop: Optional[int] = None) -> Frames:
        index, first_at, shape = 0, None, None
        convert = Converter()
        while not self._closed.is_set():
            try:
                with closing(self._connect()) as shots:
                    for number, (picture, damaged, arrived_at, aspect) in enumerate(shots):
                        if self._closed.is_set():
                            return
                        check_size(self.name, picture.width, picture.height, MAX_VIDEO_PIXELS)
                        image = convert(picture)
                        self.pixel_aspect = convert.upright_aspect(aspect)
                        if index and (number == 0 or image.shape != shape):
                            self.breaks += 1
                        self._fault, self._shot_at, shape = None, time.monotonic(), image.shape
                        first_at = self._shot_at if first_at is None else first_at
                        if number == 0 or not damaged:
                            self._whole_at = self._shot_at
                        if index >= start:
                            yield Frame(
                                index, image, self._shot_at - first_at, arrived_at or time.time(), None, damaged
                            )
                        index += 1
                        if stop is not None and index >= stop:
                            return
            except Interrupted as error:
                self._fault = str(error)
            except av.ExitError:
                self._fault = "it does not answer"
            except (av.FFmpegError, OSError) as error:
                self._fault = error.strerror  # the rest of the message is the address, password and all
            self._rest()

    def _rest(self) -> None:
        self._closed.wait(_RETRY_AFTER_S)
