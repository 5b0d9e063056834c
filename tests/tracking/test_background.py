import queue
import threading

import pytest

from clickbait.records import Box
from clickbait.tracking.background import BackgroundTracker
from clickbait.tracking.base import Tracker

DEADLINE_S = 60
BOX = Box(1, 1, 1, 1)


class Gated(Tracker):
    """Each step announces itself, then waits to be let through. Its images are just labels."""

    def __init__(self):
        self.entered, self.gate = queue.Queue(), threading.Semaphore(0)

    def start(self, image, box):
        self.update(image)

    def update(self, image):
        self.thread = threading.current_thread()
        self.entered.put(image)
        assert self.gate.acquire(timeout=DEADLINE_S)
        if image == "bad":
            raise ValueError(image)
        return None if image == "gone" else BOX

    def next_step(self):
        self.gate.release()
        return self.entered.get(timeout=DEADLINE_S)


@pytest.fixture
def started():
    """Both trackers, with the inner one stuck in its start."""
    inner = Gated()
    outer = BackgroundTracker(inner)
    outer.start("first", BOX)
    assert inner.entered.get(timeout=DEADLINE_S) == "first"
    yield inner, outer
    for _ in range(3):
        inner.gate.release()
    inner.thread.join(DEADLINE_S)
    assert not inner.thread.is_alive()


def test_skips_to_the_newest_frame_and_returns_each_outcome_once(started):
    inner, outer = started
    assert [outer.offer(image) for image in "abc"] == [None] * 3
    assert inner.next_step() == "c"
    outer.offer("gone")
    assert inner.next_step() == "gone"
    assert outer.offer("d") == ("c", BOX)
    assert outer.offer("e") is None
    assert inner.next_step() == "e"
    assert outer.offer("f") == ("gone", None)


def test_a_new_start_drops_what_the_old_track_was_doing(started):
    inner, outer = started
    outer.offer("old")
    assert inner.next_step() == "old"
    outer.offer("older than the new start")
    outer.start("second", BOX)
    assert inner.next_step() == "second"
    assert outer.offer("new") is None
    assert inner.next_step() == "new"


def test_a_failure_reaches_the_caller(started):
    inner, outer = started
    outer.offer("bad")
    inner.next_step()
    outer.offer("after")
    inner.next_step()
    with pytest.raises(ValueError, match="bad"):
        outer.offer("later")


def test_works_again_after_being_idle(started):
    inner, outer = started
    inner.gate.release()
    inner.thread.join(DEADLINE_S)
    outer.offer("a")
    assert inner.entered.get(timeout=DEADLINE_S) == "a"
