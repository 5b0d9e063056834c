"""Photos to teach from."""

from fastapi import APIRouter, Request, Response

from groundstation.routes import FILE_BODY, Limit, TheStation, json, next_cursor, uploaded

router = APIRouter(prefix="/photos")


@router.get("")
async def list_photos(station: TheStation, cursor: str | None = None, limit: Limit = 100) -> Response:
    rows = await station.photos.page(cursor, limit + 1)
    return json({"photos": rows[:limit], "next": next_cursor(rows, limit)})


@router.post("", status_code=201, openapi_extra=FILE_BODY)
async def add_photo(station: TheStation, request: Request) -> Response:
    return json(await station.photos.add(await uploaded(request)), 201)


@router.delete("/{frame_id}", status_code=204)
async def delete_photo(station: TheStation, frame_id: str, force: bool = False) -> Response:
    await station.photos.delete(frame_id, force)
    return Response(status_code=204)
