"""Geolocation, against cases worked out on paper and against the simulated flight."""

import math

import cv2
import numpy as np
import pytest
from geographiclib.geodesic import Geodesic
from hypothesis import assume, given
from hypothesis import strategies as st
from msgspec.structs import replace

from clickbait.errors import ClickbaitError
from clickbait.geo import footprint, locate
from clickbait.geo.earth import moved, offset_m
from clickbait.records import Box, Pose
from clickbait.settings import load_settings
from clickbait.settings.camera import CameraSettings
from tests.geo.simulated import simulated_errors

CAMERA = CameraSettings()
# With a 90 degree lens on a 1000 px frame, the focal length is 500 px.
POSE = Pose(60, 10, 100, gimbal_pitch_deg=-90, gimbal_yaw_deg=0, gimbal_roll_deg=0, hfov_deg=90, takeoff_distance_m=0)


def place(x=500, y=300, camera=CAMERA, **changes):
    return locate(Box(x, y, 10, 10), replace(POSE, **changes), 1000, 600, camera)


def north_east_m(lat, lon, start=(60, 10)):
    line = Geodesic.WGS84.Inverse(*start, lat, lon)
    return line["s12"] * math.cos(math.radians(line["azi1"])), line["s12"] * math.sin(math.radians(line["azi1"]))


@pytest.mark.parametrize(
    ("arguments", "expected_m"),
    [
        ({}, (0, 0)),
        ({"x": 1000}, (0, 100)),  # 45 degrees to the right
        ({"y": 50}, (50, 0)),  # up the picture is ahead
        ({"y": 50, "pixel_aspect": 1.25}, (40, 0)),  # a row covers less than a column
        ({"x": 750, "gimbal_yaw_deg": 90}, (-50, 0)),  # facing east, right is south
        ({"gimbal_pitch_deg": -45}, (100, 0)),
        ({"gimbal_pitch_deg": -30, "gimbal_yaw_deg": 270}, (0, -173.21)),  # 100 / tan 30
        ({"x": 1000, "gimbal_pitch_deg": -45}, (100, 141.42)),  # the slant range, at 45 degrees
        ({"y": 550, "gimbal_pitch_deg": -45}, (33.33, 0)),  # tan(45 + atan 0.5) is 3
        ({"x": 1000, "gimbal_pitch_deg": 0, "gimbal_roll_deg": 90}, (100, 0)),  # rolled right side down
        ({"x": 1000, "hfov_deg": 10, "camera": CameraSettings(hfov_deg=60)}, (0, 57.74)),
    ],
)
def test_cases_worked_out_on_paper(arguments, expected_m):
    found = place(**arguments)
    assert found.kind == "located"
    assert north_east_m(found.lat, found.lon) == pytest.approx(expected_m, abs=0.03)


def test_a_stated_mount_fills_in_for_a_silent_gimbal():
    silent = {"gimbal_pitch_deg": None, "gimbal_yaw_deg": None, "heading_deg": 90, "pitch_deg": 0, "roll_deg": 45}
    # A belly camera on an aircraft that banks right looks left: flying east, that is north.
    fixed = place(camera=CameraSettings(mount="fixed", pitch_deg=-90, yaw_deg=0), **silent)
    assert north_east_m(fixed.lat, fixed.lon) == pytest.approx((100, 0), abs=0.03)
    camera = CameraSettings(mount="gimbal", pitch_deg=-45, yaw_deg=0)
    level = place(camera=camera, **silent)
    assert north_east_m(level.lat, level.lon) == pytest.approx((0, 100), abs=0.03)
    assert place(camera=camera) == place()


def test_across_the_date_line():
    assert place(x=1000, lat=0, lon=179.9999).lon == pytest.approx(179.9999 + 100 / 111319.5 - 360, abs=1e-6)


def test_the_radius_of_a_lone_position_error_is_the_rayleigh_one():
    camera = CameraSettings(position_error_m=10, height_error_m=0, yaw_error_deg=0, tilt_error_deg=0, ground_slope=0)
    assert place(camera=camera).radius_m == pytest.approx(10 * math.sqrt(-2 * math.log(0.05)), abs=0.2)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"hfov_deg": None}, "lens"),
        ({"gimbal_pitch_deg": None}, "direction"),
        ({"gimbal_yaw_deg": None, "heading_deg": 10}, "direction"),
        ({"height_m": None}, "height"),
        ({"height_m": -5}, "not above"),
        ({"gimbal_pitch_deg": -9}, "horizon"),
        ({"gimbal_pitch_deg": 20}, "horizon"),
        ({"gimbal_pitch_deg": -20, "camera": CameraSettings(ground_slope=0.3)}, "horizon"),
    ],
)
def test_what_cannot_be_projected_is_seen_from_here(changes, reason):
    found = place(**changes)
    assert (found.kind, found.lat, found.lon, found.radius_m) == ("seen_from", 60, 10, None)
    assert reason in found.reason


def test_without_a_fix_there_is_no_place():
    assert place(lat=None, lon=None) is None
    assert locate(Box(1, 1, 1, 1), None, 10, 10, CAMERA) is None
    assert footprint(None, 10, 10, CAMERA) is None


def test_the_footprint():
    corners = [north_east_m(*corner) for corner in footprint(POSE, 1000, 600, CAMERA)]
    assert np.array(corners) == pytest.approx(np.array([(60, -100), (60, 100), (-60, 100), (-60, -100)]), abs=0.03)
    reaches_m = [
        math.hypot(*north_east_m(*each)) for each in footprint(replace(POSE, gimbal_pitch_deg=-10), 1000, 600, CAMERA)
    ]
    assert max(reaches_m) == pytest.approx(100 / math.tan(math.radians(10)), abs=0.5)
    assert footprint(replace(POSE, gimbal_pitch_deg=45), 1000, 600, CAMERA) is None


@given(
    st.floats(0, 1000),
    st.floats(0, 600),
    st.floats(-180, 90),
    st.floats(0, 360),
    st.floats(-180, 180),
    st.floats(-90, 90),
)
def test_any_pose_gives_a_place_on_earth(x, y, pitch, yaw, roll, lat):
    found = place(x, y, gimbal_pitch_deg=pitch, gimbal_yaw_deg=yaw, gimbal_roll_deg=roll, lat=lat)
    assert abs(found.lat) <= 90 and abs(found.lon) <= 180
    assert found.kind == "seen_from" or 4 < found.radius_m < 5000


@given(st.floats(-80, 80), st.floats(-180, 180), st.floats(-700, 700), st.floats(-700, 700))
def test_short_distances_agree_with_the_geodesic(lat, lon, north_m, east_m):
    end = moved((lat, lon), north_m, east_m)
    assert offset_m((lat, lon), end) == pytest.approx((north_m, east_m), abs=1e-3)
    assert north_east_m(*end, start=(lat, lon)) == pytest.approx((north_m, east_m), abs=0.5)


@given(st.floats(0, 1000), st.floats(0, 600), st.floats(-120, -50), st.floats(0, 360), st.floats(-20, 20))
def test_a_place_projects_back_onto_its_pixel(x, y, pitch, yaw, roll):
    found = place(x, y, gimbal_pitch_deg=pitch, gimbal_yaw_deg=yaw, gimbal_roll_deg=roll)
    assume(found.kind == "located")
    ray = np.array([*north_east_m(found.lat, found.lon), 100])
    for axis, angle in ((2, yaw), (1, pitch), (0, roll)):
        ray = cv2.Rodrigues(-math.radians(angle) * np.eye(3)[axis])[0] @ ray
    assert (500 + 500 * ray[1] / ray[0], 300 + 500 * ray[2] / ray[0]) == pytest.approx((x, y), abs=0.3)


@pytest.mark.parametrize("depression_deg", [80, 45, 25, 15])
@pytest.mark.parametrize("takeoff_m", [0, 400])
def test_the_radius_holds_the_truth_on_sloping_ground(depression_deg, takeoff_m):
    """Draws every error at its stated size, with the ground a tilted plane through the take-off point."""
    random, count = np.random.default_rng(0), 4000
    found = place(gimbal_pitch_deg=-depression_deg, takeoff_distance_m=takeoff_m)
    dip, yaw = np.radians(random.normal(depression_deg, 1, count)), np.radians(random.normal(0, 3, count))
    slope_north, slope_east = random.normal(0, 0.05, (2, count))
    bearing = random.uniform(0, 2 * np.pi, count)
    ground_m = takeoff_m * (slope_north * np.cos(bearing) + slope_east * np.sin(bearing))
    range_m = (random.normal(100, 1.5, count) - ground_m) / (np.tan(dip) + slope_north)
    truth = np.array([range_m * np.cos(yaw), range_m * np.sin(yaw)]) + random.normal(0, 2, (2, count))
    inside = np.hypot(*(truth.T - north_east_m(found.lat, found.lon)).T) <= found.radius_m
    assert 0.92 < inside.mean() < 0.995


def test_on_the_simulated_flight_with_sensor_noise():
    errors_m, radii_m = simulated_errors(seeds=range(10))
    assert np.median(errors_m) < 3
    assert np.mean(errors_m <= radii_m) >= 0.9
    assert np.median(radii_m) < 12


def test_with_exact_sensors_only_the_hikers_own_height_is_left():
    errors_m, _ = simulated_errors(seeds=[0], noise=False)
    assert errors_m.max() < 2


@pytest.mark.parametrize(
    "line", ["hfov_deg = 0", "pitch_deg = -45", 'mount = "fixed"', 'mount = "gimbal"\npitch_deg = 45']
)
def test_a_camera_table_that_makes_no_sense_is_refused(tmp_path, line):
    (tmp_path / "a.toml").write_text(f"[camera]\n{line}\n")
    with pytest.raises(ClickbaitError, match="camera"):
        load_settings(str(tmp_path / "a.toml"))
