"""Records the stores of one format: `python record.py VERSION`, run in a checkout of the release that writes it.

A real aircraft flies the simulated search twice, and an operator uses all that the API offers. Each archive holds the
store, and in answers.json what that release answered about it.
"""

import hashlib
import io
import json
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import bson
import pymongo
from PIL import Image

from clickbait.sources.sim import Flight
from tests.processes import wait_for
from tests.station.harness import StationProcess
from tests.station.mongod import Mongod

SIZE = {"width": 480, "height": 270}
PROFILE = '[onboard]\nname = "Faucon crécerelle"\npreview_width_px = 160\npreviews_per_s = 2\n'


@contextmanager
def flying(station, folder):
    (folder / "profile.toml").write_text(PROFILE)
    source = "sim:" + ",".join(f"{name}={value}" for name, value in SIZE.items())
    link = f"ws://127.0.0.1:{station.port}#token={station.token}"
    options = ["--station", link, "--data", folder / "aircraft", "--config", folder / "profile.toml"]
    with subprocess.Popen([sys.executable, "-m", "clickbait", "fly", source, *options]) as process:
        try:
            yield wait_for(lambda: [each for each in station.get("/vehicles") if each["online"] and each["latest"]])[0]
        finally:
            process.terminate()
    wait_for(lambda: not station.get("/vehicles")[0]["online"])


def operate(station, folder):
    def done(answer):
        order = answer.raise_for_status().json()
        path = f"/vehicles/{order['vehicle_id']}/orders"
        return wait_for(lambda: [each for each in station.get(path) if each["id"] == order["id"] and each["applied"]])[
            0
        ]

    with flying(station, folder) as vehicle:
        own, frame_id = vehicle["id"], vehicle["latest"]["frame_id"]
        hiker = Flight(**SIZE).box(vehicle["latest"]["frame"])
        station.http.post(f"/api/frames/{frame_id}/hold").raise_for_status()
        target_id = done(station.tag(frame_id, own, x=hiker.x, y=hiker.y, target="hiker"))["target_id"]
        saved_id = done(station.order("save", own, target_id=target_id))["saved_id"]
        done(station.order("undo", own, tag_id=done(station.tag(frame_id, own, kind="not", x=30, y=30))["id"]))
        done(station.order("rename", own, target_id=target_id, name="Zoë, in red"))
        done(station.order("sensitivity", own, sensitivity=0.6))
        [contact, *_] = wait_for(lambda: station.get("/contacts")["contacts"])
        verdict = {"verdict": "confirmed", "note": "=by the <b>creek</b>\nprès du pont"}
        station.http.patch(f"/api/contacts/{contact['id']}", json=verdict).raise_for_status()
        photo = io.BytesIO()
        station.image(f"/frames/{frame_id}/image").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(photo, "PNG")
        photo_id = station.http.post("/api/photos", content=photo.getvalue()).json()["frame_id"]
        done(station.tag(photo_id, own, x=SIZE["width"] - hiker.x, y=hiker.y, w=hiker.w, h=hiker.h))
    with flying(station, folder):
        wait_for(
            lambda: len(station.get("/flights")["flights"]) == 2 and station.get("/flights")["flights"][0]["frames"]
        )
    station.http.patch(f"/api/targets/{saved_id}", json={"name": "Zoë's jacket"}).raise_for_status()
    station.tag(frame_id, own, id="still waiting", kind="present", x=None, y=None).raise_for_status()
    time.sleep(2)  # for what is stored in the background
    return photo_id


def answers(station, photo_id):
    """By path: the JSON, or the SHA-256 of a file."""
    paths, frame_ids = ["/vehicles", "/flights", "/contacts", "/targets", "/exports/geojson"], [photo_id]
    for vehicle in station.get("/vehicles"):
        paths += [f"/vehicles/{vehicle['id']}/{part}" for part in ("tags", "orders")]
    for flight in station.get("/flights")["flights"]:
        paths += [f"/flights/{flight['id']}/{part}" for part in ("frames", "frames?positives=true", "timeline", "map")]
        frame_ids += [frame["frame_id"] for frame in station.get(f"/flights/{flight['id']}/frames")["frames"]]
    paths += [f"/frames/{frame_id}{part}" for frame_id in frame_ids for part in ("", "/image", "/heat")]
    paths += [f"/targets/{saved['id']}/file" for saved in station.get("/targets")]
    return {
        path: got.json() if "json" in got.headers["Content-Type"] else hashlib.sha256(got.content).hexdigest()
        for path in paths
        if (got := station.http.get(f"/api{path}")).is_success
    }


def dump(store_url):
    with pymongo.MongoClient(store_url) as client:
        database = client.get_default_database()
        return bson.encode(
            {
                name: {"indexes": list(database[name].list_indexes()), "documents": list(database[name].find())}
                for name in database.list_collection_names()
            }
        )


def record(name, folder, store_url=None):
    words = ["--store", store_url] if store_url else []
    with closing(StationProcess(folder / "data", *words)) as station:
        photo_id = operate(station, folder)
    with closing(StationProcess(folder / "data", *words)) as station:
        files = {"answers.json": json.dumps(answers(station, photo_id)).encode()}
        station.process.terminate()
        station.process.wait()
    files |= {path.name: path.read_bytes() for path in (folder / "data").glob("*.sqlite*")}
    if store_url:
        files["collections.bson"] = dump(store_url)
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz"), "w:xz") as archive:
        for file_name, data in files.items():
            member = tarfile.TarInfo(file_name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Mongod("mongod", Path(scratch, "mongod")) as server:
        record(f"sqlite-{sys.argv[1]}", Path(scratch, "sqlite"))
        record(f"mongodb-{sys.argv[1]}", Path(scratch, "mongodb"), server.new_url())
