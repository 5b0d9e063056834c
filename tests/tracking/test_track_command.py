import cv2
import numpy as np
import pytest

from clickbait.boxes import read_boxes
from tests.tracking.scenes import scene


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Four frames of the moving target, then a black one."""
    folder = tmp_path_factory.mktemp("vol été")
    for step in range(5):
        image = scene(step)[0]
        cv2.imwrite(str(folder / f"{step}.png"), image if step < 4 else np.zeros_like(image))
    return folder


def test_writes_a_row_for_each_frame_and_nan_when_lost(clickbait, folder, tmp_path):
    clickbait("track", folder, "--box", "50,40,32,32", "--tracker", "medianflow", "-o", tmp_path / "out.txt")
    rows = (tmp_path / "out.txt").read_text().splitlines()
    assert (rows[0], rows[4]) == ("50,40,32,32", "NaN,NaN,NaN,NaN")
    assert read_boxes(tmp_path / "out.txt", 5)[3].overlap(scene(3)[1]) > 0.8


def test_a_box_outside_the_frame_is_refused_and_the_old_output_kept(clickbait, folder, tmp_path):
    output = tmp_path / "out.txt"
    output.write_text("earlier")
    said = clickbait("track", folder, "--box", "500,40,32,32", "--tracker", "kcf", "-o", output, fails=True)
    assert "outside the 200x150 frame" in said
    assert output.read_text() == "earlier"
