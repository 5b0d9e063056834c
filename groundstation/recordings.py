"""Reads recorded flights from outside the station: plain calls, no writing, and safe while the station runs."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from groundstation import limits
from groundstation.errors import NotFoundError
from groundstation.records import Flight, Frame, Order
from groundstation.store import default_folder, flights, open_store
from groundstation.store.tables import FLIGHTS, ORDERS


@dataclass(frozen=True)
class RecordedFrame:
    frame: Frame
    jpeg: bytes | None  # the sharpest there is, which may be smaller than the frame; None once pruned


class Recordings:
    """Use it in a `with` block, outside any running asyncio loop."""

    def __init__(self, data_dir: Path | None = None, store_url: str | None = None) -> None:
        self._opening = open_store(data_dir or default_folder(), store_url, read_only=True)
        self._runner = asyncio.Runner()
        self._stack = AsyncExitStack()

    def __enter__(self) -> "Recordings":
        try:
            self._store = self._runner.run(self._stack.enter_async_context(self._opening))
        except BaseException:
            self._runner.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._runner:
            self._runner.run(self._stack.aclose())

    def flights(self) -> list[Flight]:
        """Newest first."""
        rows = self._runner.run(self._store.find(FLIGHTS, "position", reverse=True))
        return self._runner.run(flights.with_totals(self._store, rows))

    def tags(self, flight_id: str) -> list[Order]:
        """The tags that the aircraft took and did not undo, oldest first. Some may be set aside."""
        return [order for order in self.orders(flight_id) if order.type == "tag" and not order.undone]

    def orders(self, flight_id: str) -> list[Order]:
        """Those of every type that the aircraft carried out, undone ones included, oldest first."""
        every = self._runner.run(self._store.find(ORDERS, "number", flight_id=flight_id))
        return [order for order in every if order.applied and order.error is None]

    def frames(self, flight_id: str) -> Iterator[RecordedFrame]:
        """By capture time."""
        cursor = None
        while page := self._runner.run(flights.frames_page(self._store, flight_id, cursor, limits.PAGE_ROWS)):
            yield from map(self._with_image, page)
            cursor = page[-1].position

    def frame(self, frame_id: str) -> RecordedFrame:
        frame = self._runner.run(flights.frame(self._store, frame_id))
        if frame is None:
            raise NotFoundError(f"there is no frame with the id {frame_id!r}")
        return self._with_image(frame)

    def _with_image(self, frame: Frame) -> RecordedFrame:
        images = self._runner.run(flights.images(self._store, frame.frame_id))
        return RecordedFrame(frame, images.jpeg if images else None)
