"""Contacts as files for other programs."""

import asyncio

from fastapi import APIRouter, Response

from groundstation.errors import NotFoundError
from groundstation.exports import FORMATS, export_contacts
from groundstation.records import Verdict
from groundstation.routes import TheStation, download, file_of, json
from groundstation.store.tables import CONTACTS

router = APIRouter(prefix="/exports")


@router.get("")
async def list_formats() -> Response:
    return json([{"format": name, "label": each.label, "suffix": f".{name}"} for name, each in FORMATS.items()])


@router.get("/{name}", **file_of(*(each.media_type for each in FORMATS.values())))
async def export(
    station: TheStation, name: str, flight_id: str | None = None, verdict: Verdict | None = None
) -> Response:
    if name not in FORMATS:
        raise NotFoundError(f"there is no export format {name!r}; the formats are {', '.join(FORMATS)}")
    # Nobody should walk to a contact that the operator has dismissed.
    verdicts = verdict or ["open", "confirmed"]
    contacts = await station.store.find(CONTACTS, "position", flight_id=flight_id, verdict=verdicts)
    data = await asyncio.to_thread(export_contacts, contacts, name)
    return download(data, f"contacts.{name}", FORMATS[name].media_type)
