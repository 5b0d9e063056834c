"""`replay` with the three strategies of self-training, and `questions`."""

import json

import numpy as np
import pytest

from clickbait.boxes import write_boxes
from clickbait.evaluation.metrics import average_precision, count_errors
from clickbait.evaluation.noisy.simulation import with_noise
from clickbait.records import Box
from clickbait.sources.sim import Flight
from tests.evaluation.test_replay import write_footage
from tests.sources.simulated import write_video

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


def test_the_three_are_compared_with_a_curve_per_bin_and_stored_runs_are_reused(clickbait, tmp_path):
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
    again = clickbait(*replay, "--noise", 0.2, "--redo", "ssl")
    assert "1 runs to do; 2 are already stored" in again
    assert {
        row["strategy"]: row["run"] for row in json.loads((tmp_path / "out/noise.json").read_text())["runs"]
    } == runs
    assert "study of their own" in clickbait(*replay, "--strategy", "ssl", "--strategy", "instant", fails=True)


def test_errors_are_misses_false_boxes_and_second_boxes():
    finds = [[TRUTH], [], [ELSEWHERE], [TRUTH, TRUTH]]
    assert [count_errors(each, TRUTH) for each in finds] == [0, 1, 2, 1]
    assert [count_errors(each, None) for each in finds] == [1, 0, 1, 2]


def test_chosen_questions_are_compared_with_random_ones(clickbait, tmp_path):
    flight = Flight(width=256, height=144, frames=80)
    write_video(tmp_path / "hiker.mp4", [flight.frame(index).image for index in range(80)])
    write_boxes(tmp_path / "hiker.txt", [flight.box(index) for index in range(80)])
    assert "hiker" in clickbait("questions", tmp_path / "hiker.mp4", "--runs", 1, "-o", tmp_path)
    (run,) = json.loads((tmp_path / "questions.json").read_text())["runs"]["hiker"]
    assert len(run["errors_after_random"]) == 10
    assert run["errors_after_chosen"] <= run["errors_before"] < 1
    write_footage(tmp_path / "short", [True] * 4)
    assert "too short" in clickbait("questions", tmp_path / "short.mp4", "-o", tmp_path, fails=True)
