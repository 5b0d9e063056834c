"""Contacts, their pictures and the operator's verdicts."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from groundstation import limits, pictures
from groundstation.contacts import view
from groundstation.records import Verdict
from groundstation.routes import Body, Limit, TheStation, file_of, json, next_cursor
from groundstation.store.tables import CONTACTS

router = APIRouter(prefix="/contacts")


class Judgement(Body):
    verdict: Verdict | None = None
    note: Annotated[str, Field(max_length=limits.NOTE_LENGTH)] | None = None


@router.get("")
async def list_contacts(
    station: TheStation,
    flight_id: str | None = None,
    verdict: Verdict | None = None,
    cursor: str | None = None,
    limit: Limit = 100,
) -> Response:
    rows = await station.store.page(CONTACTS, cursor, limit + 1, reverse=True, flight_id=flight_id, verdict=verdict)
    return json({"contacts": [view(contact) for contact in rows[:limit]], "next": next_cursor(rows, limit)})


@router.get("/{contact_id}")
async def get_contact(station: TheStation, contact_id: str) -> Response:
    return json(view(await station.contacts.get(contact_id)))


@router.patch("/{contact_id}")
async def judge_contact(station: TheStation, contact_id: str, body: Judgement) -> Response:
    return json(view(await station.contacts.judge(contact_id, body.verdict, body.note)))


@router.get("/{contact_id}/picture", **file_of("image/jpeg"))
async def get_picture(
    station: TheStation, contact_id: str, size: Annotated[int, Query(ge=16, le=2048)] = 256
) -> Response:
    contact = await station.contacts.get(contact_id)
    shot = await station.archive.sharpest(contact.frame_id)
    jpeg = await asyncio.to_thread(pictures.around, shot.images.jpeg, shot.frame.width, contact.box, size)
    return Response(jpeg, media_type="image/jpeg")
