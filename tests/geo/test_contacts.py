"""Which sightings become contacts, which merge, and what is said about them."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from clickbait.frames import Frame
from clickbait.geo import ContactBook, locate
from clickbait.geo.contacts import MAX_REMEMBERED
from clickbait.geo.earth import moved
from clickbait.records import Detection, Pose, Tag
from clickbait.settings.camera import CameraSettings
from clickbait.sources.sim import Flight
from tests.geo.simulated import error_m

CAMERA = CameraSettings()
IMAGE = np.zeros((720, 1280, 3), np.uint8)
# Straight down, north up, 10 px to the metre.
ABOVE = Pose(47, 9, 64, gimbal_pitch_deg=-90, gimbal_yaw_deg=0, gimbal_roll_deg=0, hfov_deg=90, takeoff_distance_m=0)
EVERY_KIND = pytest.mark.parametrize("pose", [ABOVE, Pose(47, 9), None], ids=["located", "seen from", "no position"])


def at(x, y=360, score=0.6, target="hiker"):
    return Detection(x, y, 20, 20, score, target, f"id of {target}")


class Search:
    def __init__(self, pose=ABOVE, fps=10, **options):
        self.book = ContactBook(CAMERA, **options)
        self.pose, self.fps, self.index = pose, fps, 0
        self.updates = []

    def see(self, *detections, frames=1, damaged=False):
        for _ in range(frames):
            frame = Frame(self.index, IMAGE, pose=self.pose, damaged=damaged)
            updates = self.book.observe(frame, detections, f"frame {self.index}", self.index / self.fps)
            assert all(each.new_picture == (each.contact.frame_id == f"frame {self.index}") for each in updates)
            self.updates += updates
            self.index += 1
        return self

    @property
    def contacts(self):
        self.updates += self.book.flush()
        return list({update.contact.id: update.contact for update in self.updates}.values())


@EVERY_KIND
def test_a_steady_detection_is_one_contact_with_few_revisions(pose):
    search = Search(pose).see(at(600), frames=600)
    (contact,) = search.contacts
    assert (contact.sightings, contact.first_seen_at, contact.last_seen_at) == (600, 0, 59.9)
    assert contact.location == locate(at(600), pose, 1280, 720, CAMERA)  # no surer than one sighting
    assert [update.contact.revision for update in search.updates] == list(range(1, 8))


@EVERY_KIND
def test_two_things_seen_together_stay_two_and_so_do_two_targets(pose):
    search = Search(pose).see(at(600), at(625), at(600, target="dog"), frames=20).see(frames=40)
    assert [each.sightings for each in search.see(at(600), at(625), frames=20).contacts] == [40, 40, 20]


@EVERY_KIND
def test_flickers_do_not_flood_and_do_not_disturb_a_contact(pose):
    chance, search = random.Random(0), Search(pose)
    for _ in range(120):
        search.see(at(100, 50), at(chance.uniform(300, 1200), chance.uniform(100, 700))).see(at(100, 50), frames=4)
    assert len(search.contacts) <= 2
    assert search.contacts[0].sightings == 600


def test_even_sure_flickers_are_rationed():
    search = Search(None)
    for step in range(100):
        search.see(at(100 + step * 370 % 1100, 100 + step * 290 % 600, score=0.99)).see(frames=2)
    assert 1 <= len(search.contacts) <= 3


@EVERY_KIND
@pytest.mark.parametrize(("frames", "score", "fps"), [(3, 0.51, 30), (2, 0.7, 10), (1, 0.9, 10), (1, 0.55, 1)])
def test_a_brief_sighting_is_not_lost(pose, frames, score, fps):
    search = Search(pose, fps).see(frames=3).see(at(600, score=score), frames=frames)
    assert [(update.contact.sightings, update.new_picture) for update in search.updates] == [(frames, True)]


@EVERY_KIND
def test_a_fast_car_is_one_contact(pose):
    search = Search(pose)
    for step in range(40):
        search.see(at(30 + 30 * step))  # 30 m/s
    assert len(search.contacts) == 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("twin", [False, True])
def test_walkers_who_leave_and_return_stay_one_contact_each_and_are_where_it_says(seed, twin):
    flight, search, chance = Flight(fps=4, frames=480, seed=seed, noise=True), Search(fps=4), random.Random(seed)
    for index in range(flight.frames):
        boxes = filter(None, (flight.box(index, each) for each in {False, twin}))
        search.pose = flight.pose(index)
        search.see(
            *(at(box.x + chance.gauss(0, 3), box.y + chance.gauss(0, 3)) for box in boxes if chance.random() < 0.85)
        )
    assert len(search.contacts) == 1 + twin
    for contact, _ in search.updates:
        errors_m = (
            error_m(contact.location, flight.position(round(contact.last_seen_at * 4), each)) for each in {False, twin}
        )
        assert min(errors_m) < contact.location.radius_m
    assert len(search.updates) < 70 * (1 + twin)


def test_the_next_pass_finds_the_same_contact_and_another_place_a_new_one():
    search = Search().see(at(640), frames=5).see(frames=3000)
    search.pose = replace(ABOVE, lat=moved((47, 9), 23, 0)[0])  # 20 m on, and 3 m of drift
    assert len(search.see(at(640, 560), frames=5).see(frames=3000).contacts) == 1
    assert len(search.see(at(1000, 560), frames=5).contacts) == 2


def test_a_close_fix_outlasts_the_view_from_afar():
    search = Search().see(at(640), frames=50)
    close = search.contacts[0].location
    for north_m in range(1, 500):
        depression_deg = np.degrees(np.arctan2(64, north_m))
        lat, _ = moved((47, 9), north_m, 0)
        search.pose = replace(ABOVE, lat=lat, gimbal_yaw_deg=180, gimbal_pitch_deg=-depression_deg)
        search.see(at(640))
    (contact,) = search.contacts
    assert error_m(contact.location, (47, 9)) < 0.1
    assert contact.location.radius_m <= close.radius_m


def test_seen_from_here_gives_way_to_a_place_at_once():
    search = Search(Pose(47, 9)).see(at(900), frames=5)
    search.pose = ABOVE
    assert [update.contact.location.kind for update in search.see(at(900)).updates] == ["seen_from", "located"]


def test_without_a_position_a_long_absence_makes_a_new_contact():
    search = Search(None).see(at(600), frames=5).see(frames=60).see(at(100), frames=5)
    assert len(search.contacts) == 1
    assert len(search.see(frames=200).see(at(100), frames=5).contacts) == 2


def test_an_unplaced_sighting_cannot_take_over_a_located_find():
    search = Search().see(at(600), frames=5).see(frames=40)
    search.pose = replace(ABOVE, gimbal_pitch_deg=-5)
    assert [each.location.kind for each in search.see(at(600), frames=5).contacts] == ["located", "seen_from"]


@pytest.mark.parametrize(
    ("pose", "count"), [(Pose(47, 9, heading_deg=10), 1), (Pose(47, 9, heading_deg=180), 2), (Pose(47.001, 9), 2)]
)
def test_seen_from_here_merges_only_while_the_view_is_the_same(pose, count):
    search = Search(Pose(47, 9, heading_deg=350)).see(at(600), frames=5).see(frames=80)
    search.pose = pose
    assert len(search.see(at(600), frames=5).contacts) == count


def test_the_best_picture_is_whole_clear_of_the_edge_and_the_strongest():
    search = Search(None).see(at(20, score=0.8), frames=15, damaged=True)
    for x, score in ((20, 0.8), (60, 0.7), (60, 0.72), (60, 0.8), (60, 0.6)):
        search.see(at(x, score=score), frames=15)
    pictures = [update.contact.frame_id for update in search.updates if update.new_picture]
    assert pictures == ["frame 1", "frame 15", "frame 30", "frame 60"]


@EVERY_KIND
def test_a_dismissed_contact_does_not_swallow_the_real_find(pose):
    search = Search(pose).see(at(600), frames=5).see(frames=50)
    search.book.hear(Tag("tag", search.contacts[0].frame_id, "not", 600, 360))
    assert len(search.see(at(680), frames=5).contacts) == 2


def test_after_a_restart_the_same_thing_is_not_doubled():
    (before,) = Search().see(at(600), frames=30).contacts
    search = Search(restored=[before])
    search.index = 900
    again, other = sorted(search.see(at(610), at(1100), frames=5).contacts, key=lambda each: each.id)
    assert (again.id, again.sightings, again.frame_id) == (before.id, 35, before.frame_id)
    assert search.updates[0].contact.revision == before.revision + 1
    assert other.id == "contact-2"


def test_a_deleted_targets_contacts_are_left_alone():
    search = Search().see(at(600), frames=5)
    search.book.forget("id of hiker")
    assert len(search.see(at(600), frames=5).contacts) == 2


def test_the_oldest_contacts_are_forgotten_but_not_unreported():
    search = Search()
    for step in range(MAX_REMEMBERED // 20 + 1):
        search.pose = replace(ABOVE, lat=47 + step / 100)
        search.see(*(at(100 + 50 * place) for place in range(20)), frames=4)
    assert [each.sightings for each in search.contacts] == [4] * (MAX_REMEMBERED + 20)
    search.pose = ABOVE
    assert len(search.see(at(100), frames=3).contacts) == MAX_REMEMBERED + 21
