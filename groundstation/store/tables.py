"""The stored format. A change here, or to a record, that older stores cannot meet needs a new FORMAT_VERSION."""

from typing import Any

from msgspec import Struct

from groundstation.records import FilePart, Flight, Frame, Images, Order, SavedTarget, StoredContact, Vehicle
from groundstation.store.database import Table
from groundstation.store.spans import Span


class Heartbeat(Struct, frozen=True):
    """Written now and then, to learn whether writing works."""

    id: str
    at: float


_IN_FLIGHT = (("flight_id", "position"), ("flight_id", "present", "position"))

VEHICLES = Table("vehicles", Vehicle, "id")
FLIGHTS = Table("flights", Flight, "id", (("position",), ("vehicle_id", "position")))
FRAMES = Table("frames", Frame, "frame_id", _IN_FLIGHT)
SPANS = Table(
    "spans",
    Span,
    "key",
    (("flight_id", "length_s", "start_at"), ("flight_id", "length_s", "present", "start_at")),
    clustered=True,
)
PREVIEWS = Table("previews", Images, "frame_id", (("start_byte",),), binary=True, disposable=True)
# Kept frames are whole in themselves, so that a tag or a contact depends on nothing that is written lazily.
KEPT_FRAMES = Table("kept_frames", Frame, "frame_id", _IN_FLIGHT)
KEPT_IMAGES = Table("kept_images", Images, "frame_id", binary=True)
ORDERS = Table(
    "orders",
    Order,
    "key",
    (
        ("vehicle_id", "number"),
        ("vehicle_id", "applied", "number"),
        ("flight_id", "type", "number"),
        ("contact_id", "number"),
        ("saved_id", "applied"),
    ),
)
CONTACTS = Table("contacts", StoredContact, "id", (("position",), ("flight_id", "position"), ("verdict", "position")))
TARGETS = Table("targets", SavedTarget, "id", (("saved_at",),))
FILE_PARTS = Table("file_parts", FilePart, "key", (("saved_id", "number"),), binary=True)
HEARTBEAT = Table("heartbeat", Heartbeat, "id")

ALL: list[Table[Any]] = [
    VEHICLES,
    FLIGHTS,
    FRAMES,
    SPANS,
    PREVIEWS,
    KEPT_FRAMES,
    KEPT_IMAGES,
    ORDERS,
    CONTACTS,
    TARGETS,
    FILE_PARTS,
    HEARTBEAT,
]
