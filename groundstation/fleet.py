"""The aircraft that the station knows, and what each last said."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any, Protocol

from msgspec.structs import asdict, replace

from clickbait.protocol import Hello, Preview, Status
from groundstation import limits
from groundstation.archive import Archive
from groundstation.errors import NotFoundError, TooManyError
from groundstation.hub import Hub
from groundstation.recorder import Recorder
from groundstation.records import Flight, Frame, Images, Order, Shot, Vehicle


class Line(Protocol):
    """An aircraft's open link. None of these waits."""

    def look_for_orders(self) -> None: ...

    def hold(self, frame_id: str) -> None: ...

    def refuse(self, reason: str) -> None: ...


@dataclass
class Backlog:
    """What the store holds of an aircraft's orders, so that a click's way out needs no reading."""

    waiting: dict[str, Order]  # by id, oldest first
    last_number: int

    def note(self, order: Order) -> None:
        self.last_number = max(self.last_number, order.number)
        if order.applied:
            self.waiting.pop(order.id, None)
        else:
            self.waiting[order.id] = order


@dataclass(eq=False)
class Aircraft:
    vehicle: Vehicle
    line: Line | None = None
    latest: Frame | None = None
    latest_clock_s: float = 0.0
    ordering: asyncio.Lock = field(default_factory=asyncio.Lock)  # held while its orders change
    backlog: Backlog | None = None  # None until it is read, and again when a write is in doubt
    set_aside_ids: set[str] = field(default_factory=set)  # of the tags that the store has marked so

    @property
    def id(self) -> str:
        return self.vehicle.id

    def target_name(self, target_id: str | None) -> str | None:
        targets = self.vehicle.status.targets if self.vehicle.status else []
        return next((target.name for target in targets if target.id == target_id), None)

    def view(self) -> dict[str, Any]:
        latest = None
        if self.latest and self.latest.result:
            shown = ("frame_id", "width", "height", "captured_at", "pose", "footprint", "locations")
            latest = {name: getattr(self.latest, name) for name in shown}
            latest.update(asdict(self.latest.result), captured_clock_s=self.latest_clock_s)
        status = asdict(self.vehicle.status) if self.vehicle.status else None  # without the link's own "type"
        return {**asdict(self.vehicle), "status": status, "online": self.line is not None, "latest": latest}


class Fleet:
    def __init__(self, known: list[Vehicle], hub: Hub, archive: Archive, recorder: Recorder) -> None:
        self._aircraft = {each.id: Aircraft(each, set_aside_ids=set_aside_in(each.status)) for each in known}
        self._hub = hub
        self._archive = archive
        self._recorder = recorder

    def all(self) -> list[Aircraft]:
        """Those online come first."""
        return sorted(self._aircraft.values(), key=lambda each: (each.line is None, each.vehicle.name, each.id))

    def get(self, vehicle_id: str) -> Aircraft:
        if vehicle_id not in self._aircraft:
            raise NotFoundError(f"there is no vehicle with the id {vehicle_id!r}")
        return self._aircraft[vehicle_id]

    def connect(self, hello: Hello, line: Line) -> Aircraft:
        if sum(each.line is not None for each in self.all() if each.id != hello.vehicle_id) >= limits.AIRCRAFT:
            raise TooManyError(f"the station already serves its limit of {limits.AIRCRAFT} aircraft")
        vehicle = Vehicle(
            hello.vehicle_id, hello.name, hello.flight_id, hello.source, hello.learner, hello.backbone, hello.device
        )
        aircraft = self._aircraft.setdefault(vehicle.id, Aircraft(vehicle))
        if aircraft.line:
            # After a radio drop the old socket may look alive for a while yet.
            aircraft.line.refuse("another link has connected with the same vehicle id")
        aircraft.vehicle = replace(vehicle, status=aircraft.vehicle.status)
        aircraft.line = line
        self.note_flight(aircraft, hello.flight_id, time.time())
        self._announce(aircraft, record=True)
        return aircraft

    def disconnect(self, aircraft: Aircraft, line: Line) -> None:
        if aircraft.line is line:
            aircraft.line = None
            self._announce(aircraft, record=True)

    def note_flight(self, aircraft: Aircraft, flight_id: str, started_at: float) -> None:
        own = aircraft.vehicle
        # A flight flown wholly out of range is known only by its contacts.
        how = (own.source, own.learner, own.backbone) if flight_id == own.flight_id else ("", "", "")
        self._recorder.note_flight(Flight(flight_id, own.id, own.name, *how, started_at))

    def hear_status(self, aircraft: Aircraft, status: Status) -> None:
        if status.review is None and aircraft.vehicle.status:
            status = replace(status, review=aircraft.vehicle.status.review)
        changed = _lasting(aircraft.vehicle.status) != _lasting(status)
        aircraft.vehicle = replace(aircraft.vehicle, status=status)
        self._announce(aircraft, record=changed)

    def hear_preview(self, aircraft: Aircraft, preview: Preview, arrived_clock_s: float) -> None:
        frame = Frame.of(
            preview.info,
            vehicle_id=aircraft.id,
            present=preview.result.present,
            result=preview.result,
            targets=preview.targets,
            locations=preview.locations,
            footprint=preview.footprint,
        )
        shot = Shot(frame, Images(frame.frame_id, preview.jpeg, preview.heat_png))
        aircraft.latest, aircraft.latest_clock_s = frame, arrived_clock_s - max(0.0, preview.age_s)
        self._archive.add_preview(aircraft.id, shot)
        self._hub.publish_frame(aircraft.id, shot, aircraft.latest_clock_s)

    async def forget(self, flight_id: str) -> None:
        """Stop showing and recording what was heard of this flight."""
        for aircraft in self.all():
            if aircraft.latest and aircraft.latest.flight_id == flight_id:
                aircraft.latest = None
                self._hub.withdraw_frame(aircraft.id)
        await self._archive.forget(flight_id)

    def _announce(self, aircraft: Aircraft, record: bool) -> None:
        self._hub.publish("vehicle", aircraft.id, {"vehicle": aircraft.view()})
        if record:
            self._recorder.note_vehicle(aircraft.vehicle)


def set_aside_in(status: Status | None) -> set[str]:
    return {each.tag_id for each in status.review.set_aside} if status and status.review else set()


def _lasting(status: Status | None) -> object:
    """The part of a status that matters after a restart."""
    if status is None:
        return None
    names = [(each.id, each.name) for each in status.targets]
    return names, status.sensitivity, status.undoable_tag_ids, set_aside_in(status)
