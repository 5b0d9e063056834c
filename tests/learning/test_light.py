"""`instant` in a light that it was not taught in."""

import cv2
import numpy as np
import pytest

from clickbait.frames import Frame
from clickbait.learning.instant.light import light_of, relighting_towards
from clickbait.records import Tag
from clickbait.session import Session
from clickbait.settings import Settings, load_settings
from tests.session.simulated_operator import SMALL, click, fly, frame, hits

DUSK, EVENING, HAZE = ((0.5, 0.5, 0.5), 0), ((0.75, 0.95, 1.15), 0), ((0.5, 0.5, 0.5), 105)
LIGHTS = pytest.mark.parametrize("light", [DUSK, EVENING, HAZE], ids=["dusk", "evening", "haze"])


def lit(index, light):
    gains, veil = light
    return Frame(index, cv2.transform(frame(index).image, np.c_[np.diag(gains), [veil] * 3]))


def loaded(saved, settings=None):
    session = Session(settings or Settings())
    session.load(saved)
    return session


@pytest.fixture(scope="module")
def saved():
    session = Session(Settings())
    click(session, 0)
    fly(session, range(1, 40))
    return session.export()


@LIGHTS
def test_relighting_brings_the_picture_back(light):
    before, after = frame(0).image, lit(0, light).image
    relighting = relighting_towards(light_of(before)[None], light_of(after))
    assert np.abs(relighting.of(after).astype(int) - before).mean() < 1.5


def test_nothing_is_relit_in_a_familiar_light_a_blank_frame_or_an_impossible_one():
    learned = light_of(frame(0).image)[None]
    for image in (frame(1).image, np.zeros((9, 9, 3), np.uint8), lit(0, ((1.5, 1, 0.5), 0)).image):
        assert relighting_towards(learned, light_of(image)) is None


@LIGHTS
def test_a_saved_target_is_found_as_surely_on_new_ground_in_another_light(saved, light):
    session = loaded(saved)
    results = [(session.recognise(lit(index, light)).result, SMALL.box(index)) for index in range(150, 450, 10)]
    scores = [max((each.score for each in hits(result, box)), default=0) for result, box in results if box]
    assert np.mean(scores) > 0.92
    assert all(
        each.score < 0.7 for result, box in results for each in result.detections if each not in hits(result, box)
    )


def test_not_this_silences_what_was_only_found_by_relighting(saved):
    session, hazy, box = loaded(saved, load_settings(sensitivity=0.3)), lit(170, HAZE), SMALL.box(170)
    assert hits(session.recognise(hazy).result, box)
    session.apply(Tag("denial", "170", "not", box.x, box.y), hazy, None)
    assert not hits(session.recognise(hazy).result, box)


def test_a_click_in_a_new_light_ends_the_guessing(saved):
    session, hazy, box = loaded(saved), lit(170, HAZE), SMALL.box(170)
    target_id = session.apply(Tag("again", "170", x=box.x, y=box.y), hazy, None)
    assert relighting_towards(session.learner.model(target_id).lights, light_of(hazy.image)) is None
    assert hits(session.recognise(lit(172, HAZE)).result, SMALL.box(172))


def test_what_is_only_found_by_relighting_is_never_learned_unasked(saved):
    session = loaded(saved)
    assert all(session.step(lit(index, HAZE)).result.present for index in range(20, 30))
    assert session.training_events == 0
