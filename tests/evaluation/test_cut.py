import numpy as np
import pytest

from clickbait.boxes import write_boxes
from clickbait.errors import ClickbaitError
from clickbait.evaluation.cutting import cut_scenario
from clickbait.evaluation.scenario import load_footage, load_scenario
from clickbait.records import Box
from tests.sources.simulated import write_video


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("cut") / "a flight.mp4"
    boxes = [
        None if index in (70, 71) else Box.from_corner(100 + index, 60 + index // 3, 16, 12) for index in range(120)
    ]
    images = [np.zeros((180, 320, 3), np.uint8) for _ in boxes]
    for image, box in zip(images, boxes):
        if box:
            left, top, w, h = map(int, box.corner_form)
            image[top : top + h, left : left + w] = 255
    write_boxes(path.with_suffix(".txt"), boxes)
    return write_video(path, images)


def test_the_boxes_of_a_cut_scenario_lie_on_the_target(video, clickbait, tmp_path):
    assert "60 frames to train on" in clickbait("cut", video, "--pairs", 10, "-o", tmp_path / "scenario")
    scenario = load_scenario(tmp_path / "scenario")

    visible = "".join("x" if box else " " for box in scenario.train.boxes)
    assert len(visible.split()) >= 2, "the target leaves and returns"
    assert [bool(box) for box in scenario.test.boxes].count(True) == 10
    assert len(scenario.test.boxes) == 20
    for frame, box in [*scenario.train, *scenario.test]:
        assert frame.image.shape == (72, 128, 3)
        if box:
            rows, columns = np.nonzero(frame.image[..., 1] > 128)
            assert (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1) == box.corner_form
    for frame, box in scenario.test:
        assert (frame.image[..., 1] > 128).sum() == (16 * 12 if box else 0)

    assert "already holds" in clickbait("cut", video, "-o", tmp_path / "scenario", fails=True)


@pytest.mark.parametrize(
    ("window", "cause"), [((320, 180), "no frame from 60 on"), ((400, 100), "320x180"), ((65, 64), "even")]
)
def test_a_window_that_cannot_work_is_refused(video, tmp_path, window, cause):
    with pytest.raises(ClickbaitError, match=cause):
        cut_scenario(load_footage(video, video.with_suffix(".txt")), tmp_path, window, 0.5, 10, 0)
    assert not list(tmp_path.iterdir())
