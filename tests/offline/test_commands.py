"""`teach`, `scan` and `targets`, as a user runs them."""

import json
import shutil
from pathlib import Path

import av
import cv2
import pytest
from geographiclib.geodesic import Geodesic

from clickbait import targetfile
from clickbait.sources.sim import Flight
from tests.sources.simulated import write_flight

FLIGHT = Flight(width=640, height=360, fps=5, frames=40)
SIM = "sim:width=640,height=360,fps=5,frames=40"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, clickbait):
    folder = tmp_path_factory.mktemp("vol d'été")
    write_flight(folder / "flight.mp4", FLIGHT)
    box = FLIGHT.box(2)
    (folder / "clicks.csv").write_text(f"frame,x,y,target\n2,{box.x:.1f},{box.y:.1f},hiker\n")
    clickbait(
        "teach", folder / "flight.mp4", "--clicks", folder / "clicks.csv", "--stop", 20, "-o", folder / "a.target"
    )
    return folder


def results(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_teaching_repeats_exactly(clickbait, folder, tmp_path):
    output = tmp_path / "again.target"
    said = clickbait("teach", folder / "flight.mp4", "--clicks", folder / "clicks.csv", "--stop", 20, "-o", output)
    assert said.startswith("hiker: 1 tag, ")
    assert output.read_bytes() == (folder / "a.target").read_bytes()


def test_scan_finds_the_hiker_and_draws_it_and_no_frame_depends_on_another(clickbait, folder, tmp_path):
    scan = ["scan", folder / "flight.mp4", "--target", folder / "a.target"]
    extras = ["--annotated", tmp_path / "a.mp4", "--sheet", tmp_path / "s.png", "--contacts", tmp_path / "c.geojson"]
    clickbait(*scan, "-o", tmp_path / "all.jsonl", *extras)
    clickbait(*scan, "--start", 25, "--stop", 28, "-o", tmp_path / "some.jsonl")
    lines = results(tmp_path / "all.jsonl")
    assert [line["frame"] for line in lines] == list(range(40))
    assert results(tmp_path / "some.jsonl") == lines[25:28]
    for line in lines:
        best = line["detections"][0]
        assert line["present"]
        assert best["target"] == "hiker"
        assert FLIGHT.box(line["frame"]).contains(best["x"], best["y"], 4)
    with av.open(str(tmp_path / "a.mp4")) as video:
        assert [picture.time for picture in video.decode(video=0)] == pytest.approx([i / 5 for i in range(40)])
    assert cv2.imread(str(tmp_path / "s.png")).shape[0] > 224
    contact = json.loads((tmp_path / "c.geojson").read_text())["features"][0]["properties"]
    assert (contact["name"], contact["first_seen"]) == ("hiker contact-1", None)  # the video has no date


def test_scan_puts_the_walking_hiker_on_the_map_as_one_contact(clickbait, folder, tmp_path):
    clickbait(
        "scan", SIM, "--target", folder / "a.target", "-o", tmp_path / "o.jsonl", "--contacts", tmp_path / "c.geojson"
    )
    (contact,) = json.loads((tmp_path / "c.geojson").read_text())["features"]
    lon, lat = contact["geometry"]["coordinates"][:2]
    assert Geodesic.WGS84.Inverse(lat, lon, *FLIGHT.position(39))["s12"] < 3
    assert results(tmp_path / "o.jsonl")[0]["detections"][0]["location"]["kind"] == "located"


def test_a_boxed_photo_teaches_a_target_that_is_then_renamed_merged_and_deleted(clickbait, folder, tmp_path):
    photo = Flight(fps=5)
    box = photo.box(300)
    cv2.imwrite(str(tmp_path / "photo.jpg"), photo.frame(300).image)
    (tmp_path / "box.csv").write_text(f"frame,x,y,w,h\n0,{box.x},{box.y},{box.w},{box.h}\n")
    file = tmp_path / "photo.target"
    clickbait("teach", tmp_path / "photo.jpg", "--photos", "--clicks", tmp_path / "box.csv", "-o", file)
    clickbait("targets", "rename", file, "target", "Zoë")
    assert len(clickbait("targets", "merge", file, folder / "a.target", "-o", file).splitlines()) == 2
    clickbait("targets", "delete", file, "hiker")
    (listed,) = clickbait("targets", "list", file).splitlines()[1:]
    assert listed.startswith("Zoë: 1 tag, 1 training event; would gain from more clicks")
    clickbait("scan", folder / "flight.mp4", "--target", file, "--stop", 3, "-o", tmp_path / "o.jsonl")
    assert [line["detections"][0]["target"] for line in results(tmp_path / "o.jsonl")] == ["Zoë"] * 3


def test_renaming_keeps_a_files_history(clickbait, tmp_path):
    file = shutil.copy(Path(__file__).parents[1] / "session/stored/instant-history-v1.target", tmp_path / "a.target")
    (before,) = targetfile.decode(file.read_bytes()).targets
    clickbait("targets", "rename", file, "hiker", "Anna")
    (after,) = targetfile.decode(file.read_bytes()).targets
    assert after.name == "Anna"
    assert after.arrays.keys() >= before.arrays.keys()


@pytest.mark.parametrize(
    ("row", "cause"),
    [("1,900,10", "line 2: the click at 900,10 is outside"), ("40,9,9", "no frame 40; the last is 39")],
)
def test_a_bad_click_is_refused_and_the_old_target_stays(clickbait, folder, tmp_path, row, cause):
    (tmp_path / "clicks.csv").write_text(f"frame,x,y\n{row}\n")
    old = shutil.copy(folder / "a.target", tmp_path / "old.target")
    assert cause in clickbait(
        "teach", folder / "flight.mp4", "--clicks", tmp_path / "clicks.csv", "-o", old, fails=True
    )
    assert old.read_bytes() == (folder / "a.target").read_bytes()


def test_scan_refuses_bad_input_in_one_line(clickbait, folder, tmp_path):
    video, target, output = folder / "flight.mp4", folder / "a.target", tmp_path / "o.jsonl"
    (tmp_path / "cut.target").write_bytes(target.read_bytes()[:5000])
    (tmp_path / "cut.mp4").write_bytes(video.read_bytes()[:50_000])
    for words, cause in [
        ([tmp_path / "none.mp4", "--target", target, "-o", output], "no video file"),
        ([tmp_path / "cut.mp4", "--target", target, "-o", output], "cut.mp4"),
        ([video, "--target", tmp_path / "cut.target", "-o", output], "cut.target: the target file is damaged"),
        ([video, "--target", target, "-o", target], "would overwrite"),
        ([video, "--target", target, "-o", output, "--sensitivity", 2], "from 0 to 1"),
        ([video, "-o", output], "--target"),
    ]:
        assert cause in clickbait("scan", *words, fails=True)
    assert not output.exists()


def test_teach_names_the_line_of_a_click_that_it_set_aside(clickbait, tmp_path):
    rows = [
        f"{index},{FLIGHT.box(index).x + miss:.0f},{FLIGHT.box(index).y:.0f}" for index, miss in enumerate((0, 170, 0))
    ]
    (tmp_path / "clicks.csv").write_text("\n".join(["frame,x,y", *rows]))
    said = clickbait("teach", SIM, "--clicks", tmp_path / "clicks.csv", "--stop", 4, "-o", tmp_path / "a.target")
    assert "clicks.csv, line 3: set aside" in said
