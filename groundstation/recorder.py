"""Stores what nobody waits for (previews, results, flights, vehicles) in batches, behind the live view."""

import asyncio
from collections import deque
from contextlib import suppress

from groundstation import limits
from groundstation.errors import StoreError
from groundstation.health import Health
from groundstation.records import Flight, Frame, Images, Vehicle
from groundstation.store import Store, flights
from groundstation.store.database import Put
from groundstation.store.tables import FLIGHTS, VEHICLES

_BATCH_EVERY_S = 0.25
_BATCH_FRAMES = 200  # a tag's commit waits behind one batch at most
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
        self._images: deque[Images] = deque()
        self._image_bytes = 0
        self._stopping = asyncio.Event()

    def note_vehicle(self, vehicle: Vehicle) -> None:
        self._rows["vehicle", vehicle.id] = Put(VEHICLES, vehicle)

    def note_flight(self, flight: Flight) -> None:
        """The first word on a flight stands."""
        self._rows.setdefault(("flight", flight.id), Put(FLIGHTS, flight, replace=False))

    def note_frame(self, frame: Frame) -> None:
        self._frames.append(frame)

    def note_preview(self, images: Images) -> None:
        self._images.append(images)
        self._image_bytes += images.size_bytes
        while self._image_bytes > _WAITING_IMAGE_BYTES:
            self._image_bytes -= self._images.popleft().size_bytes

    def waiting_rows(self) -> list[Put]:
        """For a durable write to take along, so that a crash never leaves a tag or a contact without its flight."""
        return list(self._rows.values())

    def stop(self) -> None:
        """`run` stores what is waiting, and returns."""
        self._stopping.set()

    async def run(self) -> None:
        while not self._stopping.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), _BATCH_EVERY_S)
            # Health shows a failure, and what failed waits for the next round.
            with suppress(StoreError):
                await self._store_rows()
                if not self._health.disk_is_low:
                    await self._store_frames()
                    await self._store_images()

    async def _store_rows(self) -> None:
        rows = dict(self._rows)
        await self._store.write(list(rows.values()))
        self._rows = {key: row for key, row in self._rows.items() if rows.get(key) is not row}

    async def _store_frames(self) -> None:
        for _ in range(0, len(self._frames), _BATCH_FRAMES):
            batch = [self._frames.popleft() for _ in range(min(_BATCH_FRAMES, len(self._frames)))]
            try:
                await flights.add_frames(self._store, batch)
            except StoreError:
                self._frames = deque([*batch, *self._frames], maxlen=_WAITING_FRAMES)
                raise

    async def _store_images(self) -> None:
        batch = self._take_images()
        try:
            if batch:
                await flights.add_previews(self._store, batch, self._budget_bytes)
        except StoreError:
            for images in (*batch, *self._take_images()):
                self.note_preview(images)
            raise

    def _take_images(self) -> list[Images]:
        taken, self._images, self._image_bytes = list(self._images), deque(), 0
        return taken
