"""A flight recorded by a real station from a scripted aircraft, then replayed and exported."""

import json

import cv2
import pytest
from msgspec.structs import replace

from clickbait import protocol, targetfile
from clickbait.evaluation.flights.coco import Label, _labels
from clickbait.evaluation.flights.recording import Moment
from clickbait.evaluation.flights.relearn import Relearning
from clickbait.records import Box, Point, Result, TargetStatus
from clickbait.session import Session
from clickbait.settings import Settings
from clickbait.sources.sim import Flight
from groundstation.records import Frame, Order
from tests.processes import wait_for
from tests.session.simulated_operator import SMALL, frame
from tests.station.harness import RunningStation

SIMULATED = Flight(width=1280, height=720, frames=12)


def jpeg(image):
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Frame 1 is clicked and tracked to frame 6. A click on frame 7 is tracked, then undone. Frame 10 gets a box."""
    folder = tmp_path_factory.mktemp("station")
    station = RunningStation(folder, reserve_mb=0)
    try:
        station.aircraft("idle", "flight-0").preview()
        aircraft, status = station.aircraft("v1", "flight-1"), []
        for index in range(SIMULATED.frames):
            image, box = SIMULATED.frame(index).image, SIMULATED.box(index)
            preview = aircraft.next_preview(jpeg=jpeg(cv2.resize(image, (640, 360), interpolation=cv2.INTER_AREA)))
            aircraft.send(replace(preview, targets=[replace(each, box=box) for each in status]))
            aircraft.expect(protocol.PreviewReceived)
            said = {
                1: {"x": box.x, "y": box.y, "target": "hiker"},
                7: {"x": 50, "y": 50},
                10: {"x": box.x, "y": box.y, "w": 30, "h": 20},
                11: {"kind": "not", "x": 50, "y": 50},
            }.get(index)
            if said:
                station.tag(preview.info.frame_id, id=f"tag-{index}", **said).raise_for_status()
                aircraft.handle(protocol.Teach, target_id="t1", picture=protocol.Picture(preview.info, jpeg(image)))
                status = [TargetStatus("t1", "hiker", "following", box, f"tag-{index}", 0.5, 1, 1)]
        station.order("undo", tag_id="tag-7").raise_for_status()
        aircraft.handle(protocol.Undo)
        for is_target in (True, None):
            station.order("answer", question_id="q1", is_target=is_target).raise_for_status()
            aircraft.handle(protocol.Answer, target_id="t1")
        station.recorded(aircraft)
        wait_for(lambda: len(station.get("/flights")["flights"]) == 2)
    finally:
        station.stop()
    return folder


def test_flights_are_listed_and_chosen_by_the_start_of_their_id(data, clickbait, tmp_path):
    newest = clickbait("flights", "list", "--data", data).splitlines()[2].split()
    assert (newest[0], *newest[-2:]) == ("flight-1", "12", "3")
    for flight, cause in [("flight", "2 flights"), ("other", "no flight"), ("flight-0", "no tagged")]:
        assert cause in clickbait("flights", "coco", flight, "--data", data, "-o", tmp_path / "out", fails=True)
    assert "nowhere" in clickbait("flights", "list", "--data", tmp_path / "nowhere", fails=True)
    assert not list(tmp_path.iterdir())


def test_another_learner_finds_the_target_from_the_recorded_tags(data, clickbait, tmp_path):
    printed = clickbait("flights", "replay", "--data", data, "-o", tmp_path)
    assert "Replayed: instant" in printed
    results = [json.loads(line) for line in (tmp_path / "results.jsonl").read_text().splitlines()]
    assert [result["frame"] for result in results] == list(range(12))
    assert not results[1]["present"], "a frame is searched before its tag is learned"
    for result in results[2:]:
        assert SIMULATED.box(result["frame"]).contains(result["peak"]["x"], result["peak"]["y"], 12)
    (target,) = targetfile.decode((tmp_path / "learned.target").read_bytes()).targets
    assert (target.name, list(target.tags)) == ("hiker", ["tag-1", "tag-10", "tag-11"])
    comparison = json.loads((tmp_path / "comparison.json").read_text())
    (difference,) = comparison["differences"]
    assert "Answers to questions were left out (1)" in difference
    assert difference in printed
    # The scripted aircraft never found anything, so it foresaw "not this" alone.
    assert (comparison["flown"]["tags_foreseen"], comparison["replayed"]["tags_foreseen"]) == (1, 2)


def test_coco_has_the_tags_and_their_tracks_in_each_pictures_own_pixels(data, clickbait, tmp_path):
    clickbait("flights", "coco", "--data", data, "-o", tmp_path)
    dataset = json.loads((tmp_path / "annotations.json").read_text())
    images = {image["id"]: image for image in dataset["images"]}
    assert dataset["categories"] == [{"id": 1, "name": "hiker"}]
    assert [(images[each["image_id"]]["frame"], each["source"]) for each in dataset["annotations"]] == [
        (1, "click"),
        *((frame, "tracker") for frame in range(2, 8)),
        (10, "drawn"),
        (11, "tracker"),
    ]
    for annotation in dataset["annotations"]:
        image = images[annotation["image_id"]]
        assert cv2.imread(str(tmp_path / "images" / image["file_name"])).shape == (image["height"], image["width"], 3)
        box, truth, scale = Box.from_corner(*annotation["bbox"]), SIMULATED.box(image["frame"]), 1280 / image["width"]
        assert (box.x * scale, box.y * scale) == pytest.approx((truth.x, truth.y), abs=0.1)
    assert {image["width"] for image in images.values()} == {640, 1280}
    assert "already holds" in clickbait("flights", "coco", "--data", data, "-o", tmp_path, fails=True)
    assert "2 images" in clickbait("flights", "coco", "--data", data, "--tagged-only", "-o", tmp_path / "tagged")


@pytest.mark.parametrize(
    ("said", "labels"),
    [
        ([("absent", None, None)], []),
        ([("not", 102, 98)], []),
        ([("not", 300, 98)], [Label("t1", Box(100, 100, 20, 10), "tracker")]),
        ([("target", 102, 98), ("target", 103, 99)], [Label("t1", Box(103, 99, 20, 10), "click")]),
        ([("target", 300, 98)], [Label("t1", Box(300, 98, 48, 48), "click")]),
    ],
)
def test_the_operator_overrules_the_tracker(said, labels):
    following = TargetStatus("t1", "hiker", "following", Box(100, 100, 20, 10), "first", 0.5, 1, 1)
    frame = Frame("f", "flight", 0, 0.0, 640, 360, targets=[following])
    tags = [Order("tag", "v1", "tag", kind=kind, x=x, y=y, target_id="t1") for kind, x, y in said]
    assert list(_labels(Moment(frame, None, tags, True), {"first"}, 48)) == labels


def test_a_click_that_was_set_aside_is_no_label():
    misclick = Order("tag", "v1", "tag", kind="target", x=300, y=98, target_id="t1", set_aside=True)
    assert list(_labels(Moment(Frame("f", "flight", 0, 0.0, 640, 360), None, [misclick], True), set(), 48)) == []


@pytest.mark.parametrize("insisted", [False, True])
def test_a_click_that_the_operator_kept_is_kept_again_and_an_earlier_target_is_owned_up_to(insisted):
    earlier = TargetStatus("t0", "rock", "lost", None, None, 0.5, 1, 1)
    moments = []
    for index, miss_px in [(0, 0), (6, 0), (12, 170)]:
        box, result = SMALL.box(index), Result(index, False, 0, Point(0, 0), [])
        x = box.x + (miss_px if box.x < 320 else -miss_px)
        tag = Order(f"tag-{index}", "v1", "tag", frame_id="f", kind="target", x=x, y=box.y, target_id="t1")
        recorded = Frame("f", "flight", index, index / 5, 640, 360, result=result, targets=[earlier])
        moments.append(Moment(recorded, jpeg(frame(index).image), [tag], True))
    orders = [Order("keep", "v1", "insist", tag_id="tag-12")] * insisted
    relearning = Relearning(Session(Settings(tracker="none")), {"t1": "hiker"}, orders)
    list(relearning.play(moments))
    assert len(relearning.session.review().set_aside) == (not insisted)
    assert ["from before this flight" in each for each in relearning.comparison.differences] == [True]


def test_a_flight_replays_without_its_deleted_photo(clickbait, tmp_path):
    station = RunningStation(tmp_path / "station", reserve_mb=0)
    try:
        aircraft = station.aircraft()
        aircraft.preview()
        photo = station.http.post("/api/photos", content=jpeg(frame(0).image)).json()["frame_id"]
        station.tag(photo).raise_for_status()
        aircraft.handle(protocol.Teach, target_id="t1")
        station.http.delete(f"/api/photos/{photo}").raise_for_status()
        station.recorded(aircraft)
    finally:
        station.stop()
    printed = clickbait("flights", "replay", "--data", tmp_path / "station", "-o", tmp_path / "out")
    assert "missing or damaged frames were skipped" in printed
