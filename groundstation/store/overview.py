"""A flight's timeline and map. They are read from its spans, so they cost what they show, however long the flight."""

from dataclasses import dataclass
from typing import Any

from groundstation.records import LAST_TIME
from groundstation.store import Store
from groundstation.store.database import Between
from groundstation.store.spans import LENGTHS_S, Mark, Span
from groundstation.store.tables import SPANS


@dataclass(frozen=True)
class Overview:
    """A stretch of one flight, in no more than `most` spans."""

    store: Store
    flight_id: str
    most: int
    from_at: float | None = None
    to_at: float | None = None

    async def timeline(self) -> list[Span]:
        return await self._read(await self._finest(await self._surely_fitting(), self.most))

    async def map(self) -> tuple[list[Mark], list[Mark]]:
        """The aircraft's track, and the positives, which keep more detail if they are few."""
        length_s = await self._surely_fitting()
        spans = await self._read(length_s)
        track = await self._refined(spans, length_s, self.most)
        # The two share one allowance, so that no flight's map costs much more than a full track.
        room = max(self.most - len(track), self.most // 10)
        positive = await self._refined([span for span in spans if span.positives], length_s, room, present=True)
        found = [span.best for span in positive if span.best.lat is not None]
        return [span.placed for span in track if span.placed], found

    async def _refined(self, spans: list[Span], length_s: int, room: int, **only: bool) -> list[Span]:
        """Finer ones, if they fit. With over half the room used they seldom do, and would add little."""
        finest_s = length_s if 2 * len(spans) > room else await self._finest(length_s, room, **only)
        return spans if finest_s == length_s else await self._read(finest_s, **only)

    async def _surely_fitting(self) -> int:
        """The length that fits if the flight has no gaps."""
        whole = await self._read(LENGTHS_S[-1])
        first_at = max(whole[0].first_at if whole else LAST_TIME, self.from_at or 0)
        last_at = min(whole[-1].last_at if whole else 0, LAST_TIME if self.to_at is None else self.to_at)
        return next((each for each in LENGTHS_S if last_at // each - first_at // each < self.most), LENGTHS_S[-1])

    async def _finest(self, fitting_s: int, room: int, **only: bool) -> int:
        """Going by the spans' number keeps the detail when the aircraft's clock has jumped."""
        for length_s in reversed(LENGTHS_S[: LENGTHS_S.index(fitting_s)]):
            if await self.store.count(SPANS, room + 1, **self._where(length_s), **only) > room:
                break
            fitting_s = length_s
        return fitting_s

    async def _read(self, length_s: int, **only: bool) -> list[Span]:
        return await self.store.find(SPANS, "start_at", False, self.most, **self._where(length_s), **only)

    def _where(self, length_s: int) -> dict[str, Any]:
        after = None if self.from_at is None else self.from_at - length_s
        before = None if self.to_at is None else int(self.to_at) + 1
        return {"flight_id": self.flight_id, "length_s": length_s, "start_at": Between(after, before)}
