"""The library of saved targets."""

from fastapi import APIRouter, Request, Response

from groundstation.routes import FILE_BODY, Body, Name, TheStation, download, file_of, json, uploaded

router = APIRouter(prefix="/targets")


class Renaming(Body):
    name: Name


@router.get("")
async def list_targets(station: TheStation) -> Response:
    return json(await station.library.all())


@router.post("", status_code=201, openapi_extra=FILE_BODY)
async def upload_target(station: TheStation, request: Request, name: Name) -> Response:
    return json(await station.library.upload(name, await uploaded(request)), 201)


@router.get("/{saved_id}/file", **file_of("application/octet-stream"))
async def download_target(station: TheStation, saved_id: str) -> Response:
    saved = await station.library.get(saved_id)
    return download(await station.library.file(saved_id), f"{saved.name}.target")


@router.patch("/{saved_id}")
async def rename_target(station: TheStation, saved_id: str, body: Renaming) -> Response:
    return json(await station.library.rename(saved_id, body.name))


@router.delete("/{saved_id}", status_code=204)
async def delete_target(station: TheStation, saved_id: str) -> Response:
    await station.library.delete(saved_id)
    return Response(status_code=204)
