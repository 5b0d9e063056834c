"""What is particular to `instant`, on the simulated flight. The floors here guard its accuracy."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from clickbait.frames import Frame
from clickbait.learning.instant.maps import Maps
from clickbait.records import READY, Tag
from clickbait.session import Session
from clickbait.settings import Settings, load_settings
from clickbait.sources.sim import Flight
from tests.session.simulated_operator import SMALL, click, fly, frame, hits


@pytest.fixture(scope="module")
def taught():
    session = Session(Settings())
    click(session, 0)
    assert session.targets()[0].readiness < READY
    fly(session, range(1, 90))
    return session


def test_one_click_finds_the_hiker_on_new_ground_and_little_else(taught):
    unseen = range(150, 600, 6)
    results = [(taught.recognise(frame(index)).result, SMALL.box(index)) for index in unseen]
    found = [bool(hits(result, box)) for result, box in results if box]
    false = sum(len(result.detections) for result, _ in results) - sum(found)
    assert np.mean(found) >= 0.95
    assert false / len(results) <= 0.05
    assert taught.targets()[0].readiness >= READY


@pytest.mark.parametrize(("zoom", "gain"), [(0.6, 1), (3, 1), (1, 0.6)])
def test_the_hiker_is_found_smaller_larger_and_darker(taught, zoom, gain):
    for index in (20, 170, 320):
        box = SMALL.box(index)
        change = np.array([[zoom, 0, 320 - zoom * box.x], [0, zoom, 180 - zoom * box.y]])
        image = cv2.convertScaleAbs(cv2.warpAffine(frame(index).image, change, (640, 360)), alpha=gain)
        best = taught.recognise(Frame(0, image)).result.detections[0]
        assert best.box.contains(320, 180, slack_px=3)
        assert 0.5 < best.box.size_px / (zoom * box.size_px) < 2


def test_twins_are_both_reported_however_long_one_is_tracked():
    flight = Flight(width=640, height=360, fps=5, twin=True)
    session = Session(Settings())
    click(session, 0, flight)
    results = fly(session, range(1, 70), flight)
    boxes = [(flight.box(result.frame), flight.box(result.frame, twin=True)) for result in results]
    both = [all(hits(result, box) for box in pair) for result, pair in zip(results, boxes) if all(pair)]
    assert len(both) > 30
    assert np.mean(both) >= 0.9
    assert flight.box(69).overlap(session.targets()[0].box) > 0.3


def test_a_20_px_target_in_4k_is_found():
    def wide_view(index):
        """Nine views of other ground, with the hiker's in the middle."""
        tiles = [Flight(fps=5).frame(index if tile == 4 else 118 + 150 * (tile % 4) + tile).image for tile in range(9)]
        box = Flight(fps=5).box(index)
        zoom = 20 / max(box.w, box.h)
        image = np.vstack([np.hstack(tiles[row : row + 3]) for row in (0, 3, 6)])
        small = cv2.resize(tiles[4], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        image[720:1440, 1280:2560] = cv2.copyMakeBorder(
            small, 0, 720 - small.shape[0], 0, 1280 - small.shape[1], cv2.BORDER_REPLICATE
        )
        return Frame(index, image), 1280 + box.x * zoom, 720 + box.y * zoom

    session = Session(Settings())
    first, x, y = wide_view(0)
    assert first.image.shape == (2160, 3840, 3)
    session.apply(Tag("click", "0", x=x + 1, y=y - 2), first, later=None)
    later, x, y = wide_view(25)
    assert session.recognise(later).result.detections[0].box.contains(x, y)


def test_not_this_silences_a_false_alarm_and_keeps_the_target():
    session = Session(load_settings(sensitivity=1.0))
    click(session, 0)
    index, false = next(
        (index, each)
        for index in range(10, 90, 4)
        for each in session.recognise(frame(index)).result.detections
        if not SMALL.box(index).overlap(each.box)
    )
    session.apply(Tag("denial", str(index), "not", false.x, false.y), frame(index))
    after = session.recognise(frame(index)).result
    assert not hits(after, false.box)
    assert hits(after, SMALL.box(index))


def test_history_is_bounded_and_a_long_track_keeps_the_first_click():
    session = Session(load_settings(instant={"history": 40}))
    target_id = click(session, 0)
    first = session.learner.snapshot(target_id)
    fly(session, range(1, 95))
    last = session.learner.snapshot(target_id)
    assert session.training_events > 20
    assert last["positive"].sum() == 40
    assert (~last["positive"]).sum() <= 40
    assert np.array_equal(last["descriptors"][:12], first["descriptors"][:12])


def test_each_way_of_reading_the_maps_gives_the_same_cells():
    random = np.random.default_rng(0)
    layers = [random.normal(size=(48 // stride, 80 // stride, 3)).astype(np.float32) for stride in (4, 8, 16)]
    maps = Maps(random.integers(0, 256, (48, 80, 3), np.uint8), layers)
    cells, filters = maps.cells(), random.normal(size=(12, 5)).astype(np.float32)
    rows, columns = np.array([0, 5, 2]), np.array([9, 0, 3])
    np.testing.assert_allclose(maps.at(rows, columns), cells[rows, columns], atol=1e-4)
    np.testing.assert_allclose(maps.respond(filters), cells @ filters, atol=1e-3)


def test_starts_without_torch(taught):
    program = (
        "import sys; from clickbait.session import Session; from clickbait.settings import Settings;"
        "Session(Settings()); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(("later", "finest_px"), [((), 640), (None, 1808)], ids=["clicked in the video", "a photo"])
def test_a_large_target_in_4k_is_searched_for_finely_only_if_its_size_is_unknown(monkeypatch, later, finest_px):
    session, widths_px = Session(Settings()), []
    run = session.learner.trunk.frames
    monkeypatch.setattr(
        session.learner.trunk, "frames", lambda images: widths_px.append(images.shape[2]) or run(images)
    )
    large = Frame(0, cv2.resize(frame(0).image, (3840, 2160)))
    box = SMALL.box(0)
    session.apply(Tag("click", "0", x=6 * box.x, y=6 * box.y, w=100, h=150), large, later)
    assert session.recognise(large).result.present
    assert widths_px == [finest_px]
