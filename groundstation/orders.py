"""Tags and other orders: stored first, sent until the aircraft answers, and marked applied once."""

import hashlib
import time
from collections.abc import Sequence

from msgspec.structs import replace

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.records import DEFAULT_TARGET_NAME, check_target_name
from groundstation import limits
from groundstation.archive import Archive
from groundstation.errors import ConflictError, NotFoundError, TooManyError
from groundstation.fleet import Aircraft, Backlog, Fleet, set_aside_in
from groundstation.hub import Hub
from groundstation.library import Library
from groundstation.recorder import Recorder
from groundstation.records import Order, SavedTarget, order_key
from groundstation.store import Store
from groundstation.store.database import Change, Put
from groundstation.store.tables import ORDERS

# What the caller says in an order of each type. A retry must say the same.
_CONTENT = {
    "tag": ("frame_id", "kind", "x", "y", "w", "h", "target"),
    "undo": ("tag_id",),
    "insist": ("tag_id",),
    "answer": ("question_id", "is_target"),
    "restore": ("target_id", "change"),
    "sensitivity": ("sensitivity",),
    "rename": ("target_id", "name"),
    "delete": ("target_id",),
    "save": ("target_id", "send_to"),
    "load": ("saved_id",),
}


class Orders:
    def __init__(
        self, store: Store, hub: Hub, fleet: Fleet, archive: Archive, library: Library, recorder: Recorder
    ) -> None:
        self._store = store
        self._hub = hub
        self._fleet = fleet
        self._archive = archive
        self._library = library
        self._recorder = recorder

    async def get(self, vehicle_id: str, order_id: str) -> Order | None:
        backlog = self._fleet.get(vehicle_id).backlog
        waiting = backlog.waiting.get(order_id) if backlog else None
        return waiting or await self._store.get(ORDERS, order_key(vehicle_id, order_id))

    async def waiting(self, vehicle_id: str) -> list[Order]:
        """Oldest first."""
        aircraft = self._fleet.get(vehicle_id)
        if (backlog := aircraft.backlog) is None:
            async with aircraft.ordering:
                backlog = await self._backlog(aircraft)
        return list(backlog.waiting.values())

    async def place(self, order: Order) -> tuple[Order, bool]:
        """Store an order durably. Returns it as stored, and whether it is new."""
        aircraft = self._fleet.get(order.vehicle_id)
        if order.frame_id:
            self._archive.hold(order.frame_id)  # if the store fails now, the retry must still find the frame
        if order.type == "load":
            async with self._library.changing:
                return await self._place(aircraft, order)
        return await self._place(aircraft, order)

    async def hear_handled(self, aircraft: Aircraft, handled: protocol.Handled) -> None:
        """Store the aircraft's answer durably. The first one stands."""
        order = await self.get(aircraft.id, handled.order_id)
        if handled.picture and (order is None or order.frame_id == handled.picture.info.frame_id):
            await self._archive.keep_picture(handled.picture, aircraft.id)
        if order is None or order.applied:
            return
        answer = {"applied": True, "error": handled.error, "target_id": handled.target_id or order.target_id}
        if order.type == "save" and handled.target_file:
            answer["saved_id"] = await self._shelve(aircraft, order, handled.target_file)
        async with aircraft.ordering:
            # Read again, since an undo's answer may have overtaken its tag's.
            answered = replace(await self.get(aircraft.id, order.id) or order, **answer)
            await self._commit(aircraft, [*await self._affected_tags(order, handled), answered])

    async def hear_review(self, aircraft: Aircraft, status: protocol.Status) -> None:
        """Mark the clicks that the aircraft has set aside, and unmark those that it has since taken."""
        listed = set_aside_in(status)
        if listed == aircraft.set_aside_ids:
            return
        target_ids = {target.id for target in status.targets}
        async with aircraft.ordering:
            tags = [await self.get(aircraft.id, tag_id) for tag_id in sorted(listed ^ aircraft.set_aside_ids)]
            # Deleting a target takes its clicks off the list, and makes them no better.
            changed = [tag for tag in tags if tag and (tag.id in listed or tag.target_id in target_ids)]
            await self._commit(aircraft, [replace(tag, set_aside=tag.id in listed) for tag in changed])
            aircraft.set_aside_ids = listed

    async def _affected_tags(self, order: Order, handled: protocol.Handled) -> list[Order]:
        """The tags and answers that this order took out of the model or brought back, marked so."""
        undone = dict.fromkeys(handled.reinstated_tag_ids, False) | dict.fromkeys(handled.withdrawn_tag_ids, True)
        if order.type == "undo" and handled.error is None:
            undone[order.tag_id or ""] = True
        tags = [await self.get(order.vehicle_id, tag_id) for tag_id in undone]
        return [replace(tag, undone=undone[tag.id]) for tag in tags if tag and tag.type in ("tag", "answer")]

    async def _place(self, aircraft: Aircraft, order: Order) -> tuple[Order, bool]:
        async with aircraft.ordering:
            earlier = await self.get(aircraft.id, order.id)
            if earlier is None:
                order, changes = await self._checked(aircraft, order)
                order = replace(order, number=await self._next_number(aircraft), created_at=time.time())
                await self._commit(aircraft, [order], changes)
            elif any(getattr(earlier, name) != getattr(order, name) for name in ("type", *_CONTENT[order.type])):
                raise ConflictError(f"the id {order.id!r} was already used for a different {earlier.type}")
        if aircraft.line:
            aircraft.line.look_for_orders()
        return earlier or order, earlier is None

    async def _checked(self, aircraft: Aircraft, order: Order) -> tuple[Order, Sequence[Change]]:
        """The order filled in, and what must be stored with it. Raises for one that cannot succeed."""
        order = replace(order, flight_id=aircraft.vehicle.flight_id)
        match order.type:
            case "tag":
                shot = await self._archive.shot(order.tag.frame_id)
                frame = shot.frame
                if frame.vehicle_id not in (None, aircraft.id):
                    raise NotFoundError(f"the frame {frame.frame_id!r} is another vehicle's")
                order.tag.check(frame.width, frame.height)
                if frame.vehicle_id:
                    order = replace(order, flight_id=frame.flight_id, captured_at=frame.captured_at)
                return order, self._archive.keeping(shot)
            case "undo":
                tag = await self.get(aircraft.id, order.tag_id or "")
                # A loaded target brings tags that this station never saw.
                onboard = aircraft.vehicle.status.undoable_tag_ids if aircraft.vehicle.status else []
                if not (tag and tag.type == "tag") and order.tag_id not in onboard:
                    raise NotFoundError(f"there is no tag with the id {order.tag_id!r}")
            case "rename":
                check_target_name(order.name or "")
            case "save" if order.send_to is not None:
                if self._fleet.get(order.send_to) is aircraft:
                    raise ClickbaitError("that aircraft already has the target; send it to another")
            case "load":
                order = replace(order, name=(await self._library.get(order.saved_id or "")).name)
        if order.type in ("save", "delete"):
            order = replace(order, name=aircraft.target_name(order.target_id))
        return order, self._recorder.waiting_rows()

    async def _next_number(self, aircraft: Aircraft) -> int:
        backlog = await self._backlog(aircraft)
        if len(backlog.waiting) >= limits.WAITING_ORDERS:
            raise TooManyError(f"{limits.WAITING_ORDERS} orders are already waiting for that aircraft")
        return backlog.last_number + 1

    async def _backlog(self, aircraft: Aircraft) -> Backlog:
        """The caller holds `aircraft.ordering`."""
        if aircraft.backlog is None:
            newest = await self._store.find(ORDERS, "number", reverse=True, limit=1, vehicle_id=aircraft.id)
            waiting = await self._store.find(ORDERS, "number", vehicle_id=aircraft.id, applied=False)
            aircraft.backlog = Backlog({order.id: order for order in waiting}, newest[0].number if newest else 0)
        return aircraft.backlog

    async def _commit(self, aircraft: Aircraft, orders: Sequence[Order], first: Sequence[Change] = ()) -> None:
        try:
            await self._store.write([*first, *(Put(ORDERS, order) for order in orders)])
        except BaseException:
            aircraft.backlog = None  # it may have landed all the same
            raise
        for order in orders:
            if aircraft.backlog:
                aircraft.backlog.note(order)
            self._hub.publish("order", order.key, {"order": order})

    async def _shelve(self, aircraft: Aircraft, order: Order, target_file: bytes) -> str:
        # Derived, so that an answer sent again after a crash makes no second copy.
        saved_id = hashlib.sha256(order.key.encode()).hexdigest()[:32]
        name = aircraft.target_name(order.target_id) or order.name or DEFAULT_TARGET_NAME
        own = aircraft.vehicle
        saved = SavedTarget(saved_id, name, time.time(), len(target_file), own.id, own.learner, own.backbone)
        await self._library.add(saved, target_file)
        if order.send_to is not None:
            await self.place(Order(f"send-{saved_id}", order.send_to, "load", saved_id=saved_id))
        return saved_id
