"""Running totals of a flight over 1 s, 4 s, 16 s and so on, so that an overview never reads the frames."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from clickbait.records import Location
from groundstation.records import Frame

LENGTHS_S = [4**power for power in range(10)]  # up to three days


class Mark(Struct, frozen=True):
    """One frame, as a point on the map."""

    frame_id: str
    captured_at: float
    present: bool
    score: float
    lat: float | None
    lon: float | None
    location: Location | None


class Span(Struct, frozen=True):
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
        finer = merged(
            replace(span, length_s=length_s, start_at=span.start_at // length_s * length_s) for span in finer
        )
        spans += finer
    return spans


def merged(spans: Iterable[Span]) -> list[Span]:
    by_key: dict[str, Span] = {}
    for span in spans:
        key = span.key
        by_key[key] = _sum(by_key[key], span) if key in by_key else span
    return list(by_key.values())


def _alone(frame: Frame) -> Span:
    lat, lon = (frame.pose.lat, frame.pose.lon) if frame.pose else (None, None)
    if lat is None or lon is None:
        lat = lon = None
    score = frame.result.score if frame.result else 0.0
    at = frame.captured_at
    mark = Mark(frame.frame_id, at, frame.present, score, lat, lon, next(iter(frame.locations), None))
    return Span(frame.flight_id, 1, int(at), at, at, 1, int(frame.present), mark, None if lat is None else mark)


def _sum(a: Span, b: Span) -> Span:
    return replace(
        a,
        first_at=min(a.first_at, b.first_at),
        last_at=max(a.last_at, b.last_at),
        frames=a.frames + b.frames,
        positives=a.positives + b.positives,
        # A positive that can be put on the map is worth more than a better one that cannot.
        best=max(a.best, b.best, key=lambda mark: (mark.present, mark.lat is not None, mark.score)),
        placed=max(filter(None, (a.placed, b.placed)), key=lambda mark: mark.captured_at, default=None),
    )
