"""The FastAPI application: the routers, the page's files, and errors as one line."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from clickbait.errors import ClickbaitError
from groundstation.errors import RefusalError
from groundstation.guard import Guard, Rules
from groundstation.routes import contacts, exports, flights, frames, live, orders, overview, targets
from groundstation.station import Station
from groundstation.throttle import Throttle

PAGE_FOLDER = Path(__file__).parent / "static"
PAGE_NOT_BUILT = (
    "The operator's page was not built. In a checkout, run scripts/setup; "
    "otherwise install ClickBAIT again with its page. The API and the aircraft's link work without it."
)


def create_app(station: Station, rules: Rules) -> ASGIApp:
    app = FastAPI(
        title="ClickBAIT station",
        version=version("clickbait"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # these pages load scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={ClickbaitError: _refused, RequestValidationError: _invalid, ClientDisconnect: _abandoned},
    )
    app.state.station = station
    app.include_router(live.router)
    for resource in (overview, orders, frames, contacts, exports, targets, flights):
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


async def _abandoned(_: Request, error: ClientDisconnect) -> Response:
    return JSONResponse({"detail": "the upload was cut short"}, 400)
