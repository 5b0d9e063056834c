"""The parts of a running station, wired together."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any, TypeVar

from clickbait.settings.station import StationSettings
from groundstation import contacts, limits
from groundstation.archive import Archive
from groundstation.eraser import Eraser
from groundstation.errors import StoreError
from groundstation.fleet import Fleet
from groundstation.health import Health
from groundstation.hub import Hub
from groundstation.library import Library
from groundstation.orders import Orders
from groundstation.photos import Photos
from groundstation.recorder import Recorder
from groundstation.records import Order, Vehicle
from groundstation.store import Store
from groundstation.store.tables import CONTACTS, ORDERS, VEHICLES
from groundstation.tasks import cancel
from groundstation.tiles import Tiles

_SNAPSHOT_ORDERS = 200
_LAST_WRITES_S = 10.0

T = TypeVar("T")


class Station:
    def __init__(self, settings: StationSettings, store: Store, tiles: Tiles | None, known: list[Vehicle]) -> None:
        self.store = store
        self.tiles = tiles
        self.hub = Hub()
        self.health = Health(store, settings.reserve_mb)
        self.recorder = Recorder(store, self.health, settings.preview_budget_mb)
        self.archive = Archive(store, self.recorder)
        self.fleet = Fleet(known, self.hub, self.archive, self.recorder)
        self.library = Library(store, self.hub)
        self.orders = Orders(store, self.hub, self.fleet, self.archive, self.library, self.recorder)
        self.contacts = contacts.Contacts(store, self.hub, self.fleet, self.archive, self.orders)
        self.photos = Photos(store, self.fleet, self.orders)
        self.eraser = Eraser(store, self.hub, self.fleet, self.orders, self.contacts)
        self.health.on_change = lambda: self.hub.publish("station", "", {"station": self.view()})
        self.health.on_recovery = self._catch_up
        self._version = version("clickbait")
        self._writes: set[asyncio.Task[Any]] = set()

    @classmethod
    @asynccontextmanager
    async def running(cls, settings: StationSettings, store: Store, tiles: Tiles | None) -> AsyncIterator["Station"]:
        station = cls(settings, store, tiles, await store.find(VEHICLES))
        watching = asyncio.create_task(station.health.run())
        station.finishing(station.recorder.run())
        try:
            yield station
        finally:
            station.recorder.stop()
            await cancel([watching])
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*station._writes), _LAST_WRITES_S)

    def finishing(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Start work that the station lets finish before it stops."""
        task = asyncio.create_task(work)
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)
        return task

    def view(self) -> dict[str, Any]:
        return {
            "version": self._version,
            "store": self.store.database.kind,
            "problems": self.health.problems,
            "tiles": self.tiles.source if self.tiles else None,
        }

    async def snapshot(self) -> dict[str, Any]:
        """All that a browser needs before updates make sense."""
        stored: dict[str, Any] = {"orders": [], "contacts": [], "targets": [], "complete": False}
        with suppress(StoreError):
            orders: list[Order] = []
            for aircraft in self.fleet.all():
                newest = await self.store.find(ORDERS, "number", True, _SNAPSHOT_ORDERS, vehicle_id=aircraft.id)
                orders += reversed(newest)
            seen = [contacts.view(each) for each in await self.store.page(CONTACTS, None, limits.PAGE_ROWS, True)]
            stored = {"orders": orders, "contacts": seen, "targets": await self.library.all(), "complete": True}
        vehicles = [aircraft.view() for aircraft in self.fleet.all()]
        return {"type": "snapshot", "station": self.view(), "vehicles": vehicles, **stored}

    def _catch_up(self) -> None:
        """A write that was reported as failed may have landed all the same."""
        self.hub.resync()
        for aircraft in self.fleet.all():
            aircraft.backlog = None
            if aircraft.line:
                aircraft.line.look_for_orders()
