"""Runs a tracker from the first frame to the last, with no reset."""

import time
from typing import Iterable, List, Optional

from msgspec import Struct

from clickbait.errors import ClickbaitError
from clickbait.frames import Image
from clickbait.records import Box
from clickbait.tracking.base import Tracker


class Track(Struct):
    """The times are the tracker's alone, with its start and without decoding."""

    boxes: List[Optional[Box]]
    wall_s: float = 0.0
    cpu_s: float = 0.0


def track_once(tracker: Tracker, images: Iterable[Image], first_box: Box) -> Track:
    track = Track([])
    for image in images:
        wall_before, cpu_before = time.perf_counter(), time.process_time()
        if track.boxes:
            track.boxes.append(tracker.update(image))
        else:
            _check_start(image, first_box)
            tracker.start(image, first_box)
            track.boxes.append(first_box)
        track.wall_s += time.perf_counter() - wall_before
        track.cpu_s += time.process_time() - cpu_before
    if not track.boxes:
        raise ClickbaitError("there are no frames to track")
    return track


def _check_start(image: Image, box: Box) -> None:
    height, width = image.shape[:2]
    typed = ",".join(f"{value:g}" for value in box.corner_form)
    if box.overlap(Box.from_corner(0, 0, width, height)) == 0:
        raise ClickbaitError(f"the box {typed} is outside the {width}x{height} frame")
    if box.w > 2 * width or box.h > 2 * height:
        raise ClickbaitError(f"the box {typed} is far larger than the {width}x{height} frame")
