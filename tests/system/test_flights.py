"""Whole flights, as users run them."""

import math
import re

from clickbait.sources.sim import Flight
from tests.onboard.harness import Clip, Relay
from tests.processes import TOKEN
from tests.system.rig import Api


def finds_the_ball(vehicle):
    latest = vehicle["latest"]
    return any(Clip().is_on_ball(latest["frame"], each["x"], each["y"]) for each in latest["detections"])


def test_a_click_puts_the_hiker_on_the_map_and_the_operator_confirms_it(rig):
    flight = Flight(width=640, height=360, fps=10)
    rig.fly(source="sim:width=640,height=360,fps=10")
    vehicle = rig.vehicle()
    box = flight.box(vehicle["latest"]["frame"])
    rig.applied(rig.post(f"/vehicles/{vehicle['id']}/tags", frame_id=vehicle["latest"]["frame_id"], x=box.x, y=box.y))

    def is_the_hiker(contact):
        box = flight.box(rig.get(f"/frames/{contact['frame_id']}")["frame"])
        return box and box.contains(contact["box"]["x"], contact["box"]["y"], slack_px=6)

    contact = rig.wait(lambda: next(filter(is_the_hiker, rig.contacts()), None), "the hiker's contact")
    index = vehicle["latest"]["frame"] + round(10 * (contact["last_seen_at"] - vehicle["latest"]["captured_at"]))
    (lat, lon), place = flight.position(index), contact["location"]
    miss_m = 111_200 * math.hypot(lat - place["lat"], (lon - place["lon"]) * math.cos(math.radians(lat)))
    assert place["kind"] == "located"
    assert miss_m < place["radius_m"] < 30
    assert len(rig.vehicle()["latest"]["footprint"]) >= 4

    rig.http.patch(f"/contacts/{contact['id']}", json={"verdict": "confirmed"}).raise_for_status()
    rig.vehicle(lambda each: each["status"]["targets"][0]["clicks"] == 2)


def test_a_target_taught_on_one_aircraft_is_found_by_another(rig):
    rig.fly(name="first")
    rig.fly(name="second")
    taught = rig.applied(rig.click("first", target="ball"))
    second = rig.vehicle(name="second")
    assert (second["status"]["targets"], second["latest"]["present"]) == ([], False)

    rig.post(
        f"/vehicles/{taught['vehicle_id']}/orders", type="save", target_id=taught["target_id"], send_to=second["id"]
    )

    second = rig.vehicle(finds_the_ball, "second")
    assert [(each["target"], each["target_id"]) for each in second["latest"]["detections"]][:1] == [
        ("ball", taught["target_id"])
    ]


def start_demo(launch, *words):
    process = launch("demo", *words, "--port", 0, "--no-browser")
    api = Api(int(process.says(r"Open http://127.0.0.1:(\d+)")[1]))
    api.watching = [process]
    return process, api


def test_the_demo_loops_keeps_what_it_learned_and_keeps_videos_apart(launch, video, tmp_path):
    def demo(source):
        return start_demo(launch, source, "--data", tmp_path)

    process, api = demo(video(20))
    api.applied(api.click())
    late = api.vehicle(lambda each: each["latest"]["frame"] >= 10)
    looped = api.vehicle(lambda each: each["latest"]["frame"] < 10 and finds_the_ball(each))
    assert looped["latest"]["captured_at"] > late["latest"]["captured_at"]
    shown = api.wait(lambda: (frames := api.get(f"/flights/{late['flight_id']}/frames")["frames"])[20:] and frames)
    assert len({each["frame_id"] for each in shown}) == len(shown)
    assert TOKEN not in process.interrupt().output

    process, api = demo(video(21))
    other = api.vehicle()
    assert (other["id"], other["status"]["targets"]) == (late["id"], [])
    process.interrupt()

    process, api = demo(video(20))
    api.vehicle(finds_the_ball)


def test_the_pairing_link_encrypts_and_pins(launch, video, tmp_path):
    no_token = {"CLICKBAIT_TOKEN": None}
    station = launch("station", "--port", 0, "--tls", "--data", tmp_path / "station", env=no_token)
    link, port, fingerprint, token = station.says(r"'(wss://127.0.0.1:(\d+)#sha256=(\w+)&token=(\S+))'").groups()

    def fly(link):
        return launch("fly", video(15), "--station", link, "--data", tmp_path / "aircraft", env=no_token)

    with Relay(int(port)) as relay:
        flown = fly(link.replace(f":{port}#", f":{relay.port}#")).ends()
        assert relay.carried_up
        assert not re.search(rb"Bearer|/link", relay.carried_up)
    impostor = fly(link.replace(fingerprint, "0" * 64)).ends(1)
    stranger = fly(link.replace(token, "wrong")).ends(1)

    assert "is not the one in the pairing link, so the token was not sent" in impostor.output
    assert "refused the token" in stranger.output
    assert token not in flown.output + impostor.output + station.interrupt().output.partition("Data folder")[2]


def test_the_doctor_leaves_no_trace_and_disturbs_no_flight(rig, clickbait, video):
    def doctor(**options):
        words = ("doctor", video(), "--station", f"ws://127.0.0.1:{rig.port}", "--data", rig.folder / "aircraft")
        return clickbait(*words, env={"CLICKBAIT_TOKEN": TOKEN}, **options)

    assert re.search(r"ok +link .*\nok +clock ", doctor())
    assert (rig.get("/vehicles"), rig.get("/flights")["flights"]) == ([], [])
    assert not (rig.folder / "aircraft").exists()

    daemon = rig.fly()
    rig.vehicle()
    assert re.search(r"warn +camera +not checked, because the daemon is running.*ok +link", doctor(), re.DOTALL)
    assert "No link" not in daemon.output


def test_the_demo_names_a_port_in_use(rig, clickbait, video, tmp_path):
    words = ("demo", video(), "--port", rig.port, "--data", tmp_path / "demo", "--no-browser")
    assert f"port {rig.port} is already in use" in clickbait(*words, fails=True)
