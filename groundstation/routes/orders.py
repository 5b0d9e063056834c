"""Tags and the other orders for one vehicle."""

import uuid
from typing import Annotated, Any, Literal

import fastapi
from fastapi import APIRouter, Query, Response
from pydantic import BeforeValidator, Field

from clickbait.records import TagKind
from groundstation import limits
from groundstation.records import Order
from groundstation.routes import Body, Name, TheStation, json
from groundstation.station import Station
from groundstation.store.database import Between
from groundstation.store.tables import ORDERS

router = APIRouter(prefix="/vehicles/{vehicle_id}")

Id = Annotated[str, Field(min_length=1, max_length=limits.ID_LENGTH)]
After = Annotated[int | None, Query(ge=0, lt=2**63)]
Most = Annotated[int | None, Query(ge=1, lt=2**31)]

_RETRIED: dict[int | str, dict[str, Any]] = {200: {"description": "This id was stored before"}}


def _whole(value: object) -> object:
    """To JSON, 3.0 is an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


class OrderBody(Body):
    id: Id | None = None


class NewTag(OrderBody):
    frame_id: Id
    kind: TagKind = "target"
    x: float | None = None
    y: float | None = None
    w: float | None = None
    h: float | None = None
    target: Name | None = None


class Undo(OrderBody):
    type: Literal["undo"]
    tag_id: Id


class Insist(OrderBody):
    type: Literal["insist"]
    tag_id: Id


class Answer(OrderBody):
    type: Literal["answer"]
    question_id: Id
    is_target: bool | None


class Restore(OrderBody):
    type: Literal["restore"]
    target_id: Id
    change: Annotated[int, Field(ge=1, lt=2**31), BeforeValidator(_whole)]


class Sensitivity(OrderBody):
    type: Literal["sensitivity"]
    sensitivity: Annotated[float, Field(ge=0, le=1)]


class Rename(OrderBody):
    type: Literal["rename"]
    target_id: Id
    name: Name


class Delete(OrderBody):
    type: Literal["delete"]
    target_id: Id


class Save(OrderBody):
    type: Literal["save"]
    target_id: Id
    send_to: Id | None = None


class Load(OrderBody):
    type: Literal["load"]
    saved_id: Id


NewOrder = Annotated[
    Undo | Insist | Answer | Restore | Sensitivity | Rename | Delete | Save | Load, fastapi.Body(discriminator="type")
]


@router.post("/tags", status_code=201, responses=_RETRIED)
async def add_tag(station: TheStation, vehicle_id: str, body: NewTag) -> Response:
    return await _place(station, vehicle_id, body)


@router.post("/orders", status_code=201, responses=_RETRIED)
async def add_order(station: TheStation, vehicle_id: str, body: NewOrder) -> Response:
    return await _place(station, vehicle_id, body)


@router.get("/tags")
async def list_tags(station: TheStation, vehicle_id: str, after: After = None, limit: Most = None) -> Response:
    return await _list(station, vehicle_id, after, limit, "tag")


@router.get("/orders")
async def list_orders(station: TheStation, vehicle_id: str, after: After = None, limit: Most = None) -> Response:
    return await _list(station, vehicle_id, after, limit, None)


async def _place(station: Station, vehicle_id: str, body: OrderBody) -> Response:
    fields = {"type": "tag", **body.model_dump(), "id": body.id or uuid.uuid4().hex}
    order, is_new = await station.orders.place(Order(vehicle_id=vehicle_id, **fields))
    if order.type == "undo":
        await station.contacts.reopen_for(order)
    return json(order, 201 if is_new else 200)


async def _list(station: Station, vehicle_id: str, after: int | None, limit: int | None, type: str | None) -> Response:
    station.fleet.get(vehicle_id)
    where = {"vehicle_id": vehicle_id, "type": type, "number": Between(low=after)}
    return json(await station.store.find(ORDERS, "number", False, limit, **where))
