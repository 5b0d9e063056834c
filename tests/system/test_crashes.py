"""kill -9 at random moments, while an operator keeps clicking. CLICKBAIT_KILLS=20 is the full count."""

import os
import random
import threading
import time
from contextlib import suppress

import httpx
import pytest

from tests.onboard.harness import Clip
from tests.system.rig import Api, each_store, write_subtitles

KILLS = int(os.environ.get("CLICKBAIT_KILLS", 2))


class Operator(threading.Thread):
    """Clicks the ball again and again, repeats a click until it is acknowledged, and notes all that it is told."""

    def __init__(self, port):
        super().__init__(daemon=True)
        self.api, self.enough = Api(port), threading.Event()
        self.acknowledged, self.applied, self.revisions = [], set(), {}
        self.refusals = []

    def run(self):
        unanswered = None
        while not self.enough.wait(0.1) or unanswered:
            with suppress(httpx.TransportError):
                unanswered = unanswered or self._aim()
                if unanswered:
                    answer = self.api.http.post(unanswered[0], json=unanswered[1])
                    if answer.is_success:
                        self.acknowledged.append(unanswered[1]["id"])
                        self.applied |= {each["id"] for each in self.api.get(unanswered[0]) if each["applied"]}
                    elif answer.status_code != 404:  # the frame was shown, and the station died before storing it
                        self.refusals.append(answer.text)
                    unanswered = None
                self.revisions.update({each["id"]: each["revision"] for each in self.api.contacts()})

    def _aim(self):
        for vehicle in self.api.get("/vehicles"):
            ball = vehicle["latest"] and Clip().ball(vehicle["latest"]["frame"])
            if ball and vehicle["online"]:
                tag = {"id": os.urandom(8).hex(), "frame_id": vehicle["latest"]["frame_id"], "x": ball[0], "y": ball[1]}
                return f"/vehicles/{vehicle['id']}/tags", tag
        return None


@each_store
@pytest.mark.timeout(300 + 30 * KILLS)
def test_no_acknowledged_tag_or_contact_is_lost_or_doubled(rig):
    # Hovering with a long lens, so that every sighting is of one place.
    hover = write_subtitles(rig.folder / "hover.SRT", seconds=240, step_deg=0)

    def fly():
        return rig.fly("--telemetry", hover, onboard="checkpoint_every_s = 0.3\n[camera]\nhfov_deg = 2")

    moments = random.Random(0)
    daemon, operator = fly(), Operator(rig.port)
    target_id = rig.applied(rig.click())["target_id"]
    operator.start()
    for victim in moments.sample(["daemon", "station"] * KILLS, 2 * KILLS):
        count = len(operator.applied)
        rig.wait(lambda: len(operator.applied) > count, "one more tag to be learned")  # noqa: B023
        time.sleep(moments.uniform(0, 0.6))
        if victim == "daemon":
            rig.kill(daemon)
            daemon = fly()
            daemon.says("Targets: target")
        else:
            rig.kill(rig.station)
            rig.start_station()
    rig.wait(lambda: operator.revisions, "a contact")
    operator.enough.set()
    operator.join()
    operator.api.http.close()

    [vehicle] = rig.get("/vehicles")
    path = f"/vehicles/{vehicle['id']}/tags"
    tags = rig.wait(lambda: all(each["applied"] for each in rig.get(path)) and rig.get(path), "every tag's answer")
    assert operator.refusals == []
    assert [each["id"] for each in tags[1:]] == list(dict.fromkeys(operator.acknowledged))
    assert {(each["error"], each["target_id"]) for each in tags} == {(None, target_id)}
    stored = {each["id"]: each for each in rig.contacts()}
    assert all(stored[id]["revision"] >= revision for id, revision in operator.revisions.items())
    assert len(stored) == 1

    rig.kill(daemon)
    fly()
    again = rig.vehicle(lambda each: each["flight_id"] != vehicle["flight_id"] and each["latest"]["present"])
    assert [(each["id"], each["clicks"]) for each in again["status"]["targets"]] == [(target_id, len(tags))]
