"""Stores what nobody waits for (previews, results, flights, vehicles) in batches, behind the live view."""

import asyncio
from collections import deque
from contextlib import suppress

from groundstation import limits
from groundstation.errors import StoreError
from groundstation.health import Health
from groundstation.records import Flight, Frame, Shot, Vehicle
from groundstation.store import Store, flights
from groundstation.store.database import Put
from groundstation.store.tables import FLIGHTS, VEHICLES

_BATCH_EVERY_S = 1.0  # each batch rewrites a flight's ten spans, however few its frames
_BATCH_FRAMES = 200  # a tag's commit waits behind one batch at most
_BATCH_IMAGE_BYTES = 4 * limits.MIB  # this much does not wait for the next round
# While the store is slow or down the newest of each wait, and the rest are not recorded.
_WAITING_FRAMES = 20_000
_WAITING_IMAGE_BYTES = 32 * limits.MIB


class Recorder:
    def __init__(self, store: Store, health: Health, budget_mb: float) -> None:
        self._store = store
        self._health = health
        self._budget_bytes = int(budget_mb * limits.MIB)
        self._rows: dict[tuple[str, str], Put] = {}
        self._frames: deque[Frame] = deque(maxlen=_WAITING_FRAMES)
        self._counted: list[Put] = []  # frames and spans
        self._previews: deque[Shot] = deque()
        self._preview_bytes = 0
        self._storing = asyncio.Lock()
        self._due, self._stopping = asyncio.Event(), asyncio.Event()

    def note_vehicle(self, vehicle: Vehicle) -> None:
        self._rows["vehicle", vehicle.id] = Put(VEHICLES, vehicle)

    def note_flight(self, flight: Flight) -> None:
        """The first word on a flight stands."""
        self._rows.setdefault(("flight", flight.id), Put(FLIGHTS, flight, replace=False))

    def note_frame(self, frame: Frame) -> None:
        self._frames.append(frame)

    def note_preview(self, shot: Shot) -> None:
        self._previews.append(shot)
        self._preview_bytes += shot.images.size_bytes
        while self._preview_bytes > _WAITING_IMAGE_BYTES:
            self._preview_bytes -= self._previews.popleft().images.size_bytes
        if self._preview_bytes > _BATCH_IMAGE_BYTES:
            self._due.set()

    def waiting_rows(self) -> list[Put]:
        """For a durable write to take along, so that a crash never leaves a tag or a contact without its flight."""
        return list(self._rows.values())

    async def forget(self, flight_id: str) -> None:
        """Once this returns, nothing that was heard of the flight so far is on its way to the store."""
        async with self._storing:
            self._rows.pop(("flight", flight_id), None)
            self._frames = deque((each for each in self._frames if each.flight_id != flight_id), _WAITING_FRAMES)
            self._counted = [row for row in self._counted if row.record.flight_id != flight_id]
            for shot in self._take_previews():
                if shot.frame.flight_id != flight_id:
                    self.note_preview(shot)

    def stop(self) -> None:
        """`run` stores what is waiting, and returns."""
        self._stopping.set()
        self._due.set()

    async def run(self) -> None:
        awaited, is_last = self._due, False
        while not is_last:
            with suppress(TimeoutError):
                await asyncio.wait_for(awaited.wait(), _BATCH_EVERY_S)
            is_last = self._stopping.is_set()
            self._due.clear()
            try:
                await self._store_waiting()
                awaited = self._due
            except StoreError:
                awaited = self._stopping  # health shows the failure, and what failed waits for a whole round

    async def _store_waiting(self) -> None:
        async with self._storing:
            await self._store_rows()
            if not self._health.disk_is_low:
                await self._store_frames()
                await self._store_previews()

    async def _store_rows(self) -> None:
        rows = dict(self._rows)
        await self._store.write(list(rows.values()))
        self._rows = {key: row for key, row in self._rows.items() if rows.get(key) is not row}

    async def _store_frames(self) -> None:
        await self._write_counted()
        for _ in range(0, len(self._frames), _BATCH_FRAMES):
            batch = [self._frames.popleft() for _ in range(min(_BATCH_FRAMES, len(self._frames)))]
            try:
                self._counted = await flights.rows_adding(self._store, batch)
            except StoreError:
                self._frames = deque([*batch, *self._frames], maxlen=_WAITING_FRAMES)
                raise
            await self._write_counted()

    async def _write_counted(self) -> None:
        """A failed write is made again as it was. Counted anew, the frames that landed would be left off the map."""
        await self._store.write(self._counted, durable=False)
        self._counted = []

    async def _store_previews(self) -> None:
        batch = self._take_previews()
        try:
            if batch:
                await flights.add_previews(self._store, [shot.images for shot in batch], self._budget_bytes)
        except StoreError:
            for shot in (*batch, *self._take_previews()):
                self.note_preview(shot)
            raise

    def _take_previews(self) -> list[Shot]:
        taken, self._previews, self._preview_bytes = list(self._previews), deque(), 0
        return taken
