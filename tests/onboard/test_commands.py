"""`fly` and `doctor` on bad input, and the files that go on a Jetson."""

import re
import socket
from pathlib import Path

import pytest

from clickbait import protocol
from clickbait.settings import load_settings
from tests.onboard.harness import Clip
from tests.processes import TOKEN, free_port

WITH_TOKEN = {"CLICKBAIT_TOKEN": TOKEN}


@pytest.fixture
def refusal(clickbait, station, video, tmp_path):
    def run(*words, source=None, token=TOKEN):
        words = ("fly", source or video(), "--station", station.url, "--data", tmp_path / "aircraft", *words)
        return clickbait(*words, fails=True, env={"CLICKBAIT_TOKEN": token})

    return run


def test_bad_input_is_refused_before_anything_is_made(refusal, tmp_path):
    (tmp_path / "torn.target").write_bytes(b"PK\x03\x04 and no more")
    (tmp_path / "typo.toml").write_text("[onboard]\npreview_width = 640")
    assert "no video file" in refusal(source=tmp_path / "missing.mp4")
    assert "torn.target: the target file is damaged" in refusal("--target", tmp_path / "torn.target")
    assert "unknown setting `onboard.preview_width`" in refusal("--config", tmp_path / "typo.toml")
    assert "CLICKBAIT_TOKEN" in refusal(token="")
    assert not (tmp_path / "aircraft").exists()


def test_a_wrong_token_is_named(refusal, station):
    assert f"the station at {station.url} refused the token" in refusal(token="wrong")


def test_a_video_port_in_use_is_named(refusal):
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        assert "in use" in refusal(source=f"udp://127.0.0.1:{taken.getsockname()[1]}")


def test_a_truncated_video_is_searched_as_far_as_it_goes(refusal, station, tmp_path):
    whole = Clip().write(tmp_path / "whole.avi", 200).read_bytes()
    (tmp_path / "cut.avi").write_bytes(whole[: len(whole) * 2 // 3])
    assert "cut.avi" in refusal("--unpaced", source=tmp_path / "cut.avi")
    assert 50 < station.all(protocol.Preview)[-1].result.frame < 199


def findings(output):
    """The level of each check, and whether it came with a remedy."""
    lines = re.findall(r"^(ok|warn|FAIL) +(\w+(?: rate)?) .*\n( +-> \w)?", output, re.MULTILINE)
    return {name: (level, bool(remedy)) for level, name, remedy in lines}


def test_the_doctor_passes_a_sound_aircraft(clickbait, station, tmp_path):
    output = clickbait(
        "doctor", "sim:width=320,height=180", "--station", station.url, "--data", tmp_path, env=WITH_TOKEN
    )
    found = findings(output)
    assert list(found) == ["camera", "telemetry", "weights", "device", "disk", "link", "clock", "frame rate"]
    assert {found[name] for name in ("camera", "telemetry", "weights", "link", "clock")} == {("ok", False)}
    assert re.search(r"frame rate +\d+\.\d frames/s", output)
    assert station.heard == [protocol.Probe(protocol.VERSION)]
    assert list(tmp_path.iterdir()) == []


def test_the_doctor_names_every_fault_with_its_remedy(launch, tmp_path):
    (tmp_path / "hasty.toml").write_text("[onboard]\nlink_timeout_s = 1")
    (tmp_path / "file").touch()
    doctor = launch(
        *("doctor", f"udp://127.0.0.1:{free_port()}", "--telemetry", f"udp://127.0.0.1:{free_port()}"),
        *("--station", f"ws://127.0.0.1:{free_port()}", "--data", tmp_path / "file" / "folder"),
        *("--config", tmp_path / "hasty.toml"),
        env={"CLICKBAIT_CACHE": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"},
    )
    found = findings(doctor.ends(1).output)
    assert "not ready to fly: camera, telemetry, weights, disk, link" in doctor.output
    assert len(found) == 8
    assert all(has_remedy for _, has_remedy in found.values())


def test_the_doctor_sees_a_wrong_clock(launch, station, tmp_path):
    station.clock_ahead_s = 3600
    doctor = launch("doctor", "--station", station.url, "--data", tmp_path, "--learner", "none-to-be-quick")
    assert re.search(r"FAIL +clock .* 3\d\d\d s behind the station", doctor.ends(1).output)


@pytest.mark.parametrize("board", ["tx1", "orin"])
def test_each_jetson_has_a_profile_and_an_image(board):
    assert load_settings(f"jetson-{board}").camera.hfov_deg is None
    dockerfile = (Path(__file__).parents[2] / "Dockerfile.jetson").read_text()
    assert re.search(rf"^FROM \S+ AS {board}$", dockerfile, re.MULTILINE)
    for path in re.findall(r"/sources/(\S+)", dockerfile):
        assert (Path(__file__).parents[2] / path).is_file()
