"""Who may reach the station."""

import re

import httpx
import pytest
from websockets.exceptions import InvalidStatus

from clickbait import protocol

SOCKETS = [protocol.LINK_PATH, "/api/live"]


def refusal(station, path, **options):
    with pytest.raises(InvalidStatus) as refused:
        station.socket(path, **options)
    return refused.value.response.status_code


def test_every_route_and_socket_refuses_a_missing_or_wrong_token(station, caplog):
    paths = station.get("/openapi.json")["paths"]
    routes = [(method, re.sub("{.*?}", "1", path)) for path, methods in paths.items() for method in methods]
    assert len(routes) > 25
    wrong = [{}, {"Authorization": "Bearer"}, {"Authorization": f"Bearer {station.token}x"}]
    with httpx.Client(base_url=station.http.base_url, trust_env=False, verify=False) as stranger:
        for headers in [*wrong, {"Cookie": f"token={station.token}"}]:
            for method, path in [*routes, ("get", "/api/openapi.json"), ("post", "/"), ("get", "/unknown")]:
                answer = stranger.request(method, path, headers=headers, params={"token": station.token})
                assert answer.status_code == 401, path
            assert [refusal(station, path, additional_headers=headers) for path in SOCKETS] == [401, 401]
    assert refusal(station, "/api/live", additional_headers={}, subprotocols=["clickbait", "bearer.00"]) == 401
    assert station.browser().socket.subprotocol == "clickbait"
    assert station.token not in caplog.text


def test_another_site_is_refused_even_with_the_token(station):
    own = f"http://127.0.0.1:{station.port}"
    assert station.http.get("/api/vehicles", headers={"Origin": own}).status_code == 200
    for origin in ("https://example.org", f"http://127.0.0.1:{station.port + 1}", f"{own}.example.org", "null"):
        for method in ("GET", "POST", "OPTIONS"):
            answer = station.http.request(method, "/api/vehicles/v1/tags", headers={"Origin": origin})
            assert answer.status_code == 403
            assert not any(name.startswith(("access-control", "set-cookie")) for name in answer.headers)
        assert [refusal(station, path, origin=origin) for path in SOCKETS] == [403, 403]


def test_a_name_that_merely_points_here_is_refused(start):
    station = start(host_names=("Proxy.example.org",))
    hosts = ["localhost:1", "[::1]:1", "proxy.example.org", "rebound.example.org", "localhost.example.org", "["]
    statuses = [station.http.get("/api/vehicles", headers={"Host": host}).status_code for host in hosts]
    assert statuses[:5] == [200, 200, 200, 403, 403]
    assert statuses[5] in (400, 403)


def test_the_page_needs_no_token_and_runs_under_a_strict_policy(start, tmp_path, monkeypatch):
    page = tmp_path / "static"
    monkeypatch.setattr("groundstation.app.PAGE_FOLDER", page)
    station = start()
    assert "was not built" in station.http.get("/").text
    assert "was not built" in station.address.banner()[-1]
    station.stop()

    (page / "assets").mkdir(parents=True)
    (page / "index.html").write_text("<p>page")
    (page / "assets" / "page.js").write_text("1")
    station = start()
    del station.http.headers["Authorization"]
    answer = station.http.get("/")
    assert (answer.text, station.http.get("/assets/page.js").text) == ("<p>page", "1")
    policy = answer.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    for path in ("/assets/%2e%2e/%2e%2e/data/token", "/assets/%2e%2e/api/vehicles"):
        assert station.http.get(path).status_code == 404
