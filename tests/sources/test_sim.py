"""The simulated flight, and the truth that other tests lean on."""

import numpy as np
import pytest

from clickbait.sources import read_frames
from clickbait.sources.sim import Flight
from tests.sources.simulated import write_flight


def red_share(image, box):
    left, top, w, h = map(round, box.corner_form)
    blue, green, red = image[top : top + h, left : left + w].astype(int).transpose(2, 0, 1)
    return np.mean((red > 2 * green) & (red > 2 * blue))


@pytest.mark.parametrize("seed", [0, 1])
def test_the_boxes_hold_red_jackets(seed):
    flight = Flight(width=640, height=360, seed=seed, twin=True)
    shares = [
        red_share(flight.frame(index).image, box)
        for index in range(0, flight.frames, 90)
        for box in (flight.box(index), flight.box(index, twin=True))
        if box
    ]
    assert len(shares) > 28
    assert np.percentile(shares, 10) > 0.1


@pytest.mark.parametrize("seed", range(4))
def test_the_hiker_stays_leaves_and_returns(seed):
    flight = Flight(fps=1, seed=seed)
    for lap_start in (0, 30, 60, 90):
        assert all(flight.box(lap_start + second).h > 30 for second in range(20))
        assert not any(flight.box(lap_start + second) for second in (23, 24, 25))


def test_a_frame_depends_on_its_index_and_seed_alone():
    frames = list(read_frames("sim:width=160,height=90,frames=6,seed=3,noise=1", start=2))
    assert [frame.index for frame in frames] == [2, 3, 4, 5]
    flight = Flight(width=160, height=90, seed=3)
    assert np.array_equal(frames[2].image, flight.frame(4).image)
    assert frames[2].pose != flight.pose(4)
    assert not np.array_equal(frames[2].image, Flight(width=160, height=90, seed=4).frame(4).image)


def test_a_flight_is_written_with_a_row_for_each_frame(tmp_path):
    video = write_flight(tmp_path / "flight.mp4", Flight(width=160, height=90, frames=30, fps=1))
    rows = np.loadtxt(video.with_suffix(".txt"), delimiter=",")
    assert rows.shape == (len(list(read_frames(video))), 4)
    assert np.isnan(rows[24]).all() and np.isfinite(rows[10]).all()
