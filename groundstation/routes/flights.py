"""Recorded flights: their frames, timeline and map."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from groundstation.records import LAST_TIME, position
from groundstation.routes import Limit, TheStation, json, next_cursor
from groundstation.store import flights
from groundstation.store.overview import Overview
from groundstation.store.tables import FLIGHTS, ORDERS

router = APIRouter(prefix="/flights")

Time = Annotated[float | None, Query(ge=0, lt=LAST_TIME)]
Most = Annotated[int, Query(ge=1, le=10_000)]

_AFTER_EVERY_ID = "\x7f"


@router.get("")
async def list_flights(
    station: TheStation, vehicle_id: str | None = None, cursor: str | None = None, limit: Limit = 100
) -> Response:
    rows = await station.store.page(FLIGHTS, cursor, limit + 1, reverse=True, vehicle_id=vehicle_id)
    return json({"flights": await flights.with_totals(station.store, rows[:limit]), "next": next_cursor(rows, limit)})


@router.get("/{flight_id}")
async def get_flight(station: TheStation, flight_id: str) -> Response:
    flight = await station.store.require(FLIGHTS, flight_id, "flight")
    return json((await flights.with_totals(station.store, [flight]))[0])


@router.delete("/{flight_id}", status_code=204)
async def delete_flight(station: TheStation, flight_id: str, force: bool = False) -> Response:
    await station.eraser.delete(flight_id, force)
    return Response(status_code=204)


@router.get("/{flight_id}/frames")
async def list_frames(
    station: TheStation,
    flight_id: str,
    positives: bool = False,
    at: Time = None,
    reverse: bool = False,
    cursor: str | None = None,
    limit: Limit = 100,
) -> Response:
    await station.store.require(FLIGHTS, flight_id, "flight")
    if cursor is None and at is not None:
        cursor = position(at, _AFTER_EVERY_ID if reverse else "")  # either way, a frame at that very time is included
    rows = await flights.frames_page(station.store, flight_id, cursor, limit + 1, reverse, positives)
    return json({"frames": rows[:limit], "next": next_cursor(rows, limit)})


@router.get("/{flight_id}/timeline")
async def get_timeline(
    station: TheStation, flight_id: str, buckets: Most = 400, from_at: Time = None, to_at: Time = None
) -> Response:
    await station.store.require(FLIGHTS, flight_id, "flight")
    spans = await Overview(station.store, flight_id, buckets, from_at, to_at).timeline()
    rows = [
        {
            "start_at": span.start_at,
            "frames": span.frames,
            "positives": span.positives,
            "score": span.best.score,
            "frame_id": span.best.frame_id,
        }
        for span in spans
    ]
    tags = await station.store.find(ORDERS, "number", flight_id=flight_id, type="tag")
    return json({"bucket_s": spans[0].length_s if spans else 1, "buckets": rows, "tags": tags})


@router.get("/{flight_id}/map")
async def get_map(
    station: TheStation, flight_id: str, points: Most = 2000, from_at: Time = None, to_at: Time = None
) -> Response:
    await station.store.require(FLIGHTS, flight_id, "flight")
    track, positives = await Overview(station.store, flight_id, points, from_at, to_at).map()
    return json({"track": track, "positives": positives})
