"""The daemon as a process, against a scripted station: video out, orders in."""

import struct

import cv2
import numpy as np
from msgspec.structs import replace

from clickbait import protocol
from clickbait.protocol import Preview, Status
from clickbait.records import MAX_TARGETS, Tag
from tests.onboard.harness import Clip
from tests.onboard.scripted import ScriptedStation
from tests.processes import free_port

CLIP = Clip()


def finds_the_ball(preview):
    return any(CLIP.is_on_ball(preview.info.frame, each.x, each.y) for each in preview.result.detections)


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_UNCHANGED)


def test_a_click_is_learned_from_the_frame_that_was_seen_and_tracked_to_the_present(fly, station):
    fly()
    seen = station.next(Preview, lambda each: each.info.frame % 100 < 30)
    now = station.next(Preview, lambda each: each.info.frame >= seen.info.frame + 20)
    assert not CLIP.is_on_ball(now.info.frame, *CLIP.ball(seen.info.frame))
    assert not any(each.result.present or each.heat_png for each in station.all(Preview))

    answer = station.order(station.click(seen))

    assert answer.error is None
    assert answer.picture.info == seen.info
    assert np.abs(decoded(answer.picture.jpeg).astype(int) - CLIP.image(seen.info.frame)).mean() < 10
    first = station.wait(lambda: next((each for each in station.all(Preview) if each.targets), None))
    assert finds_the_ball(first)
    assert decoded(first.heat_png).max() >= 128
    tracked = station.wait(lambda: [each for each in station.all(Preview) if each.targets and each.targets[0].box])[0]
    assert (first.targets[0].tracking, tracked.targets[0].tag_id) == ("following", answer.order_id)
    assert CLIP.is_on_ball(tracked.info.frame, tracked.targets[0].box.x, tracked.targets[0].box.y)
    seen = station.wait(lambda: station.all(protocol.ContactSeen), "a contact")[0]
    assert seen.picture.info.frame_id == seen.contact.frame_id
    assert CLIP.is_on_ball(seen.picture.info.frame, seen.contact.box.x, seen.contact.box.y)


def test_every_kind_of_order_is_carried_out_once(fly, station):
    fly()
    click = station.click(target="ball")
    station.send(click)
    target_id = station.order(click).target_id
    station.send(click)
    assert station.order(protocol.SetSensitivity("sense", 0.7)).error is None
    assert station.order(protocol.RenameTarget("rename", target_id, "<b>red</b>")).error is None
    status = station.status()
    assert [(each.name, each.clicks) for each in status.targets] == [("<b>red</b>", 1)]
    assert (status.sensitivity, status.undoable_tag_ids) == (0.7, [click.id])

    saved = station.order(protocol.SaveTarget("save", target_id)).target_file
    station.order(protocol.DeleteTarget("delete", target_id))
    assert station.status().targets == []
    for piece in protocol.split(protocol.encode(protocol.LoadTargets("load", saved)), piece_bytes=5000):
        station.send(piece)
    station.next(Preview, lambda each: station.answers("load") and finds_the_ball(each))

    second = station.click(target="other")
    station.order(second)
    assert station.order(protocol.Undo("undo", second.id)).error is None
    assert [each.id for each in station.status().targets] == [target_id]


def test_a_bad_order_is_answered_with_its_cause_and_changes_nothing(fly, station):
    fly()
    click = station.click()
    target_id = station.order(click).target_id
    unknown = replace(click.tag, frame_id="unknown")
    info = replace(station.next(Preview).info, frame_id="unknown")
    refusals = {
        "outside the 192x128 frame": protocol.Teach("a", replace(click.tag, x=500.0)),
        "outside": protocol.Teach("b", replace(click.tag, x=float("nan"))),
        "picture of that frame is truncated, damaged": protocol.Teach(
            "c", unknown, protocol.Picture(info, b"not a JPEG")
        ),
        "over the limit": protocol.Teach("d", unknown, protocol.Picture(replace(info, width=10**9), b"")),
        "target file is damaged": protocol.LoadTargets("e", b"PK junk"),
        "no target with the id": protocol.DeleteTarget("f", "nobody"),
        "from 0 to 1": protocol.SetSensitivity("g", 7.0),
        "unknown": protocol.Undo("h", "nothing"),
    }
    for cause, order in refusals.items():
        assert cause in station.order(order).error
    assert [(each.id, each.clicks) for each in station.status().targets] == [(target_id, 1)]


def test_input_past_a_limit_is_refused_within_a_cap_on_memory(fly, station):
    daemon = fly()
    preview = station.next(Preview, lambda each: each.info.frame % 100 < 60)
    station.send(protocol.Hold(preview.info.frame_id))
    clicks = [station.click(preview, target=f"ball {number}") for number in range(MAX_TARGETS + 1)]
    assert [station.order(click).error for click in clicks[:-1]] == [None] * MAX_TARGETS
    info = replace(station.next(Preview).info, frame_id="unknown")
    jpeg = cv2.imencode(".jpg", CLIP.image(0))[1].tobytes()
    size_at = jpeg.index(b"\xff\xc0") + 5
    vast = jpeg[:size_at] + struct.pack(">HH", 30_000, 30_000) + jpeg[size_at + 4 :]
    flood = [protocol.Undo(f"undo {number}", "nothing") for number in range(300)]

    with daemon.memory_capped(more_bytes=500 * 2**20):
        assert f"limit of {MAX_TARGETS} targets" in station.order(clicks[-1]).error
        teach = protocol.Teach(
            "vast", replace(clicks[0].tag, id="vast", frame_id="unknown"), protocol.Picture(info, vast)
        )
        assert "over the limit of 120 megapixels" in station.order(teach).error
        for order in flood:
            station.send(order)
        station.wait(lambda: station.answers(flood[-1].id))
        station.send(protocol.RenameTarget("long", "ball", "x" * protocol.MAX_ORDER_BYTES))
        daemon.says("oversized message: the limit is 128 KiB")
        assert len(station.next(Preview).targets) == MAX_TARGETS


def test_a_frame_that_the_aircraft_no_longer_has_is_fetched_from_the_station(fly, station):
    fly()
    info = replace(station.next(Preview).info, frame_id="yesterday", frame=10)
    other_size = cv2.imencode(".jpg", cv2.resize(CLIP.image(10), None, fx=2, fy=2))[1].tobytes()

    def teach(order_id, picture):
        tag = Tag(order_id, "yesterday", "target", *map(float, CLIP.ball(10)), target=order_id)
        station.send(protocol.Teach(order_id, tag))
        station.wait(lambda: protocol.NeedPicture(order_id) in station.heard)
        assert not station.answers(order_id)
        return protocol.Teach(order_id, tag, picture)

    assert "neither the aircraft nor the station" in station.order(teach("pruned", None)).error
    assert "damaged" in station.order(teach("torn", protocol.Picture(replace(info, damaged=True), other_size))).error
    regretted = teach("regretted", protocol.Picture(info, other_size))
    station.send(protocol.Undo("undo", "regretted"))
    station.order(regretted)
    assert station.wait(lambda: station.answers("undo"))[0].error is None

    assert station.order(teach("kept", protocol.Picture(info, other_size))).error is None
    assert [each.name for each in station.next(Preview, finds_the_ball).targets] == ["kept"]


def test_the_effect_of_a_click_is_shown_without_waiting_for_the_next_frame(fly, station, video):
    def shown_again():
        preview = station.next(Preview, lambda each: each.info.frame % 100 < 60 and "." not in each.info.frame_id)
        station.order(station.click(preview))
        station.next(Preview)
        return [each for each in station.all(Preview) if each.info.frame == preview.info.frame][1:]

    fly(source=video(200, fps=1))
    again = station.wait(shown_again, "a click that is learned within the second")[0]
    assert finds_the_ball(again)
    assert station.order(station.click(again)).error is None


def test_a_frozen_frame_comes_sharp(fly, station):
    fly(onboard="preview_width_px = 160")
    preview = station.next(Preview)
    station.send(protocol.Hold("unknown"))
    station.send(protocol.Hold(preview.info.frame_id))
    still = station.wait(lambda: station.all(protocol.Still))[0].picture
    assert decoded(preview.jpeg).shape[1] == 160
    assert (still.info, decoded(still.jpeg).shape) == (preview.info, (128, 192, 3))


def test_orders_are_handled_while_no_video_arrives(fly, station):
    fly(source=f"udp://127.0.0.1:{free_port()}")
    station.next(Status, lambda status: status.problems)
    info = protocol.FrameInfo("photo", "photos", 0, 0.0, CLIP.width, CLIP.height)
    photo = protocol.Picture(info, cv2.imencode(".jpg", CLIP.image(0))[1].tobytes())
    tag = Tag("before-take-off", "photo", "target", *map(float, CLIP.ball(0)))
    assert station.order(protocol.Teach(tag.id, tag, photo)).error is None
    status = station.status()
    assert (len(status.targets), status.frames_per_s) == (1, 0)


def test_unpaced_searches_every_frame_and_ends_only_when_the_station_has_the_last(fly, video):
    port = free_port()
    daemon = fly("--unpaced", source=video(150), url=f"ws://127.0.0.1:{port}", linked=False)
    daemon.says("The video has ended. Waiting for the station")
    with ScriptedStation(port) as late:
        daemon.ends()
    assert [each.result.frame for each in late.all(Preview)] == [149]
    assert (daemon.summary["frames"], daemon.summary["dropped"]) == (150, 0)


def test_a_file_plays_at_its_own_rate_and_frame_ids_are_never_used_again(fly, station, video):
    for _ in range(2):
        assert fly(source=video(15)).ends().summary["seconds"] > 0.3
    ids = [each.info.frame_id for each in station.all(Preview)]
    first, second = station.all(protocol.Hello)
    assert len(set(ids)) == len(ids) >= 2
    assert first.vehicle_id == second.vehicle_id
    assert first.flight_id != second.flight_id
