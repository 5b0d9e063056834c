"""What the station stores and serves. docs/http-api.md describes the fields."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from clickbait.protocol import FrameInfo, Status
from clickbait.records import Contact, Location, Pose, Result, Tag, TagKind, TargetStatus

Verdict = Literal["open", "confirmed", "dismissed"]
OrderType = Literal["tag", "undo", "insist", "answer", "restore", "sensitivity", "rename", "delete", "save", "load"]

LAST_TIME = 1e11  # times are from 0 up to this, in the year 5138


def position(at: float, id: str = "") -> str:
    """Text that sorts by time, then id. It is what indexes hold, and the cursor of a page."""
    return f"{at:018.6f}_{id}"


class Vehicle(Struct, frozen=True):
    id: str
    name: str
    flight_id: str
    source: str
    learner: str
    backbone: str
    device: str
    status: Status | None = None


class Flight(Struct, frozen=True):
    id: str
    vehicle_id: str
    vehicle_name: str
    source: str
    learner: str
    backbone: str
    started_at: float
    # Summed from the spans when it is read.
    first_at: float | None = None
    last_at: float | None = None
    frames: int = 0
    positives: int = 0

    @property
    def position(self) -> str:
        return position(self.started_at, self.id)


class Frame(Struct, frozen=True):
    frame_id: str
    flight_id: str
    frame: int
    captured_at: float
    width: int
    height: int
    pose: Pose | None = None
    damaged: bool = False
    vehicle_id: str | None = None  # None for a photo
    present: bool = False
    result: Result | None = None
    targets: list[TargetStatus] = []
    locations: list[Location | None] = []
    footprint: list[tuple[float, float]] | None = None
    kept: bool = False

    @classmethod
    def of(cls, info: FrameInfo, **rest: object) -> "Frame":
        return cls(**{name: getattr(info, name) for name in _INFO_FIELDS}, **rest)  # type: ignore[arg-type]

    @property
    def info(self) -> FrameInfo:
        return FrameInfo(**{name: getattr(self, name) for name in _INFO_FIELDS})

    @property
    def position(self) -> str:
        return position(self.captured_at, self.frame_id)


_INFO_FIELDS = [name for name in FrameInfo.__struct_fields__ if name in Frame.__struct_fields__]


class Images(Struct, frozen=True):
    frame_id: str
    jpeg: bytes
    heat_png: bytes | None = None
    start_byte: int = 0  # of a preview: how many bytes of previews were ever stored before it

    @property
    def size_bytes(self) -> int:
        return len(self.jpeg) + len(self.heat_png or b"")


class Shot(Struct, frozen=True):
    """A frame with its images."""

    frame: Frame
    images: Images


class Order(Struct, frozen=True):
    id: str
    vehicle_id: str
    type: OrderType
    number: int = 0
    created_at: float = 0.0
    flight_id: str | None = None
    applied: bool = False
    error: str | None = None
    frame_id: str | None = None
    captured_at: float | None = None
    kind: TagKind | None = None
    x: float | None = None
    y: float | None = None
    w: float | None = None
    h: float | None = None
    target: str | None = None
    undone: bool = False
    set_aside: bool = False
    contact_id: str | None = None
    tag_id: str | None = None
    target_id: str | None = None
    name: str | None = None
    sensitivity: float | None = None
    saved_id: str | None = None
    send_to: str | None = None
    question_id: str | None = None
    is_target: bool | None = None
    change: int | None = None

    @property
    def key(self) -> str:
        return order_key(self.vehicle_id, self.id)

    @property
    def tag(self) -> Tag:
        assert self.frame_id and self.kind, "only an order of type 'tag' has one"
        return Tag(self.id, self.frame_id, self.kind, self.x, self.y, self.w, self.h, self.target)


def order_key(vehicle_id: str, order_id: str) -> str:
    """Callers choose order ids, so two vehicles may share one. A vehicle's id has no space."""
    return f"{vehicle_id} {order_id}"


class StoredContact(Contact, frozen=True, kw_only=True):
    """The aircraft's contact, with what the operator made of it."""

    vehicle_id: str = ""
    flight_id: str = ""
    verdict: Verdict = "open"
    note: str = ""

    @classmethod
    def of(cls, contact: Contact, **rest: object) -> "StoredContact":
        return cls(**{**asdict(contact), **rest})

    @property
    def position(self) -> str:
        return position(self.first_seen_at, self.id)


class SavedTarget(Struct, frozen=True):
    id: str
    name: str
    saved_at: float
    size_bytes: int
    vehicle_id: str | None = None
    learner: str | None = None
    backbone: str | None = None


class FilePart(Struct, frozen=True):
    """Part of a saved target's file, which may be larger than a MongoDB document."""

    saved_id: str
    number: int
    data: bytes

    @property
    def key(self) -> str:
        return f"{self.saved_id} {self.number}"
