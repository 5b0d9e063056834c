"""An operator for the simulated flight."""

from functools import lru_cache

from clickbait.records import Tag
from clickbait.sources.sim import Flight

SMALL = Flight(width=640, height=360, fps=5)


@lru_cache(maxsize=200)
def frame(index, flight=SMALL):
    return flight.frame(index)


def click(session, index, flight=SMALL, tag_id=None, twin=False, later=(), **fields):
    """Click the hiker, a little off centre as a hand does."""
    box = flight.box(index, twin)
    place = {"x": box.x + 0.12 * box.w, "y": box.y - 0.1 * box.h, **fields}
    return session.apply(Tag(tag_id or f"click-{index}", str(index), **place), frame(index, flight), later)


def fly(session, indices, flight=SMALL):
    return [session.step(frame(index, flight)).result for index in indices]


def hits(result, box):
    return [each for each in result.detections if box is not None and box.contains(each.x, each.y, 6)]
