import json
import re
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from clickbait.boxes import write_boxes
from clickbait.errors import ClickbaitError
from clickbait.evaluation import study
from clickbait.evaluation.scenario import load_scenario
from clickbait.evaluation.simulation import Method, Operator, choose_test_frames, measure
from clickbait.evaluation.strategies import STRATEGIES, choose_strategies
from clickbait.records import Box
from clickbait.session import Session
from clickbait.settings import load_settings
from clickbait.tracking.base import Tracker
from tests.sources.simulated import write_video

SMALL = 'learner = "gap"\nbackbone = "mobilenetv3"\n[gap]\ninput_px = 64\nmask_radius_cells = 1.5\n'
VISIBLE = [False, True, True, True, True, False, True, True]
NAME = "café <b>$1$"


def write_footage(stem, visible):
    rng = np.random.default_rng(0)
    ground, images, boxes = rng.integers(60, 110, (96, 160, 3), np.uint8), [], []
    for index, shown in enumerate(visible):
        images.append(ground.copy())
        boxes.append(Box.from_corner(40 + 3 * index, 30, 24, 24) if shown else None)
        if shown:
            images[-1][30:54, 40 + 3 * index : 64 + 3 * index] = (20, 30, 240)
    write_video(stem.with_suffix(".mp4"), images)
    write_boxes(stem.with_suffix(".txt"), boxes)


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenarios") / NAME
    folder.mkdir()
    write_footage(folder / "train", VISIBLE)
    write_footage(folder / "test", [True, False] * 2)
    (folder.parent / "small.toml").write_text(SMALL)
    return folder


@pytest.fixture(scope="module")
def words(scenario):
    return ["replay", scenario, "--config", scenario.parent / "small.toml", "--runs", 2, "--every", 4]


@pytest.fixture(scope="module")
def finished(words, clickbait, tmp_path_factory):
    """A study of every strategy that was interrupted and resumed, and what the second command printed."""
    folder = tmp_path_factory.mktemp("study")
    command = [sys.executable, "-m", "clickbait", *map(str, words), "-j", "1", "-o", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("[1/14]") for line in process.stdout)
        workers = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].strip() == "clickbait: interrupted"
    psutil.wait_procs(workers, timeout=60)
    assert all(not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE for worker in workers)
    return folder, clickbait(*words, "-j", 1, "-o", folder)


def results_in(folder):
    return {each["strategy"]: each for each in json.loads((folder / "results.json").read_text())}


def test_an_interrupted_study_resumes(finished):
    waiting, stored = map(int, re.search(r"(\d+) runs to do; (\d+) are already stored", finished[1]).groups())
    assert waiting + stored == 14


def test_each_strategy_tags_as_the_paper_says(finished):
    results = results_in(finished[0])
    tags = {name: each["runs"][0]["interactions"] for name, each in results.items()}
    assert list(results) == list(STRATEGIES)
    assert tags["offline"] == [8, 0, 0, 0, 0, 0, 0, 0]
    assert tags["semi-online"] == [1] * 8
    assert tags["localized-b2"] == tags["localized-b8"] == VISIBLE
    for name in ("flow-b2", "flow-b8", "instant"):
        assert tags[name][:5] == [0, 1, 0, 0, 0]
    assert results["flow-b2"]["tracked_events"] >= 3
    for each in results.values():
        assert each["scenario"] == NAME
        assert each["goal_accuracy"] == min(other["max_accuracy"] for other in results.values())
        assert [(run["seed"], run["accuracy"][0], len(run["accuracy"])) for run in each["runs"]] == [
            (0, 0.5, 9),
            (1, 0.5, 9),
        ]


def test_the_report_stands_alone_and_names_stay_text(finished):
    page = (finished[0] / "report.html").read_text()
    assert "café &lt;b&gt;$1$" in page
    assert "<b>" not in page
    assert "CarChaser" in page
    assert len(re.findall('src="data:image/svg', page)) == 3
    assert not re.search('(src|href)="(?!data:|#)', page)
    assert re.search(r"flow-b2 +\d\.\d{3} ± \d\.\d{3}", finished[1])


def test_a_dask_cluster_gives_the_same_runs(finished, words, clickbait, tmp_path):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": str(tmp_path / "dask")}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        clickbait(*words, "--strategy", "flow-b8", "--dask", cluster.scheduler_address, "-o", tmp_path)
        assert len(cluster.scheduler.transition_log) > 0
    assert results_in(tmp_path)["flow-b8"]["runs"] == results_in(finished[0])["flow-b8"]["runs"]


class LosesAtOnce(Tracker):
    def start(self, image, box):
        pass

    def update(self, image):
        return None


@pytest.mark.parametrize(("recovers", "clicks"), [(False, [0, 1, 0, 1, 0, 0, 1, 0]), (True, [0, 1, 0, 0, 0, 0, 0, 0])])
def test_the_operator_clicks_on_the_frame_after_a_tracker_gives_up(scenario, monkeypatch, recovers, clicks):
    monkeypatch.setattr(LosesAtOnce, "recovers", recovers)
    monkeypatch.setattr("clickbait.tracking.follower.make_tracker", lambda *_: LosesAtOnce())
    operator = Operator(Session(load_settings(tracker="medianflow")), STRATEGIES["instant"], 0.2, seed=0)
    assert [operator.watch(*each) for each in load_scenario(scenario).train] == clicks


def test_a_stored_run_is_reused_only_for_the_same_question(scenario, tmp_path):
    def file(folder=scenario, every=1, **settings):
        strategies, chosen = choose_strategies(["flow-b2"]), load_settings(**settings)
        return study.plan([load_scenario(folder)], strategies, chosen, None, Method(every), 1, tmp_path)[0].file

    moved = shutil.copytree(scenario, tmp_path / "elsewhere" / NAME)
    assert file() == file(moved) == file(learner="gap")
    write_footage(moved / "train", VISIBLE[::-1])
    changed = [file(moved), file(every=2), file(seed=1), file(gap={"learning_rate": 1}), file(backbone="resnet18")]
    assert len({file(), *changed, file(tracking={"start_box_px": 30}), file(self_training={"mode": "learn"})}) == 8


def test_one_learners_backbone_and_tracker_are_not_forced_on_the_other(scenario, tmp_path):
    strategies = choose_strategies(["flow-b2", "instant"])
    jobs = study.plan([load_scenario(scenario)], strategies, load_settings("paper"), "gap", Method(), 1, tmp_path)
    assert [(job.settings.backbone, job.settings.tracker) for job in jobs] == [
        ("googlenet", "medianflow"),
        (None, None),
    ]


def test_a_subset_of_the_test_frames_is_balanced():
    boxes = [Box(1, 1, 1, 1)] * 6 + [None] * 30
    assert choose_test_frames(boxes, 6) == {0, 2, 4, 6, 16, 26}


def test_accuracy_compares_each_chosen_frame_with_its_own_box(scenario):
    def sees_red_on_the_left(frame):
        return SimpleNamespace(result=SimpleNamespace(present=bool(frame.image[40, 42, 2] > 200)))

    session, test = SimpleNamespace(recognise=sees_red_on_the_left), load_scenario(scenario).test
    assert [measure(session, test, chosen) for chosen in ({0, 1}, {2, 3}, {0, 1, 2, 3})] == [1, 0.5, 0.75]


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("train.txt", lambda rows: rows[:-1], r"train\.txt, line 7.*missing"),
        ("train.txt", lambda rows: [*rows, rows[1]], r"train\.txt, line 9.*extra"),
        ("test.txt", lambda rows: [rows[0], "1,2,three,4", *rows[2:]], r"test\.txt, line 2"),
        ("test.txt", lambda rows: ["900,2,3,4", *rows[1:]], r"test\.txt, row 1.*outside the 160x96"),
        ("test.txt", lambda rows: [rows[0]] * 4, "frames without it"),
        ("train.txt", lambda rows: [rows[0]] * 8, "never shows the target"),
    ],
)
def test_a_faulty_box_file_is_named(scenario, tmp_path, name, change, cause):
    folder = shutil.copytree(scenario, tmp_path / "faulty")
    (folder / name).write_text("\n".join(change((folder / name).read_text().split())))
    with pytest.raises(ClickbaitError, match=cause):
        load_scenario(folder)


def test_mistakes_are_refused_before_any_run(scenario, clickbait, tmp_path):
    output = tmp_path / "study"
    assert "choose from offline" in clickbait("replay", scenario, "--strategy", "flow", "-o", output, fails=True)
    assert "no train.mp4" in clickbait("replay", scenario.parent, "-o", output, fails=True)
    assert "two scenarios" in clickbait("replay", scenario, scenario, "-o", output, fails=True)
    offline = {"CLICKBAIT_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    assert "googlenet weights" in clickbait("replay", scenario, "-o", output, env=offline, fails=True)
    assert not output.exists()
