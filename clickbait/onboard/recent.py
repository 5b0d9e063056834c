"""The frames that a click may still name, within a budget of memory.

The newest are kept as they were decoded. That covers only a fraction of a second of 4K, so each frame that the
operator was shown is also kept, for much longer, as a full-size JPEG.
"""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import Dict, Iterator, List, Optional, Union

import numpy as np

from clickbait.frames import Frame
from clickbait.onboard.pictures import Shot, to_frame
from clickbait.protocol import Picture

_HELD_FRAMES = 8
_FRAMES_ON_THEIR_WAY = 3  # being decoded and prepared, which the budget covers too
_SHOWN_FOR_S = 30.0
# A tracker catches up through ten frames a second where it can, and not at all from further back than this.
_CATCH_UP_S = 10.0
_CATCH_UP_STEP_S = 0.09
_CATCH_UP_FRAMES = 30
_CATCH_UP_PIXELS = 24_000_000  # in all, since the video waits meanwhile and the learner keeps the last few


@dataclass(frozen=True, eq=False)
class Kept:
    serial: int
    take: int
    time_s: float
    content: Union[Shot, Picture]

    @classmethod
    def of(cls, shot: Shot, picture: Optional[Picture] = None) -> "Kept":
        return cls(shot.serial, shot.take, shot.frame.time_s, picture or shot)

    @property
    def size_bytes(self) -> int:
        return self.content.frame.image.nbytes if isinstance(self.content, Shot) else len(self.content.jpeg)

    def frame(self) -> Frame:
        return self.content.frame if isinstance(self.content, Shot) else to_frame(self.content)


class _Shelf(OrderedDict):
    """Frames by id, oldest first."""

    size_bytes = 0

    def put(self, kept: Kept) -> None:
        if kept.content.info.frame_id not in self:
            self[kept.content.info.frame_id] = kept
            self.size_bytes += kept.size_bytes

    def drop_oldest(self) -> None:
        self.size_bytes -= self.popitem(last=False)[1].size_bytes


class RecentFrames:
    """Any thread may call it."""

    def __init__(self, budget_bytes: int) -> None:
        self._decoded_budget_bytes = budget_bytes * 3 // 4
        self._shown_budget_bytes = budget_bytes // 4
        self._decoded, self._shown, self._held = _Shelf(), _Shelf(), _Shelf()
        self._showing: Dict[str, Kept] = {}
        self._lock = threading.Lock()

    def add(self, shot: Shot) -> None:
        with self._lock:
            self._decoded.put(Kept.of(shot))
            room_bytes = self._decoded_budget_bytes - _FRAMES_ON_THEIR_WAY * shot.frame.image.nbytes
            while len(self._decoded) > 1 and self._decoded.size_bytes > room_bytes:
                self._decoded.drop_oldest()

    def begin_showing(self, shot: Shot) -> None:
        """It can be clicked from now on, although its JPEG has yet to be made."""
        with self._lock:
            self._showing = {shot.info.frame_id: Kept.of(shot)}

    def add_shown(self, shot: Shot, picture: Picture) -> None:
        with self._lock:
            self._showing = {}
            self._shown.put(Kept.of(shot, picture))
            while self._shown and (
                self._shown.size_bytes > self._shown_budget_bytes
                or shot.frame.time_s - next(iter(self._shown.values())).time_s > _SHOWN_FOR_S
            ):
                self._shown.drop_oldest()

    def hold(self, frame_id: str) -> Optional[Picture]:
        """Keep a frame until several others have been held, and return it sharp."""
        kept = self.find(frame_id)
        if kept is None:
            return None
        picture = kept.content.picture() if isinstance(kept.content, Shot) else kept.content
        with self._lock:
            self._held.put(Kept(kept.serial, kept.take, kept.time_s, picture))
            self._held.move_to_end(frame_id)
            if len(self._held) > _HELD_FRAMES:
                self._held.drop_oldest()
        return picture

    def find(self, frame_id: str) -> Optional[Kept]:
        with self._lock:
            shelves = self._decoded, self._showing, self._held, self._shown
            return next((shelf[frame_id] for shelf in shelves if frame_id in shelf), None)

    def since(self, kept: Kept) -> Optional[Iterator[Frame]]:
        """Frames that lead a tracker from that one to the present. None when no track can be carried so far."""
        with self._lock:
            everything: Dict[str, Kept] = {**self._shown, **self._decoded}
        later = sorted((each for each in everything.values() if each.serial > kept.serial), key=lambda e: e.serial)
        if later and (later[-1].take != kept.take or later[-1].time_s - kept.time_s > _CATCH_UP_S):
            return None
        info = kept.content.info
        affordable = max(2, _CATCH_UP_PIXELS // (info.width * info.height))
        return (each.frame() for each in _thinned(later, kept.time_s, min(_CATCH_UP_FRAMES, affordable)))


def _thinned(frames: List[Kept], start_s: float, most: int) -> List[Kept]:
    """Evenly spread, and ending with the newest."""
    steps = []
    for each in frames:
        if each.time_s - start_s >= _CATCH_UP_STEP_S or each is frames[-1]:
            steps.append(each)
            start_s = each.time_s
    if len(steps) <= most:
        return steps
    return [steps[index] for index in np.linspace(-1, len(steps) - 1, most + 1)[1:].round().astype(int)]
