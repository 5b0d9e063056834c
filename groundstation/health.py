"""Watches the store, so that its trouble shows on the page even when nothing is being stored."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from groundstation import limits
from groundstation.errors import StoreError
from groundstation.store import Store
from groundstation.store.database import Put
from groundstation.store.tables import HEARTBEAT, Heartbeat

log = logging.getLogger(__name__)

_CHECK_EVERY_S = 1.0
# A nearly full disk takes a small write and refuses a large one, so one success is not yet recovery.
_QUIET_S = 2.0


class Health:
    def __init__(self, store: Store, reserve_mb: float) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self.on_recovery: Callable[[], None] = lambda: None
        self.disk_is_low = False
        self._store = store
        self._reserve_mb = reserve_mb
        self._failure: str | None = None
        self._failed_clock_s = 0.0
        store.on_failure = self._fail

    @property
    def problems(self) -> list[str]:
        problems = []
        if self._failure:
            problems.append(f"Nothing is being stored: {self._failure}")
        if self.disk_is_low:
            problems.append(
                f"The station's disk is full: with under {self._reserve_mb:g} MB free, no video is recorded"
            )
        return problems

    async def run(self) -> None:
        while True:
            with suppress(StoreError):
                self._check_disk()
                await self._store.write([Put(HEARTBEAT, Heartbeat("station", time.time()))], durable=False)
                if self._failure and time.monotonic() - self._failed_clock_s > _QUIET_S:
                    self._failure = None
                    log.warning("the store works again")
                    self.on_change()
                    self.on_recovery()
            await asyncio.sleep(_CHECK_EVERY_S)

    def _check_disk(self) -> None:
        free_bytes = self._store.free_bytes()
        low = free_bytes is not None and free_bytes < self._reserve_mb * limits.MIB
        if low != self.disk_is_low:
            self.disk_is_low = low
            log.warning("the disk is nearly full, so video is not recorded" if low else "video is recorded again")
            self.on_change()

    def _fail(self, error: StoreError) -> None:
        self._failed_clock_s = time.monotonic()
        if self._failure is None:
            self._failure = str(error)
            log.warning("%s", error)
            self.on_change()
