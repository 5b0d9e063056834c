"""From a click in the browser to the aircraft, and back to the screen."""

import pytest
from playwright.sync_api import expect

from clickbait.records import Box
from tests.processes import wait_for

_HEAT_AT = """(picture, [across, down]) => {
    const canvas = picture.querySelector(".heat");
    return [...canvas.getContext("2d").getImageData(across * canvas.width, down * canvas.height, 1, 1).data];
}"""


def assert_on_hiker(tag, sight):
    assert tag["frame_id"] == sight.frame_id
    assert sight.flight.box(sight.frame).contains(tag["x"], tag["y"])


def assert_detections_follow(operator):
    expect(operator.page.locator(".detection").first).to_be_visible()
    sights = operator.watch(12)
    assert sum(sight.finds_hiker for sight in sights) >= 10
    assert sights[0].hiker != sights[-1].hiker


def test_one_click_is_learned_and_detections_follow_the_target(operator):
    page = operator.page
    assert not any(sight.detections for sight in operator.watch(3))
    expect(page.locator(".video-status .tracking")).to_have_text("Wants a click")

    clicked = operator.click_hiker()

    assert_on_hiker(operator.tags()[-1], clicked)
    expect(operator.clicks.first).to_contain_text("Learned")
    expect(page.locator(".video-status .tracking")).to_have_text("Following")
    expect(page.locator(".readouts")).to_contain_text("fps")
    expect(page.locator(".readouts")).to_contain_text("ms")
    assert_detections_follow(operator)

    page.keyboard.press("Space")
    operator.expect_video("Frozen")
    truth = operator.flight.box(operator.look().frame)
    place = [truth.x / operator.flight.width, truth.y / operator.flight.height]
    assert operator.picture.evaluate(_HEAT_AT, place)[3] > 0
    page.keyboard.press("h")
    expect(page.locator("canvas.heat")).to_be_hidden()


def test_a_click_lands_on_the_target_with_the_video_scaled_and_zoomed(untaught, sit_down):
    operator = sit_down(untaught, viewport={"width": 1000, "height": 900}, device_scale_factor=1.5).log_in()
    page = operator.page
    operator.expect_video("Live")
    whole = operator.look()
    assert whole.width < 0.8 * operator.flight.width
    page.mouse.move(whole.hiker.x, whole.hiker.y)
    page.mouse.wheel(0, -300)
    expect(page.locator(".overview")).to_be_visible()
    page.keyboard.press("ArrowDown")
    assert operator.look().width > 1.4 * whole.width

    clicked = operator.click_hiker()

    assert_on_hiker(operator.tags()[-1], clicked)
    assert_detections_follow(operator)


def test_a_click_names_the_frame_that_was_on_screen_at_the_press(operator, demo):
    before = len(operator.tags())
    held = operator.press_on_hiker()
    latest = lambda: demo.get(f"/vehicles/{demo.vehicle_id}")["latest"]["frame"]  # noqa: E731
    wait_for(lambda: abs(latest() - held.frame) > 5, "the video to move on")
    assert operator.look().frame_id == held.frame_id
    operator.page.mouse.up()

    assert_on_hiker(operator.learned(before), held)
    operator.next_sight(held)


def test_a_box_is_dragged_on_a_frozen_frame_at_full_size(operator):
    page, before = operator.page, len(operator.tags())
    operator.button("Freeze").click()
    expect(page.locator(".viewer-banner")).to_contain_text("full size")
    assert page.locator("canvas.image").evaluate("canvas => canvas.width") == operator.flight.width
    frozen = operator.look()
    left, top, w, h = frozen.hiker.corner_form

    page.mouse.move(left + w, top + h)
    page.mouse.down()
    page.mouse.move(left, top, steps=3)
    page.mouse.up()

    tag = operator.learned(before)
    assert tag["frame_id"] == frozen.frame_id
    assert Box(tag["x"], tag["y"], tag["w"], tag["h"]).overlap(operator.flight.box(frozen.frame)) > 0.75
    expect(page.locator(".mark")).to_have_text("Learned")
    page.keyboard.press("Space")
    operator.expect_video("Live")


def test_not_this_and_the_green_and_red_buttons(operator):
    page = operator.page
    operator.click_hiker()
    corner = operator.look().at(0.1, 0.2)
    for kind, act in [
        ("not", lambda: page.mouse.click(*corner, button="right")),
        ("not", lambda: (page.keyboard.press("n"), page.mouse.click(*corner))),
        ("present", operator.button("In view").click),
        ("absent", lambda: page.keyboard.press("r")),
    ]:
        before = len(operator.tags())
        act()
        tag = operator.learned(before)
        assert tag["kind"] == kind
        if kind == "not":
            assert (tag["x"], tag["y"]) == pytest.approx((96, 108), abs=2)
    expect(page.locator(".target")).to_have_count(1)

    page.keyboard.press("Space")  # it freezes, and does not press the green button again
    operator.expect_video("Frozen")
    for _ in range(4):
        page.keyboard.press("z")
    wait_for(lambda: [tag["undone"] for tag in operator.tags()[-5:]] == [False] + [True] * 4, "each to be undone")


def test_undo_unlearns_and_says_how_far_it_reaches(operator):
    page, reach = operator.page, operator.page.locator(".clicks header")
    expect(operator.button("Undo")).to_be_disabled()
    operator.click_hiker()
    operator.click_hiker()
    expect(reach).to_contain_text("Undo reaches back 2 clicks")

    page.keyboard.press("z")
    expect(operator.clicks.first).to_contain_text("Undone")
    expect(reach).to_contain_text("Undo reaches back 1 click")
    assert [tag["undone"] for tag in operator.tags()[-2:]] == [False, True]

    operator.button("Undo").click()
    expect(reach).to_contain_text("Nothing to undo")
    expect(page.locator(".target.draft")).to_be_visible()
    expect(page.locator(".detection")).to_have_count(0)


def test_a_click_whose_answer_is_lost_is_retried_and_counts_once(operator):
    answers = []

    def lose_the_first_answer(route):
        answers.append(route.fetch())
        route.abort() if len(answers) == 1 else route.fulfill(response=answers[-1])

    operator.page.route("**/tags", lose_the_first_answer)
    before = len(operator.tags())
    with operator.page.expect_response("**/tags"):
        operator.page.mouse.click(*operator.look().at(0.5, 0.5))

    assert [answer.status for answer in answers] == [201, 200]
    operator.learned(before)


def test_a_tablet_pinches_pans_taps_and_boxes(untaught, sit_down):
    operator = sit_down(untaught, viewport={"width": 820, "height": 1180}, has_touch=True, is_mobile=True).log_in()
    page, before = operator.page, len(operator.tags())
    screen = page.context.new_cdp_session(page)

    def stroke(*steps):
        for kind, fingers in [("touchStart", steps[0]), *(("touchMove", step) for step in steps[1:]), ("touchEnd", [])]:
            points = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(fingers)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    operator.expect_video("Live")
    operator.button("Freeze").tap()
    operator.expect_video("Frozen")
    whole = operator.look()
    x, y = whole.hiker.x, whole.hiker.y
    stroke(*([(x - gap, y), (x + gap, y)] for gap in (30, 60, 90)))
    expect(page.locator(".overview")).to_have_text("3.0×")
    stroke([(x, y)], [(x + 30, y + 10)], [(x + 60, y + 20)])
    wait_for(lambda: operator.look().hiker.x == pytest.approx(x + 60, abs=3), "the picture to follow the finger")

    zoomed = operator.look()
    page.touchscreen.tap(zoomed.hiker.x, zoomed.hiker.y)
    assert_on_hiker(operator.learned(before), zoomed)  # and the pinch and the pan taught nothing

    operator.button("Box").tap()
    left, top, w, h = zoomed.hiker.corner_form
    stroke([(left, top)], [(left + w / 2, top + h / 2)], [(left + w, top + h)])
    assert operator.learned(before + 1)["h"] == pytest.approx(operator.flight.box(zoomed.frame).h, abs=1)

    sizes = page.locator(".button:visible").evaluate_all("all => all.map(it => [it.offsetWidth, it.offsetHeight])")
    assert min(map(min, sizes)) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") == 820


def test_help_and_the_sunlight_theme(operator):
    page, before = operator.page, len(operator.tags())
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Help")).to_contain_text("Undo the last click")
    page.keyboard.press("r")  # under a dialog, the video's keys are off
    page.keyboard.press("Escape")
    operator.button("Sunlight theme").click()
    page.reload()
    expect(page.locator(".top-bar")).to_have_css("background-color", "rgb(255, 255, 255)")
    assert len(operator.tags()) == before
