"""Targets share the work of a frame."""

import pytest

from clickbait.records import Tag
from clickbait.session import Session
from clickbait.settings import Settings
from clickbait.sources.sim import Flight
from clickbait.tracking.guided import GuidedTracker


def teach(session, flight, *names):
    for name in names:
        box = flight.box(0, twin=name == "twin")
        x, y = (box.x, box.y) if name in ("hiker", "twin") else (100, 60)
        session.apply(Tag(name, "0", x=x, y=y, w=box.w, h=box.h, target=name), flight.frame(0))


def test_a_target_is_found_the_same_alone_and_among_others():
    flight = Flight(width=512, height=288)
    alone, among = Session(Settings()), Session(Settings())
    teach(alone, flight, "hiker")
    teach(among, flight, "ground", "hiker")
    for index in (5, 50, 100):
        (one,) = alone.recognise(flight.frame(index)).result.detections
        (other,) = [each for each in among.recognise(flight.frame(index)).result.detections if each.target == "hiker"]
        assert (one.x, one.y, one.w, one.score) == pytest.approx((other.x, other.y, other.w, other.score), abs=0.01)


@pytest.mark.parametrize(
    ("fps", "names", "updates"), [(30, ["hiker"], 18), (30, ["hiker", "twin"], 19), (10, ["hiker", "twin"], 36)]
)
def test_tracks_take_turns_only_on_fast_video_and_stay_on_their_targets(monkeypatch, fps, names, updates):
    flight, session, calls = Flight(width=512, height=288, fps=fps, twin=True), Session(Settings()), []
    update = GuidedTracker.update
    monkeypatch.setattr(GuidedTracker, "update", lambda self, image: calls.append(self) or update(self, image))
    teach(session, flight, *names)
    for index in range(1, 19):
        session.step(flight.frame(index))
    assert len(calls) == updates
    for target in session.targets():
        assert target.box.overlap(flight.box(18, twin=target.name == "twin")) > 0.4
