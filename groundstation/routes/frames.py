"""Single frames."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Response

from groundstation import limits, pictures
from groundstation.errors import NotFoundError, StoreError
from groundstation.routes import TheStation, file_of, json

router = APIRouter()


@router.get("/frames/{frame_id}")
async def get_frame(station: TheStation, frame_id: str) -> Response:
    frame = await station.archive.frame(frame_id)
    if frame is None:
        raise NotFoundError(f"there is no frame with the id {frame_id!r}")
    return json(frame)


@router.get("/frames/{frame_id}/image", **file_of("image/jpeg"))
async def get_image(
    station: TheStation, frame_id: str, width: Annotated[int | None, Query(ge=16, le=limits.PHOTO_SIDE_PX)] = None
) -> Response:
    jpeg = (await station.archive.sharpest(frame_id)).images.jpeg
    return Response(await asyncio.to_thread(pictures.shrunk, jpeg, width) if width else jpeg, media_type="image/jpeg")


@router.get("/frames/{frame_id}/heat", **file_of("image/png"))
async def get_heat(station: TheStation, frame_id: str) -> Response:
    heat_png = (await station.archive.shot(frame_id)).images.heat_png
    if heat_png is None:
        raise NotFoundError("that frame has no heat map")
    return Response(heat_png, media_type="image/png")


@router.post("/frames/{frame_id}/hold", status_code=204)
async def hold_frame(station: TheStation, frame_id: str) -> Response:
    shot = await station.archive.shot(frame_id)
    station.archive.hold(frame_id)
    if shot.frame.vehicle_id and (line := station.fleet.get(shot.frame.vehicle_id).line):
        line.hold(frame_id)
    # Stored as well, so that it outlasts a restart. Freezing works without the store, whose trouble shows anyway.
    with suppress(StoreError):
        await station.store.write(station.archive.keeping(shot))
    return Response(status_code=204)
