"""Recorded flights: adding frames to them, and reading them back at a cost that does not grow with their length."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from groundstation.records import Flight, Frame, Images, Shot
from groundstation.store import Store
from groundstation.store.database import Between, Delete, Put
from groundstation.store.spans import LENGTHS_S, merged, spans_of
from groundstation.store.tables import FRAMES, KEPT_FRAMES, KEPT_IMAGES, PREVIEWS, SPANS


async def rows_adding(store: Store, frames: Sequence[Frame]) -> list[Put]:
    """The frames and their spans' new totals, to be written before the next call. No frame is counted twice."""
    by_id = {frame.frame_id: frame for frame in sorted(frames, key=lambda frame: frame.result is not None)}
    known = {frame.frame_id for frame in await store.find(FRAMES, frame_id=list(by_id))}
    added = spans_of(frame for frame in by_id.values() if frame.frame_id not in known)
    totals = merged([*await store.find(SPANS, key=[span.key for span in added]), *added])
    rows = [Put(FRAMES, frame, replace=frame.result is not None) for frame in by_id.values()]
    return [*rows, *(Put(SPANS, span) for span in totals)]


def rows_keeping(shot: Shot, overwrite: bool) -> list[Put]:
    return [Put(KEPT_IMAGES, shot.images, overwrite), Put(KEPT_FRAMES, replace(shot.frame, kept=True), overwrite)]


async def add_previews(store: Store, previews: Sequence[Images], budget_bytes: int) -> None:
    """Previews lie end to end on one count of bytes, so the budget is held by one deletion. One caller at a time."""
    newest = await store.find(PREVIEWS, "start_byte", reverse=True, limit=1)
    end_byte = newest[0].start_byte + newest[0].size_bytes if newest else 0
    placed = []
    for images in previews:
        placed.append(replace(images, start_byte=end_byte))
        end_byte += images.size_bytes
    first_byte = end_byte - budget_bytes
    prune = Delete(PREVIEWS, {"start_byte": Between(high=first_byte)})
    await store.write(
        [prune, *(Put(PREVIEWS, each) for each in placed if each.start_byte >= first_byte)], durable=False
    )


async def frame(store: Store, frame_id: str) -> Frame | None:
    kept, recorded = await asyncio.gather(store.find(KEPT_FRAMES, frame_id=frame_id), store.get(FRAMES, frame_id))
    return next(iter(_joined([recorded] if recorded else [], kept)), None)


async def images(store: Store, frame_id: str) -> Images | None:
    """The sharpest there are."""
    kept = await store.get(KEPT_IMAGES, frame_id)
    if kept and kept.heat_png:
        return kept
    preview = await store.get(PREVIEWS, frame_id)
    return replace(kept, heat_png=preview.heat_png) if kept and preview else kept or preview


async def frames_page(
    store: Store, flight_id: str, cursor: str | None, limit: int, reverse: bool = False, positives: bool = False
) -> list[Frame]:
    recorded, kept = await asyncio.gather(
        *(
            store.page(table, cursor, limit, reverse, flight_id=flight_id, present=positives or None)
            for table in (FRAMES, KEPT_FRAMES)
        )
    )
    return sorted(_joined(recorded, kept), key=lambda frame: frame.position, reverse=reverse)[:limit]


async def with_totals(store: Store, flights: Sequence[Flight]) -> list[Flight]:
    by_id = {flight.id: flight for flight in flights}
    for span in await store.find(SPANS, "start_at", flight_id=list(by_id), length_s=LENGTHS_S[-1]):
        flight = by_id[span.flight_id]
        by_id[flight.id] = replace(
            flight,
            first_at=span.first_at if flight.first_at is None else flight.first_at,
            last_at=span.last_at,
            frames=flight.frames + span.frames,
            positives=flight.positives + span.positives,
        )
    return list(by_id.values())


def _joined(recorded: list[Frame], kept: list[Frame]) -> list[Frame]:
    by_id = {frame.frame_id: frame for frame in recorded}
    for frame in kept:
        # A contact's picture may have been kept before its preview, with the result, arrived.
        by_id[frame.frame_id] = frame if frame.result else replace(by_id.get(frame.frame_id, frame), kept=True)
    return list(by_id.values())
