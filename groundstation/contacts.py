"""Contacts: the aircraft's sightings, and the operator's verdict, which goes back to the aircraft as a tag."""

import asyncio
import uuid
from typing import Any

from msgspec.structs import asdict, replace

from clickbait.protocol import ContactSeen
from clickbait.records import TagKind
from groundstation.archive import Archive
from groundstation.coordinates import coordinates
from groundstation.errors import NotFoundError
from groundstation.fleet import Aircraft, Fleet
from groundstation.hub import Hub
from groundstation.orders import Orders
from groundstation.records import Order, StoredContact, Verdict
from groundstation.store import Store
from groundstation.store.database import Delete, Put
from groundstation.store.tables import CONTACTS, ORDERS

_TAUGHT_AS: dict[Verdict, TagKind] = {"confirmed": "target", "dismissed": "not"}


def view(contact: StoredContact) -> dict[str, Any]:
    where = contact.location
    return {**asdict(contact), "coordinates": coordinates(where.lat, where.lon) if where else None}


class Contacts:
    def __init__(self, store: Store, hub: Hub, fleet: Fleet, archive: Archive, orders: Orders) -> None:
        self._store = store
        self._hub = hub
        self._fleet = fleet
        self._archive = archive
        self._orders = orders
        self._changing = asyncio.Lock()

    async def get(self, contact_id: str) -> StoredContact:
        return await self._store.require(CONTACTS, contact_id, "contact")

    async def hear(self, aircraft: Aircraft, seen: ContactSeen) -> None:
        """Store a sighting durably. Revisions may come twice and in any order."""
        contact = seen.contact
        if seen.picture:
            self._fleet.note_flight(aircraft, seen.picture.info.flight_id, contact.first_seen_at)
            await self._archive.keep_picture(seen.picture, aircraft.id, present=True)
        async with self._changing:
            known = await self._store.get(CONTACTS, contact.id)
            if known is None:
                own = StoredContact.of(contact, vehicle_id=aircraft.id, flight_id=aircraft.vehicle.flight_id)
            else:
                own = replace(known, **asdict(contact)) if contact.revision > known.revision else known
            if seen.picture and (known is None or seen.picture.info.frame_id == own.frame_id):
                own = replace(own, flight_id=seen.picture.info.flight_id)
            if own != known:
                await self._put(own)

    async def judge(self, contact_id: str, verdict: Verdict | None = None, note: str | None = None) -> StoredContact:
        async with self._changing:
            contact = await self.get(contact_id)
            if verdict is not None:
                await self._teach(contact, verdict)
            contact = replace(contact, verdict=verdict or contact.verdict, note=contact.note if note is None else note)
            await self._put(contact)
        return contact

    async def reopen_for(self, undo: Order) -> None:
        """An undone verdict is no verdict."""
        tag = await self._orders.get(undo.vehicle_id, undo.tag_id or "")
        if tag and tag.contact_id:
            async with self._changing:
                contact = await self._store.get(CONTACTS, tag.contact_id)  # its flight may have been deleted
                if contact and tag.kind == _TAUGHT_AS.get(contact.verdict) and not await self._standing_tags(contact):
                    await self._put(replace(contact, verdict="open"))

    async def delete_of(self, flight_id: str) -> None:
        async with self._changing:
            await self._store.write([Delete(CONTACTS, {"flight_id": flight_id})])

    async def _teach(self, contact: StoredContact, verdict: Verdict) -> None:
        """Leave the aircraft with one tag that says this, or none.

        It goes by the stored orders and not by the last verdict, so a call that a crash cut short can be made again.
        """
        aircraft = self._fleet.get(contact.vehicle_id)
        kind = _TAUGHT_AS.get(verdict)
        standing = await self._standing_tags(contact)
        # The new tag goes first: a target whose last tag is undone is deleted.
        if kind and all(tag.kind != kind for tag in standing) and await self._has_target(aircraft, contact.target_id):
            await self._tag(contact, kind)
        for tag in standing:
            if tag.kind != kind:
                await self._orders.place(Order(uuid.uuid4().hex, aircraft.id, "undo", tag_id=tag.id))

    async def _tag(self, contact: StoredContact, kind: TagKind) -> None:
        frame = await self._archive.frame(contact.frame_id)
        if frame is None:
            raise NotFoundError("the contact's picture has not arrived yet; try again in a moment")
        box = contact.box
        tag = Order(
            uuid.uuid4().hex,
            contact.vehicle_id,
            "tag",
            frame_id=contact.frame_id,
            kind=kind,
            # A detection at the edge may reach beyond the frame, which a tag may not.
            x=min(max(box.x, 0.0), frame.width - 1.0),
            y=min(max(box.y, 0.0), frame.height - 1.0),
            w=min(max(box.w, 1.0), float(frame.width)),
            h=min(max(box.h, 1.0), float(frame.height)),
            target=contact.target_id,
            contact_id=contact.id,
        )
        await self._orders.place(tag)

    async def _standing_tags(self, contact: StoredContact) -> list[Order]:
        undoing = {order.tag_id for order in await self._orders.waiting(contact.vehicle_id)}
        tags = await self._store.find(ORDERS, "number", contact_id=contact.id)
        return [tag for tag in tags if not tag.undone and tag.error is None and tag.id not in undoing]

    async def _has_target(self, aircraft: Aircraft, target_id: str) -> bool:
        """A tag for a target that is gone would start a new one, named after the id."""
        waiting = await self._orders.waiting(aircraft.id)
        if any(order.type == "delete" and order.target_id == target_id for order in waiting):
            return False
        return aircraft.vehicle.status is None or aircraft.target_name(target_id) is not None

    async def _put(self, contact: StoredContact) -> None:
        await self._store.write([Put(CONTACTS, contact)])
        self._hub.publish("contact", contact.id, {"contact": view(contact)})
