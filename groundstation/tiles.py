"""The map's background: a raster MBTiles file that the station serves, or a server that the user names."""

import html
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from clickbait.errors import ClickbaitError
from groundstation.errors import NotFoundError

MAX_ZOOM = 30
_SERVER_MAX_ZOOM = 19
_MEDIA_TYPES = {b"\x89PNG": "image/png", b"\xff\xd8": "image/jpeg", b"RIFF": "image/webp"}


class TileSource(Struct, frozen=True):
    url: str
    local: bool
    min_zoom: int
    max_zoom: int
    bounds: list[float] | None
    attribution: str


class Tiles:
    def __init__(self, where: str, attribution: str | None = None) -> None:
        self.origin: str | None = None  # for the page's content security policy
        self._path = Path(where).expanduser()
        if re.match("https?://", where):
            self.origin = _origin(where)
            self.source = TileSource(where, False, 0, _SERVER_MAX_ZOOM, None, attribution or "")
        else:
            self.source = self._describe_file(attribution)

    def tile(self, zoom: int, column: int, row: int) -> tuple[bytes, str]:
        """The image and its media type. `row` counts from the north, as on the web; MBTiles counts from the south."""
        found = self.source.local and self._query(
            "SELECT tile_data FROM tiles WHERE zoom_level = ? AND tile_column = ? AND tile_row = ?",
            zoom,
            column,
            2**zoom - 1 - row,
        )
        if not found or not (media_type := _media_type(found[0][0])):
            raise NotFoundError(f"the map has no tile {zoom}/{column}/{row}")
        return found[0][0], media_type

    def _describe_file(self, attribution: str | None) -> TileSource:
        if not self._path.is_file():
            raise ClickbaitError(f"there is no tiles file {self._path}")
        sample = self._query("SELECT tile_data FROM tiles LIMIT 1")
        if not sample:
            raise ClickbaitError(f"{self._path} holds no tiles")
        if not _media_type(sample[0][0]):
            raise ClickbaitError(f"{self._path} holds vector tiles; the map needs raster ones (PNG, JPEG or WebP)")
        metadata = {str(name): str(value or "") for name, value in self._query("SELECT name, value FROM metadata")}
        # The metadata's zooms are optional and often wrong, and asked one at a time the index answers at once.
        zooms = [int(self._query(f"SELECT {end}(zoom_level) FROM tiles")[0][0]) for end in ("min", "max")]
        credit = attribution or html.unescape(re.sub("<[^>]*>", "", metadata.get("attribution", "")))
        return TileSource("/api/tiles/{z}/{x}/{y}", True, zooms[0], zooms[1], _bounds(metadata.get("bounds")), credit)

    def _query(self, text: str, *values: int) -> list[tuple]:
        try:
            with closing(sqlite3.connect(f"{self._path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
                return connection.execute(text, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise ClickbaitError(f"{self._path} is damaged, or is not an MBTiles file ({error})") from error


def _media_type(data: object) -> str | None:
    start = data[:4] if isinstance(data, bytes) else b""
    return next((media_type for magic, media_type in _MEDIA_TYPES.items() if start.startswith(magic)), None)


def _bounds(text: str | None) -> list[float] | None:
    try:
        west, south, east, north = map(float, (text or "").split(","))
    except ValueError:
        return None
    return [west, south, east, north] if abs(west) + abs(east) <= 360 and -90 <= south < north <= 90 else None


def _origin(url: str) -> str:
    if not all(part in url for part in ("{z}", "{x}")) or not ("{y}" in url or "{-y}" in url):
        raise ClickbaitError("a tiles URL needs {z}, {x} and {y}, as in https://tiles.example.org/{z}/{x}/{y}.png")
    parts = urlsplit(url)
    server = re.sub(r"^[^.]*\{s\}[^.]*", "*", parts.netloc)
    if not re.fullmatch(r"(\*\.)?[A-Za-z0-9.-]+(:\d+)?", server):
        raise ClickbaitError("the tiles URL must start with a plain host name or IPv4 address, and no password")
    return f"{parts.scheme}://{server}"
