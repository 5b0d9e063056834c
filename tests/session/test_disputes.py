"""Clicks that contradict the others."""

import pytest

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.records import Tag
from clickbait.session import Session
from clickbait.settings import Settings
from tests.session.simulated_operator import SMALL, click, fly, frame, hits


def misclick(session, index, tag_id="wrong"):
    box = SMALL.box(index)
    click(session, index, tag_id=tag_id, x=box.x + (170 if box.x < 320 else -170))


def taught(wrong):
    session = Session(Settings())
    for number, index in enumerate((0, 6, 12, 18)):
        (misclick if number == wrong else click)(session, index)
        fly(session, range(index + 1, index + 6))
    return session


def aside(session):
    return [each.tag_id for each in session.review().set_aside]


def reloaded(session):
    again = Session(Settings())
    again.load(session.export())
    return again


def test_clicks_that_agree_are_all_learned():
    assert aside(taught(wrong=None)) == []


@pytest.mark.parametrize("wrong", range(4))
def test_a_wrong_click_is_set_aside_with_its_track_whenever_it_came(wrong):
    session = taught(wrong)
    assert aside(session) == ["wrong"]
    (target,) = session.targets()
    assert target.tag_id != "wrong"
    assert target.box.overlap(SMALL.box(23)) > 0.3
    arrays = session.learner.snapshot(target.id)
    assert wrong not in arrays["tag"]
    assert set(arrays["withheld.tag"]) == {wrong}
    result = session.recognise(frame(6 * wrong)).result
    assert result.detections == hits(result, SMALL.box(6 * wrong)) != []


def test_a_wrong_first_click_is_caught_after_a_restart():
    session = Session(Settings())
    misclick(session, 0)
    session = reloaded(session)
    click(session, 6)
    assert aside(session) == []  # a tie
    click(session, 12)
    assert aside(session) == ["wrong"]


def test_the_operator_can_insist_even_after_a_restart_and_is_not_overruled_again():
    session = reloaded(taught(wrong=2))
    assert session.review().set_aside[0].jpeg.startswith(b"\xff\xd8")
    session.insist("wrong")
    click(session, 24)
    assert aside(session) == []
    assert 2 in session.learner.snapshot(session.targets()[0].id)["tag"]
    with pytest.raises(ClickbaitError, match="not set aside"):
        session.insist("wrong")


def test_clicking_the_same_thing_again_is_insisting():
    session = taught(wrong=3)
    misclick(session, 18, "again")
    assert aside(session) == []


def test_a_click_that_is_set_aside_can_be_undone_and_returns_when_the_others_are():
    session = taught(wrong=2)
    other = reloaded(session)
    session.undo("wrong")
    assert aside(session) == []
    for tag_id in ("click-0", "click-6", "click-18"):
        other.undo(tag_id)
    assert (aside(other), other.targets()[0].tag_id) == ([], "wrong")


def test_a_change_of_appearance_is_learned():
    session = taught(wrong=None)
    box = SMALL.box(30)
    changed = Frame(30, frame(30).image[..., ::-1].copy())  # the jacket takes the opposite colour
    assert not hits(session.recognise(changed).result, box)
    session.apply(Tag("changed", "30", x=box.x, y=box.y), changed)
    assert aside(session) == []
    assert hits(session.recognise(changed).result, box)
