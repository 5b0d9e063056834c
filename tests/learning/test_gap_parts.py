"""The paper's equations and batches, piece by piece."""

import numpy as np
import pytest
import torch
from hypothesis import given, strategies

from clickbait.errors import ClickbaitError
from clickbait.learning.gap.adadelta import Adadelta
from clickbait.learning.gap.evidence import evidence_from
from clickbait.learning.gap.history import LABELS, Lesson, draw_batch, remember, thinned
from clickbait.learning.gap.masks import click_masks, disc_mask
from clickbait.settings import load_settings

CELL_3_2 = (3.5 / 14, 2.5 / 14)


def lesson(kind, tracked=False):
    return Lesson(np.zeros((1, 1, 3), np.uint8), kind, (0.5, 0.5), tracked)


def test_the_mask_follows_equations_9_and_10_as_printed():
    positive, negative = click_masks(CELL_3_2, 14, 4, squared=False)
    z = positive / positive[2, 3]
    assert z[2, 7] == z[6, 3] == 1  # on the circle
    # G is 2 to the power of -4 d / 36, which is a half at d = 9.
    assert z[2, 12] == pytest.approx(0.5)
    assert z[6, 6] == pytest.approx(2 ** (-5 / 9))
    assert negative == pytest.approx((1 - z) / (1 - z).mean(), abs=1e-5)


def test_the_squared_mask_is_a_gaussian_that_is_six_cells_wide_at_half_height():
    positive, _ = click_masks(CELL_3_2, 14, 4, squared=True)
    assert positive[2, 9] / positive[2, 3] == pytest.approx(2**-4)


@given(strategies.floats(0, 1), strategies.floats(0, 1), strategies.floats(1, 7), strategies.booleans())
def test_every_mask_has_a_mean_of_one(x, y, radius, squared):
    for mask in (*click_masks((x, y), 14, radius, squared), disc_mask((x, y), 14, radius)):
        assert mask.min() >= 0
        assert mask.mean() == pytest.approx(1, abs=1e-5)


def test_adadelta_takes_pytorchs_steps():
    generator = torch.Generator().manual_seed(0)
    ours = {"big": torch.randn(700, 64, 3, 3, generator=generator), "bias": torch.randn(5, generator=generator)}
    theirs = [each.clone().requires_grad_() for each in ours.values()]
    optimiser, reference = Adadelta(ours, 0.3), torch.optim.Adadelta(theirs, lr=0.3)
    for scale in (1, 1e-4, 0, 10, 1e-2, 1):
        for each in theirs:
            each.grad = scale * torch.randn(each.shape, generator=generator)
        optimiser.step([each.grad for each in theirs])
        reference.step()
    for mine, expected in zip(ours.values(), theirs):
        assert torch.allclose(mine, expected, rtol=0, atol=2e-6)


@given(
    strategies.lists(strategies.sampled_from(list(LABELS)), min_size=1, max_size=20), strategies.sampled_from([2, 8])
)
def test_a_batch_has_the_incoming_lesson_and_is_as_balanced_as_the_history_allows(kinds, size):
    history = [lesson(kind) for kind in kinds]
    batch = draw_batch(history, history[-1], size, np.random.default_rng(0))
    known = [label for kind in kinds for label in LABELS[kind]]
    if len(set(known)) < 2:
        assert batch is None
        return
    assert len(set(batch)) == len(batch)
    assert {(history[-1], label) for label in LABELS[kinds[-1]]} <= set(batch)
    for wanted in (True, False):
        assert sum(label == wanted for _, label in batch) == min(size // 2, known.count(wanted))


def test_a_long_track_pushes_no_tag_out_of_the_bounded_history():
    tags = [lesson(kind) for kind in LABELS]
    history, rng = list(tags), np.random.default_rng(0)
    for _ in range(500):
        remember(history, lesson("target", tracked=True), 12, rng)
    assert len(history) == 12
    assert history[:4] == tags


def test_the_detection_is_the_region_around_the_peak():
    odds = np.zeros((14, 14), np.float32)
    odds[2:5, 9:12], odds[3, 10], odds[11, 2] = 40, 50, 35
    evidence = evidence_from(odds, 1400, 700, 0.5)
    ((box, score),) = evidence.finds
    assert score == evidence.score == pytest.approx(1 / (1 + np.exp(-odds.mean())))
    assert (evidence.peak.x, evidence.peak.y) == pytest.approx((1050, 175), abs=10)
    assert (box.x, box.y, box.w, box.h) == pytest.approx((1050, 175, 300, 150), abs=30)


def test_a_hot_cell_is_no_detection_while_the_classifier_says_absent():
    odds = np.full((14, 14), -1, np.float32)
    odds[3, 10] = 20
    assert not evidence_from(odds, 224, 224, 0.5).finds
    assert evidence_from(odds, 224, 224, 0.5).heat.max() < 0.5
    assert evidence_from(odds, 224, 224, 0.8).finds


def test_the_paper_profile_is_gap_as_it_comes_but_learns_every_click():
    settings = load_settings("paper")
    assert (settings.learner, settings.backbone, settings.tracker) == ("gap", "googlenet", "medianflow")
    assert settings.gap == load_settings(gap={"set_aside": False}).gap


@pytest.mark.parametrize(
    "wrong", [{"batch_size": 3}, {"input_px": 100}, {"learning_rate": 0}, {"mask_radius_cells": 9}]
)
def test_impossible_settings_are_named(wrong):
    with pytest.raises(ClickbaitError, match=next(iter(wrong))):
        load_settings(gap=wrong)


def test_a_thinned_history_keeps_the_tags_and_the_whole_span_of_the_track_in_order():
    history = [Lesson(None, "target", (number, 0), tracked=number % 50 != 7) for number in range(100)]
    assert [each.place[0] for each in thinned(history, 6)] == [0, 7, 25, 50, 57, 75]
    assert thinned(history[:5], 6) == history[:5]
