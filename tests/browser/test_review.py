"""What the aircraft asks the operator to check."""

from playwright.sync_api import expect

from tests.browser.conftest import SOURCE
from tests.browser.processes import Station
from tests.processes import wait_for


def test_a_misclick_is_shown_beside_the_video_and_can_be_kept(operator, demo):
    page = operator.page
    operator.click_hiker()
    operator.click_hiker()
    video = page.locator(".video").bounding_box()
    page.mouse.click(*operator.look().at(0.1, 0.15))
    expect(page.locator(".review .set-aside img")).to_have_js_property("naturalWidth", 128)
    expect(operator.clicks.first).to_contain_text("Set aside")
    assert page.locator(".video").bounding_box() == video
    assert page.locator(".review").bounding_box()["y"] >= video["y"] + video["height"]

    operator.button("Keep").click()
    review = lambda: demo.get(f"/vehicles/{demo.vehicle_id}")["status"]["review"]  # noqa: E731
    wait_for(lambda: review()["set_aside"] == [], "the aircraft to take the click back")
    expect(page.locator(".set-aside")).to_have_count(0)
    assert not operator.tags()[-1]["undone"]
    page.keyboard.press("z")
    wait_for(lambda: operator.tags()[-1]["undone"], "the click that was kept to be undone")


def test_the_history_goes_back_to_before_a_click(operator, demo):
    operator.click_hiker()
    operator.click_hiker()
    operator.target_action("Target 1", "History of the model")
    expect(operator.page.locator(".model-history span")).to_have_text(["Learned a click"] * 2)
    expect(operator.page.locator(".menu:popover-open")).to_have_count(0)
    operator.button("Go back to before this").click()
    expect(operator.page.locator(".model-history span").first).to_have_text("Went back to an earlier model")
    assert demo.targets(demo.vehicle_id)[0]["clicks"] == 1
    stages = operator.clicks.filter(has_text="Click on").locator(".stage-badge")
    expect(stages.first).to_have_text("Undone")
    expect(stages.nth(1)).to_have_text("Learned")

    operator.page.get_by_role("button", name="Go back to before this").first.click()
    expect(stages.first).to_have_text("Learned")


def test_a_question_is_answered_with_one_key_and_the_answer_undone(sit_down, tmp_path):
    profile = tmp_path / "curious.toml"
    profile.write_text("[self_training]\nbatch_size = 8\nframes_per_step = 1\ndoubt = 0.5\n")
    with Station(tmp_path, "demo", SOURCE, "--no-browser", "--config", str(profile)) as demo:
        operator = sit_down(demo).log_in()
        operator.expect_video("Live")
        operator.click_hiker()
        expect(operator.page.locator(".question p")).to_have_text("Is this Target 1?")
        operator.page.keyboard.press("x")
        expect(operator.clicks.first).to_have_attribute("data-stage", "done")
        expect(operator.clicks.first).to_contain_text("Answered no: Target 1")
        expect(operator.page.locator(".question")).to_have_count(0)
        operator.page.keyboard.press("z")
        expect(operator.clicks.first).to_contain_text("Undone")
