"""Judges a click before it is learned, since a gradient step cannot be taken back out of those that follow it.

As in `instant`, a click is wrong if it looks like no other, and its own frame shows the target somewhere else. Looks
are compared on the untrained trunk, so a network that has followed a drifting track cannot outvote the operator alone.
"""

from typing import Callable, List, Sequence

import msgspec
import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.frames import Image
from clickbait.learning.base import Arrays
from clickbait.learning.gap.history import Lesson
from clickbait.learning.gap.masks import Place, distances

MAX_ASIDE = 8
_LEAST_WITNESSES, _MOST_WITNESSES = 2, 6
_AGREEING_LIKENESS, _RIVAL_LIKENESS = 0.3, 0.4
_AIM_CELLS = 1.2  # the cells around a click, any of which may hold the target
_STORED = "set_aside"

Describer = Callable[[Image], np.ndarray]  # (cells, channels) unit vectors


class Click(msgspec.Struct, frozen=True):
    """One that is set aside."""

    tag_id: str
    place: Place
    pixels: bytes  # its frame, at the network's input size
    crop_jpeg: bytes

    def lesson(self, input_px: int) -> Lesson:
        image = np.frombuffer(self.pixels, np.uint8).reshape(input_px, input_px, 3)
        return Lesson(image, "target", self.place, tracked=False)


def witnesses_in(history: Sequence[Lesson]) -> List[Lesson]:
    """The latest clicks, or none while they are too few to outvote another."""
    clicks = [each for each in history if each.kind == "target" and not each.tracked][-_MOST_WITNESSES:]
    return clicks if len(clicks) >= _LEAST_WITNESSES else []


def contradicts(click: Lesson, witnesses: Sequence[Lesson], odds: np.ndarray, radius: float, cells: Describer) -> bool:
    """`odds` is the network's map of the clicked frame. Within the mask's `radius`, a click teaches the target."""
    side = len(odds)
    from_click = distances(click.place, side).ravel()
    if from_click[odds.argmax()] <= radius:
        return False
    likeness = np.sort(_likeness(click, witnesses, side, cells), axis=1)
    agreed = likeness[:, -_LEAST_WITNESSES]
    row, column = divmod(int(agreed.argmax()), side)
    rival = (column + 0.5) / side, (row + 0.5) / side
    return bool(
        likeness[from_click <= _AIM_CELLS].max() < _AGREEING_LIKENESS
        and agreed.max() > _RIVAL_LIKENESS
        and distances(rival, side).flat[odds.argmax()] <= radius < from_click[agreed.argmax()]
    )


def repeats(click: Lesson, earlier: Lesson, side: int, cells: Describer) -> bool:
    """Clicking the same thing again is insisting."""
    near = distances(click.place, side).ravel() <= _AIM_CELLS
    return bool(_likeness(click, [earlier], side, cells)[near].max() >= _AGREEING_LIKENESS)


def clicks_to_arrays(clicks: Sequence[Click]) -> Arrays:
    return {_STORED: np.frombuffer(msgspec.msgpack.encode(clicks), np.uint8)} if clicks else {}


def clicks_from_arrays(arrays: Arrays, input_px: int) -> List[Click]:
    damaged = ClickbaitError("the target is damaged: its clicks that were set aside cannot be read")
    try:
        clicks = msgspec.msgpack.decode(arrays[_STORED].tobytes(), type=List[Click]) if _STORED in arrays else []
    except msgspec.DecodeError as error:
        raise damaged from error
    if any(len(each.pixels) != 3 * input_px**2 or not all(0 <= at <= 1 for at in each.place) for each in clicks):
        raise damaged
    return clicks


def _likeness(click: Lesson, others: Sequence[Lesson], side: int, cells: Describer) -> np.ndarray:
    """(cells, others): of each cell of the click's frame to the cell that each of the others marks."""
    marked = [cells(each.image)[distances(each.place, side).argmin()] for each in others]
    return cells(click.image) @ np.stack(marked).T
