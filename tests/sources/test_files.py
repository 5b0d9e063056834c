"""Video files and images, as cameras and people save them."""

import os
import struct
import subprocess
import threading
import zlib

import av
import cv2
import numpy as np
import PIL.Image
import pillow_heif
import pytest

from clickbait.errors import ClickbaitError
from clickbait.settings.camera import CameraSettings
from clickbait.sources import open_source, read_ahead, read_frames
from clickbait.sources.sim import Flight
from clickbait.sources.telemetry import open_telemetry
from clickbait.sources.video.seeking import keyframe_before
from tests.sources.simulated import write_video

COUNT = 90
GROUPS = {"preset": "fast", "g": "12", "bf": "2"}


@pytest.fixture(scope="module")
def images():
    flight = Flight(width=128, height=72, fps=5)
    return [flight.frame(index).image for index in range(COUNT)]


@pytest.fixture(scope="module")
def video(tmp_path_factory, images):
    return write_video(tmp_path_factory.mktemp("video") / "flight.mp4", images, **GROUPS)


@pytest.fixture
def ffmpeg(program):
    return lambda *words: subprocess.run([program("ffmpeg"), "-v", "error", *map(str, words)], check=True)


def difference(one, other):
    return np.abs(one.astype(int) - other).mean()


def assert_start_changes_nothing(path):
    everything = list(read_frames(path))
    for start in (1, 35, 51, 52, len(everything) - 2):
        for frame, expected in zip(read_frames(path, start, start + 2, ahead=2), everything[start : start + 2]):
            assert (frame.index, frame.time_s) == (expected.index, expected.time_s)
            assert np.array_equal(frame.image, expected.image)
    return everything


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", GROUPS),
        ("open groups.mp4", {**GROUPS, "x264-params": "open-gop=1"}),
        ("swept.mp4", {"x264-params": "intra-refresh=1:keyint=12"}),
        ("a.mkv", GROUPS),
        ("a.ts", GROUPS),
        ("open groups.ts", {**GROUPS, "x264-params": "open-gop=1"}),
        ("a.h264", GROUPS),
        ("a.avi", {"codec": "mpeg4", "qmax": "3"}),
    ],
)
def test_every_frame_comes_once_and_the_same_from_any_start(tmp_path, images, name, options):
    frames = assert_start_changes_nothing(write_video(tmp_path / name, images, **options))
    assert [frame.index for frame in frames] == list(range(COUNT))
    assert not any(frame.damaged for frame in frames)
    assert all(difference(frame.image, image) < 7 for frame, image in zip(frames, images))
    if name != "a.h264":  # which has no timestamps
        assert [frame.time_s for frame in frames] == pytest.approx([index / 10 for index in range(COUNT)])


def test_a_file_trimmed_between_keyframes(ffmpeg, tmp_path, video):
    ffmpeg("-ss", 0.55, "-i", video, "-c", "copy", tmp_path / "cut.mp4")
    assert len(assert_start_changes_nothing(tmp_path / "cut.mp4")) == COUNT - 6


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_late_start_skips_the_frames_before_it(tmp_path, images, name):
    path = write_video(tmp_path / name, images, sc_threshold="0", **GROUPS)
    assert keyframe_before(89, lambda: av.open(str(path))).index == 72


def test_recordings_that_began_late_or_were_joined(tmp_path, images):
    data = write_video(tmp_path / "a.ts", images, **GROUPS).read_bytes()
    for content in (data[len(data) // 188 // 9 * 188 :], data + data):
        (tmp_path / "a.ts").write_bytes(content)
        assert_start_changes_nothing(tmp_path / "a.ts")


def test_a_variable_rate_keeps_its_times(ffmpeg, tmp_path, video):
    ffmpeg("-i", video, "-vf", "select='lt(n,40)+not(mod(n,4))'", "-vsync", "vfr", "-g", 12, tmp_path / "vfr.mp4")
    kept = [index / 10 for index in range(COUNT) if index < 40 or index % 4 == 0]
    assert [frame.time_s for frame in assert_start_changes_nothing(tmp_path / "vfr.mp4")] == pytest.approx(kept)


def with_matrix(video, path, a, b, c, d):
    data = video.read_bytes()
    at = data.index(b"tkhd") + 44
    path.write_bytes(data[:at] + struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16) + data[at + 20 :])
    return path


@pytest.mark.parametrize(
    "matrix", [(0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0), (-1, 0, 0, 1), (1, 0, 0, -1), (0, 1, 1, 0), (0, -1, -1, 0)]
)
def test_a_phones_video_is_turned_and_mirrored_as_ffmpeg_shows_it(ffmpeg, tmp_path, video, matrix):
    turned = with_matrix(video, tmp_path / "turned.mp4", *matrix)
    ffmpeg("-i", turned, "-frames:v", 1, tmp_path / "shown.png")
    assert difference(next(read_frames(turned)).image, cv2.imread(str(tmp_path / "shown.png"))) < 2


def test_anamorphic_video_keeps_its_pixels_and_its_poses_tell_their_shape(ffmpeg, tmp_path, video):
    ffmpeg("-i", video, "-frames:v", 2, "-vf", "setsar=4/3", tmp_path / "a.mp4")
    (tmp_path / "a.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\n[latitude: 47.25] [longitude: 8.5]\n")
    turned = with_matrix(tmp_path / "a.mp4", tmp_path / "b.mp4", 0, 1, -1, 0)
    for path, width, aspect in ((tmp_path / "a.mp4", 128, 4 / 3), (turned, 72, 3 / 4)):
        source = open_source(path)
        frame = open_telemetry(tmp_path / "a.srt", source, CameraSettings()).attach(next(read_frames(source)))
        assert (frame.width, frame.pose.pixel_aspect) == (width, pytest.approx(aspect))


@pytest.mark.parametrize("pix_fmt", ["gray", "yuv420p10le", "yuv444p", "yuvj420p"])
def test_grey_deep_and_odd_sized_video(tmp_path, images, pix_fmt):
    image = np.ascontiguousarray(images[0][:71, :127] if pix_fmt in ("gray", "yuv444p") else images[0])
    codec = {"codec": "ffv1"} if pix_fmt == "gray" else {}
    frame = next(read_frames(write_video(tmp_path / "a.mkv", [image] * 2, pix_fmt=pix_fmt, **codec)))
    expected = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None] if pix_fmt == "gray" else image
    assert (frame.image.shape, frame.image.dtype, frame.image.flags.c_contiguous) == (image.shape, np.uint8, True)
    assert difference(frame.image, expected) < 5


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuvj420p"])
def test_high_definition_colours_follow_the_files_own_matrix(ffmpeg, tmp_path, pix_fmt):
    red = ["-f", "lavfi", "-i", "color=0xc83214:64x64:d=0.1,format=rgb24", "-vf", "scale=out_color_matrix=bt709"]
    ffmpeg(*red, "-pix_fmt", pix_fmt, "-colorspace", "bt709", tmp_path / "hd.mp4")
    assert next(read_frames(tmp_path / "hd.mp4")).image[9, 9] == pytest.approx([20, 50, 200], abs=5)


@pytest.mark.parametrize("name", ["vol d'été 1.mp4", "12:30:00.mp4", "udp:100%d.mp4", "sim"])
def test_awkward_names(tmp_path, monkeypatch, video, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(video.read_bytes())
    assert open_source(f"./{name}" if name == "sim" else name).frame_count == COUNT


def test_a_title_that_is_not_utf_8(ffmpeg, tmp_path, video):
    ffmpeg("-i", video, "-c", "copy", "-metadata", os.fsdecode(b"title=vol d'\xe9t\xe9"), tmp_path / "titled.mp4")
    assert len(list(read_frames(tmp_path / "titled.mp4"))) == COUNT


@pytest.mark.parametrize("name", ["index last.mp4", "index first.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_is_never_silently_short(ffmpeg, tmp_path, video, name):
    path = tmp_path / name
    ffmpeg("-i", video, "-c", "copy", *(["-movflags", "faststart"] if "first" in name else []), path)
    assert len(list(read_frames(path))) == COUNT
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ClickbaitError, match="truncated"):
        list(read_frames(path, ahead=2))


def test_sound_that_outlasts_the_picture_is_no_truncation(ffmpeg, tmp_path, video):
    ffmpeg("-i", video, "-f", "lavfi", "-i", "sine=d=12:r=8000", "-c:v", "copy", "-c:a", "flac", tmp_path / "a.mkv")
    assert len(list(read_frames(tmp_path / "a.mkv"))) == COUNT


def test_a_hole_in_the_middle_is_an_error(tmp_path, video):
    data = bytearray(video.read_bytes())
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    (tmp_path / "hole.mp4").write_bytes(data)
    with pytest.raises(ClickbaitError, match="damaged"):
        list(read_frames(tmp_path / "hole.mp4"))


def test_a_recording_of_a_lossy_stream_marks_what_was_spoiled(tmp_path, images):
    path = write_video(tmp_path / "a.ts", images, g="10")
    clean = {frame.image.tobytes() for frame in read_frames(path)}
    data = path.read_bytes()
    path.write_bytes(b"".join(data[at : at + 188] for at in range(0, len(data), 188) if at // 188 % 230 != 149))
    frames = list(read_frames(path))
    assert any(frame.image.tobytes() not in clean for frame in frames)
    assert sum(not frame.damaged for frame in frames) > COUNT / 5
    assert all(frame.damaged or frame.image.tobytes() in clean for frame in frames)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.mp4", b""), ("a.mp4", b"not a video" * 99), ("a.txt", b"1,2,3,4\n" * 999), ("a.jpg", b"no")],
)
def test_what_is_no_video_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ClickbaitError, match=name):
        list(read_frames(tmp_path / name))


def test_missing_files_and_empty_ranges(tmp_path, video):
    with pytest.raises(ClickbaitError, match="no video file"):
        read_frames(tmp_path / "gone.mp4")
    with pytest.raises(ClickbaitError, match="holds no images"):
        read_frames(tmp_path)
    with pytest.raises(ClickbaitError, match="must be after"):
        read_frames(video, 5, 5)
    with pytest.raises(ClickbaitError, match="ends before frame 90"):
        list(read_frames(video, COUNT))


def test_a_folder_is_read_in_natural_order(tmp_path):
    for shade, name in enumerate(["img1.png", "IMG2.PNG", "img2 copy 3.png", "img10.png"]):
        cv2.imencode(".png", np.full((8, 8), shade * 256, np.uint16))[1].tofile(tmp_path / name)
    (tmp_path / "._img1.png").write_bytes(b"from a Mac")
    (tmp_path / "old.png").mkdir()
    (tmp_path / "notes.txt").write_text("not an image")
    assert [frame.image[0, 0].tolist() for frame in read_frames(tmp_path)] == [[shade] * 3 for shade in range(4)]
    assert [frame.index for frame in read_frames(tmp_path, 1, 3)] == [1, 2]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".HEIC"])
@pytest.mark.parametrize(("tag", "upright"), [(6, lambda image: np.rot90(image, -1)), (2, np.fliplr)])
def test_a_photo_is_turned_upright_and_a_cut_one_is_refused(tmp_path, images, suffix, tag, upright):
    path, exif = tmp_path / f"100% été{suffix}", PIL.Image.Exif()
    exif[0x0112] = tag
    pillow_heif.register_heif_opener()
    PIL.Image.fromarray(images[0][..., ::-1]).save(path, exif=exif.tobytes(), quality=95)
    assert difference(next(read_frames(tmp_path)).image, upright(images[0])) < 5
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ClickbaitError, match="truncated"):
        next(read_frames(path))


def test_sizes_past_the_limits_are_refused_from_the_header(tmp_path):
    png = bytearray(cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1])
    png[16:24] = struct.pack(">II", 30000, 30000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    with pytest.raises(ClickbaitError, match="over the limit of 120 megapixels"):
        next(read_frames(tmp_path / "a.png"))
    (tmp_path / "a.y4m").write_bytes(b"YUV4MPEG2 W12000 H12000 F25:1 C420\nFRAME\n")
    with pytest.raises(ClickbaitError, match="over the limit of 40 megapixels"):
        read_frames(tmp_path / "a.y4m")


def test_read_ahead_is_bounded_and_leaves_no_thread():
    made = []
    items = read_ahead((made.append(number) or number for number in range(1000)), depth=3)
    assert [next(items), next(items)] == [0, 1]
    items.close()
    assert len(made) <= 5
    assert not any(thread.name.startswith("read-ahead") for thread in threading.enumerate())
