"""The README's commands, read from it and run as they are written, but on loopback and on free ports."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.onboard.harness import Clip
from tests.processes import free_port
from tests.sources.senders import ffmpeg_sends
from tests.sources.simulated import write_video
from tests.system.rig import Api

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
COMMANDS = [shlex.split(line, comments=True) for block in BLOCKS for line in block.splitlines()]
DEMO, TEST, PAPER, STATION, FLY = COMMANDS  # a command that is added there needs a test here


@pytest.fixture
def typed(launch, tmp_path):
    def start(words, **env):
        program = ROOT / words[0] if "/" in words[0] else Path(sys.executable).with_name(words[0])
        return launch(*words[1:], program=[program], env={"XDG_DATA_HOME": str(tmp_path), "BROWSER": "true", **env})

    return start


def demo(typed, words):
    process = typed([*words, "--port", "0"])
    api = Api(int(process.says(r"Open http://127.0.0.1:(\d+)")[1]))
    api.watching = [process]
    return api


def test_the_demo_flies_the_simulated_search(typed):
    api = demo(typed, DEMO)
    assert api.vehicle()["source"] == "simulated flight"
    assert "<title>ClickBAIT" in api.http.get(f"http://127.0.0.1:{api.port}/").text


def test_the_test_command_finds_this_test(typed):
    collected = typed([*TEST, "-n0", "--collect-only", __file__]).ends()
    assert "test_the_test_command_finds_this_test" in collected.output


@pytest.mark.timeout(900)
def test_the_papers_system_learns_from_one_click_and_100_medianflow_events(typed, mongod, tmp_path):
    clip = Clip()
    # The camera sweeps slowly there and back, so that the tracker keeps the ball however many frames are dropped.
    views = [abs((index // 2 + 70) % 140 - 70) for index in range(6000)]
    video = write_video(tmp_path / "sweep.mp4", map(clip.image, views), fps=10, crf="23")
    words = [mongod.new_url() if word.startswith("mongodb://") else word for word in PAPER]
    api = demo(typed, [*words, video, "--backbone", "resnet18"])  # GoogLeNet's download is not on a model hub
    vehicle = api.vehicle()
    assert (vehicle["learner"], api.get("/station")["store"]) == ("gap", "mongodb")
    x, y = clip.ball(views[vehicle["latest"]["frame"]])

    api.applied(api.post(f"/vehicles/{vehicle['id']}/tags", frame_id=vehicle["latest"]["frame_id"], x=x, y=y))

    for events in range(10, 101, 10):  # each wait has its own patience
        vehicle = api.vehicle(lambda each: each["status"]["targets"][0]["training_events"] > events)  # noqa: B023
    latest = vehicle["latest"]
    assert vehicle["status"]["targets"][0]["clicks"] == 1
    assert clip.is_on_ball(views[latest["frame"]], **latest["peak"])


def test_the_field_commands_pair_and_search(typed, program, tmp_path):
    def on_loopback(words, **values):
        text = re.sub(r"0\.0\.0\.0(:(\d+))?", lambda at: f"127.0.0.1{ports.get(at[2], '')}", shlex.join(words))
        return [values.get(word, word) for word in shlex.split(text)]

    video_port = free_port()
    ports = {"5600": f":{video_port}", "14550": f":{free_port()}"}
    station = typed([*on_loopback(STATION), "--port", "0", "--tls"], CLICKBAIT_TOKEN=None)
    link = station.says(r"--station '(wss://\S+)'")[1]
    aircraft = typed(on_loopback(FLY, **{"PAIRING LINK": link}), CLICKBAIT_TOKEN=None)
    repeating = {"g": "5", "x264-params": "repeat-headers=1"}
    hover = write_video(tmp_path / "hover.mp4", [Clip().image(0)] * 20, **repeating)
    with ffmpeg_sends(program("ffmpeg"), hover, "rtp", video_port):
        port, token = re.search(r":(\d+)#.*token=(\S+)", link).groups()
        api = Api(int(port), token, certificate=next(tmp_path.rglob("certificate.pem")))
        api.watching = [station, aircraft]
        assert api.vehicle()["latest"]["width"] == Clip.width
