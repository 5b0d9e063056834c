"""Running totals of a flight over 1 s, 4 s, 16 s and so on, so that an overview never reads the frames."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from clickbait.records import Location
from groundstation.records import Frame

LENGTHS_S = [4**power for power in range(10)]  # up to three days


class Mark(Struct, frozen=True, gc=False):
    """One frame, as a point on the map."""

    frame_id: str
    captured_at: float
    present: bool
    score: float
    lat: float | None
    lon: float | None
    location: Location | None


class Span(Struct, frozen=True, gc=False):
    flight_id: str
    length_s: int
    start_at: int
    first_at: float
    last_at: float
    frames: int
    positives: int
    best: Mark
    placed: Mark | None  # the last frame with a position

    @property
    def key(self) -> str:
        return f"{self.flight_id} {self.length_s} {self.start_at}"

    @property
    def present(self) -> bool:
        return self.positives > 0


def spans_of(frames: Iterable[Frame]) -> list[Span]:
    """What these frames alone add, at every length."""
    spans = []
    finer = [_alone(frame) for frame in frames]
    for length_s in LENGTHS_S:
        finer = merged(finer, length_s)
        spans += finer
    return spans


def merged(spans: Iterable[Span], length_s: int | None = None) -> list[Span]:
    """The sums of the spans that share a place: their own, or the one of this greater length that they lie in."""
    places = defaultdict(list)
    for span in spans:
        length = length_s or span.length_s
        places[span.flight_id, length, span.start_at // length * length].append(span)
    return [_sum(*place, parts) for place, parts in places.items()]


def _alone(frame: Frame) -> Span:
    lat, lon = (frame.pose.lat, frame.pose.lon) if frame.pose else (None, None)
    if lat is None or lon is None:
        lat = lon = None
    score = frame.result.score if frame.result else 0.0
    at = frame.captured_at
    mark = Mark(frame.frame_id, at, frame.present, score, lat, lon, next(iter(frame.locations), None))
    return Span(frame.flight_id, 1, int(at), at, at, 1, int(frame.present), mark, None if lat is None else mark)


def _sum(flight_id: str, length_s: int, start_at: int, parts: list[Span]) -> Span:
    return Span(
        flight_id,
        length_s,
        start_at,
        first_at=min([part.first_at for part in parts]),
        last_at=max([part.last_at for part in parts]),
        frames=sum([part.frames for part in parts]),
        positives=sum([part.positives for part in parts]),
        # A positive that can be put on the map is worth more than a better one that cannot.
        best=max([part.best for part in parts], key=lambda mark: (mark.present, mark.lat is not None, mark.score)),
        placed=max([part.placed for part in parts if part.placed], key=lambda mark: mark.captured_at, default=None),
    )
