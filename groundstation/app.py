"""The FastAPI application: the routers, the page's files, and errors as one line."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import compile_path
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from clickbait.errors import ClickbaitError
from groundstation.errors import RefusalError
from groundstation.guard import Guard, Rules
from groundstation.routes import contacts, exports, flights, frames, live, orders, overview, photos, targets
from groundstation.station import Station
from groundstation.throttle import Throttle

PAGE_FOLDER = Path(__file__).parent / "static"
PAGE_NOT_BUILT = (
    "The operator's page was not built. In a checkout, run scripts/setup; "
    "otherwise install ClickBAIT again with its page. The API and the aircraft's link work without it."
)

_REFUSAL = {
    "description": "Refused, with one line that names the cause",
    "content": {
        "application/json": {
            "schema": {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
        }
    },
}


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the token, which the guard asks for before any route could."""
        described = super().openapi()
        described.setdefault("components", {})["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        described["security"] = [{"token": []}]
        return described


def create_app(station: Station, rules: Rules) -> ASGIApp:
    app = _App(
        title="ClickBAIT station",
        version=version("clickbait"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # these pages load scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": _REFUSAL, 503: _REFUSAL},
        exception_handlers={
            ClickbaitError: _refused,
            RequestValidationError: _invalid,
            ClientDisconnect: _abandoned,
            405: _wrong_method,
        },
    )
    app.state.station = station
    app.include_router(live.router)
    for resource in (overview, orders, frames, photos, contacts, exports, targets, flights):
        app.include_router(resource.router, prefix="/api")
    app.add_api_route("/", _page, methods=["GET", "HEAD"], include_in_schema=False)
    if (PAGE_FOLDER / "assets").is_dir():
        app.mount("/assets", StaticFiles(directory=PAGE_FOLDER / "assets"))
    return Guard(Throttle(app), rules)


def page_is_built() -> bool:
    return (PAGE_FOLDER / "index.html").is_file()


async def _page() -> Response:
    return FileResponse(PAGE_FOLDER / "index.html") if page_is_built() else PlainTextResponse(PAGE_NOT_BUILT, 503)


async def _refused(_: Request, error: ClickbaitError) -> Response:
    return JSONResponse({"detail": str(error)}, error.status if isinstance(error, RefusalError) else 422)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    if first["type"] == "json_invalid" or isinstance(error.body, bytes):
        detail = "the body must be JSON, sent with Content-Type: application/json"
    else:
        detail = f"{first['loc'][-1]}: {first['msg']}"
    # The field's name may be the caller's own text.
    return JSONResponse({"detail": " ".join(detail.encode(errors="replace").decode().split())[:300]}, 422)


async def _wrong_method(request: Request, error: HTTPException) -> Response:
    """FastAPI names the methods of one route only, where a path has several."""
    paths = request.app.openapi()["paths"]
    allowed = [
        each.upper() for path in paths if compile_path(path)[0].match(request.scope["path"]) for each in paths[path]
    ]
    methods = ", ".join(allowed or ["GET"])
    return JSONResponse({"detail": f"this address takes {methods}"}, 405, {"Allow": methods})


async def _abandoned(_: Request, error: ClientDisconnect) -> Response:
    return JSONResponse({"detail": "the upload was cut short"}, 400)
