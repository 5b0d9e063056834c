"""Tags, targets and tracks, as the session keeps them."""

import dataclasses
import weakref

import cv2
import numpy as np
import pytest

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.records import MAX_TARGETS, Tag
from clickbait.session import Session
from clickbait.settings import Settings
from tests.session.simulated_operator import SMALL, click, fly, frame, hits


@pytest.fixture
def session():
    return Session(Settings())


def status(session):
    (target,) = session.targets()
    return target


def test_nothing_is_detected_before_a_click(session):
    outcome = session.step(frame(0))
    assert (outcome.result.present, outcome.result.detections, outcome.heat) == (False, [], None)


def test_a_late_click_is_learned_from_its_own_frame_and_the_tracker_catches_up(session):
    click(session, 0, later=[frame(index) for index in range(1, 12)])
    assert status(session).box.overlap(SMALL.box(11)) > 0.4
    assert hits(session.step(frame(12)).result, SMALL.box(12))


def test_the_track_is_lost_while_the_hiker_is_away_and_comes_back_unclicked(session):
    click(session, 80)
    states = {}
    for index in range(81, 150):
        session.step(frame(index))
        states[index] = status(session)
    away = [index for index in states if all(SMALL.box(near) is None for near in (index - 1, index, index + 1))]
    assert len(away) > 10
    assert {states[index].tracking for index in away} == {"lost"}
    assert states[away[0]].training_events == states[away[-1]].training_events
    assert states[149].box.overlap(SMALL.box(149)) > 0.4
    assert states[149].tag_id == "click-80"


def test_a_barely_known_target_that_stays_lost_asks_for_a_click_and_is_still_looked_for(session):
    click(session, 0)
    fly(session, [120] * 5)
    assert status(session).tracking == "lost"
    fly(session, [120] * 40)
    assert status(session).tracking == "wants_click"
    fly(session, [1, 2])
    assert status(session).tracking == "following"


def test_a_tracker_that_cannot_recover_asks_for_a_click():
    session = Session(Settings(tracker="medianflow"))
    click(session, 0)
    assert status(session).tracking == "following"
    session.interrupt()
    assert status(session).tracking == "wants_click"


def test_the_track_survives_a_change_of_resolution(session):
    click(session, 0)
    for index in (1, 2, 3):
        session.step(Frame(index, cv2.resize(frame(index).image, None, fx=1.5, fy=1.5)))
    assert status(session).box.contains(1.5 * SMALL.box(3).x, 1.5 * SMALL.box(3).y)


def test_damaged_frames_are_searched_but_never_learned(session):
    click(session, 0)
    damaged = [dataclasses.replace(frame(index), damaged=True) for index in range(1, 6)]
    assert all(session.step(each).result.present for each in damaged)
    with pytest.raises(ClickbaitError, match="damaged"):
        session.apply(Tag("second", "1", x=5, y=5), damaged[0])
    assert session.training_events == 1
    assert status(session).box.overlap(SMALL.box(5)) > 0.4


def test_undoing_a_misclick_returns_to_the_target_and_undoing_all_forgets_it(session):
    click(session, 0)
    before = session.recognise(frame(8)).result
    click(session, 1, x=60, y=300)
    fly(session, range(2, 6))
    session.undo("click-1")
    assert session.recognise(frame(8)).result.score == pytest.approx(before.score, abs=1e-4)
    fly(session, range(6, 9))
    assert status(session).box.overlap(SMALL.box(8)) > 0.4
    with pytest.raises(ClickbaitError, match="already undone"):
        session.undo("click-1")
    session.undo("click-0")
    assert session.targets() == []


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"x": 640, "y": 10}, "outside the 640x360 frame"),
        ({"x": float("nan"), "y": 10}, "outside"),
        ({"x": 10}, "needs x and y"),
        ({"x": 10, "y": 10, "w": 5}, "both w and h"),
        ({"kind": "absent", "x": 1, "y": 1}, "whole frame"),
        ({"kind": "present"}, "click on it"),
        ({"x": 1, "y": 1, "target": "two\nlines"}, "one line"),
    ],
)
def test_a_bad_tag_is_refused_and_leaves_nothing(session, fields, cause):
    with pytest.raises(ClickbaitError, match=cause):
        session.apply(Tag("bad", "0", **fields), frame(0))
    assert (session.targets(), session.undoable()) == ([], [])


def test_targets_are_named_limited_renamed_and_carried_to_another_session(session):
    hiker = click(session, 0, target="hiker", later=None)
    for number in range(1, MAX_TARGETS):
        click(session, 0, tag_id=f"t{number}", x=70 * number, y=20, target=f"thing {number}", later=None)
    with pytest.raises(ClickbaitError, match="limit of 8"):
        click(session, 0, tag_id="ninth", target="ninth")
    with pytest.raises(ClickbaitError, match="already a target named"):
        session.rename(hiker, "thing 1")
    session.rename(hiker, "Zoë")

    other = Session(Settings())
    click(other, 0, tag_id="own", x=20, y=20, target="Zoë")
    assert other.load(session.export([hiker])) == other.load(session.export([hiker])) == [hiker]
    assert [target.name for target in other.targets()] == ["Zoë", "Zoë 2"]
    assert other.undoable() == ["own", "click-0"]
    assert [each.target for each in hits(other.recognise(frame(3)).result, SMALL.box(3))] == ["Zoë 2"]
    with pytest.raises(ClickbaitError, match="more than 8"):
        other.load(session.export())
    assert len(other.targets()) == 2


def test_a_target_from_another_backbone_is_refused_by_name(session):
    other = Session(Settings(backbone="resnet18"))
    click(other, 0)
    assert hits(other.step(frame(1)).result, SMALL.box(1))
    with pytest.raises(ClickbaitError, match="taught with instant on resnet18"):
        session.load(other.export())


@pytest.mark.parametrize("break_", ["a long absence", "a cut", "a file"])
def test_a_poor_likeness_found_after_a_break_is_followed_but_not_learned(session, break_):
    click(session, 0)
    if break_ == "a file":
        session.load(session.export())
    elif break_ == "a cut":
        session.step(Frame(0, np.full_like(frame(0).image, 220)))
    else:
        fly(session, [120] * 65)
    for index in range(1, 6):
        session.step(Frame(index, cv2.GaussianBlur(frame(index).image, (0, 0), 2)))
    assert (status(session).tracking, status(session).training_events) == ("following", 1)


def test_in_flight_each_frame_goes_through_the_trunk_once_even_if_it_is_clicked_late(monkeypatch):
    session, passes = Session(Settings(), live=True), []
    run = session.learner.trunk.frames
    monkeypatch.setattr(session.learner.trunk, "frames", lambda images: passes.append(1) or run(images))
    waiting = [session.prepare(frame(index)) for index in range(4)]
    for each in waiting:
        session.step(each)
    assert len(passes) == 4
    box = SMALL.box(0)
    session.apply(Tag("click", "0", x=box.x, y=box.y), waiting[0])
    assert session.recognise(waiting[3]).result.present
    assert len(passes) == 4


def test_only_the_present_4k_frame_is_held(session):
    images = []
    for index in range(3):
        large = Frame(index, np.full((2160, 3840, 3), 128, np.uint8))
        images.append(weakref.ref(large.image))
        session.step(session.prepare(large))
    assert [image() is None for image in images] == [True, True, False]


def test_a_history_that_would_make_the_file_too_large_to_read_is_left_out(session, monkeypatch):
    for index in (0, 5):
        click(session, index)
    assert len(session.export(history=True)) > len(session.export())
    monkeypatch.setattr("clickbait.targetfile.MAX_UNPACKED_BYTES", len(session.export()))
    assert session.export(history=True) == session.export()
