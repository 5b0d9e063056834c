"""`replay` with the three strategies of self-training."""

import json

import numpy as np
import pytest

from clickbait.evaluation.metrics import average_precision
from clickbait.evaluation.noisy.simulation import with_noise
from clickbait.records import Box
from tests.evaluation.test_replay import write_footage

TRUTH, ELSEWHERE = Box(50, 50, 20, 20), Box(150, 50, 20, 20)


def test_average_precision_by_hand():
    assert average_precision([[(TRUTH, 0.9)], []], [TRUTH, None]) == 1
    assert average_precision([[]], [TRUTH]) == 0
    assert average_precision([[(Box(58, 50, 20, 20), 0.9)]], [TRUTH]) == 0  # IoU 0.43
    # A hit, its duplicate, then a hit: precision 1 up to half the targets, and 2/3 from there.
    finds = [[(TRUTH, 0.9), (TRUTH, 0.8)], [(TRUTH, 0.7)]]
    assert average_precision(finds, [TRUTH, TRUTH]) == pytest.approx((6 + 5 * 2 / 3) / 11)


def test_noise_spoils_its_share_half_by_position_and_half_by_class():
    random = np.random.default_rng(0)
    frames = [with_noise(TRUTH, [ELSEWHERE], 0.4, random) for _ in range(1000)]
    moved = [own[0][0] for own in frames if own[0][0] != TRUTH]
    assert len(moved) == pytest.approx(200, abs=40)
    assert max(TRUTH.overlap(box) for box in moved) < 0.5
    assert frames.count([(TRUTH, False), (ELSEWHERE, True)]) == pytest.approx(200, abs=40)


def test_the_three_are_compared_with_a_curve_per_bin(clickbait, tmp_path):
    write_footage(tmp_path / "train", [True] * 20)
    write_footage(tmp_path / "test", [True, False] * 2)
    (tmp_path / "small.toml").write_text("[self_training]\nbatch_size = 8\nbin_size = 2\n")
    replay = ["replay", tmp_path, "--config", tmp_path / "small.toml", "--runs", 1, "-j", 1, "-o", tmp_path / "out"]
    assert "incremental-assl" in clickbait(*replay, "--noise", 0.2)
    runs = {row["strategy"]: row["run"] for row in json.loads((tmp_path / "out/noise.json").read_text())["runs"]}
    assert list(runs) == ["ssl", "incremental-assl", "eer-assl"]
    assert all(len(run["average_precision"]) == len(run["cases"]) + 1 > 1 for run in runs.values())
    assert (set(runs["ssl"]["cases"]), runs["ssl"]["answers"]) == ({"accepted"}, 0)
    assert "data:image/svg" in (tmp_path / "out/noise.html").read_text()
    assert "study of their own" in clickbait(*replay, "--strategy", "ssl", "--strategy", "instant", fails=True)
