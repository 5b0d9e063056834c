"""MAVLink, live from the simulated autopilot and from .tlog files."""

import math
import os
import select
import socket
import time
import tty
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.geo import locate
from clickbait.records import Box
from clickbait.settings.camera import CameraSettings
from clickbait.sources.telemetry import open_telemetry, read_log
from tests.processes import free_port, wait_for
from tests.sources.autopilot import (
    HEIGHT_M,
    LAT,
    LON,
    Autopilot,
    attitude,
    gimbal,
    gps,
    heartbeat,
    lens,
    mavlink,
    packed,
    position,
    write_tlog,
)
from tests.sources.senders import in_thread

CAMERA = CameraSettings()


def ready(channel, read):
    return read() if select.select([channel], [], [], 0)[0] else b""


@contextmanager
def over_udp(autopilot, port=None):
    address = "127.0.0.1", port or free_port()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as radio:
        radio.bind(("127.0.0.1", 0))
        read, write = lambda: ready(radio, lambda: radio.recv(999)), lambda data: radio.sendto(data, address)
        with in_thread(lambda stop: autopilot.fly(read, write, stop)):
            yield f"udp://127.0.0.1:{address[1]}"


@contextmanager
def over_udp_that_we_dial(autopilot):
    def work(stop):
        wait_for(lambda: stop.is_set() or select.select([radio], [], [], 0)[0])
        radio.connect(radio.recvfrom(999)[1])
        with suppress(ConnectionError):
            autopilot.fly(lambda: ready(radio, lambda: radio.recv(999)), radio.send, stop)

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as radio:
        radio.bind(("127.0.0.1", 0))
        with in_thread(work):
            yield f"udpout:127.0.0.1:{radio.getsockname()[1]}"


@contextmanager
def over_tcp(autopilot, port=0):
    def work(stop):
        while not stop.is_set():
            with suppress(OSError), server.accept()[0] as client:
                autopilot.fly(lambda: ready(client, lambda: client.recv(999)), client.sendall, stop)

    with socket.create_server(("127.0.0.1", port)) as server:
        server.settimeout(0.05)
        with in_thread(work):
            yield f"tcp:127.0.0.1:{server.getsockname()[1]}"


@contextmanager
def over_serial(autopilot):
    def write(data):
        with suppress(BlockingIOError):
            os.write(near, data)

    near, far = os.openpty()
    tty.setraw(far)
    os.set_blocking(near, False)
    with in_thread(lambda stop: autopilot.fly(lambda: ready(near, lambda: os.read(near, 999)), write, stop)):
        yield f"{os.ttyname(far)}:115200"
    os.close(near)
    os.close(far)


def fix(telemetry):
    pose = telemetry.attach(Frame(0, np.zeros((9, 16, 3), np.uint8), captured_at=time.time())).pose
    return pose if pose and pose.lat is not None else None


@pytest.mark.parametrize("link", [over_udp, over_udp_that_we_dial, over_tcp, over_serial])
def test_each_link_gives_the_whole_pose_and_carries_only_requests_for_streams(link):
    autopilot = Autopilot()
    with link(autopilot) as spec, open_telemetry(spec, None, CAMERA) as telemetry:
        pose = wait_for(lambda: (pose := fix(telemetry)) and pose.hfov_deg and pose)
        wait_for(lambda: telemetry.problem is None)
    assert (pose.lat, pose.lon, pose.height_m) == pytest.approx((LAT, LON, HEIGHT_M))
    assert (pose.heading_deg, pose.gimbal_yaw_deg, pose.gimbal_pitch_deg, pose.hfov_deg) == pytest.approx(
        (330, 340, -60, 70)
    )
    assert {each.get_type() for each in autopilot.heard} <= {"HEARTBEAT", "COMMAND_LONG", "REQUEST_DATA_STREAM"}
    assert {each.command for each in autopilot.heard if each.get_type() == "COMMAND_LONG"} == {511}
    assert {(each.get_srcSystem(), each.get_srcComponent()) for each in autopilot.heard} <= {(7, 191), (254, 191)}


def test_old_firmware_is_asked_in_its_own_terms():
    with over_udp(Autopilot(old=True)) as spec, open_telemetry(spec, None, CAMERA) as telemetry:
        assert wait_for(lambda: fix(telemetry)).gimbal_pitch_deg is None


def test_a_lost_fix_and_a_lost_link_are_unknown_and_both_recover():
    port, autopilot = free_port(), Autopilot()
    with open_telemetry(f"tcp://127.0.0.1:{port}", None, CAMERA) as telemetry:
        wait_for(lambda: "refused" in telemetry.problem)
        with over_tcp(autopilot, port):
            wait_for(lambda: fix(telemetry))
            autopilot.fix_type = 1
            wait_for(lambda: telemetry.problem == "no position fix" and not fix(telemetry))
            autopilot.fix_type = 3
            wait_for(lambda: fix(telemetry))
        wait_for(lambda: not fix(telemetry))
        with over_tcp(Autopilot(), port):  # rebooted, so it must be asked again
            wait_for(lambda: fix(telemetry))


def test_a_second_aircraft_is_ignored_and_can_be_chosen():
    port, other = free_port(), Autopilot(system=3)
    with over_udp(Autopilot(), port) as spec:
        with open_telemetry(spec, None, CAMERA) as telemetry:
            wait_for(lambda: fix(telemetry))
            with over_udp(other, port):
                wait_for(lambda: "from 7, not 3" in (telemetry.problem or ""))
        assert not other.heard
        with open_telemetry(spec, None, CameraSettings(mavlink_system=3)) as telemetry, over_udp(other, port):
            wait_for(lambda: fix(telemetry) and other.heard)


def test_a_port_in_use_and_a_missing_port_are_refused():
    spec = f"udp:127.0.0.1:{free_port()}"
    with open_telemetry(spec, None, CAMERA), pytest.raises(ClickbaitError, match="in use"):
        open_telemetry(spec, None, CAMERA)
    with pytest.raises(ClickbaitError, match="HOST:PORT"):
        open_telemetry("tcp://127.0.0.1", None, CAMERA)


def pose_after(folder, *messages):
    records = [(0, each) for each in (heartbeat(), gps(), position(), attitude(yaw=100, pitch=8, roll=6), *messages)]
    return read_log(write_tlog(folder / "a.tlog", records), CAMERA).timeline.pose_at(0)


@pytest.mark.parametrize(
    ("message", "yaw_deg"),
    [
        (gimbal(20, -40, flags=32), 120),
        (gimbal(20, -40, flags=32 | 16), 120),
        (gimbal(20, -40, flags=64), 20),
        (gimbal(20, -40, flags=16), 20),
        (gimbal(20, -40, flags=0), 120),
        (mavlink.MAVLink_mount_orientation_message(0, 0, -40, 20), 120),
        (mavlink.MAVLink_mount_orientation_message(0, 0, -40, 20, 125), 125),
        (mavlink.MAVLink_mount_orientation_message(0, 0, -40, math.nan, 0), 0),
        (mavlink.MAVLink_mount_status_message(0, 0, -4000, 0, 2000), 120),
    ],
)
def test_the_gimbals_yaw_is_turned_to_north_and_its_pitch_left_alone(tmp_path, message, yaw_deg):
    pose = pose_after(tmp_path, message)
    assert (pose.gimbal_yaw_deg, pose.gimbal_pitch_deg, pose.gimbal_roll_deg) == pytest.approx(
        (yaw_deg, -40, 0), abs=1e-4
    )


@pytest.mark.parametrize("pitch_deg", [-89.9, -90, -95])
def test_looking_straight_down_keeps_the_yaw(tmp_path, pitch_deg):
    pose = pose_after(tmp_path, gimbal(35, pitch_deg, flags=64))
    assert (pose.gimbal_yaw_deg, pose.gimbal_pitch_deg) == pytest.approx((35, pitch_deg), abs=1e-3)


def test_unknown_values_stay_unknown(tmp_path):
    pose = pose_after(tmp_path, gimbal(math.nan, 0), lens(math.nan), position(0, 0))
    assert (pose.lat, pose.lon, pose.gimbal_pitch_deg, pose.gimbal_yaw_deg, pose.hfov_deg) == (None,) * 5
    assert pose.heading_deg == pytest.approx(100)


def test_other_components_and_lesser_messages_change_nothing(tmp_path):
    gimbals_own = packed(attitude(yaw=5), component=154)
    pose = pose_after(tmp_path, gimbal(0, -40), gimbals_own, mavlink.MAVLink_mount_status_message(0, 0, 0, 0, 0))
    assert (pose.heading_deg, pose.gimbal_pitch_deg) == pytest.approx((100, -40))


def test_mount_status_widens_the_radius_by_the_airframes_tilt(tmp_path):
    messages = gimbal(0, -60), mavlink.MAVLink_mount_status_message(0, 0, -6000, 0, 0)
    poses = (pose_after(tmp_path, each, lens(60)) for each in messages)
    sure, unsure = (locate(Box(640, 360, 9, 9), pose, 1280, 720, CAMERA).radius_m for pose in poses)
    assert unsure > 1.5 * sure


def test_a_log_with_noise_a_lost_fix_and_a_cut_end(clickbait, tmp_path):
    records = [
        (0, position(1, 1)),  # before the receiver has said anything
        (1, gps()),
        (1, packed(position(heading=35900), version_1=True) + b"\xfe\x09radio noise\x00\x05"),
        (2, packed(position(5, 5))[:-1] + b"?"),
        (3, position(height_m=50, heading=100)),
        (4, gps(fix_type=1)),
        (4, position(heading=100)),
        (5, packed(position())[:20]),
    ]
    assert clickbait("telemetry", write_tlog(tmp_path / "a.TLOG", records)).splitlines() == [
        "time_s,lat,lon,height_m,heading_deg,gimbal_pitch_deg,gimbal_yaw_deg",
        "0,,,48.5,359,,",
        "1,-35.3632,149.1652,48.5,359,,",
        "3,-35.3632,149.1652,50,1,,",
        "4,,,48.5,1,,",
    ]


def test_a_log_of_two_aircraft_needs_a_choice(tmp_path):
    path = write_tlog(tmp_path / "a.tlog", [(0, position()), (0, packed(position(10, 20), system=2))])
    with pytest.raises(ClickbaitError, match="aircraft 1, 2; set mavlink_system"):
        read_log(path, CAMERA)
    assert read_log(path, CameraSettings(mavlink_system=2)).timeline.pose_at(0).lon == 20


@given(st.lists(st.tuples(st.integers(0, 10_000), st.binary(max_size=12)), max_size=6))
def test_damage_to_a_log_never_invents_a_position(tmp_path_factory, edits):
    path = write_tlog(
        tmp_path_factory.mktemp("log") / "a.tlog", [(n, each) for n in range(4) for each in (gps(), position())]
    )
    data = bytearray(path.read_bytes())
    for offset, noise in edits:
        data[offset % len(data) : offset % len(data) + 3] = noise
    path.write_bytes(data)
    with suppress(ClickbaitError):
        log = read_log(path, CAMERA)
        assert {log.timeline.pose_at(time_s).lat for time_s in log.times_s} <= {None, LAT}
