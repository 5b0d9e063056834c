"""Recent frames, the inbox and previews."""

import cv2
import numpy as np

from clickbait import protocol
from clickbait.frames import Frame
from clickbait.onboard.inbox import Delivery, Inbox
from clickbait.onboard.pictures import Shot
from clickbait.onboard.previews import PreviewMaker, Searched
from clickbait.onboard.recent import RecentFrames
from clickbait.records import Point, Result
from clickbait.session import Outcome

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
    recent = RecentFrames(20 * FRAME_BYTES)
    play(recent, range(41))
    assert recent.recall("4") is None
    recalled = recent.recall("3")
    assert (recalled.frame.image == 3).all()
    assert [frame.index for frame in recalled.later] == [*range(6, 40, 3), 40]
    assert recent.recall("40").later == []


def test_catching_up_takes_no_more_memory_than_the_frames_themselves():
    recent = RecentFrames(8 * FRAME_BYTES)
    play(recent, range(61))
    assert [frame.index for frame in recent.recall("0").later] == [9, 21, 30, 39, 51, 60]


def test_only_a_held_frame_is_kept_for_long_and_no_track_starts_from_it():
    recent = RecentFrames(100 * FRAME_BYTES)
    play(recent, range(10))
    assert recent.hold("6").info.frame == 6
    play(recent, range(10, 2000))
    assert recent.recall("9") is None
    assert (recent.recall("6").frame.index, recent.recall("6").later) == (6, None)
    for serial in range(1990, 1999):
        recent.hold(str(serial))
    assert recent.recall("6") is None


def test_no_track_is_carried_across_a_break():
    recent = RecentFrames(100 * FRAME_BYTES)
    play(recent, range(5))
    play(recent, range(5, 10), take=1)
    assert recent.recall("4").later is None
    assert recent.recall("5").later[-1].index == 9


def test_orders_go_first_and_only_the_newest_frame_waits():
    inbox, order = Inbox(), Delivery(protocol.Undo("undo", "tag"))
    for serial in range(3):
        inbox.replace_shot(shot(serial))
        inbox.put_order(order)
    assert inbox.take(0) == order
    assert (inbox.take(0).serial, inbox.dropped_frames, inbox.idle) == (2, 2, False)
    assert (inbox.take(0), inbox.idle) == (None, True)


def test_a_preview_fits_its_budget_and_keeps_a_small_targets_heat():
    image = cv2.resize(np.random.default_rng(0).integers(0, 256, (90, 160, 3), np.uint8), (1280, 720))
    heat = np.full((270, 480), 0.499, np.float32)
    heat[131, 77] = 0.5
    searched = Searched(shot(0, image=image), Outcome(Result(0, False, 0, Point(0, 0), []), heat), [], [], None)
    maker = PreviewMaker(1280)

    small, picture = maker.make(searched, 15_000)

    grey = cv2.imdecode(np.frombuffer(small.heat_png, np.uint8), cv2.IMREAD_UNCHANGED)
    assert 5_000 < len(small.jpeg) + len(small.heat_png) <= 1.25 * 15_000
    assert (picture, grey.min(), grey.max()) == (None, 127, 128)
    assert np.allclose((np.argwhere(grey == 128).mean(axis=0) + 0.5) / grey.shape, (131 / 270, 77 / 480), atol=0.02)
    assert [maker.make(searched, 10**6)[1] for _ in range(3)][-1].info == small.info
