"""DJI subtitles and Airdata exports, and how a log is lined up with a video. Every value here is made up."""

import subprocess
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickbait.errors import ClickbaitError
from clickbait.settings.camera import CameraSettings
from clickbait.sources import open_source, read_frames
from clickbait.sources.telemetry import open_telemetry, read_log
from clickbait.sources.telemetry.timeline import Timeline
from tests.sources.autopilot import position, write_tlog
from tests.sources.simulated import write_video

CAMERA = CameraSettings()
BRACKETS = '<font size="28">FrameCnt: 1, DiffTime: 33ms\n2025-05-04 10:00:00.120\n[iso: 100] [fnum: 2.8] '
COMMAS = "F/2.8, SS 120.5, ISO 100, EV 0, "
GIMBAL = {"gimbal_yaw_deg": 350, "gimbal_pitch_deg": -40}

# All are at 47.25 N, 8.5 E, where the order could be either way round.
DIALECTS = {
    "mavic pro": (
        "HOME(8.5000,47.2490) 2019.05.04 10:00:00\nGPS(8.5000,47.2500,15) BAROMETER:31.5\nISO:100 EV: Fnum:2.2",
        {},
    ),
    "phantom 3": (
        "HOME(8.5,47.249) 2016.5.4 10:00:00\nGPS(8.5,47.25,15) Hb:31.5 Hs:2\nISO:100 TV:60 EV: 0 IR:F2.8",
        {},
    ),
    "mini": (
        COMMAS + "DZOOM 1.000, GPS (8.5000, 47.2500, 15), D 80.00m, H 31.50m, H.S n/a, V.S 0.00m/s ",
        {"takeoff_distance_m": 80},
    ),
    "mini in feet": (
        COMMAS + "GPS (8.5000, 47.2500, 15), D 100.00ft, H 103.3465ft, H.S 1.00ft/s",
        {"takeoff_distance_m": 30.48},
    ),
    "phantom rtk": (
        COMMAS + "RTK (8.500000, 47.250000, 27), HOME (8.500000, 47.249000, 410.5m), D 111.20m, H 31.50m, "
        "H.S 0.00m/s, V.S 0.00m/s, F.PRY (2.0°, -7.0°, -10.0°), G.PRY (-40.0°, 0.0°, -10.0°)",
        {**GIMBAL, "heading_deg": 350, "pitch_deg": 2, "roll_deg": -7},
    ),
    "pasted from a web page": (COMMAS + "GPS\xa0(8.5,\xa047.25,\xa015),\xa0H\xa031.5m", {}),
    "matrice 300": ("2022.05.04 10:00:00\nGPS(47.2500,8.5000,0.0M) BAROMETER:31.5M", {}),
    "mavic 2 enterprise": (
        BRACKETS
        + "[latitude : 47.25] [longtitude : 8.5] [altitude: 431.5] [Drone: Yaw:-146.0, Pitch:-0.6, Roll:1.3] </font>",
        {"height_m": None, "heading_deg": 214, "pitch_deg": -0.6, "gimbal_yaw_deg": None},
    ),
    "mini 3": (
        BRACKETS + "[focal_len : 240] [dzoom_ratio: 10000, delta:0],[latitude: 47.25] [longitude: 8.5] "
        "[rel_alt: 31.500 abs_alt: -122.8] </font>",
        {"hfov_deg": 71.57, "gimbal_pitch_deg": None},
    ),
    "zenmuse, with a blank line inside": (
        BRACKETS
        + "[focal_len: 58.00] [dzoom: 1.00]\n[latitude: 47.25] [longitude: 8.5] [rel_alt: 31.5 abs_alt: 97.8]\n\n0\n"
        "[drone_yaw: 20.0 drone_pitch: 2.4 drone_roll: -2.1]\n[gb_yaw: -10.0 gb_pitch: -40.0 gb_roll: 0.0]\n</font>",
        {**GIMBAL, "heading_deg": 20, "hfov_deg": 33.22},
    ),
    "digital zoom": (
        BRACKETS + "[focal_len: 40.00] [dzoom_ratio: 2.00], [latitude: 47.25] [longitude: 8.5] [rel_alt: 31.5]",
        {"hfov_deg": None},
    ),
}


def subtitles(path, texts, newline="\n"):
    cues = (f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{text}\n\n" for n, text in enumerate(texts))
    path.write_bytes("".join(cues).replace("\n", newline).encode())
    return path


def poses(path, camera=CAMERA):
    log = read_log(path, camera)
    return [log.timeline.pose_at(time_s) for time_s in log.times_s]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect(tmp_path, dialect, newline):
    text, expected = DIALECTS[dialect]
    expected = {"lat": 47.25, "lon": 8.5, "height_m": 31.5, **expected}
    found = poses(subtitles(tmp_path / "a.SRT", [text] * 2, newline))
    assert [{name: getattr(pose, name) for name in expected} for pose in found] == [
        pytest.approx(expected, abs=0.01)
    ] * 2


def test_an_unknown_order_is_said_and_can_be_stated(clickbait, tmp_path):
    path = subtitles(tmp_path / "a.srt", ["GPS(47.25,8.5,431.5) BAROMETER(31.5)"])
    assert "either latitude or longitude first" in clickbait("telemetry", path, fails=True)
    assert clickbait("telemetry", path, "--gps-order", "lat,lon").splitlines()[1] == "0,47.25,8.5,31.5,,,"


@pytest.mark.parametrize("pair", ["47.25,-121.5", "-121.5,47.25"])
def test_a_value_beyond_ninety_settles_the_order(tmp_path, pair):
    path = subtitles(tmp_path / "a.srt", [f"GPS({pair},431.5)"])
    assert poses(path)[0].lat == 47.25
    with pytest.raises(ClickbaitError, match="cannot be in the order"):
        read_log(path, CameraSettings(gps_order="lon,lat" if pair.startswith("47") else "lat,lon"))


def test_no_fix_is_unknown_and_coarse_coordinates_are_less_sure(tmp_path):
    fixes = ["8.5000, 47.2500, 15", "0.0000, 0.0000, 0", "n/a, n/a, 0", "8.5000, 47.2500, 2", "8.5000, 47.2500, 9"]
    found = poses(subtitles(tmp_path / "a.srt", [f"{COMMAS}GPS ({each}), D n/a, H 9.00m" for each in fixes]))
    assert [pose.lat for pose in found] == [47.25, None, None, None, 47.25]
    assert found[0].position_error_m == pytest.approx(3.2, abs=0.1)


def test_without_timecodes_the_dates_give_the_time(tmp_path):
    cue = "{}\n2019.05.04 23:59:{},393,525\n[latitude : 47.25] [longtitude : 8.5]\n\n"
    (tmp_path / "a.srt").write_text(cue.format(1, 51) + cue.format(2, 53))
    assert read_log(tmp_path / "a.srt", CAMERA).times_s == [0, 2]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_file_cut_anywhere_never_gives_a_wrong_number(tmp_path, dialect):
    path = subtitles(tmp_path / "a.srt", [DIALECTS[dialect][0]] * 2)
    text, clean = path.read_text(encoding="utf-8"), poses(path)[0]
    for end in range(len(text) // 2, len(text)):
        path.write_text(text[:end], encoding="utf-8")
        last = poses(path)[-1]
        for name in ("lat", "lon", "height_m", "gimbal_pitch_deg", "hfov_deg"):
            assert getattr(last, name, None) in (None, getattr(clean, name)) or dialect == "digital zoom"


@given(
    st.sampled_from(list(DIALECTS)), st.lists(st.tuples(st.integers(0, 999), st.text("09.,-()[]:\n>m e", max_size=6)))
)
def test_mangled_subtitles_give_places_on_earth_or_a_message(tmp_path_factory, dialect, edits):
    path = subtitles(tmp_path_factory.mktemp("log") / "a.srt", [DIALECTS[dialect][0]] * 3)
    text = path.read_text(encoding="utf-8")
    for offset, noise in edits:
        text = text[: offset % len(text)] + noise + text[offset % len(text) + 1 :]
    path.write_text(text, encoding="utf-8")
    with suppress(ClickbaitError):
        assert all(
            pose.lat is None or (abs(pose.lat) <= 90 and abs(pose.lon) <= 180) for pose in filter(None, poses(path))
        )


def test_a_stray_comma_in_a_number_is_no_crash(tmp_path):
    assert poses(subtitles(tmp_path / "a.srt", ["[latitude: 47,25] [longitude: 8.5,1]"]))[0].lat == 47.25


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_subtitles_as_windows_saves_them(tmp_path, encoding):
    path = subtitles(tmp_path / "a.srt", [DIALECTS["phantom rtk"][0]] * 2)
    clean = poses(path)
    path.write_text(path.read_text("utf-8"), encoding)
    assert poses(path) == clean


def airdata(path, unit="feet", seconds=20, recording=(), separator=","):
    """The height is 100 units, and the latitude counts the seconds."""
    header = (
        f"time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff({unit}),height_sonar({unit}),satellites,"
        f" compass_heading(degrees),isVideo,gimbal_heading(degrees),gimbal_pitch(degrees),altitude({unit}),message"
    )
    rows = [
        f"{n * 1000},2023-11-14 22:13:{20 + n},47.{n:04},8.5,100,Available with any HD 360 subscription,"
        f"{0 if n == 1 else 14}, 90.5,{int(n in recording)},78.5,-45.5,1500,"
        for n in range(seconds)
    ]
    text = "\n".join([header, *rows, ""])
    path.write_text(text if separator == "," else text.replace(",", separator).replace(".", ","))
    return path


@pytest.mark.parametrize(("unit", "separator", "height_m"), [("feet", ",", 30.48), ("meters", ";", 100)])
def test_airdata_in_either_unit(tmp_path, unit, separator, height_m):
    found = poses(airdata(tmp_path / "a.csv", unit, separator=separator))
    assert [pose.lat for pose in found[:3]] == [47, None, 47.0002]
    pose = found[2]
    assert (pose.height_m, pose.heading_deg, pose.gimbal_yaw_deg, pose.gimbal_pitch_deg) == (
        height_m,
        90.5,
        78.5,
        -45.5,
    )
    assert pose.yaw_error_deg > 6  # the gimbal and the compass disagree by 12 degrees throughout


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("takeoff(feet)", "takeoff(cubits)", "needs a unit"),
        ("47.0003", "north", "line 5: latitude must be a number"),
        ("47.0003", "470003", "line 5: .* is not a latitude"),
        ("\n3000,", "\n3.000,", "line 5: .* thousands point"),
        ("time(millisecond)", "tick", "no column time"),
        ("latitude", "x", "no header line"),
    ],
)
def test_a_faulty_export_names_its_fault(tmp_path, before, after, cause):
    path = airdata(tmp_path / "a.csv")
    path.write_text(path.read_text().replace(before, after))
    with pytest.raises(ClickbaitError, match=cause):
        read_log(path, CAMERA)


def test_three_decimals_after_a_comma_are_no_thousands_beside_other_decimal_commas(tmp_path):
    path = airdata(tmp_path / "a.csv", "meters", separator=";")
    path.write_text(path.read_text().replace(";100;", ";100,125;"))
    assert poses(path)[0].height_m == 100.125


@given(st.lists(st.tuples(st.integers(0, 9999), st.text('09.,-;"e\n ', max_size=6)), max_size=6))
def test_a_mangled_export_gives_places_on_earth_or_a_message(tmp_path_factory, edits):
    path = airdata(tmp_path_factory.getbasetemp() / "mangled.csv", seconds=5)
    text = path.read_text()
    for offset, noise in edits:
        text = text[: offset % len(text)] + noise + text[offset % len(text) + 1 :]
    path.write_text(text)
    with suppress(ClickbaitError):
        assert all(abs(pose.lat or 0) <= 90 and abs(pose.lon or 0) <= 180 for pose in filter(None, poses(path)))


@pytest.mark.parametrize("name", ["a.srt", "a.tlog", "a.csv"])
def test_a_log_past_the_limit_is_refused_unread(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(10**10)
    with pytest.raises(ClickbaitError, match="over the limit of 200 MB"):
        read_log(tmp_path / name, CAMERA)


@pytest.mark.parametrize("name", ["a.srt", "a.tlog", "a.csv", "a.mp4", "a.xlsx"])
def test_what_is_no_log_is_refused_by_name(tmp_path, name):
    with pytest.raises(ClickbaitError, match=name):
        read_log(subtitles(tmp_path / name, ["Hello there."]), CAMERA)


def test_poses_are_interpolated_the_short_way_round_and_go_stale():
    timeline = Timeline()
    timeline.add(0, lat=10, lon=179.9999, height_m=40, heading_deg=350, gimbal_pan_deg=-170)
    timeline.add(1, lat=10.0004, lon=-179.9997, height_m=44, heading_deg=30, gimbal_pan_deg=170)
    timeline.add(9, lat=11, lon=170)
    pose = timeline.pose_at(0.5)
    assert (pose.lat, pose.lon, pose.height_m) == pytest.approx((10.0002, -179.9999, 42), abs=1e-9)
    assert (pose.heading_deg, pose.gimbal_yaw_deg) == pytest.approx((10, 190))
    held = timeline.pose_at(2)
    assert held.lat == 10.0004
    assert held.position_error_m == pytest.approx(62, abs=1)  # as far as it may have flown since
    assert [timeline.pose_at(time_s) for time_s in (-2, 2.6, 8.9, 11)] == [None] * 4


@pytest.fixture
def video(tmp_path):
    """Four seconds."""
    return write_video(tmp_path / "DJI_0001.MP4", [np.zeros((32, 32, 3), np.uint8)] * 8, fps=2)


def first_second(log, video, camera=CAMERA):
    """Which second of the log the video starts at, and the stated reason."""
    telemetry = open_telemetry(log, open_source(video), camera)
    return round((telemetry.attach(next(read_frames(video))).pose.lat - 47) * 1e4, 3), telemetry.name


def test_subtitles_beside_or_inside_a_video_are_picked_up(program, tmp_path, video):
    assert open_telemetry(None, open_source(video), CAMERA).name is None
    beside = subtitles(video.with_suffix(".SRT"), ["Ordinary captions."])
    assert open_telemetry(None, open_source(video), CAMERA).name is None
    subtitles(beside, [f"{COMMAS}GPS (8.5000, 47.{n:04}, 15), D 8.00m, H 31.50m" for n in range(4)])
    inside = tmp_path / "inside.mp4"
    command = ["-v", "error", "-i", video, "-i", beside, "-c:v", "copy", "-c:s", "mov_text", inside]
    subprocess.run([program("ffmpeg"), *command], check=True)
    for path in (video, inside):
        telemetry = open_telemetry(None, open_source(path), CAMERA)
        assert telemetry.attach(next(read_frames(path, 3))).pose.lat == pytest.approx(47.00015, abs=1e-9)


def test_a_log_is_lined_up_by_its_recordings_its_length_or_a_stated_offset(tmp_path, video):
    log = tmp_path / "a.csv"
    assert first_second(airdata(log, recording=[*range(2, 6), *range(8, 20)]), video)[0] == 2
    assert first_second(airdata(log, seconds=5), video) == (0, "a.csv, from its 0.0 s (it is as long as the video)")
    assert first_second(airdata(log), video, CameraSettings(log_offset_s=7.5))[0] == 7.5
    with pytest.raises(ClickbaitError, match="outside"):
        first_second(log, video, CameraSettings(log_offset_s=99))
    with pytest.raises(ClickbaitError, match=r"set log_offset_s .*recordings began at 2, 10"):
        first_second(airdata(log, recording=[*range(2, 6), *range(10, 14)]), video)


def test_a_log_is_lined_up_by_the_videos_creation_time_only_if_that_falls_within_it(program, tmp_path, video):
    log = write_tlog(tmp_path / "a.tlog", [(n, position(47 + n / 1e4)) for n in range(20)])

    def created(moment):
        command = ["-v", "error", "-y", "-i", video, "-c", "copy", "-metadata", f"creation_time={moment}"]
        subprocess.run([program("ffmpeg"), *command, tmp_path / "dated.mp4"], check=True)
        return tmp_path / "dated.mp4"

    assert first_second(log, created("2023-11-14T22:13:31Z"))[0] == 11
    with pytest.raises(ClickbaitError, match="nothing shows where"):
        first_second(log, created("2023-11-14T23:13:31Z"))


def test_a_log_does_not_go_with_untimed_images(tmp_path):
    (tmp_path / "1.png").touch()
    with pytest.raises(ClickbaitError, match="have no times"):
        open_telemetry(airdata(tmp_path / "a.csv"), open_source(tmp_path), CAMERA)
