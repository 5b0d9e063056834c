"""Recorded flights: paging, the overview, the budget, and reading one back."""

import asyncio
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.records import Pose
from groundstation.recordings import Recordings
from groundstation.records import LAST_TIME, Frame, position
from groundstation.store import flights, open_store
from groundstation.store.overview import Overview
from groundstation.store.spans import LENGTHS_S, merged, spans_of
from tests.processes import wait_for
from tests.station.harness import FOUND, FULL_JPEG, HIKER, PREVIEW_JPEG, START_AT

POSITIVES = [*range(40, 50), 170]


@pytest.fixture
def flown(any_station):
    """Twenty seconds at ten frames a second."""
    aircraft = any_station.aircraft()
    for frame in range(200):
        aircraft.preview(present=frame in POSITIVES, score=0.99 if frame == 44 else None)
    any_station.recorded(aircraft)
    return aircraft


def numbers(station, flight_id, **params):
    page = station.get(f"/flights/{flight_id}/frames", **params)
    rest = numbers(station, flight_id, **{**params, "cursor": page["next"]}) if page["next"] else []
    return [frame["frame"] for frame in page["frames"]] + rest


def test_a_flight_pages_both_ways_from_any_time(any_station, flown):
    [flight] = any_station.get("/flights")["flights"]
    assert (flight["id"], flight["vehicle_name"], flight["positives"]) == (flown.flight_id, "Kestrel", 11)
    assert (flight["first_at"], flight["last_at"]) == (START_AT, START_AT + 19.9)
    any_station.tag(f"{flown.flight_id}-45")
    assert numbers(any_station, flown.flight_id, limit=50) == list(range(200))
    assert numbers(any_station, flown.flight_id, limit=4, positives=True) == POSITIVES
    assert numbers(any_station, flown.flight_id, at=START_AT + 19.7) == [197, 198, 199]
    assert numbers(any_station, flown.flight_id, at=START_AT + 0.3, reverse=True, limit=3) == [3, 2, 1, 0]
    frames = any_station.get(f"/flights/{flown.flight_id}/frames", positives=True)["frames"]
    assert [frame["frame"] for frame in frames if frame["kept"]] == [45]
    assert frames[5] == any_station.get(f"/frames/{flown.flight_id}-45")
    assert any_station.http.get("/api/flights/unknown/frames").status_code == 404


def test_the_timeline_and_the_map_fit_what_is_asked_for(any_station, flown):
    def timeline(**params):
        answer = any_station.get(f"/flights/{flown.flight_id}/timeline", **params)
        return answer["bucket_s"], [(each["frames"], each["positives"]) for each in answer["buckets"]]

    assert timeline(buckets=10) == (4, [(40, 0), (40, 10), (40, 0), (40, 0), (40, 1)])
    assert timeline(buckets=10, from_at=START_AT + 3, to_at=START_AT + 5.5) == (1, [(10, 0), (10, 10), (10, 0)])
    assert timeline(buckets=1)[1] == [(200, 11)]
    any_station.tag(f"{flown.flight_id}-44", id="here")
    whole = any_station.get(f"/flights/{flown.flight_id}/timeline")
    assert whole["buckets"][4]["frame_id"] == f"{flown.flight_id}-44"
    assert [(tag["id"], tag["captured_at"]) for tag in whole["tags"]] == [("here", START_AT + 4.4)]

    chart = any_station.get(f"/flights/{flown.flight_id}/map", points=5)
    assert [point["lat"] for point in chart["track"]] == [49 + frame * 1e-5 for frame in (39, 79, 119, 159, 199)]
    assert [(each["score"], each["location"]["lat"]) for each in chart["positives"]] == [
        (0.99, FOUND.lat),
        (0.9, FOUND.lat),
    ]


def test_a_clock_that_jumps_costs_no_detail_and_equal_times_lose_no_frame(any_station):
    aircraft = any_station.aircraft()
    for at in (5.0, 6.0, *[START_AT] * 5):
        aircraft.preview(at=at)
    any_station.recorded(aircraft)
    assert any_station.get(f"/flights/{aircraft.flight_id}/timeline")["bucket_s"] == 1
    assert numbers(any_station, aircraft.flight_id, limit=2) == list(range(7))


def test_the_overview_reads_no_more_of_a_flight_ten_times_as_long(tmp_path, monkeypatch):
    """SQLite counts its own steps. One positive in a long flight is what tempts it to read everything."""
    steps, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.append(1), 10)
        return connection

    async def steps_for(seconds):
        (folder := tmp_path / str(seconds)).mkdir()
        frames = [Frame(str(at), "f", at, at, 1, 1, Pose(49, -123), present=at == 7) for at in range(seconds)]
        async with open_store(folder) as store:
            await store.write(await flights.rows_adding(store, frames), durable=False)
            steps.clear()
            _, positives = await Overview(store, "f", 40).map()
            await Overview(store, "f", 40, from_at=100, to_at=200).timeline()
            assert await flights.frames_page(store, "f", None, 10, positives=True) == [frames[7]]
        assert [mark.frame_id for mark in positives] == ["7"]
        return len(steps)

    monkeypatch.setattr(sqlite3, "connect", counting)
    assert asyncio.run(steps_for(5000)) < 1.5 * asyncio.run(steps_for(500))


def test_flights_page_newest_first_and_a_reconnection_is_the_same_flight(any_station):
    for vehicle_id, flight_id in [("v1", "first"), ("v2", "second"), ("v1", "first"), ("v1", "third")]:
        any_station.aircraft(vehicle_id, flight_id).preview()
    wait_for(lambda: any_station.http.get("/api/flights/third").json().get("frames"))
    page = any_station.get("/flights", limit=2)
    rest = any_station.get("/flights", cursor=page["next"])
    assert [(each["id"], each["frames"]) for each in page["flights"] + rest["flights"]] == [
        ("third", 1),
        ("second", 1),
        ("first", 1),
    ]
    assert [each["id"] for each in any_station.get("/flights", vehicle_id="v2")["flights"]] == ["second"]


def test_the_budget_prunes_the_oldest_previews_and_nothing_else(start, store_url, tmp_path):
    jpeg = PREVIEW_JPEG.ljust(100_000, b"\0")
    for flight_id in ("flight0", "flight1"):  # the budget holds across restarts
        station = start(store_url, preview_budget_mb=1)
        aircraft = station.aircraft(flight_id=flight_id)
        infos = [aircraft.preview(jpeg=jpeg) for _ in range(3)]
        station.tag(infos[0].frame_id)
        aircraft.see(infos[1], id=aircraft.flight_id)
        for _ in range(4):
            aircraft.preview(jpeg=jpeg)
        station.stop()
    with Recordings(tmp_path / "data", store_url) as recordings:
        old, new = (list(recordings.frames(flight_id)) for flight_id in ("flight0", "flight1"))
    assert [each.jpeg for each in old] == [jpeg, FULL_JPEG, None, None, jpeg, jpeg, jpeg]
    assert all(each.jpeg for each in new)
    assert all(each.frame.result for each in old)


def test_a_contact_from_while_the_link_was_down_joins_its_flight(any_station):
    aircraft = any_station.aircraft()
    aircraft.preview()
    early = aircraft.next_preview(present=True)
    aircraft.see(early.info, id="early")  # before its preview
    aircraft.send(early)
    aircraft.see(aircraft.next_preview().info, id="unseen")
    any_station.recorded(aircraft)
    path = f"/flights/{aircraft.flight_id}/frames"
    wait_for(lambda: any_station.get(path)["frames"][1]["result"])
    frames = any_station.get(path, positives=True)["frames"]
    assert [(each["frame"], each["kept"], bool(each["result"])) for each in frames] == [
        (1, True, True),
        (2, True, False),
    ]


def test_a_flight_is_read_back_while_the_station_runs(any_station, flown, store_url, tmp_path):
    for tag_id, frame in [("stands", 3), ("undone", 4), ("refused", 5), ("waiting", 6)]:
        any_station.tag(f"{flown.flight_id}-{frame}", id=tag_id)
    flown.handle(protocol.Teach, target_id="t1", picture=protocol.Picture(flown.info(3), FULL_JPEG))
    flown.handle(protocol.Teach)
    flown.handle(protocol.Teach, error="no")
    any_station.order("undo", tag_id="undone")
    flown.handle(protocol.Undo)
    with Recordings(tmp_path / "data", store_url) as recordings:
        [flight] = recordings.flights()
        [tag] = recordings.tags(flight.id)
        assert [order.type for order in recordings.orders(flight.id)] == ["tag", "tag", "undo"]
        frames = list(recordings.frames(flight.id))
        assert recordings.frame(tag.tag.frame_id) == frames[3]
    assert (flight.frames, tag.tag.id, tag.target_id) == (200, "stands", "t1")
    assert [each.frame.frame for each in frames] == list(range(200))
    assert (frames[3].jpeg, frames[4].jpeg, frames[4].frame.targets) == (FULL_JPEG, PREVIEW_JPEG, [HIKER])


def test_reading_a_folder_without_a_store_creates_nothing(tmp_path):
    with pytest.raises(ClickbaitError, match="not a station's data folder"), Recordings(tmp_path):
        pass
    assert list(tmp_path.iterdir()) == []


TIMES = st.floats(0, LAST_TIME, exclude_max=True)


@given(TIMES, TIMES)
def test_positions_sort_as_times_do(a, b):
    assert position(min(a, b), "x") <= position(max(a, b), "x")


@given(st.lists(st.tuples(st.floats(0, 1e6), st.booleans())), st.integers(0, 20))
def test_totals_do_not_depend_on_how_frames_were_batched(rows, cut):
    frames = [Frame(str(index), "f", index, at, 1, 1, present=present) for index, (at, present) in enumerate(rows)]
    totals = merged([*spans_of(frames[:cut]), *spans_of(frames[cut:])])
    for length_s in LENGTHS_S:
        for span in (each for each in totals if each.length_s == length_s):
            inside = [present for at, present in rows if span.start_at <= at < span.start_at + length_s]
            assert (span.frames, span.positives) == (len(inside), sum(inside))
        assert sum(span.frames for span in totals if span.length_s == length_s) == len(rows)
