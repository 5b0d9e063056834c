"""What every learner must do."""

import numpy as np
import pytest

from clickbait.errors import ClickbaitError
from clickbait.learning import LEARNERS, make_learner
from clickbait.learning.base import Sample
from clickbait.records import Box, Point
from clickbait.settings import load_settings
from tests.session.simulated_operator import SMALL, frame

QUICK = {"gap": {"backbone": "resnet18", "gap": {"input_px": 96, "mask_radius_cells": 2.5}}}


@pytest.fixture(scope="module", params=LEARNERS)
def made(request):
    return make_learner(load_settings(learner=request.param, **QUICK.get(request.param, {})))


@pytest.fixture
def learner(made):
    yield made
    for target_id in ("a", "b"):
        made.drop(target_id)


def teach(learner, index, tag_id, target_id="a", kind="target", box=None, tracked=False):
    sample = Sample(target_id, tag_id, kind, box or SMALL.box(index), tracked)
    return learner.learn(learner.look(frame(index).image), sample)


def see(learner, image=None):
    return learner.recognise(learner.look(frame(9).image if image is None else image), 0.5)


def assert_same(one, other):
    assert one.score == pytest.approx(other.score, abs=1e-4)
    np.testing.assert_allclose(one.heat, other.heat, atol=1e-3)


def test_sees_nothing_before_a_click(learner):
    assert see(learner) == {}


def test_the_same_lessons_give_the_same_model_and_looking_changes_nothing(learner):
    before = frame(0).image.copy()
    teach(learner, 0, "first")
    teach(learner, 1, "first", tracked=True)
    once = see(learner)["a"]
    learner.drop("a")
    teach(learner, 0, "first")
    see(learner)
    teach(learner, 1, "first", tracked=True)
    assert_same(see(learner)["a"], once)
    assert np.array_equal(frame(0).image, before)


@pytest.mark.parametrize("shape", [(360, 640), (33, 17), (1, 1), (64, 2001)])
@pytest.mark.parametrize("grey", [0, 255])
def test_evidence_is_sound_on_any_picture(learner, shape, grey):
    teach(learner, 0, "first")
    evidence = see(learner, np.full((*shape, 3), grey, np.uint8))["a"]
    assert 0 <= evidence.score <= 1
    assert evidence.heat.ndim == 2
    assert 0 <= evidence.heat.min() <= evidence.heat.max() <= 1
    assert 0 <= evidence.peak.x <= shape[1]
    assert 0 <= evidence.peak.y <= shape[0]
    assert bool(evidence.finds) == (evidence.score >= 0.5)


def test_a_click_in_a_corner_or_on_a_blank_picture_is_learned(learner):
    for tag_id, image in [("corner", frame(0).image), ("blank", np.zeros((40, 30, 3), np.uint8))]:
        view = learner.look(image)
        box = learner.extent(view, Point(0, 0))
        assert box.contains(0, 0)
        assert learner.learn(view, Sample("a", tag_id, "target", box))
    assert 0 <= see(learner)["a"].score <= 1


def test_undo_removes_a_tag_with_its_track_and_nothing_else(learner):
    teach(learner, 0, "first")
    teach(learner, 1, "first", tracked=True)
    before = see(learner)["a"]
    wrong = Box(60, 300, 30, 30)
    teach(learner, 2, "wrong", box=wrong)
    teach(learner, 3, "wrong", box=wrong, tracked=True)
    assert not np.allclose(see(learner)["a"].heat, before.heat, atol=1e-3)
    learner.undo("wrong")
    assert_same(see(learner)["a"], before)
    assert learner.undoable() == ["first"]


def test_a_snapshot_restores_the_same_answers_and_targets_stay_apart(learner):
    teach(learner, 0, "first")
    teach(learner, 1, "denial", kind="not", box=Box(60, 300, 30, 30))
    before, arrays = see(learner)["a"], learner.snapshot("a")
    teach(learner, 2, "other", target_id="b", box=Box(500, 80, 40, 40))
    assert_same(see(learner)["a"], before)
    learner.drop("a")
    assert list(see(learner)) == ["b"]
    learner.restore("a", arrays)
    assert_same(see(learner)["a"], before)


def test_a_damaged_snapshot_is_refused_and_changes_nothing(learner):
    teach(learner, 0, "first")
    before, arrays = see(learner)["a"], learner.snapshot("a")
    name = max((key for key in arrays if arrays[key].dtype.kind == "f"), key=lambda key: arrays[key].size)
    for damaged in [{}, {**arrays, name: arrays[name].ravel()[:3]}, {**arrays, name: arrays[name] * np.nan}]:
        with pytest.raises(ClickbaitError):
            learner.restore("a", damaged)
    assert_same(see(learner)["a"], before)
