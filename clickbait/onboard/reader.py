"""Reads the video on a thread of its own, and gives each frame its name, its time and its pose."""

import itertools
import threading
import time
from contextlib import closing
from dataclasses import replace
from typing import Iterator, Optional, Tuple

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.onboard.inbox import Inbox
from clickbait.onboard.pictures import Shot
from clickbait.protocol import FrameInfo
from clickbait.sources import Source
from clickbait.sources.telemetry import Telemetry

_ASSUMED_FRAMES_PER_S = 30.0
_MOST_LAG_S = 0.1  # a recording that falls further behind its own clock goes on from there, without hurrying


class Reader:
    def __init__(self, source: Source, telemetry: Telemetry, flight_id: str, paced: bool, loop: bool) -> None:
        self._source = source
        self._telemetry = telemetry
        self._flight_id = flight_id
        self._paced = paced
        self._loop = loop and not source.live
        self._stopped = threading.Event()
        self._zero_s: Optional[float] = None  # when the recording began, on the monotonic clock
        self._epoch_s = 0.0  # from that clock to Unix time

    def run(self, inbox: Inbox) -> None:
        """Until the video ends, or `stop`."""
        for serial, (frame, take) in enumerate(self._frames()):
            captured_at = (frame.captured_at or time.time()) if self._source.live else self._play(frame)
            if self._stopped.is_set():
                return
            names = f"{self._flight_id}-{serial}", self._flight_id, frame.index
            info = FrameInfo(*names, captured_at, frame.width, frame.height, frame.pose, frame.damaged)
            inbox.put_shot(Shot(frame, info, serial, take, time.monotonic()))

    def stop(self) -> None:
        self._stopped.set()
        self._source.close()

    def _play(self, frame: Frame) -> float:
        """Wait until a recording's frame is due, and return its time as if the flight had begun just now.

        Unpaced, that runs ahead of the clock, so that the contacts are the same at any speed.
        """
        due_zero_s = time.monotonic() - frame.time_s
        if self._zero_s is None:
            self._zero_s, self._epoch_s = due_zero_s, time.time() - time.monotonic()
        if self._paced:
            self._zero_s = max(self._zero_s, due_zero_s - _MOST_LAG_S)
            self._stopped.wait(self._zero_s - due_zero_s)
        return self._epoch_s + self._zero_s + frame.time_s

    def _frames(self) -> Iterator[Tuple[Frame, int]]:
        """With `time_s` rising through every loop, and with the number of breaks so far."""
        start_s = 0.0
        for lap in itertools.count() if self._loop else [0]:
            last_s = None
            with closing(self._source.frames()) as frames:
                for frame in frames:
                    last_s = start_s + frame.time_s
                    yield replace(self._telemetry.attach(frame), time_s=last_s), lap + self._source.breaks
            if self._stopped.is_set():
                return
            if last_s is None:
                raise ClickbaitError(f"{self._source.name} has no frames")
            start_s = last_s + 1 / (self._source.frames_per_s or _ASSUMED_FRAMES_PER_S)
