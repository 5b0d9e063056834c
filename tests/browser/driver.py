"""Someone at the page who knows where the simulated hiker really is."""

from urllib.parse import quote

from playwright.sync_api import expect

from clickbait.records import Box
from tests.browser.processes import TOKEN
from tests.processes import PATIENCE_S, wait_for

expect.set_options(timeout=PATIENCE_S * 1000)

# Read in one go, so that all of it is of one frame.
_ON_SCREEN = """picture => {
    const rect = element => ["x", "y", "width", "height"].map(side => element.getBoundingClientRect()[side]);
    return [+picture.dataset.frame, picture.dataset.frameId, rect(picture.querySelector(".image")),
            [...picture.querySelectorAll(".detection")].map(rect)];
}"""


class Sight:
    """What the screen shows at one moment, in the screen's pixels."""

    def __init__(self, flight, frame, frame_id, image, detections):
        self.flight, self.frame, self.frame_id = flight, frame, frame_id
        self.left, self.top, self.width, self.height = image
        self.detections = [Box.from_corner(*each) for each in detections]

    @property
    def hiker(self):
        truth, scale = self.flight.box(self.frame), self.width / self.flight.width
        return Box(self.left + truth.x * scale, self.top + truth.y * scale, truth.w * scale, truth.h * scale)

    @property
    def finds_hiker(self):
        return any(self.hiker.contains(found.x, found.y, self.hiker.size_px / 2) for found in self.detections)

    def at(self, across, down):
        return self.left + across * self.width, self.top + down * self.height


class Operator:
    def __init__(self, page, station, flight):
        self.page, self.station, self.flight = page, station, flight
        self.picture = page.locator(".picture").last
        self.clicks = page.locator(".clicks li[data-stage]")

    def log_in(self):
        self.page.goto(f"{self.station.url}/#token={quote(TOKEN, safe='')}")
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).last

    def expect_video(self, state):
        expect(self.page.locator(".video .pill")).to_have_text(state)

    def look(self):
        return Sight(self.flight, *self.picture.evaluate(_ON_SCREEN))

    def next_sight(self, after):
        expect(self.picture).not_to_have_attribute("data-frame-id", after.frame_id)
        return self.look()

    def watch(self, frames):
        sights = [self.look()]
        while len(sights) < frames:
            sights.append(self.next_sight(sights[-1]))
        return sights

    def press_on_hiker(self):
        """The video moves, so a press that turns out to have missed is abandoned and made again."""

        def press():
            aim = self.look().hiker
            self.page.mouse.move(aim.x, aim.y)
            self.page.mouse.down()
            held = self.look()
            if held.hiker.contains(aim.x, aim.y, -min(aim.w, aim.h) / 4):
                return held
            self.page.keyboard.press("Escape")
            return self.page.mouse.up()

        return wait_for(press, "a press on the hiker")

    def click_hiker(self):
        before = len(self.tags())
        held = self.press_on_hiker()
        self.page.mouse.up()
        self.learned(before)
        return held

    def tags(self):
        return [
            tag for each in self.station.get("/vehicles") for tag in self.station.get(f"/vehicles/{each['id']}/tags")
        ]

    def learned(self, tags_before):
        """The one new tag, once the aircraft has learned it."""
        (tag,) = wait_for(lambda: [tag for tag in self.tags()[tags_before:] if tag["applied"]], "the tag")
        assert tag["error"] is None, tag["error"]
        return tag

    def target_action(self, target, action):
        self.button(f"Actions for {target}").click()
        self.button(action).click()

    def type_name(self, name):
        self.page.get_by_label("Name", exact=True).fill(name)
        self.page.keyboard.press("Enter")
