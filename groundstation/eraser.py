"""Deletes recorded flights. Orders stay, since the aircraft still knows what they taught and can still undo it."""

import asyncio

from groundstation.contacts import Contacts
from groundstation.errors import ConflictError
from groundstation.fleet import Fleet
from groundstation.hub import Hub
from groundstation.orders import Orders
from groundstation.records import Flight, Frame, Images
from groundstation.store import Store
from groundstation.store.database import Delete, Table
from groundstation.store.tables import FLIGHTS, FRAMES, KEPT_FRAMES, KEPT_IMAGES, PREVIEWS, SPANS

_BATCH_ROWS = 500  # a tag's commit waits behind one batch at most


class Eraser:
    def __init__(self, store: Store, hub: Hub, fleet: Fleet, orders: Orders, contacts: Contacts) -> None:
        self._store = store
        self._hub = hub
        self._fleet = fleet
        self._orders = orders
        self._contacts = contacts
        self._deleting = asyncio.Lock()

    async def delete(self, flight_id: str, force: bool) -> None:
        """The flight's own row goes last, so a deletion that a crash cut short can be asked for again."""
        async with self._deleting:
            flight = await self._store.require(FLIGHTS, flight_id, "flight")
            self._refuse_if_linked(flight)
            if not force:
                await self._refuse_if_in_doubt(flight)
            await self._fleet.forget(flight.id)
            while spans := await self._store.find(SPANS, limit=_BATCH_ROWS, flight_id=flight.id):
                await self._store.write([Delete(SPANS, {"key": [span.key for span in spans]})], durable=False)
            await self._delete_frames(flight, FRAMES, PREVIEWS)
            await self._contacts.delete_of(flight.id)
            await self._delete_frames(flight, KEPT_FRAMES, KEPT_IMAGES)
            await self._store.write([Delete(FLIGHTS, {"id": flight.id})])
            self._hub.resync()
            await self._store.shrink()

    def _refuse_if_linked(self, flight: Flight) -> None:
        if any(each.line and each.vehicle.flight_id == flight.id for each in self._fleet.all()):
            raise ConflictError(f"{flight.vehicle_name} is still on this flight, so it cannot be deleted")

    async def _refuse_if_in_doubt(self, flight: Flight) -> None:
        # To the station, an aircraft behind a hill looks just like one that has been switched off.
        if any(each.vehicle.flight_id == flight.id for each in self._fleet.all()):
            raise ConflictError(f"this is the latest flight of {flight.vehicle_name}, which may only be out of range")
        waiting = await self._orders.waiting(flight.vehicle_id)
        if any(order.type == "tag" and order.flight_id == flight.id for order in waiting):
            raise ConflictError(f"{flight.vehicle_name} has yet to learn clicks that need this flight's pictures")

    async def _delete_frames(self, flight: Flight, frames: Table[Frame], images: Table[Images]) -> None:
        while True:
            batch = await self._store.find(frames, "position", limit=_BATCH_ROWS, flight_id=flight.id)
            self._refuse_if_linked(flight)  # it may have come back into range
            if not batch:
                return
            where = {"frame_id": [frame.frame_id for frame in batch]}
            # Images are found only through their frames, so they must be gone for good first.
            await self._store.write([Delete(images, where)])
            await self._store.write([Delete(frames, where)], durable=False)
