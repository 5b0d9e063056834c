"""The paper's aircraft: RTP from a real sender, MAVLink from a simulated autopilot, a real daemon and station."""

import socket
from contextlib import suppress

import pytest

from tests.onboard.harness import Clip
from tests.processes import free_port
from tests.sources import autopilot
from tests.sources.senders import ffmpeg_sends, in_thread
from tests.sources.simulated import write_video


def test_live_video_and_telemetry_become_a_contact_and_the_video_may_stop(rig, program):
    # The ball stands still, because a stream's frames are not numbered as the file's are.
    still = write_video(
        rig.folder / "hover.mp4", [Clip().image(0)] * 20, fps=10, **{"g": "5", "x264-params": "repeat-headers=1"}
    )
    video_port, telemetry_port = free_port(), free_port()
    pilot, (x, y) = autopilot.Autopilot(), Clip().ball(0)

    def read():
        with suppress(OSError):
            return radio.recv(4096)
        return b""

    def write(data):
        with suppress(OSError):
            radio.sendto(data, ("127.0.0.1", telemetry_port))

    rig.fly("--telemetry", f"udp://127.0.0.1:{telemetry_port}", source=f"rtp://127.0.0.1:{video_port}")
    with socket.socket(type=socket.SOCK_DGRAM) as radio:
        radio.setblocking(False)
        with in_thread(lambda stop: pilot.fly(read, write, stop)):
            with ffmpeg_sends(program("ffmpeg"), still, "rtp", video_port):
                vehicle = rig.vehicle(lambda each: each["latest"]["footprint"] and not each["status"]["problems"])
                path = f"/vehicles/{vehicle['id']}/tags"
                rig.applied(rig.post(path, frame_id=vehicle["latest"]["frame_id"], x=x, y=y))
                place = rig.wait(lambda: next((each["location"] for each in rig.contacts()), None))

            stopped = rig.vehicle(lambda each: any("no video" in problem for problem in each["status"]["problems"]))
            rig.applied(rig.post(path, frame_id=stopped["latest"]["frame_id"], x=x, y=y))
            assert rig.vehicle()["latest"]["frame_id"] == stopped["latest"]["frame_id"]

            with ffmpeg_sends(program("ffmpeg"), still, "rtp", video_port):
                rig.vehicle(
                    lambda each: each["latest"]["frame"] > stopped["latest"]["frame"] and each["latest"]["present"]
                )

    assert place["kind"] == "located"
    assert (place["lat"], place["lon"]) == pytest.approx((autopilot.LAT, autopilot.LON), abs=1e-3)
    said = {(each.get_type(), getattr(each, "command", None)) for each in pilot.heard}
    asking_for_streams = ("COMMAND_LONG", autopilot.mavlink.MAV_CMD_SET_MESSAGE_INTERVAL)
    assert said <= {("HEARTBEAT", None), ("REQUEST_DATA_STREAM", None), asking_for_streams}
