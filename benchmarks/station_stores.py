"""A store with one flight of any length, written by the station's own code."""

import asyncio
import random
from pathlib import Path

from clickbait.records import Detection, Point, Pose, Result
from groundstation.records import Flight, Frame, Images, Order, StoredContact, Vehicle
from groundstation.store import Store, flights, open_store, tables
from groundstation.store.database import Put
from tests.station.harness import FOUND, FULL_JPEG, HEAT_PNG, HIKER, START_AT, contact

FRAMES_PER_S = 10
CONTACTS = TAGS = 200
_BATCH_FRAMES = 5000


def fill(folder: Path, store_url: str | None, frames: int) -> None:
    """The flight "f" of the vehicle "v1". One frame in fifty is positive, and 200 have a contact and a tag."""

    async def write() -> None:
        async with open_store(folder, store_url) as store:
            await store.write([Put(tables.VEHICLES, Vehicle("v1", "Kestrel", "f", "sim", "instant", "tiny", "cpu"))])
            await add_flight(store, "f", frames)
            for index in range(CONTACTS):
                frame = _frame("f", index)
                seen = contact(frame.frame_id, f"c{index}", seen_at=frame.captured_at)
                done = {"number": index + 1, "flight_id": "f", "applied": True, "frame_id": frame.frame_id}
                rows = [
                    Put(tables.KEPT_IMAGES, Images(frame.frame_id, FULL_JPEG, HEAT_PNG)),
                    Put(tables.KEPT_FRAMES, frame),
                    Put(tables.CONTACTS, StoredContact.of(seen, vehicle_id="v1", flight_id="f")),
                    Put(tables.ORDERS, Order(f"t{index}", "v1", "tag", kind="target", x=100, y=200, **done)),
                ]
                await store.write(rows, durable=False)

    asyncio.run(write())


def add_short_flights(folder: Path, store_url: str | None, ids: list[str], frames: int) -> None:
    async def write() -> None:
        async with open_store(folder, store_url) as store:
            for flight_id in ids:
                await add_flight(store, flight_id, frames)

    asyncio.run(write())


async def add_flight(store: Store, flight_id: str, frames: int) -> None:
    await store.write([Put(tables.FLIGHTS, Flight(flight_id, "v1", "Kestrel", "sim", "instant", "tiny", START_AT))])
    for first in range(0, frames, _BATCH_FRAMES):
        batch = [_frame(flight_id, index) for index in range(first, min(first + _BATCH_FRAMES, frames))]
        await store.write(await flights.rows_adding(store, batch), durable=False)


def _frame(flight_id: str, index: int) -> Frame:
    found = [Detection(100, 200, 30, 40, 0.9, "hiker", "t1")] * (index % 50 == 0)
    result = Result(index, bool(found), random.random(), Point(100, 200), found)
    where = (START_AT + index / FRAMES_PER_S, 1280, 720, Pose(49 + index * 1e-7, -123.0, 50.0, 90.0))
    seen = {"present": result.present, "result": result, "targets": [HIKER], "locations": [FOUND] * len(found)}
    return Frame(f"{flight_id}-{index}", flight_id, index, *where, vehicle_id="v1", **seen)
