"""The map's background."""

import gzip

import pytest

from clickbait.errors import ClickbaitError
from groundstation.tiles import Tiles
from tests.station.harness import HEAT_PNG, PREVIEW_JPEG, write_mbtiles


def test_mbtiles_are_served_with_rows_from_the_north(start, tmp_path):
    # The specification's own example: 11/327/791 is stored as row 1256.
    tiles = [(11, 327, 1256, HEAT_PNG), (12, 0, 0, PREVIEW_JPEG)]
    credit = '<a href="x">&copy; Someone</a>'
    path = write_mbtiles(tmp_path / "Forêt #1?.mbtiles", tiles, bounds="-123, 37,-122,38", attribution=credit)
    station = start(tiles=path)
    assert station.get("/station")["tiles"] == {
        "url": "/api/tiles/{z}/{x}/{y}",
        "local": True,
        "min_zoom": 11,
        "max_zoom": 12,
        "bounds": [-123, 37, -122, 38],
        "attribution": "© Someone",
    }
    answer = station.http.get("/api/tiles/11/327/791")
    assert (answer.content, answer.headers["Content-Type"]) == (HEAT_PNG, "image/png")
    assert station.http.get("/api/tiles/12/0/4095").headers["Content-Type"] == "image/jpeg"
    assert station.http.get("/api/tiles/11/327/1256").status_code == 404


def test_only_the_configured_tile_server_is_let_into_the_page(start):
    url = "https://{s}.tiles.example.org/{z}/{x}/{y}.png?key=1"
    answer = start(tiles=url).http.get("/api/station")
    assert (answer.json()["tiles"]["url"], answer.json()["tiles"]["local"]) == (url, False)
    assert "img-src 'self' blob: data: https://*.tiles.example.org;" in answer.headers["Content-Security-Policy"]


def test_unusable_tiles_are_refused_by_name(tmp_path):
    (tmp_path / "text").write_text("not a database " * 20)
    cases = {
        str(tmp_path / "missing"): "no tiles file",
        str(tmp_path / "text"): "not an MBTiles file",
        write_mbtiles(tmp_path / "empty", []): "no tiles",
        write_mbtiles(tmp_path / "vector", [(0, 0, 0, gzip.compress(b"x"))]): "vector",
        "https://example.org/tiles": "needs {z}",
        "https://example.org; script-src */{z}/{x}/{y}": "plain host name",
    }
    for where, cause in cases.items():
        with pytest.raises(ClickbaitError, match=cause):
            Tiles(where)
