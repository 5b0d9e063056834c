"""A link that drops and a link that crawls, between a real daemon and a real station."""

import os
import sqlite3
import statistics
import time
from contextlib import closing

import cv2
import numpy as np
import pytest

from clickbait.sources.sim import Flight
from tests.onboard.harness import Clip, Relay
from tests.system.rig import Page, write_subtitles


def journalled(rig, query):
    with closing(sqlite3.connect(rig.folder / "aircraft" / "journal.sqlite")) as journal:
        return journal.execute(query).fetchall()


@pytest.mark.timeout(900)
def test_after_3000_frames_without_a_link_every_contact_and_tag_arrives_once(rig):
    video = Clip().write(rig.folder / "flight.mp4", frames=3600, fps=20)
    write_subtitles(video.with_suffix(".SRT"), seconds=180, step_deg=0.002)  # so each ball is a contact
    with Relay(rig.port) as relay:
        daemon = rig.fly("--unpaced", source=video, port=relay.port, onboard="[camera]\nhfov_deg = 30")
        path, tag = rig.aim()
        before = rig.applied(rig.post(path, **{**tag, "id": "before"}))
        relay.cut()
        offline = rig.wait(lambda: next((each for each in rig.get("/vehicles") if not each["online"]), None))
        assert offline["latest"]["frame"] < 600
        during = [rig.post(path, **tag), rig.post(path, **tag), rig.post(path, **{**tag, "id": "again"})]

        for count in range(5, 30, 5):  # each wait has its own patience
            rig.wait(lambda: len(journalled(rig, "SELECT id FROM contacts")) >= count)  # noqa: B023
        daemon.says("The video has ended")
        assert not any(each["applied"] for each in rig.get(path)[1:])
        [(contacts, reports)] = journalled(rig, "SELECT (SELECT count(*) FROM contacts), count(*) FROM outbox")
        assert contacts >= len(rig.contacts()) + 30
        assert reports <= 2 * contacts + 1

        relay.is_up = True
        rig.watching.remove(daemon)
        assert daemon.ends().summary["frames"] == 3600

    assert [(each["id"], each["applied"], each["error"]) for each in rig.get(path)] == [
        (each["id"], True, None) for each in (before, during[0], during[2])
    ]
    [vehicle] = rig.get("/vehicles")
    assert (vehicle["latest"]["frame"], vehicle["status"]["targets"][0]["clicks"]) == (3599, 3)
    assert sorted((each["id"],) for each in rig.contacts()) == sorted(journalled(rig, "SELECT id FROM contacts"))
    assert journalled(rig, "SELECT * FROM outbox") == []
    balls = []
    for contact in rig.contacts():
        index = rig.get(f"/frames/{contact['frame_id']}")["frame"]
        assert rig.http.get(f"/contacts/{contact['id']}/picture").is_success
        assert contact["location"]["kind"] == "located"
        if Clip().is_on_ball(index, contact["box"]["x"], contact["box"]["y"]):
            balls.append(index // 100)
    assert sorted(balls)[-30:] == list(range(6, 36))


def test_at_1_mbit_per_s_and_300_ms_the_preview_stays_fresh_and_a_click_lands_on_its_frame(rig):
    flight, shown = Flight(fps=10), []

    def see(header, jpeg):
        # A paced flight is captured at the time that its frames say, and both ends share this machine's clock.
        shown.append({**header, "age_s": time.time() - header["captured_at"], "jpeg": jpeg})

    def width(jpeg):
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE).shape[1]

    with Relay(rig.port, bits_per_s=10**6, delay_s=0.3) as relay, Page(rig.port, see):
        rig.fly(source="sim:fps=10", port=relay.port)
        rig.wait(lambda: len(shown) > 10)
        seen, start = shown[-1], len(shown)
        relay.queues_s.clear()
        box = flight.box(seen["frame"])
        rig.http.post(f"/frames/{seen['frame_id']}/hold").raise_for_status()
        rig.applied(rig.post(f"/vehicles/{seen['vehicle_id']}/tags", frame_id=seen["frame_id"], x=box.x, y=box.y))
        while_pictures_were_sent = shown[start:]

        relay.bits_per_s = None
        rig.wait(lambda: width(shown[-1]["jpeg"]) == flight.width, "the preview to grow again")

    assert all(width(each["jpeg"]) < flight.width for each in while_pictures_were_sent)
    ages_s = [each["age_s"] for each in while_pictures_were_sent]
    print(f"{len(ages_s)} previews, age median {statistics.median(ages_s):.2f} s, greatest {max(ages_s):.2f} s")
    # The queue is the part of the age that a busy test machine does not add to.
    assert np.percentile(relay.queues_s, 90) < 0.5
    assert max(ages_s) < 1 or not os.environ.get("CLICKBAIT_TIMED")
    kept = cv2.imdecode(np.frombuffer(rig.http.get(f"/frames/{seen['frame_id']}/image").content, np.uint8), 1)
    errors = [cv2.absdiff(kept, flight.frame(seen["frame"] + step).image).mean() for step in (-1, 0, 1)]
    assert np.argmin(errors) == 1
    first = next(each for each in shown if each["targets"])
    assert flight.box(first["frame"]).contains(**first["result"]["peak"], slack_px=10)
