"""Merges repeated sightings into contacts. No I/O and no clock, so a recording gives the same ones as a flight."""

import math
from typing import Dict, Iterable, List, NamedTuple, Optional, Sequence

from clickbait.frames import Frame
from clickbait.geo.entry import Entry, picture_quality
from clickbait.geo.projection import locate
from clickbait.geo.tracks import STEADY_SIGHTINGS, Sighting, Track, Tracks
from clickbait.records import Contact, Detection, Pose, Tag
from clickbait.settings.camera import CameraSettings

MAX_REMEMBERED = 1000  # contacts that a sighting can still join; those longest unseen go first
MAX_DETECTIONS = 64  # of one frame, the strongest first

_GOOD_SCORE = 0.65  # two sightings this strong are as good as three
_SURE_SCORE = 0.85  # one is enough, but only so often
_GLIMPSE_INTERVAL_S = 10.0
_SLOW_FRAME_S = 0.5  # with frames this far apart, anything may be in view for just one


class ContactUpdate(NamedTuple):
    contact: Contact
    new_picture: bool  # the frame just observed has become its best picture; always so for a new contact


class ContactBook:
    """New contacts are named `{id_prefix}-1`, `-2` and so on, so give each run its own prefix."""

    def __init__(self, camera: CameraSettings, id_prefix: str = "contact", restored: Iterable[Contact] = ()) -> None:
        self._camera = camera
        self._id_prefix = id_prefix
        stored = sorted(restored, key=lambda contact: (contact.last_seen_at, contact.revision))
        ours = (each.id[len(id_prefix) + 1 :] for each in stored if each.id.startswith(f"{id_prefix}-"))
        self._opened = max((int(number) for number in ours if number.isdecimal()), default=0)
        # In the order last seen.
        self._entries = {each.id: Entry(each, each.score) for each in stored[-MAX_REMEMBERED:]}
        self._changed: Dict[str, Entry] = {}
        self._holders: Dict[str, Track] = {}
        self._tracks = Tracks()
        self._observed_at: Optional[float] = None
        self._glimpsed_at = -math.inf

    def observe(
        self, frame: Frame, detections: Sequence[Detection], frame_id: str, seen_at: float
    ) -> List[ContactUpdate]:
        """Take in every searched frame, with or without detections, and return the contacts to store or send."""
        slow = self._observed_at is not None and abs(seen_at - self._observed_at) >= _SLOW_FRAME_S
        self._observed_at = seen_at
        pose = frame.pose or Pose()
        facing_deg = pose.heading_deg if pose.gimbal_yaw_deg is None else pose.gimbal_yaw_deg
        sightings = [
            Sighting(each, seen_at, locate(each, pose, frame.width, frame.height, self._camera), facing_deg)
            for each in sorted(detections, key=lambda each: -each.score)[:MAX_DETECTIONS]
        ]
        tracks = self._tracks.step(sightings, seen_at, frame.width)
        for track in tracks:
            if track.contact_id is not None and self._holders.get(track.contact_id) is track:
                self._add(self._entries[track.contact_id], track)
            else:
                track.contact_id = None
        self._rejoin([track for track in tracks if track.contact_id is None and _is_steady(track)])
        pictured = []
        for track in tracks:
            if track.contact_id is not None:
                if self._entries[track.contact_id].offer_picture(track.last, frame, frame_id):
                    pictured.append(track.contact_id)
            elif _is_steady(track) or self._is_worth_a_glimpse(track, slow):
                pictured.append(self._open(track, frame, frame_id))
        due = [key for key, entry in self._changed.items() if key in pictured or entry.is_due(seen_at)]
        updates = [ContactUpdate(self._changed.pop(key).publish(), key in pictured) for key in due]
        return updates + self._forget_oldest()

    def flush(self) -> List[ContactUpdate]:
        """The changes still held back. Call it when the video ends or stops."""
        changed, self._changed = self._changed, {}
        return [ContactUpdate(entry.publish(), False) for entry in changed.values()]

    def interrupt(self) -> None:
        """The next frame does not follow from the last."""
        self._tracks.clear()

    def hear(self, tag: Tag) -> None:
        """A "not" tag on a contact's picture dismisses it. It then takes in nothing that merely passes nearby."""
        for entry in self._entries.values():
            box = entry.pictures.get(tag.frame_id)
            if box and tag.x is not None and tag.y is not None and box.contains(tag.x, tag.y):
                entry.dismissed = tag.kind == "not"

    def forget(self, target_id: str) -> None:
        """The target was deleted, so nothing joins its contacts any more."""
        for key in [key for key, entry in self._entries.items() if entry.contact.target_id == target_id]:
            del self._entries[key]
            self._holders.pop(key, None)

    def _rejoin(self, tracks: List[Track]) -> None:
        pairs = [
            (mismatch, track, entry)
            for track in tracks
            for entry in self._entries.values()
            if (mismatch := entry.mismatch(track)) <= 1
        ]
        joined = set()
        for _, track, entry in sorted(pairs, key=lambda pair: pair[0]):
            if track.contact_id is None and entry not in joined:
                joined.add(entry)
                self._add(entry, track)

    def _is_worth_a_glimpse(self, track: Track, slow: bool) -> bool:
        sighting = track.last
        if not slow and sighting.detection.score < _SURE_SCORE:
            return False
        if abs(sighting.seen_at - self._glimpsed_at) < _GLIMPSE_INTERVAL_S:
            return False
        # One frame is too little to move a known contact, and no reason to double it.
        if any(entry.mismatch(track) <= 1 for entry in self._entries.values()):
            return False
        self._glimpsed_at = sighting.seen_at
        return True

    def _open(self, track: Track, frame: Frame, frame_id: str) -> str:
        self._opened += 1
        sighting, detection = track.last, track.last.detection
        contact = Contact(
            id=f"{self._id_prefix}-{self._opened}",
            revision=0,
            target_id=detection.target_id,
            target=detection.target,
            first_seen_at=track.first_seen_at,
            last_seen_at=sighting.seen_at,
            sightings=0,
            location=sighting.location,
            frame_id=frame_id,
            box=detection.box,
            score=detection.score,
        )
        self._add(Entry(contact, picture_quality(sighting, frame)), track)
        return contact.id

    def _add(self, entry: Entry, track: Track) -> None:
        key = track.contact_id = entry.contact.id
        entry.add(track)
        self._entries.pop(key, None)
        self._entries[key] = self._changed[key] = entry
        self._holders[key] = track

    def _forget_oldest(self) -> List[ContactUpdate]:
        updates = []
        while len(self._entries) > MAX_REMEMBERED:
            key = next(iter(self._entries))
            del self._entries[key]
            self._holders.pop(key, None)
            if key in self._changed:
                updates.append(ContactUpdate(self._changed.pop(key).publish(), False))
        return updates


def _is_steady(track: Track) -> bool:
    return track.sightings >= STEADY_SIGHTINGS or (track.sightings == 2 and track.score_sum >= 2 * _GOOD_SCORE)
