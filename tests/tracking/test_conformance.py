"""What every tracker must do. nano and vit run when CLICKBAIT_PEER_MODELS names a folder with their files."""

import math
import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from clickbait.errors import ClickbaitError
from clickbait.records import Box
from clickbait.settings import Settings
from clickbait.settings.tracking import TrackingSettings
from clickbait.tracking import TRACKERS, make_tracker
from tests.tracking.scenes import HEIGHT, WIDTH, ground, quick, scene

PEER_FILES = {
    "nano_backbone": "nanotrack_backbone_sim.onnx",
    "nano_head": "nanotrack_head_sim.onnx",
    "vit_model": "vitTracker.onnx",
}
PICTURE = Box.from_corner(0, 0, WIDTH, HEIGHT)


@pytest.fixture(scope="module", params=TRACKERS)
def tracker(request):
    folder = os.environ.get("CLICKBAIT_PEER_MODELS")
    if request.param in ("nano", "vit") and not folder:
        pytest.skip("CLICKBAIT_PEER_MODELS is not set")
    files = {key: str(Path(folder) / file) for key, file in PEER_FILES.items()} if folder else {}
    # ResNet-50's first stage costs a quarter of its first three.
    mdnet = quick(strides=(4,)) if request.param.startswith("mdres") else quick()
    tracker = make_tracker(request.param, Settings(tracking=TrackingSettings(mdnet=mdnet, **files)))
    tracker.name = request.param
    return tracker


def follow(tracker, steps):
    tracker.start(*scene(0))
    return [tracker.update(scene(step)[0]) for step in range(1, steps + 1)]


def assert_sound(box):
    if box is not None:
        assert all(type(value) is float and math.isfinite(value) for value in (box.x, box.y, box.w, box.h))
        assert box.overlap(PICTURE) > 0


def test_follows_a_moving_target_and_repeats_exactly_after_another(tracker):
    boxes = follow(tracker, 5)
    for step, box in enumerate(boxes, 1):
        assert_sound(box)
        assert box.overlap(scene(step)[1]) > 0.5, f"step {step}"  # standing still ends at 0.22

    tracker.start(ground(5), Box(150, 100, 20, 30))
    assert follow(tracker, 2) == boxes[:2]


def test_leaves_images_as_they_were_and_takes_grey_views_of_larger_ones(tracker):
    grey = [cv2.cvtColor(scene(step)[0][..., 2], cv2.COLOR_GRAY2BGR) for step in (0, 1)]
    views = [np.pad(image, ((0, 0), (0, 7), (0, 0)))[:, :WIDTH] for image in grey]
    tracker.start(views[0], scene(0)[1])
    assert tracker.update(views[1]).overlap(scene(1)[1]) > 0.4
    assert np.array_equal(views, grey)


@pytest.mark.parametrize(
    "box",
    [Box(2, 3, 30, 30), Box(66, 56, 1, 1), Box(100, 75, 150, 2), PICTURE],
    ids=["over the corner", "one pixel", "a line", "the whole picture"],
)
def test_survives_an_awkward_box(tracker, box):
    tracker.start(scene(0)[0], box)
    assert_sound(tracker.update(scene(1)[0]))


def test_says_lost_on_a_blank_picture_and_survives_a_change_of_size(tracker):
    tracker.start(*scene(0))
    blank = tracker.update(np.zeros((HEIGHT, WIDTH, 3), np.uint8))
    assert_sound(blank)
    # These give a box even so, and are offered as they are.
    assert blank is None or tracker.name in ("nano", "csrt", "kcf")
    if tracker.recovers:
        assert tracker.update(scene(1)[0]).overlap(scene(1)[1]) > 0.4
    assert_sound(tracker.update(scene(1)[0][:60, :80]))


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(ClickbaitError, match=r"unknown tracker 'kfc'.*kcf"):
        make_tracker("kfc", Settings())


def test_a_missing_or_wrong_model_is_refused_before_any_frame(tmp_path):
    wrong = tmp_path / "model.onnx"
    wrong.write_text("not a network")
    for file, cause in [
        (None, "--vit-model"),
        (str(tmp_path / "no.onnx"), "no model file"),
        (str(wrong), "cannot use"),
    ]:
        with pytest.raises(ClickbaitError, match=cause):
            make_tracker("vit", Settings(tracking=TrackingSettings(vit_model=file)))
