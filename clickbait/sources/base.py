"""The contract that every source of frames keeps."""

import re
import threading
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Generator, Optional

from clickbait.frames import Frame

MAX_VIDEO_PIXELS = 40_000_000  # 8K is 35 million

Frames = Generator[Frame, None, None]


class Source(ABC):
    """One thread reads `frames`; any other may read the attributes and call `close`."""

    # A live source delivers at its own pace, stamps `captured_at`, reconnects by itself and ends only when closed.
    # A recording delivers as fast as it is read, from the beginning on every call of `frames`.
    live = False
    timed = True  # whether `Frame.time_s` was measured, so that a log can be lined up with it

    def __init__(self, name: str) -> None:
        self.name = name  # for display, so it holds no credentials
        self.path: Optional[Path] = None  # of a recording on disk
        self.frame_count: Optional[int] = None  # as the recording declares it: good for progress, not for logic
        self.frames_per_s: Optional[float] = None  # nominal; `Frame.time_s` is the truth
        self.started_at: Optional[float] = None  # Unix seconds, as a recording's own header has it
        self.pixel_aspect = 1.0  # a pixel's width over its height, in the frames delivered so far
        self.max_threads = 4  # for decoding a file; each holds frames of its own
        self.breaks = 0  # rises before a live frame that does not follow from the last
        self._closed = threading.Event()

    @abstractmethod
    def frames(self, start: int = 0, stop: Optional[int] = None) -> Frames:
        """Frames from index `start` up to `stop`. Raises ClickbaitError when there can be no more."""

    @property
    def problem(self) -> Optional[str]:
        """One line for the operator, while no video is arriving."""
        return None

    def close(self) -> None:
        """Make `frames` end soon."""
        self._closed.set()

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def without_credentials(url: str) -> str:
    """The scheme, host and port alone: cameras also take passwords in the path and in the query."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{re.split(r'[/?#]', rest.rpartition('@')[2])[0]}"
