"""Joins detections from one frame to the next, strictly, so that a flicker stays apart from a steady sighting."""

import math
from dataclasses import dataclass
from typing import Dict, List, Optional, Sequence, Set, Tuple

from clickbait.geo.earth import LatLon, distance_m, offset_m
from clickbait.records import Detection, Location

MAX_TRACKS = 128
STEADY_SIGHTINGS = 3

_LOST_AFTER_S = 2.0
_LOST_AFTER_FRAMES = 2  # both must pass, so that slow frame rates work too
_PAN_WIDTHS_PER_S = 0.4
_PAN_HORIZON_S = 0.25  # beyond this, a miss does not widen the search
_WALK_M_PER_S = 2.0
_DRIVE_M_PER_S = 40.0
_VELOCITY_BASELINE_S = 3.0


@dataclass(frozen=True, eq=False)
class Sighting:
    detection: Detection
    seen_at: float
    location: Optional[Location]
    facing_deg: Optional[float] = None  # of the camera, or else of the aircraft

    @property
    def ground(self) -> Optional[LatLon]:
        located = self.location is not None and self.location.kind == "located"
        return (self.location.lat, self.location.lon) if self.location and located else None

    @property
    def radius_m(self) -> float:
        return (self.location and self.location.radius_m) or 0.0


class Track:
    def __init__(self, first: Sighting) -> None:
        self.first_seen_at = first.seen_at
        self.last = self._baseline = first
        self.sightings = 1
        self.counted = 0  # of those, the ones that a contact has taken
        self.score_sum = first.detection.score
        self.missed_frames = 0
        self.velocity_m_per_s: Optional[Tuple[float, float]] = None  # north and east
        self.contact_id: Optional[str] = None

    def extend(self, sighting: Sighting) -> None:
        self.last = sighting
        self.sightings += 1
        self.score_sum += sighting.detection.score
        self.missed_frames = 0
        start, end, elapsed_s = self._baseline.ground, sighting.ground, sighting.seen_at - self._baseline.seen_at
        if start and end and elapsed_s >= _VELOCITY_BASELINE_S:
            north_m, east_m = offset_m(start, end)
            self.velocity_m_per_s = north_m / elapsed_s, east_m / elapsed_s
        if not start or elapsed_s >= _VELOCITY_BASELINE_S:
            self._baseline = sighting

    def mismatch(self, sighting: Sighting, width: int) -> float:
        """Up to 1 for a sighting that may continue this track."""
        before, after = self.last.detection, sighting.detection
        if before.target_id != after.target_id:
            return math.inf
        elapsed_s = abs(sighting.seen_at - self.last.seen_at)
        frame_s = elapsed_s / (self.missed_frames + 1)
        pan_px = _PAN_WIDTHS_PER_S * width * min(elapsed_s, max(_PAN_HORIZON_S, frame_s))
        if self.sightings < STEADY_SIGHTINGS and self.missed_frames > 1:
            pan_px = 0  # or unrelated flickers would chain up
        size_px = max(before.w, before.h, after.w, after.h)
        in_picture = math.hypot(after.x - before.x, after.y - before.y) / (size_px + 0.01 * width + pan_px)
        start, end = self.last.ground, sighting.ground
        if not start or not end:
            return in_picture
        # Most of the radius is bias, which two frames this close in time share.
        jitter_m = 1.5 + 0.2 * min(self.last.radius_m, sighting.radius_m)
        speed_m_per_s = _DRIVE_M_PER_S if in_picture <= 1 and not self.missed_frames else _WALK_M_PER_S
        speed_m_per_s += math.hypot(*self.velocity_m_per_s or (0, 0))
        apart_m = distance_m(start, end)
        if apart_m > jitter_m + speed_m_per_s * elapsed_s:
            return math.inf
        return apart_m / (apart_m + jitter_m)


class Tracks:
    def __init__(self) -> None:
        self._tracks: List[Track] = []

    def clear(self) -> None:
        self._tracks = []

    def step(self, sightings: Sequence[Sighting], seen_at: float, width: int) -> List[Track]:
        """The track of each of one frame's sightings. No two share one."""
        self._tracks = [
            track
            for track in self._tracks
            if track.missed_frames < _LOST_AFTER_FRAMES or abs(seen_at - track.last.seen_at) <= _LOST_AFTER_S
        ]
        pairs = [
            (track.contact_id is None, mismatch, place, track)
            for track in self._tracks
            for place, sighting in enumerate(sightings)
            if (mismatch := track.mismatch(sighting, width)) <= 1
        ]
        found: Dict[int, Track] = {}
        taken: Set[Track] = set()
        for _, _, place, track in sorted(pairs, key=lambda pair: pair[:3]):
            if place not in found and track not in taken:
                track.extend(sightings[place])
                found[place] = track
                taken.add(track)
        missed = [track for track in self._tracks if track not in taken]
        for track in missed:
            track.missed_frames += 1
        seen = [found.get(place) or Track(sighting) for place, sighting in enumerate(sightings)]
        self._tracks = (seen + missed)[:MAX_TRACKS]
        return seen
