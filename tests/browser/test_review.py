"""What the aircraft asks the operator to check."""

from playwright.sync_api import expect

from tests.browser.processes import eventually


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
    eventually(lambda: review()["set_aside"] == [], "the aircraft to take the click back")
    expect(page.locator(".set-aside")).to_have_count(0)
    assert not operator.tags()[-1]["undone"]
