"""The station itself, its vehicles and its map."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Path, Response

from groundstation.errors import NotFoundError
from groundstation.routes import TheStation, file_of, json
from groundstation.tiles import MAX_ZOOM

router = APIRouter()

TileIndex = Annotated[int, Path(ge=-(2**MAX_ZOOM), le=2**MAX_ZOOM)]


@router.get("/station")
async def get_station(station: TheStation) -> Response:
    return json(station.view())


@router.get("/vehicles")
async def list_vehicles(station: TheStation) -> Response:
    return json([aircraft.view() for aircraft in station.fleet.all()])


@router.get("/vehicles/{vehicle_id}")
async def get_vehicle(station: TheStation, vehicle_id: str) -> Response:
    return json(station.fleet.get(vehicle_id).view())


@router.get("/tiles/{z}/{x}/{y}", **file_of("image/*"))
async def get_tile(
    station: TheStation, z: Annotated[int, Path(ge=0, le=MAX_ZOOM)], x: TileIndex, y: TileIndex
) -> Response:
    if station.tiles is None:
        raise NotFoundError("the station has no map; start it with --tiles")
    data, media_type = await asyncio.to_thread(station.tiles.tile, z, x, y)
    return Response(data, media_type=media_type)
