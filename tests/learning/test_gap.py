"""What is particular to the paper's learner. `test_learners.py` holds what all learners promise."""

import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from clickbait.errors import ClickbaitError
from clickbait.learning.base import Sample
from clickbait.learning.gap import GapLearner
from clickbait.learning.gap.masks import click_masks
from clickbait.networks.cards import load_card
from clickbait.records import READY, Box
from clickbait.settings import load_settings

SIDE_PX = 96


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Small steps on several threads crawl when the other tests have the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def make(seed=0, **gap):
    gap = {"input_px": SIDE_PX, "mask_radius_cells": 2.5, **gap}
    return GapLearner(load_settings(learner="gap", backbone="resnet18", device="cpu", seed=seed, gap=gap))


def scene(number, with_target=True):
    rng = np.random.default_rng(number)
    image = rng.integers(60, 110, (SIDE_PX, SIDE_PX, 3), np.uint8)
    x, y = rng.integers(16, SIDE_PX - 16, 2).tolist()
    if with_target:
        image[y - 9 : y + 9, x - 9 : x + 9] = (20, 30, 240)
    return image, Box(x, y, 18, 18)


def teach(learner, number, tag, kind="target", tracked=False, target="a"):
    image, box = scene(number, kind in ("target", "present"))
    learner.learn(learner.look(image), Sample(target, tag, kind, box if kind in ("target", "not") else None, tracked))


def evidence(learner, number, with_target=True):
    return learner.recognise(learner.look(scene(number, with_target)[0]), 0.5)


def assert_same(one, other):
    assert one.keys() == other.keys()
    assert [name for name in one if not np.array_equal(one[name], other[name])] == []


def test_clicks_train_exactly_as_the_paper_spells_it_out():
    """Two copies of the image, each masked before the pooling and the linear layer, under PyTorch's own Adadelta."""
    learner, card = make(), load_card("resnet18")
    plain = copy.deepcopy(learner._untrained)
    start = copy.deepcopy(plain.state_dict())
    optimiser = torch.optim.Adadelta(plain.parameters(), lr=load_settings().gap.learning_rate)
    for number in range(2):
        teach(learner, number, f"tag {number}")
        image, box = scene(number)
        rgb = (image[..., ::-1] / 255 - card.mean) / card.std
        pixels = torch.tensor(rgb, dtype=torch.float32).permute(2, 0, 1).repeat(2, 1, 1, 1)
        masks = torch.tensor(np.stack(click_masks((box.x / SIDE_PX, box.y / SIDE_PX), 6, 2.5, False)))
        features = functional.leaky_relu(plain.convolution(plain.backbone(pixels)[-1]), 0.1)
        optimiser.zero_grad()
        logits = plain.classifier((features * masks[:, None]).mean((2, 3)))
        functional.cross_entropy(logits, torch.tensor([1, 0])).backward()
        optimiser.step()

    stored = learner.snapshot("a")
    for name, expected in plain.named_parameters():
        change, error = expected - start[name], expected - torch.tensor(stored[f"network.{name}"])
        assert change.norm() > 0, f"{name} was not trained"
        assert error.norm() < 0.02 * change.norm(), name
    for name, frozen in start.items():
        if "running" in name:
            assert np.array_equal(stored[f"network.{name}"], frozen.numpy())


def test_recognition_lends_its_pass_to_training_and_changes_nothing():
    alone, shared = make(), make()
    passes = []
    for learner in (alone, shared):
        teach(learner, 0, "click")
        teach(learner, 1, "click", tracked=True)
    shared._models["a"].network.register_forward_hook(lambda *_: passes.append(1))
    for number in range(2, 5):
        image, box = scene(number)
        view = shared.look(image)
        score = shared.recognise(view, 0.5)["a"].score
        shared.learn(view, Sample("a", "click", "target", box, tracked=True))
        evidence(alone, number)
        assert evidence(alone, number)["a"].score == score
        teach(alone, number, "click", tracked=True)
    assert len(passes) == 3
    assert_same(alone.snapshot("a"), shared.snapshot("a"))


def test_one_click_and_its_track_teach_where_the_target_is():
    learner = make()
    teach(learner, 0, "click")
    assert learner.readiness("a") == 0
    for number in range(1, 40):
        teach(learner, number, "click", tracked=True)
    assert learner.readiness("a") > READY / 2
    for number in range(100, 105):
        found = evidence(learner, number)["a"]
        assert scene(number)[1].contains(found.peak.x, found.peak.y, 12)
        assert found.score > evidence(learner, number, with_target=False)["a"].score


@pytest.mark.parametrize(("first", "second"), [("absent", "present"), ("present", "absent"), ("not", "target")])
def test_nothing_is_detected_until_there_are_both_classes(first, second):
    learner = make()
    teach(learner, 0, "one", first)
    teach(learner, 1, "two", first)
    assert evidence(learner, 0) == {}
    teach(learner, 2, "three", second)
    assert list(evidence(learner, 0)) == ["a"]


def test_offline_it_stores_tags_and_trains_only_when_rehearsed():
    learner = make(online=False, batch_size=4)
    teach(learner, 0, "one")
    assert evidence(learner, 0) == {}
    learner.rehearse()
    assert list(evidence(learner, 0)) == ["a"]


def test_undo_gives_exactly_what_never_tagging_would_have():
    story = [
        ("first", "target", False),
        ("wrong", "target", False),
        ("alarm", "not", False),
        ("wrong", "target", True),
        ("last", "target", False),
        ("last", "target", True),
    ]

    def told(without):
        learner = make(batch_size=4)
        for number, (tag, kind, tracked) in enumerate(story):
            if tag not in without:
                teach(learner, number, tag, kind, tracked)
        learner.rehearse()
        return learner

    learner, undone = told([]), []
    for tag in ("wrong", "first", "alarm"):
        learner.undo(tag)
        undone.append(tag)
        assert_same(learner.snapshot("a"), told(undone).snapshot("a"))
    assert learner.undoable() == ["last"]
    learner.undo("last")
    assert evidence(learner, 0) == {}


def test_undo_is_bounded_but_reaches_a_click_however_long_it_was_tracked():
    learner = make(undo_tags=2, undo_steps=3)
    for number, tag in enumerate(["one", "two", "three"]):
        teach(learner, number, tag)
    assert learner.undoable() == ["two", "three"]
    for number in range(5):
        teach(learner, number, "three", tracked=True)
    assert learner.undoable() == ["three"]


def test_a_restored_target_goes_on_exactly_as_the_original_whatever_else_is_taught():
    original, restored = make(batch_size=4), make(batch_size=4)
    for number, kind in enumerate(["target", "absent", "target", "not"]):
        teach(original, number, f"tag {number}", kind)
    restored.restore("a", original.snapshot("a"))
    teach(restored, 7, "another's", target="b")
    for learner in (original, restored):
        teach(learner, 9, "next")
    restored.undo("another's")
    assert_same(original.snapshot("a"), restored.snapshot("a"))


def test_a_damaged_snapshot_is_refused_and_changes_nothing():
    learner = make()
    teach(learner, 0, "click")
    good = learner.snapshot("a")
    for name, wrong, cause in [
        ("version", np.array([2]), "upgrade"),
        ("images", np.zeros((1, 224, 224, 3), np.uint8), "input_px = 224"),
        ("images", np.zeros((0, 96, 96, 3), np.uint8), "images"),
        ("images", np.uint8(3), "images"),
        ("kinds", np.array([4], np.uint8), "kinds"),
        ("places", np.array([[0.5, np.nan]]), "places"),
        ("set_aside", np.zeros(3, np.uint8), "set aside"),
        ("counts", np.array([-1, 0]), "counts"),
        ("network.classifier.bias", np.array([np.inf, 0], np.float32), "bias"),
        ("network.classifier.bias", np.array(["a", "b"]), "bias"),
        ("adadelta.update.classifier.bias", np.zeros(2, np.float32), "bias"),
    ]:
        with pytest.raises(ClickbaitError, match=cause):
            learner.restore("a", {**good, name: wrong})
    assert_same(learner.snapshot("a"), good)
    assert learner.undoable() == ["click"]


@pytest.fixture(scope="module")
def twice_clicked():
    learner = make(undo_tags=0)
    for number in range(12):
        teach(learner, number, f"tag {min(number, 1)}", tracked=number > 1)
    return learner, learner.snapshot("a")


@pytest.fixture
def knowing(twice_clicked):
    learner, arrays = twice_clicked
    learner.restore("a", arrays)
    return learner


def click_the_ground(learner, tag, with_target=True):
    image = scene(50, with_target=False)[0]
    if with_target:
        image[10:28, 10:28] = (20, 30, 240)
    learner.learn(learner.look(image), Sample("a", tag, "target", Box(77, 77, 18, 18)))


def test_a_contradicting_click_teaches_nothing_until_the_operator_insists_even_after_a_restart(knowing):
    before = evidence(knowing, 60)["a"].heat
    click_the_ground(knowing, "wrong")
    knowing.restore("a", knowing.snapshot("a"))
    assert knowing.set_aside("a")["wrong"].startswith(b"\xff\xd8")
    assert np.array_equal(evidence(knowing, 60)["a"].heat, before)
    knowing.insist("a", "wrong")
    assert knowing.set_aside("a") == {}
    assert knowing.model("a").history[-1].place == (77 / SIDE_PX, 77 / SIDE_PX)


def test_a_click_that_is_set_aside_is_undone_without_a_trace_or_learned_when_repeated(knowing, twice_clicked):
    click_the_ground(knowing, "wrong")
    assert knowing.undoable() == ["wrong"]
    knowing.undo("wrong")
    assert_same(knowing.snapshot("a"), twice_clicked[1])
    for tag in ("wrong", "again"):
        click_the_ground(knowing, tag)
    assert (knowing.set_aside("a"), len(knowing.model("a").history)) == ({}, 14)


def test_a_true_click_is_learned_and_so_is_a_new_look_while_the_old_one_is_nowhere(knowing):
    teach(knowing, 20, "true")
    click_the_ground(knowing, "changed", with_target=False)
    assert (knowing.set_aside("a"), len(knowing.model("a").history)) == ({}, 14)


def test_what_the_history_keeps_is_light_recognises_the_same_and_can_learn_on(knowing):
    before, light, whole = evidence(knowing, 60)["a"].heat, knowing.keepsake("a"), knowing.snapshot("a")
    assert sum(each.nbytes for each in light.values()) < 0.35 * sum(each.nbytes for each in whole.values())
    teach(knowing, 20, "later")
    knowing.restore("a", light)
    assert np.array_equal(evidence(knowing, 60)["a"].heat, before)
    teach(knowing, 20, "later")
    assert 0 < np.abs(evidence(knowing, 60)["a"].heat - before).max() <= 1
