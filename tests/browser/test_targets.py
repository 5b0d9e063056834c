"""Named targets, the library, photos and a second aircraft."""

import cv2
from playwright.sync_api import expect

from clickbait import targetfile
from clickbait.records import READY
from tests.browser.conftest import ENDLESS_SOURCE
from tests.processes import wait_for

MARKUP = "<img src=x onerror=alert(1)> & <b>Zoë</b>"


def names(station, vehicle_id):
    return [target["name"] for target in station.targets(vehicle_id)]


def test_targets_are_added_chosen_renamed_and_deleted(operator, demo):
    page = operator.page
    operator.click_hiker()
    operator.button("New").click()
    operator.type_name("Rock")
    before = len(operator.tags())
    page.mouse.click(*operator.look().at(0.15, 0.2))
    operator.learned(before)
    expect(page.locator(".target:not(.draft) .name")).to_have_text(["Target 1", "Rock"])

    page.keyboard.press("1")
    operator.target_action("Target 1", "Rename")
    operator.type_name("Hiker")
    operator.click_hiker()
    taught = lambda: [(each["name"], each["clicks"]) for each in demo.targets(demo.vehicle_id)]  # noqa: E731
    wait_for(lambda: taught() == [("Hiker", 2), ("Rock", 1)], "the click to reach the renamed target")

    operator.target_action("Rock", "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    wait_for(lambda: taught() == [("Hiker", 2)], "the delete")

    page.get_by_label("Sensitivity").fill("0.7")
    wait_for(lambda: demo.get(f"/vehicles/{demo.vehicle_id}")["status"]["sensitivity"] == 0.7, "the sensitivity")
    page.get_by_label("Sensitivity").fill("0.5")


def test_the_sign_turns_to_ready_while_the_target_is_followed(operator, demo):
    operator.click_hiker()
    expect(operator.page.locator(".readiness")).to_have_text("Ready")
    assert demo.targets(demo.vehicle_id)[0]["readiness"] >= READY


def test_names_and_notes_stay_text(operator):
    page = operator.page
    operator.button("Rename").click()
    operator.type_name(MARKUP)
    operator.click_hiker()

    for place in [".target .name", ".detection bdi", ".clicks .what", ".contact .name", ".pin .map-label"]:
        expect(page.locator(place, has_text=MARKUP).first).to_be_attached()
    page.locator(".contact", has_text=MARKUP).first.click()
    page.get_by_label("Note").fill(MARKUP)
    expect(page.locator(".note small")).to_have_text("Saved")
    operator.button("Back to the contacts").click()
    expect(page.locator(".contact small", has_text=MARKUP)).to_be_attached()
    assert page.locator("img[src=x], b:text-is('Zoë')").count() == 0


def test_a_target_is_saved_downloaded_uploaded_and_loaded(operator, demo, tmp_path):
    page = operator.page
    operator.click_hiker()
    operator.target_action("Target 1", "Save to the library")
    operator.button("Library").click()
    with page.expect_download() as download:
        operator.button("Download").click()
    file = tmp_path / "Red jacket.target"
    download.value.save_as(file)
    assert [target.name for target in targetfile.decode(file.read_bytes()).targets] == ["Target 1"]
    demo.forget_targets(demo.vehicle_id)

    (tmp_path / "notes.txt").write_text("not a target")
    page.locator("input[type=file]").set_input_files([file, tmp_path / "notes.txt"])
    expect(page.locator(".notices")).to_contain_text("is not a target file")
    uploaded = page.locator(".library li", has_text="Red jacket")
    uploaded.get_by_role("button", name="Load", exact=True).click()
    expect(uploaded).to_contain_text("Done")
    page.keyboard.press("Escape")
    wait_for(lambda: operator.look().finds_hiker, "the loaded target to be found")


def test_a_photo_teaches_the_aircraft_and_stays_until_it_is_deleted(operator, demo, tmp_path):
    page, flight, before = operator.page, operator.flight, len(operator.tags())
    cv2.imwrite(str(tmp_path / "hiker.png"), flight.frame(0).image)
    operator.button("Photos").click()
    page.locator("input[type=file]").set_input_files(tmp_path / "hiker.png")
    expect(page.locator("dialog .picture")).to_be_visible()
    truth = flight.box(0)

    page.mouse.click(*operator.look().at(truth.x / flight.width, truth.y / flight.height))

    tag = operator.learned(before)
    assert truth.contains(tag["x"], tag["y"])
    expect(page.locator("dialog .mark")).to_have_text("Learned")
    operator.button("Close").click()
    wait_for(lambda: operator.look().finds_hiker, "the hiker to be found in the video")

    operator.button("Photos").click()
    page.locator(".photo-strip img").click()
    operator.button("Delete photo").click()
    operator.button("Delete").click()
    expect(page.locator("dialog .picture, .photo-strip img")).to_have_count(0)
    assert demo.get("/photos")["photos"] == []


def test_a_target_is_sent_to_a_second_aircraft_and_refusals_give_their_reason(operator, demo, tmp_path):
    page = operator.page
    operator.click_hiker()
    with demo.aircraft(tmp_path, ENDLESS_SOURCE, "Kestrel"):
        expect(operator.button("Kestrel")).to_be_visible()
        (second,) = [each["id"] for each in demo.get("/vehicles") if each["name"] == "Kestrel"]
        operator.target_action("Target 1", "Send to Kestrel")
        wait_for(lambda: names(demo, second) == ["Target 1"], "the target to arrive")

        operator.button("Kestrel").click()
        expect(page.locator(".video h2")).to_have_text("Kestrel")
        expect(page.locator(".detection").first).to_be_visible()
        expect(page.locator(".aircraft")).to_have_count(2)

        # Someone else takes the last of the eight places while this operator is naming a target.
        operator.button("New").click()
        operator.type_name("Ninth")
        for number in range(7):
            tag = {"frame_id": operator.look().frame_id, "x": 100 + 100 * number, "y": 90, "target": f"Other {number}"}
            demo.api.post(f"/vehicles/{second}/tags", json=tag).raise_for_status()
        expect(operator.button("New")).to_be_disabled()
        page.mouse.click(*operator.look().at(0.5, 0.5))
        expect(operator.clicks.first).to_contain_text("Refused")
        expect(operator.clicks.first).to_contain_text("limit of 8 targets")
