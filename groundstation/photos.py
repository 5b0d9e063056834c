"""Photos to teach from. Each is a kept frame of no vehicle, so any aircraft takes tags on it."""

import asyncio
import time
import uuid

from msgspec.structs import replace

from groundstation import pictures
from groundstation.errors import ConflictError, NotFoundError
from groundstation.fleet import Fleet
from groundstation.orders import Orders
from groundstation.records import Frame, Images, Shot
from groundstation.store import Store, flights
from groundstation.store.database import Delete, Put
from groundstation.store.tables import KEPT_FRAMES, KEPT_IMAGES

_FLIGHT_ID, _DELETED_FLIGHT_ID = "photos", "deleted-photos"


class Photos:
    def __init__(self, store: Store, fleet: Fleet, orders: Orders) -> None:
        self._store = store
        self._fleet = fleet
        self._orders = orders
        self._decoding = asyncio.Lock()  # the largest photo takes most of a gigabyte

    async def add(self, data: bytes) -> Frame:
        async with self._decoding:
            jpeg, width, height = await asyncio.to_thread(pictures.upright_photo, data)
        frame = Frame(f"photo-{uuid.uuid4().hex}", _FLIGHT_ID, 0, time.time(), width, height, kept=True)
        await self._store.write(flights.rows_keeping(Shot(frame, Images(frame.frame_id, jpeg)), overwrite=False))
        return frame

    async def page(self, cursor: str | None, limit: int) -> list[Frame]:
        """Newest first."""
        return await self._store.page(KEPT_FRAMES, cursor, limit, reverse=True, flight_id=_FLIGHT_ID)

    async def delete(self, frame_id: str, force: bool) -> None:
        """Only its size and date stay, because the tags on it still name it."""
        frame = await self._store.get(KEPT_FRAMES, frame_id)
        if frame is None or frame.flight_id != _FLIGHT_ID:
            raise NotFoundError(f"there is no photo with the id {frame_id!r}")
        for aircraft in () if force else self._fleet.all():
            if any(order.frame_id == frame_id for order in await self._orders.waiting(aircraft.id)):
                raise ConflictError(f"{aircraft.vehicle.name} has yet to learn clicks that need this photo")
        unlisted = replace(frame, flight_id=_DELETED_FLIGHT_ID)
        # The picture goes first, so a deletion that a crash cut short leaves the photo listed.
        await self._store.write([Delete(KEPT_IMAGES, {"frame_id": frame_id}), Put(KEPT_FRAMES, unlisted)])
        await self._store.shrink()
