"""One contact while it is being gathered: what may join it, where it is, and its best picture."""

import math
from typing import Dict, Optional, Tuple

from msgspec.structs import replace

from clickbait.frames import Frame
from clickbait.geo.earth import LatLon, distance_m, moved, signed_deg
from clickbait.geo.tracks import Sighting, Track
from clickbait.records import Box, Contact, Location

_WALK_M_PER_S = 2.0
_STILL_M_PER_S = 0.6  # drifting sensors make a rock seem to move about this fast
_FOLLOWED_UNSEEN_S = 20.0  # out of sight for longer, a thing is only looked for where it was left
_MAX_ERROR_GATE_M = 30.0  # however wide the radii: a second alert is better than a find hidden in another
_DISMISSED_GATE_M = 3.0
_UNPLACED_GAP_S = 10.0
_FLYING_GAP_S = 3.0
_HOVER_GAP_S, _HOVER_M, _TURN_DEG = 30.0, 30.0, 45.0
_FAR_DEG = 0.001  # 111 m of latitude: a quick way to rule out most contacts

_BETTER_PICTURE = 0.04
_PICTURE_INTERVAL_S = 1.0
_MOVING_INTERVAL_S = 2.0
_STILL_INTERVAL_S = 10.0
_NOTICEABLE_M = 2.0


class Entry:
    def __init__(self, contact: Contact, quality: float) -> None:
        self.contact = self.published = contact
        self.dismissed = False
        self.pictures: Dict[str, Box] = {contact.frame_id: contact.box}  # by frame id; each must beat the last, so few
        self._quality = quality
        self._picture_at = self._fixed_at = contact.last_seen_at
        self._fix = self._last_location = contact.location
        self._facing_deg: Optional[float] = None
        self._velocity_m_per_s: Tuple[float, float] = (0.0, 0.0)

    def mismatch(self, track: Track) -> float:
        """Up to 1 for a track that may be this same thing, seen again."""
        sighting, contact = track.last, self.contact
        if sighting.detection.target_id != contact.target_id:
            return math.inf
        if track.first_seen_at <= contact.last_seen_at <= sighting.seen_at:
            return math.inf  # both were in view at once
        gap_s = abs(sighting.seen_at - contact.last_seen_at)
        if contact.location is None or contact.location.kind != "located":
            return math.inf if self.dismissed else gap_s / self._longest_gap_s(sighting)
        # A place on the map is never handed to something that cannot be shown to be there.
        here = sighting.ground
        if here is None or (gap_s > _FOLLOWED_UNSEEN_S and abs(here[0] - contact.location.lat) > _FAR_DEG):
            return math.inf
        return self._ground_mismatch(contact.location, here, sighting.radius_m, gap_s)

    def add(self, track: Track) -> None:
        sighting = track.last
        if track.velocity_m_per_s is not None:
            still = math.hypot(*track.velocity_m_per_s) < _STILL_M_PER_S
            self._velocity_m_per_s = (0.0, 0.0) if still else track.velocity_m_per_s
        self._last_location, self._facing_deg = sighting.location, sighting.facing_deg
        self.contact = replace(
            self.contact,
            target=sighting.detection.target,
            last_seen_at=sighting.seen_at,
            sightings=self.contact.sightings + track.sightings - track.counted,
            location=self._place(sighting),
        )
        track.counted = track.sightings

    def offer_picture(self, sighting: Sighting, frame: Frame, frame_id: str) -> bool:
        """Take this frame as the best picture if it is clearly better."""
        quality = picture_quality(sighting, frame)
        if quality < self._quality + _BETTER_PICTURE or abs(sighting.seen_at - self._picture_at) < _PICTURE_INTERVAL_S:
            return False
        self._quality, self._picture_at = quality, sighting.seen_at
        detection = sighting.detection
        self.pictures[frame_id] = detection.box
        self.contact = replace(self.contact, frame_id=frame_id, box=detection.box, score=detection.score)
        if sighting.location and self._fix and self._fix.kind == "seen_from":
            self._fix = sighting.location  # "seen from here" goes with the picture
            self.contact = replace(self.contact, location=self._fix)
        return True

    def is_due(self, now: float) -> bool:
        """Whether the changes since the last revision are worth another."""
        waited_s = abs(now - self.published.last_seen_at)
        new, old = self.contact.location, self.published.location
        if (new and new.kind) != (old and old.kind) or abs(now - self.contact.last_seen_at) >= _MOVING_INTERVAL_S:
            return True
        shifted = new and old and _apart_m(new, old) >= _NOTICEABLE_M
        return waited_s >= (_MOVING_INTERVAL_S if shifted else _STILL_INTERVAL_S)

    def publish(self) -> Contact:
        self.contact = self.published = replace(self.contact, revision=self.contact.revision + 1)
        return self.contact

    def _longest_gap_s(self, sighting: Sighting) -> float:
        """Without a place to compare, the less the view has changed, the longer a thing may be gone."""
        here, there = sighting.location, self._last_location
        if here is None or there is None or here.kind != there.kind:
            return _UNPLACED_GAP_S
        facings = sighting.facing_deg, self._facing_deg
        turned = (
            facings[0] is not None and facings[1] is not None and abs(signed_deg(facings[0] - facings[1])) > _TURN_DEG
        )
        return _FLYING_GAP_S if turned or _apart_m(here, there) > _HOVER_M else _HOVER_GAP_S

    def _ground_mismatch(self, place: Location, here: LatLon, radius_m: float, gap_s: float) -> float:
        left = place.lat, place.lon
        if self.dismissed:
            return distance_m(left, here) / _DISMISSED_GATE_M
        error_m = min(math.hypot(place.radius_m or 0, radius_m), _MAX_ERROR_GATE_M)
        if gap_s > _FOLLOWED_UNSEEN_S:
            return distance_m(left, here) / error_m
        # Just after a sighting the errors are still the same ones, so they cancel.
        error_m *= 0.4 + 0.6 * gap_s / _FOLLOWED_UNSEEN_S
        north_m, east_m = (speed * gap_s for speed in self._velocity_m_per_s)
        gate_m = error_m + _WALK_M_PER_S * gap_s
        # Going on as before is likelier than stopping, which keeps two walkers in line from swapping.
        return min(distance_m(moved(left, north_m, east_m), here) / gate_m, 0.3 + distance_m(left, here) / gate_m)

    def _place(self, sighting: Sighting) -> Optional[Location]:
        """Always one real sighting's fix. Averaging would blur a walk, and cannot remove the biases that they share."""
        fix, new = self._fix, sighting.location
        if fix is not None and fix.radius_m is not None:
            wandered_m = math.hypot(*self._velocity_m_per_s) * abs(sighting.seen_at - self._fixed_at)
            radius_m = round(fix.radius_m + wandered_m, 1)
            if new is None or new.radius_m is None:
                return replace(fix, radius_m=radius_m)
            # A distant, vague sighting leaves a close one standing, unless it shows that the thing has moved.
            if new.radius_m > radius_m and _apart_m(fix, new) <= new.radius_m - 0.7 * fix.radius_m:
                return replace(fix, radius_m=radius_m)
        elif fix is not None and sighting.ground is None:
            return fix
        self._fix, self._fixed_at = new, sighting.seen_at
        return new


def picture_quality(sighting: Sighting, frame: Frame) -> float:
    box = sighting.detection
    margin_px = min(
        box.x - box.w / 2, box.y - box.h / 2, frame.width - box.x - box.w / 2, frame.height - box.y - box.h / 2
    )
    return box.score - (0.2 if margin_px < 0.02 * frame.width else 0) - (1 if frame.damaged else 0)


def _apart_m(one: Location, other: Location) -> float:
    return distance_m((one.lat, one.lon), (other.lat, other.lon))
