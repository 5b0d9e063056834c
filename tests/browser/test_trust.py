"""The page says when it cannot be believed, and serves nobody but its operator."""

import functools
import http.server
import re
import threading
import time

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import ENDLESS_SOURCE, SOURCE
from tests.browser.processes import TOKEN, Station
from tests.processes import free_port
from tests.station.mongod import Mongod

_PROBE = """async ([station, vehicle, frame, token]) => {
    const outcome = promise => promise.then(() => "allowed", () => "blocked");
    const tags = `${station}/api/vehicles/${vehicle}/tags`, body = JSON.stringify({ frame_id: frame, x: 9, y: 9 });
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const hex = [...token].map(letter => letter.charCodeAt(0).toString(16)).join("");
    const socket = protocols => new Promise((onmessage, onclose) =>
        Object.assign(new WebSocket(`${station.replace("http", "ws")}/api/live`, protocols), { onmessage, onclose }));
    await fetch(tags, { method: "POST", body, mode: "no-cors", credentials: "include" }).catch(() => {});
    return {
        read: await outcome(fetch(`${station}/api/vehicles`, { credentials: "include" })),
        readWithToken: await outcome(fetch(`${station}/api/vehicles`, { headers })),
        tagWithToken: await outcome(fetch(tags, { method: "POST", body, headers })),
        image: await outcome(Object.assign(new Image(), { src: `${station}/api/frames/${frame}/image` }).decode()),
        socket: await outcome(socket([])),
        socketWithToken: await outcome(socket(["clickbait", `bearer.${hex}`])),
    };
}"""


@pytest.fixture
def other_site(tmp_path):
    (tmp_path / "index.html").write_text("<title>Another site</title>")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_link_logs_in_and_leaves_no_token_in_the_address(operator):
    assert "token" not in operator.page.url
    operator.page.reload()
    operator.expect_video("Live")
    operator.button("Log out").click()
    expect(operator.page.get_by_label("Token")).to_be_visible()


def test_the_form_refuses_a_wrong_token_and_takes_a_pasted_one(demo, sit_down):
    operator = sit_down(demo)
    page = operator.page
    page.goto(demo.url)
    page.get_by_label("Token").fill("wrong")
    operator.button("Log in").click()
    expect(page.get_by_role("alert")).to_have_text("The station refused that token.")
    page.get_by_label("Token").fill(f" {TOKEN} ")
    operator.button("Log in").click()
    operator.expect_video("Live")


def test_another_site_in_the_same_browser_can_neither_read_nor_tag(operator, demo, other_site):
    before, frame_id = operator.tags(), operator.look().frame_id
    other = operator.page.context.new_page()
    other.goto(other_site)

    outcomes = other.evaluate(_PROBE, [demo.url, demo.vehicle_id, frame_id, TOKEN])

    assert set(outcomes.values()) == {"blocked"}, outcomes
    assert operator.tags() == before

    # Nor can it lay the page under its own and borrow the operator's clicks.
    other.set_content(f'<iframe src="{demo.url}"></iframe>')
    assert other.frames[1].locator("#app").count() == 0


def test_video_is_stale_two_seconds_after_the_socket_goes_quiet(demo, sit_down):
    operator = sit_down(demo)
    page = operator.page
    page.clock.install()  # the page's own time is what is measured, so a busy machine does not matter
    operator.log_in().expect_video("Live")
    with demo.hung():
        page.clock.run_for(2000)
        assert page.locator(".video .pill").text_content() == "Stale"
        expect(page.locator(".viewer-banner")).to_contain_text("Not live")
        page.clock.run_for(6000)
        expect(page.locator(".problems")).to_contain_text("out of reach")
    operator.expect_video("Live")


def test_video_is_stale_as_soon_as_a_sleeping_tablet_wakes(demo, sit_down):
    operator = sit_down(demo)
    page = operator.page
    page.clock.install()
    operator.log_in().expect_video("Live")
    with demo.hung():
        page.clock.set_system_time(time.time() + 600)  # in sleep, only the wall clock moves
        page.clock.run_for(200)
        assert "10 min" in page.locator(".viewer-banner").text_content()
    operator.expect_video("Live")


def test_clicks_wait_out_a_lost_aircraft_and_a_lost_station(sit_down, tmp_path):
    with (
        Station(tmp_path / "station", "station") as station,
        station.aircraft(tmp_path / "aircraft", ENDLESS_SOURCE, "Kestrel") as aircraft,
    ):
        operator = sit_down(station).log_in()
        page = operator.page
        operator.expect_video("Live")
        with aircraft.hung():
            operator.expect_video("Stale")
            page.mouse.click(*operator.look().at(0.5, 0.5))
            expect(page.locator(".mark")).to_have_text("Sent")
            expect(operator.clicks.first).to_contain_text("Sent")
        expect(operator.clicks.first).to_contain_text("Learned")

        page.keyboard.press("Space")
        expect(page.locator(".viewer-banner")).to_contain_text("full size")
        station.kill()
        page.mouse.click(*operator.look().at(0.1, 0.1), button="right")
        expect(operator.clicks.first).to_contain_text("Trying again: the station cannot be reached")
        with Station(tmp_path / "station", "station", port=station.port):
            expect(operator.clicks.first).to_contain_text("Learned")
            assert [tag["kind"] for tag in operator.tags()] == ["target", "not"]

            aircraft.kill()
            expect(page.locator(".problems")).to_contain_text("Kestrel: offline")


def test_a_stopped_store_shows_and_no_click_is_lost(sit_down, program, tmp_path):
    with (
        Mongod(program("mongod"), tmp_path / "mongod") as mongod,
        Station(tmp_path, "demo", SOURCE, "--no-browser", "--store", mongod.new_url()) as demo,
    ):
        operator = sit_down(demo).log_in()
        problems = operator.page.locator(".problems")
        operator.expect_video("Live")
        operator.page.keyboard.press("Space")
        expect(operator.page.locator(".viewer-banner")).to_contain_text("full size")
        mongod.kill()
        expect(problems).to_contain_text("Nothing is being stored")
        operator.page.mouse.click(*operator.look().at(0.5, 0.5))
        expect(operator.clicks.first).to_contain_text("Trying again")
        mongod.start()
        expect(operator.clicks.first).to_contain_text("Learned")
        expect(problems).to_be_empty()


def test_a_full_disk_and_an_aircraft_without_video_show(sit_down, tmp_path):
    (tmp_path / "profile.toml").write_text("[station]\nreserve_mb = 1e11\n")
    with (
        Station(tmp_path / "station", "station", "--config", tmp_path / "profile.toml") as station,
        station.aircraft(tmp_path / "aircraft", f"rtp://127.0.0.1:{free_port()}", "Kestrel"),
    ):
        operator = sit_down(station).log_in()
        expect(operator.page.locator(".problems")).to_contain_text("disk is full")
        expect(operator.page.locator(".problems")).to_contain_text(re.compile("Kestrel: .*video", re.IGNORECASE))
        operator.expect_video("No video")
