"""Live video from real senders on loopback."""

import socket
import time
from contextlib import contextmanager

import pytest

from clickbait.errors import ClickbaitError
from clickbait.sources import open_source, read_frames
from clickbait.sources.sim import Flight
from tests.processes import free_port, wait_for
from tests.sources.senders import RtspCamera, ffmpeg_sends, in_thread, relay, running, watching
from tests.sources.simulated import write_video

MUXERS = ["rtp", "mpegts", "rtp_mpegts"]


def clip(path, width=160, height=96, **options):
    """A short video, and the set of its exact pictures."""
    flight = Flight(width=width, height=height, fps=5)
    options = {"g": "5", "crf": "26", "x264-params": "repeat-headers=1", **options}
    write_video(path, (flight.frame(index).image for index in range(40)), fps=100, **options)
    return path, {frame.image.tobytes() for frame in read_frames(path)}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return clip(tmp_path_factory.mktemp("clips") / "small.mp4")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return clip(tmp_path_factory.mktemp("clips") / "large.mp4", 240, 136)


@contextmanager
def lossy_link(ffmpeg, video, muxer, loss):
    port = free_port()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as outlet:
        inlet = relay(lambda data: outlet.sendto(data, ("127.0.0.1", port)), loss)
        with watching(open_source(f"udp://127.0.0.1:{port}")) as frames, inlet as inlet_port:
            sender = ffmpeg_sends(ffmpeg, video, muxer, inlet_port)
            with sender:
                yield frames


def whole(frames):
    return [frame for frame in list(frames) if not frame.damaged]


@pytest.mark.parametrize("muxer", MUXERS)
def test_with_three_percent_loss_every_frame_not_marked_damaged_is_exact(program, small, muxer):
    video, pictures = small
    with lossy_link(program("ffmpeg"), video, muxer, loss=0.03) as frames:
        wait_for(lambda: len(whole(frames[30:])) >= 30 and sum(f.image.tobytes() not in pictures for f in frames) >= 10)
    assert all(frame.image.tobytes() in pictures for frame in whole(frames))
    assert [frame.index for frame in frames] == list(range(len(frames)))
    assert all(frame.captured_at for frame in frames)


@pytest.mark.parametrize(
    "options",
    [{"preset": "medium", "bf": "2", "g": "8"}, {"x264-params": "repeat-headers=1:intra-refresh=1:keyint=5"}],
    ids=["b-frames", "no keyframes"],
)
@pytest.mark.parametrize("muxer", ["rtp", "mpegts"])
def test_other_encodings_heal_after_a_loss_and_not_before(program, tmp_path, muxer, options):
    video, pictures = clip(tmp_path / "clip.mp4", **options)
    with lossy_link(program("ffmpeg"), video, muxer, loss=0.01) as frames:
        first_spoiled = wait_for(lambda: [f for f in frames if f.damaged and f.index > 10])[0]
        wait_for(lambda: len(whole(frames[first_spoiled.index :])) >= 40)
    assert all(frame.image.tobytes() in pictures for frame in whole(frames))


@pytest.mark.parametrize("muxer", ["rtp", "mpegts"])
def test_a_sender_may_start_late_stop_and_come_back_at_another_size(program, small, large, muxer):
    port = free_port()
    source = open_source(f"rtp://127.0.0.1:{port}")
    with watching(source) as frames:
        assert source.live
        assert source.problem == f"no video from rtp://127.0.0.1:{port}"
        for (video, pictures), width in ((small, 160), (large, 240)):
            with ffmpeg_sends(program("ffmpeg"), video, muxer, port):
                seen = wait_for(lambda width=width: [frame for frame in whole(frames) if frame.width == width][5:])
                assert seen[0].image.tobytes() in pictures
                wait_for(lambda: source.problem is None)
        assert source.breaks >= 1
        wait_for(lambda: source.problem)


@pytest.mark.parametrize("muxer", ["rtp", "mpegts"])
def test_a_reader_that_falls_behind_skips_to_the_present(program, small, muxer):
    port = free_port()
    with open_source(f"udp://127.0.0.1:{port}") as source, ffmpeg_sends(program("ffmpeg"), small[0], muxer, port):
        frames = source.frames()
        before = next(frames)
        time.sleep(1.5)
        later = [next(frames) for _ in range(40)]
        frames.close()
    assert later[-1].captured_at > before.captured_at + 1.4
    assert all(frame.damaged or frame.image.tobytes() in small[1] for frame in later)


def test_an_rtsp_backlog_shows_in_the_frames_times_and_is_shed(program, small):
    camera = RtspCamera()
    with in_thread(camera.serve), relay(camera.send) as port, ffmpeg_sends(program("ffmpeg"), small[0], "rtp", port):
        source = open_source(f"rtsp://pilot:{camera.PASSWORD}@127.0.0.1:{camera.port}")
        frames = read_frames(source)
        next(frame for frame in frames if frame.index == 30)
        breaks = source.breaks
        time.sleep(0.5)
        next(frames)
        assert next(frames).captured_at < time.time() - 0.3 or source.breaks > breaks
        time.sleep(2)
        for _ in range(3):
            next(frames)
        assert source.breaks > breaks
        frames.close()


def test_gstreamer_as_an_rtp_sender_of_every_packet_twice(program, tmp_path):
    video, pictures = clip(tmp_path / "clip.mkv")
    port = free_port()
    payloader = "rtph264pay config-interval=-1 aggregate-mode=zero-latency"
    pipeline = f"matroskademux ! {payloader} ! multiudpsink clients=127.0.0.1:{port},127.0.0.1:{port}"
    sender = running(program("gst-launch-1.0"), "-q", "filesrc", f"location={video}", "!", *pipeline.split())
    with watching(open_source(f"rtp://127.0.0.1:{port}")) as frames, sender:
        wait_for(lambda: len(whole(frames)) >= 20)
    assert {frame.image.tobytes() for frame in whole(frames)} <= pictures


def test_rtsp_reconnects_and_keeps_the_password_to_itself(program, small):
    video, pictures = small
    camera = RtspCamera()
    with in_thread(camera.serve), relay(camera.send) as port, ffmpeg_sends(program("ffmpeg"), video, "rtp", port):
        refused = open_source(f"rtsp://pilot:wrong@127.0.0.1:{camera.port}/live?key=wrong")
        with watching(refused):
            wait_for(lambda: "401" in refused.problem)
        assert "wrong" not in refused.problem + refused.name

        source = open_source(f"rtsp://pilot:{camera.PASSWORD}@127.0.0.1:{camera.port}/live")
        with watching(source) as frames:
            wait_for(lambda: whole(frames))
            camera.hang_up()
            wait_for(lambda: source.breaks)
            count = len(frames)
            wait_for(lambda: len(whole(frames[count:])) >= 5)
    assert source.name == f"rtsp://127.0.0.1:{camera.port}"
    assert whole(frames)[-1].image.tobytes() in pictures


@pytest.mark.parametrize(("width", "height", "delivered"), [(320, 240, (320, 240)), (1282, 721, (1280, 720))])
def test_a_gstreamer_pipeline_gives_true_colours_and_restarts(program, width, height, delivered):
    program("gst-launch-1.0")
    pattern = "videotestsrc num-buffers=3 pattern=solid-color foreground-color=0xffc83214"
    source = open_source(f"gst:{pattern} ! video/x-raw,format=BGR,width={width},height={height}")
    frames = list(read_frames(source, stop=5))
    assert source.breaks == 1
    for frame in frames:
        assert (frame.width, frame.height) == pytest.approx(delivered, abs=8)
        assert frame.image[100, 100] == pytest.approx([20, 50, 200], abs=4)


def test_a_live_source_knows_the_shape_of_its_pixels(program):
    program("gst-launch-1.0")
    source = open_source("gst:videotestsrc ! video/x-raw,width=64,height=48,pixel-aspect-ratio=4/3")
    assert [frame.width for frame in read_frames(source, stop=1)] == [64]
    assert source.pixel_aspect == pytest.approx(4 / 3)


def test_a_pipeline_that_changes_size_delivers_no_torn_picture(program):
    program("gst-launch-1.0")
    parts = (
        f"videotestsrc pattern=white num-buffers=2 ! video/x-raw,width={side},height={side} ! c." for side in (64, 96)
    )
    frames = list(read_frames(f"gst:concat name=c {' '.join(parts)} c. ! identity", stop=4))
    assert all(frame.image.min() > 250 for frame in frames)


def test_a_mistaken_pipeline_is_an_error_and_reaches_no_shell(program, tmp_path):
    program("gst-launch-1.0")
    with pytest.raises(ClickbaitError, match='no element "nosuchsrc"'):
        next(read_frames("gst:nosuchsrc"))
    with pytest.raises(ClickbaitError, match="pipeline is wrong"):
        next(read_frames(f"gst:videotestsrc ; touch {tmp_path}/touched"))
    assert not list(tmp_path.iterdir())


def test_a_pipeline_that_fails_says_why(program, tmp_path):
    program("gst-launch-1.0")
    source = open_source(f"gst:filesrc location={tmp_path}/gone.mkv ! decodebin")
    with watching(source):
        wait_for(lambda: "not found" in source.problem)


def test_a_missing_camera_is_a_problem_until_it_is_plugged_in():
    source = open_source("/dev/v4l/by-id/not-plugged-in?video_size=1280x720")
    with watching(source):
        wait_for(lambda: "No such file" in source.problem)


def test_stray_datagrams_are_named():
    port = free_port()
    source = open_source(f"udp://127.0.0.1:{port}")
    with watching(source), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stray:
        wait_for(lambda: stray.sendto(b"hello", ("127.0.0.1", port)) and "neither RTP nor MPEG-TS" in source.problem)


def test_a_port_in_use_is_refused_at_once():
    port = free_port()
    with open_source(f"rtp://127.0.0.1:{port}"), pytest.raises(ClickbaitError, match=f"port {port} .* in use"):
        open_source(f"rtp://127.0.0.1:{port}")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("rtp://127.0.0.1", "HOST:PORT"),
        ("udp://127.0.0.1:99999", "HOST:PORT"),
        ("ftp://pilot:s3cret@127.0.0.1/a", "^ftp://127.0.0.1: a stream starts with"),
        ("/dev/video0?size=1", "no option 'size'"),
        ("gst:", "needs a pipeline"),
        ("sim:wind=3", "unknown field `wind`"),
    ],
)
def test_a_bad_spec_is_named(spec, cause):
    with pytest.raises(ClickbaitError, match=cause):
        open_source(spec)
