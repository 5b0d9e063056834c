"""Recent frames, the inbox and previews."""

import threading

import cv2
import numpy as np

from clickbait import protocol
from clickbait.frames import Frame
from clickbait.onboard.arrivals import Arrivals
from clickbait.onboard.inbox import MAX_ORDERS, Delivery, Inbox
from clickbait.onboard.pictures import Shot
from clickbait.onboard.previews import PreviewMaker, Searched
from clickbait.onboard.recent import RecentFrames
from clickbait.records import Point, Result, Tag
from clickbait.session import Outcome
from clickbait.settings.camera import CameraSettings
from tests.processes import PATIENCE_S, wait_for

FRAME_BYTES = 64 * 64 * 3


def shot(serial, take=0, image=None):
    image = np.full((64, 64, 3), serial % 256, np.uint8) if image is None else image
    info = protocol.FrameInfo(str(serial), "flight", serial, 0.0, image.shape[1], image.shape[0])
    return Shot(Frame(serial, image, serial / 30), info, serial, take, 0.0)


def play(recent, serials, take=0):
    """Every third frame is shown."""
    for serial in serials:
        recent.add(shot(serial, take))
        if serial % 3 == 0:
            recent.add_shown(shot(serial, take), shot(serial).picture())


def test_a_shown_frame_outlasts_the_decoded_ones_and_the_tracker_is_led_to_the_present():
    recent = RecentFrames(24 * FRAME_BYTES)
    play(recent, range(41))
    assert recent.find("4") is None
    assert (recent.find("3").frame().image == 3).all()
    assert [frame.index for frame in recent.since(recent.find("3"))] == [*range(6, 40, 3), 40]
    assert list(recent.since(recent.find("40"))) == []


def test_catching_up_takes_fewer_steps_through_large_frames(monkeypatch):
    monkeypatch.setattr("clickbait.onboard.recent._CATCH_UP_PIXELS", 6 * 64 * 64)
    recent = RecentFrames(12 * FRAME_BYTES)
    play(recent, range(61))
    assert [frame.index for frame in recent.since(recent.find("0"))] == [9, 21, 30, 39, 51, 60]


def test_only_a_held_frame_is_kept_for_long_and_no_track_starts_from_it():
    recent = RecentFrames(100 * FRAME_BYTES)
    play(recent, range(10))
    assert recent.hold("6").info.frame == 6
    play(recent, range(10, 2000))
    assert recent.find("9") is None
    assert (recent.find("6").frame().index, recent.since(recent.find("6"))) == (6, None)
    for serial in range(1990, 1999):
        recent.hold(str(serial))
    assert recent.find("6") is None


def test_no_track_is_carried_across_a_break():
    recent = RecentFrames(100 * FRAME_BYTES)
    play(recent, range(5))
    play(recent, range(5, 10), take=1)
    assert recent.since(recent.find("4")) is None
    assert list(recent.since(recent.find("5")))[-1].index == 9


def test_orders_go_first_and_only_the_newest_frame_waits():
    inbox, order = Inbox(), Delivery(protocol.Undo("undo", "tag"))
    for serial in range(3):
        inbox.put_shot(shot(serial))
        inbox.put_order(order)
    prepared = []
    inbox.prepare_next(prepared.append)
    assert [frame.index for frame in prepared] == [2]
    assert inbox.take(0) == order
    assert (inbox.take(0).serial, inbox.dropped_frames, inbox.idle) == (2, 2, False)
    assert (inbox.take(0), inbox.idle) == (None, True)


def test_a_large_frame_is_not_prepared_while_another_is_searched():
    inbox, large = Inbox(), np.zeros((2160, 3840, 3), np.uint8)
    inbox.put_shot(shot(0, image=large))
    inbox.prepare_next(lambda frame: None)
    assert inbox.take(0).serial == 0
    preparer = threading.Thread(target=inbox.prepare_next, args=[lambda frame: None], daemon=True)
    preparer.start()
    for serial in (1, 2):
        inbox.put_shot(shot(serial, image=large))
        preparer.join(0.05)
    assert (inbox.take(PATIENCE_S).serial, inbox.dropped_frames) == (2, 1)


def test_a_flood_of_orders_does_not_stop_the_search():
    inbox, order = Inbox(), Delivery(protocol.Undo("undo", "tag"))
    inbox.put_shot(shot(0))
    inbox.prepare_next(lambda frame: None)
    assert wait_for(lambda: inbox.put_order(order) or isinstance(inbox.take(0), Shot), "a frame's turn")
    assert inbox.take(0) == order


def test_a_frame_can_be_clicked_while_its_jpeg_is_being_made():
    recent = RecentFrames(FRAME_BYTES)
    recent.begin_showing(shot(0))
    play(recent, [1, 2])
    assert (recent.find("0").serial, recent.find("1")) == (0, None)


def test_orders_keep_their_order_behind_a_missing_picture_and_beyond_the_limit():
    inbox = Inbox()
    arrivals = Arrivals(inbox, RecentFrames(FRAME_BYTES))
    teach = protocol.Teach("tag", Tag("tag", "gone", "present"))
    rest = [protocol.Undo(str(number), "tag") for number in range(MAX_ORDERS + 10)]
    assert arrivals.add(teach)
    assert not any(map(arrivals.add, rest))
    assert inbox.take(0) is None

    assert not arrivals.add(teach)

    assert not arrivals.wants_the_rest
    assert [each.order for each in iter(lambda: inbox.take(0), None)] == [teach, *rest][:MAX_ORDERS]
    assert arrivals.wants_the_rest


def test_a_preview_fits_its_budget_and_keeps_a_small_targets_heat():
    image = cv2.resize(np.random.default_rng(0).integers(0, 256, (90, 160, 3), np.uint8), (1280, 720))
    heat = np.full((270, 480), 0.499, np.float32)
    heat[131, 77] = 0.5
    searched = Searched(shot(0, image=image), Outcome(Result(0, False, 0, Point(0, 0), []), heat), [])
    maker = PreviewMaker(1280, CameraSettings())

    small, picture = maker.make(searched, 15_000)

    grey = cv2.imdecode(np.frombuffer(small.heat_png, np.uint8), cv2.IMREAD_UNCHANGED)
    assert 5_000 < len(small.jpeg) + len(small.heat_png) <= 1.25 * 15_000
    assert (picture, grey.min(), grey.max()) == (None, 127, 128)
    assert np.allclose((np.argwhere(grey == 128).mean(axis=0) + 0.5) / grey.shape, (131 / 270, 77 / 480), atol=0.02)
    assert [maker.make(searched, 10**6)[1] for _ in range(3)][-1].info == small.info
