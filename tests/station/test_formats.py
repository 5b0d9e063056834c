"""What released versions stored still opens whole. stores/record.py makes the archives."""

import hashlib
import json
import tarfile
from pathlib import Path

import bson
import pymongo
import pytest

from clickbait import protocol
from groundstation.store.database import FORMAT_VERSION


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def answers(request, store_url, tmp_path):
    """Puts a recorded store in place, and gives what its release answered about it."""
    folder = tmp_path / "data"
    name = f"{'mongodb' if store_url else 'sqlite'}-{request.param}.tar.xz"
    with tarfile.open(Path(__file__).with_name("stores") / name) as archive:
        archive.extractall(folder, filter="data")
    if store_url:
        with pymongo.MongoClient(store_url) as client:
            database = client.get_default_database()
            for name, collection in bson.decode((folder / "collections.bson").read_bytes()).items():
                database.command("createIndexes", name, indexes=collection["indexes"])
                database[name].insert_many(collection["documents"])
    return json.loads((folder / "answers.json").read_bytes())


def cut_to(now, then):
    """`now` without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: cut_to(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(cut_to, now, then))
    return now


def test_a_released_store_gives_the_same_answers_and_goes_on_working(answers, start, store_url):
    station = start(store_url)
    for path, then in answers.items():
        got = station.http.get(f"/api{path}").raise_for_status()
        now = hashlib.sha256(got.content).hexdigest() if isinstance(then, str) else got.json()
        assert cut_to(now, then) == then, path
    [contact] = station.get("/contacts", verdict="confirmed")["contacts"]
    assert contact["note"] == "=by the <b>creek</b>\nprès du pont"
    assert station.image(f"/contacts/{contact['id']}/picture").size == (256, 256)

    aircraft = station.aircraft(contact["vehicle_id"])
    assert aircraft.handle(protocol.Teach).id == "still waiting"
    before = answers[f"/vehicles/{aircraft.id}/orders"]
    assert station.tag(aircraft.preview().frame_id, aircraft.id).json()["number"] == len(before) + 1
    station.recorded(aircraft)
