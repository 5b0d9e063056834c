"""One router for each resource, and the little that they share. docs/http-api.md is their reference."""

import io
import re
from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import quote

import msgspec
from fastapi import Depends, Query
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from clickbait.records import MAX_NAME_LENGTH
from groundstation import limits
from groundstation.records import Flight, Frame, StoredContact
from groundstation.station import Station


async def _station(connection: HTTPConnection) -> Station:
    return connection.app.state.station


TheStation = Annotated[Station, Depends(_station)]
Limit = Annotated[int, Query(ge=1, le=limits.PAGE_ROWS)]
# `check_target_name` enforces this, in better words.
_NAME_RULE: dict[str, Any] = {
    "maxLength": MAX_NAME_LENGTH,
    "pattern": r"^[^\x00-\x1f\x7f]*[^\s\x00-\x1f\x7f][^\x00-\x1f\x7f]*$",
}
Name = Annotated[str, Field(min_length=1, json_schema_extra=_NAME_RULE)]

# For OpenAPI: a body that is a file's bytes.
FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


def file_of(*media_types: str) -> dict[str, Any]:
    """For OpenAPI: the arguments of a route that answers with a file."""
    return {"response_class": Response, "responses": {200: {"content": {each: {} for each in media_types}}}}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


async def uploaded(request: Request) -> bytes:
    """`request.body()` would hold a large file twice."""
    buffer = io.BytesIO()
    async for chunk in request.stream():
        buffer.write(chunk)
    return buffer.getvalue()


def json(value: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def next_cursor(rows: Sequence[Flight | Frame | StoredContact], limit: int) -> str | None:
    """`rows` were read with one to spare, which shows whether there is another page."""
    return rows[limit - 1].position if len(rows) > limit else None


def download(data: bytes, name: str, media_type: str = "application/octet-stream") -> Response:
    safe = re.sub(r'[\\/:*?"<>|]', "_", name).lstrip(". ")
    plain = re.sub(r"[^A-Za-z0-9 ._-]", "_", safe)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(safe, safe='')}"
    return Response(data, media_type=media_type, headers={"Content-Disposition": disposition})
