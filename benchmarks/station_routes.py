"""One request for each route of the HTTP API, on a store from station_stores."""

import http.client
import json
import time
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.station_stores import FRAMES_PER_S
from groundstation.exports import FORMATS
from tests.station.harness import FULL_JPEG, START_AT, Clients, target_file

_TARGET_FILE = target_file(2**20)


@dataclass(frozen=True)
class Call:
    route: str  # as OpenAPI names it, then any query
    body: dict[str, object] | bytes | None = None
    must_scale: bool = False  # a page of results


CALLS = [
    Call("GET /flights/{flight_id}/frames?at={at}", must_scale=True),
    Call("GET /flights/{flight_id}/frames?at={at}&positives=true", must_scale=True),
    Call("GET /flights/{flight_id}/timeline", must_scale=True),
    Call("GET /flights/{flight_id}/map", must_scale=True),
    Call("GET /flights", must_scale=True),
    Call("GET /contacts", must_scale=True),
    *(Call(f"GET /exports/{{name}}?flight_id=f#{name}", must_scale=True) for name in FORMATS),
    Call("GET /exports"),
    Call("GET /flights/{flight_id}"),
    Call("GET /station"),
    Call("GET /vehicles"),
    Call("GET /vehicles/{vehicle_id}"),
    Call("GET /vehicles/{vehicle_id}/tags"),
    Call("GET /vehicles/{vehicle_id}/orders"),
    Call("GET /contacts/{contact_id}"),
    Call("GET /contacts/{contact_id}/picture"),
    Call("GET /frames/{frame_id}"),
    Call("GET /frames/{frame_id}/image"),
    Call("GET /frames/{frame_id}/image?width=320"),
    Call("GET /frames/{frame_id}/heat"),
    Call("GET /tiles/{z}/{x}/{y}"),
    Call("POST /vehicles/{vehicle_id}/tags", {"frame_id": "f-1", "x": 100, "y": 200}),
    Call("POST /vehicles/{vehicle_id}/orders", {"type": "sensitivity", "sensitivity": 0.5}),
    Call("PATCH /contacts/{contact_id}", {"note": "by the creek"}),
    Call("POST /frames/{frame_id}/hold"),
    Call("POST /photos", FULL_JPEG),
    Call("GET /photos"),
    Call("DELETE /photos/{frame_id}"),
    Call("POST /targets?name=dog", _TARGET_FILE),
    Call("GET /targets"),
    Call("GET /targets/{saved_id}/file"),
    Call("PATCH /targets/{saved_id}", {"name": "cat"}),
    Call("DELETE /targets/{saved_id}"),
    Call("DELETE /flights/{flight_id}"),
]


def untimed(station: Clients) -> set[str]:
    paths = station.get("/openapi.json")["paths"]
    served = {f"{method.upper()} {path.removeprefix('/api')}" for path, methods in paths.items() for method in methods}
    return served - {call.route.partition("?")[0] for call in CALLS}


def timings_s(station: Clients, call: Call, frames: int, doomed_ids: list[str]) -> Iterator[float]:
    """One for each of the flights that may be deleted. The client is the barest there is, so as to add little."""
    method, path = call.route.split()
    path, _, export = path.partition("#")
    ids = {"vehicle_id": "v1", "contact_id": "c1", "name": export, "z": 0, "x": 0, "y": 0}
    saved_ids = [saved["id"] for saved in station.get("/targets")]
    photo_ids = [photo["frame_id"] for photo in station.get("/photos")["photos"]]
    body = json.dumps(call.body) if isinstance(call.body, dict) else call.body
    headers = station.headers | ({"Content-Type": "application/json"} if isinstance(body, str) else {})
    connection = http.client.HTTPConnection("127.0.0.1", station.port)
    for turn, doomed_id in enumerate(doomed_ids):
        url = "/api" + path.format(
            at=START_AT + frames / FRAMES_PER_S / 3,
            flight_id=doomed_id if method == "DELETE" else "f",
            frame_id=photo_ids[turn] if path.startswith("/photos/") else "f-1",
            saved_id=saved_ids[turn] if "saved_id" in path else None,
            **ids,
        )
        started_s = time.perf_counter()
        connection.request(method, url, body, headers)
        answer = connection.getresponse()
        text = answer.read()
        elapsed_s = time.perf_counter() - started_s
        if answer.status >= 300:
            raise RuntimeError(f"{method} {url} answered {answer.status}: {text!r}")
        yield elapsed_s
    connection.close()
