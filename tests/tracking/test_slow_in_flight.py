import threading
import time

import pytest

from clickbait.frames import Frame
from clickbait.records import Tag
from clickbait.session import Session
from clickbait.settings import Settings
from clickbait.settings.tracking import TrackingSettings
from clickbait.tracking.mdnet.tracker import MdnetTracker
from tests.tracking.scenes import quick, scene

DEADLINE_S = 120


@pytest.mark.parametrize("steps", [3, 32], ids=["the target stays near", "it has gone out of reach"])
def test_frames_go_by_while_an_mdnet_tracker_trains_and_its_boxes_then_teach_the_learner(monkeypatch, steps):
    released, start = threading.Event(), MdnetTracker.start
    monkeypatch.setattr(MdnetTracker, "start", lambda *given: released.wait(DEADLINE_S) and start(*given))
    session = Session(Settings(tracker="roial-mdnet", tracking=TrackingSettings(mdnet=quick())), live=True)
    (first, box), (later, moved) = scene(0), scene(steps)

    session.apply(Tag("click", "frame", "target", box.x, box.y, box.w, box.h), Frame(0, first))
    events = session.training_events
    for index in (1, 2):
        assert session.step(Frame(index, later)).result.frame == index
    assert session.training_events == events

    released.set()
    deadline = time.monotonic() + DEADLINE_S
    while session.training_events == events:
        assert time.monotonic() < deadline
        session.step(Frame(3, later))
    assert session.targets()[0].box.overlap(moved) > 0.5
