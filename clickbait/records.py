"""The plain values that the aircraft, the station and stored files share.

Positions are pixels of the source frame, origin top left. Times named `..._at` are Unix seconds.
"""

import math
from typing import List, Literal, Optional, Tuple

from msgspec import Struct

from clickbait.errors import ClickbaitError

MAX_TARGETS = 8
MAX_NAME_LENGTH = 64
DEFAULT_TARGET_NAME = "target"

TagKind = Literal["target", "not", "present", "absent"]
# "lost" is still looking by itself; "wants_click" has given up, never started, or knows too little to rely on.
TrackState = Literal["following", "lost", "wants_click"]


class Point(Struct, frozen=True):
    x: float
    y: float


class Box(Struct, frozen=True):
    """x and y are the centre."""

    x: float
    y: float
    w: float
    h: float

    @classmethod
    def from_corner(cls, left: float, top: float, w: float, h: float) -> "Box":
        return cls(float(left + w / 2), float(top + h / 2), float(w), float(h))

    @property
    def corner_form(self) -> Tuple[float, float, float, float]:
        """Left, top, width and height, as box files and OpenCV have them."""
        return self.x - self.w / 2, self.y - self.h / 2, self.w, self.h

    @property
    def size_px(self) -> float:
        """The side of a square of the same area."""
        return math.sqrt(self.w * self.h)

    def contains(self, x: float, y: float, slack_px: float = 0.0) -> bool:
        return abs(x - self.x) <= self.w / 2 + slack_px and abs(y - self.y) <= self.h / 2 + slack_px

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        w = min(self.w, other.w, (self.w + other.w) / 2 - abs(self.x - other.x))
        h = min(self.h, other.h, (self.h + other.h) / 2 - abs(self.y - other.y))
        return w * h / (self.w * self.h + other.w * other.h - w * h) if w > 0 and h > 0 else 0.0


class Pose(Struct, frozen=True):
    """Where the camera was and how it pointed. None is unknown, and is never guessed."""

    lat: Optional[float] = None
    lon: Optional[float] = None
    height_m: Optional[float] = None  # above take-off
    heading_deg: Optional[float] = None  # clockwise from north
    pitch_deg: Optional[float] = None  # of the airframe, nose up
    roll_deg: Optional[float] = None  # of the airframe, right side down
    gimbal_pitch_deg: Optional[float] = None  # from the horizon; -90 looks straight down
    gimbal_yaw_deg: Optional[float] = None  # clockwise from north
    gimbal_roll_deg: Optional[float] = None  # from the horizon
    hfov_deg: Optional[float] = None
    takeoff_distance_m: Optional[float] = None  # over the ground; the farther, the less height_m says about it
    # One sigma each, on top of the [camera] table's: a poor fix, or motion while the frame's time is uncertain.
    position_error_m: Optional[float] = None
    yaw_error_deg: Optional[float] = None
    tilt_error_deg: Optional[float] = None
    pixel_aspect: Optional[float] = None  # a pixel's width over its height, where they differ


class Tag(Struct, frozen=True):
    """What the operator said about one frame."""

    id: str
    frame_id: str
    kind: TagKind = "target"
    x: Optional[float] = None
    y: Optional[float] = None
    w: Optional[float] = None
    h: Optional[float] = None
    # A target's name or id. A new name starts a target. None means the only target, or else the default name.
    target: Optional[str] = None

    def check(self, width: int, height: int) -> None:
        """Refuse a tag that makes no sense on a frame of this size."""
        if self.target is not None:
            check_target_name(self.target)
        if self.kind in ("present", "absent"):
            if (self.x, self.y, self.w, self.h) != (None,) * 4:
                raise ClickbaitError(f"a '{self.kind}' tag is about the whole frame, so x and y must be empty")
            return
        if self.x is None or self.y is None:
            raise ClickbaitError(f"a '{self.kind}' tag needs x and y")
        if not (0 <= self.x < width and 0 <= self.y < height):
            raise ClickbaitError(f"the click at {self.x:g},{self.y:g} is outside the {width}x{height} frame")
        if self.w is None and self.h is None:
            return
        if self.w is None or self.h is None or not (1 <= self.w <= width and 1 <= self.h <= height):
            raise ClickbaitError(f"a box needs both w and h, from 1 px up to the frame's {width}x{height}")


def check_target_name(name: str) -> None:
    if not name.strip() or len(name) > MAX_NAME_LENGTH or any(ord(c) < 32 or ord(c) == 127 for c in name):
        raise ClickbaitError(f"a target's name is one line of 1 to {MAX_NAME_LENGTH} characters")


class Detection(Struct, frozen=True):
    x: float
    y: float
    w: float
    h: float
    score: float
    target: str  # its name
    target_id: str

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.w, self.h)


class Result(Struct, frozen=True):
    """What was recognised in one frame. It depends on that frame and the model alone."""

    frame: int
    present: bool
    score: float  # 0 to 1
    peak: Point
    detections: List[Detection]


class TargetStatus(Struct, frozen=True):
    id: str  # survives renaming, saving and loading
    name: str
    tracking: TrackState
    box: Optional[Box]  # the tracker's, while following
    tag_id: Optional[str]  # the click that the track descends from
    readiness: float  # 0 to 1; from READY up, more clicks add little
    clicks: int
    training_events: int


READY = 0.8


class SetAside(Struct, frozen=True):
    """A click that contradicts the others. Neither it nor its track is learned, unless the operator insists."""

    tag_id: str
    target_id: str
    jpeg: bytes  # what was clicked is in the middle


class Question(Struct, frozen=True):
    """Is the thing in the middle of this picture the target?"""

    id: str
    target_id: str
    jpeg: bytes


# What the operator did; a spell of learning from tracks; and the three fates of a bin in self-training.
ChangeKind = Literal[
    "taught",
    "set_aside",
    "insisted",
    "answered",
    "undone",
    "restored",
    "tracked",
    "accepted",
    "repaired",
    "rolled_back",
]


class ModelChange(Struct, frozen=True):
    number: int  # counts up for each target
    target_id: str
    kind: ChangeKind
    samples: int
    at: Optional[float]  # on the aircraft's clock; None outside a flight
    restorable: bool = False  # the model as it was just before is still kept


class Review(Struct, frozen=True):
    """What the operator may want to look over. Each list is oldest first."""

    set_aside: List[SetAside] = []
    questions: List[Question] = []
    history: List[ModelChange] = []


class Location(Struct, frozen=True):
    """A place on the map. "seen_from" is the aircraft's own position, given when the find cannot be projected."""

    kind: Literal["located", "seen_from"]
    lat: float
    lon: float
    radius_m: Optional[float] = None  # None for "seen_from"
    reason: Optional[str] = None  # why it could not be projected


class Contact(Struct, frozen=True):
    """Repeated sightings of one thing. A higher `revision` replaces a lower one."""

    id: str
    revision: int
    target_id: str
    target: str
    first_seen_at: float
    last_seen_at: float
    sightings: int
    location: Optional[Location]  # None without a position fix
    # The best picture, and the detection in it.
    frame_id: str
    box: Box
    score: float
