import json

import cv2
import numpy as np
import pytest
from got10k.experiments import ExperimentOTB, ExperimentUAV123

from clickbait.boxes import write_boxes
from clickbait.errors import ClickbaitError
from clickbait.evaluation.otb.metrics import score
from clickbait.evaluation.otb.pretraining import pretrain
from clickbait.evaluation.otb.runs import run_trackers, score_boxes
from clickbait.evaluation.otb.sequences import find_sequences
from clickbait.records import Box
from clickbait.settings import Settings, load_settings
from tests.sources.simulated import write_video
from tests.tracking.scenes import scene


def test_a_case_worked_out_on_paper():
    true = Box(50, 50, 20, 10)
    half, far = Box(50, 50, 10, 10), Box(70, 50, 20, 10)
    scores = score([far, half, far, None, true, None], [true, true, true, true, None, None])
    # Of four frames with a target, the first passes 20 thresholds, and an overlap of exactly 0.5 passes 10.
    assert scores.auc == pytest.approx(30 / 21 / 4)
    assert scores.precision == 3 / 4
    assert scores.wrong_when_sure == 2 / 4


@pytest.mark.parametrize("toolkit", [ExperimentOTB, ExperimentUAV123])
@pytest.mark.parametrize("decimals", [0, 2])
def test_curves_agree_with_got10k(toolkit, decimals):
    random = np.random.default_rng(0)
    truth = random.uniform(10, 40, (3000, 4)).round()
    boxes = (truth + random.normal(0, (9, 9, 2, 2), truth.shape)).round(decimals)
    boxes[random.random(len(boxes)) < 0.1] = np.nan
    boxes[0] = truth[0]
    if toolkit is ExperimentUAV123:
        truth[5::7] = np.nan
    experiment = object.__new__(toolkit)  # its constructor would download the data set
    experiment.nbins_iou, experiment.nbins_ce = 21, 51
    success, precision = experiment._calc_curves(*experiment._calc_metrics(boxes, truth))

    ours = score(*([None if np.isnan(row[0]) else Box.from_corner(*row) for row in rows] for rows in (boxes, truth)))

    assert ours.success_curve == pytest.approx(success, abs=1e-12)
    assert ours.precision_curve == pytest.approx(precision, abs=1e-12)


@pytest.fixture
def data(tmp_path):
    """One OTB folder and one video, of different lengths."""
    (tmp_path / "data/Bolt/img").mkdir(parents=True)
    images, boxes = zip(*map(scene, range(6)))
    for number, image in enumerate(images[:4], 1):
        cv2.imwrite(str(tmp_path / f"data/Bolt/img/{number:04}.jpg"), image)
    write_boxes(tmp_path / "data/Bolt/groundtruth_rect.txt", boxes[:4])
    write_video(tmp_path / "data/<hike>.mp4", images)
    write_boxes(tmp_path / "data/<hike>.txt", boxes)
    return tmp_path / "data"


def test_the_command_reports_trackers_and_boxes_made_elsewhere(clickbait, data, tmp_path):
    write_boxes(tmp_path / "gave-up/Bolt.txt", [None] * 4)
    write_boxes(tmp_path / "gave-up/<hike>.txt", [None] * 6)
    options = ["--tracker", "medianflow", "--boxes", tmp_path / "gave-up", "--runs", 2]

    said = clickbait("benchmark", data, *options, "-o", tmp_path / "out")

    flow, gave_up = json.loads((tmp_path / "out/results.json").read_text())
    assert gave_up["overall"]["scores"]["precision"] == pytest.approx((1 / 4 + 1 / 6) / 2)
    assert gave_up["attributes"]["OCC"]["scores"]["precision"] == 1 / 4
    assert list(flow["subsets"]) == ["TB-100", "TB-50", "CVPR13"]
    assert flow["overall"]["scores"]["auc"] > 0.8
    assert (flow["seeds"], flow["overall"]["frames_per_s"] > 0) == ([0, 1], True)
    assert f"{flow['overall']['scores']['auc']:.3f}" in said
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;hike&gt;" in page
    assert "1 of its 51 sequences" in page


def test_with_stop_a_box_file_may_cover_the_whole_sequence_or_just_those_frames(data, tmp_path):
    sequences = find_sequences([data])
    for rows in (None, 3):
        for each in sequences:
            write_boxes(tmp_path / f"{each.name}.txt", each.truth[:rows])
        assert [(run.frames, run.scores.precision) for run in score_boxes(tmp_path, sequences, 3)] == [(3, 1)] * 2
    with pytest.raises(ClickbaitError, match="rows are missing"):
        score_boxes(tmp_path, sequences, None)


def test_only_the_same_run_is_reused(data, tmp_path):
    def cost(stop=None, **settings):
        sequences = find_sequences([data])
        return run_trackers(["kcf"], sequences, range(1), Settings(**settings), stop, tmp_path / "out")[0].cost

    first = cost()
    assert cost() == first
    assert len({first, cost(backbone="resnet18"), cost(stop=3)}) == 3


def test_a_misspelt_tracker_is_refused_before_any_run(data, tmp_path):
    with pytest.raises(ClickbaitError, match="unknown tracker"):
        run_trackers(["kcf", "cstr"], find_sequences([data]), range(1), Settings(), None, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_pretrain_reports_its_cycles_and_goes_on_from_its_file(clickbait, data, tmp_path, capsys):
    profile, weights = tmp_path / "small.toml", tmp_path / "weights.safetensors"
    profile.write_text("[tracking.mdnet]\nstrides = [4]\nhidden_units = 16\n")
    pretrain([data], "mdnet", 1, None, weights, load_settings(str(profile)))
    assert "cycle 1: loss" in capsys.readouterr().out

    said = clickbait("pretrain", data, "--tracker", "mdnet", "--cycles", 2, "--config", profile, "-o", weights)

    assert "1 of 2 cycles done\ncycle 2: loss" in said
