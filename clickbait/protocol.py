"""The link between an aircraft and the station: one MessagePack message per binary websocket frame.

The aircraft dials `LINK_PATH` with `Authorization: Bearer`, says `Hello` and is answered `Welcome`. Then:

- An `Order` is stored by the station first, and sent again on every connection until its `Handled` arrives.
  The aircraft journals each one before it answers, and handles an id once.
- A `Report` is journalled by the aircraft first, and sent again on every connection until its `Stored` arrives.
  The station stores each one before it answers, and storing one twice changes nothing. Answers to orders overtake
  contacts, so numbers arrive in any order.
- Everything else may be lost.

A large message travels as `Piece`s, so that previews and clicks can pass between them on a slow link.
"""

from typing import Dict, Iterator, List, Optional, Tuple, Union

import msgspec

from clickbait.errors import ClickbaitError
from clickbait.records import Contact, Location, Pose, Result, Review, Tag, TargetStatus

VERSION = 1
LINK_PATH = "/link"
MAX_MESSAGE_BYTES = 256 * 2**20  # a `gap` target is a whole network and its history
MAX_ORDER_BYTES = 128 * 2**10  # apart from its picture or its target file
LANES = 4  # messages that may be in pieces at once
_OTHER_LANES_BYTES = 64 * 2**20  # room for pictures beside one message of the largest size


class Message(msgspec.Struct, frozen=True, tag=True, tag_field="type"):
    pass


class FrameInfo(msgspec.Struct, frozen=True):
    frame_id: str  # opaque and never reused
    flight_id: str  # one run of the daemon
    frame: int  # index in the source
    captured_at: float  # on the aircraft's clock
    width: int  # of the source frame, whatever the size of the JPEG
    height: int
    pose: Optional[Pose] = None
    damaged: bool = False  # packets were lost, so it is never learned from


class Picture(msgspec.Struct, frozen=True):
    info: FrameInfo
    jpeg: bytes


# In both directions.


class Piece(Message, frozen=True):
    """The next part of the encoded message on this lane. Answered at once with `PieceReceived`."""

    lane: int
    data: bytes
    last: bool


class PieceReceived(Message, frozen=True):
    """One for each `Piece`, in order."""


# Orders, from the station.


class Teach(Message, frozen=True):
    id: str  # the tag's own
    tag: Tag
    picture: Optional[Picture] = None  # the station's best copy, sent after `NeedPicture`


class Undo(Message, frozen=True):
    id: str
    tag_id: str


class Insist(Message, frozen=True):
    """Learn from a click that was set aside."""

    id: str
    tag_id: str


class Answer(Message, frozen=True):
    id: str  # it is learned, and undone, as a tag with this id
    question_id: str
    is_target: Optional[bool]  # None skips the question


class Restore(Message, frozen=True):
    """Go back to the model as it was just before this entry of its history."""

    id: str
    target_id: str
    change: int


class RenameTarget(Message, frozen=True):
    id: str
    target_id: str
    name: str


class DeleteTarget(Message, frozen=True):
    id: str
    target_id: str


class SaveTarget(Message, frozen=True):
    """Answered with the target file in `Handled.target_file`."""

    id: str
    target_id: str


class LoadTargets(Message, frozen=True):
    id: str
    target_file: bytes


class SetSensitivity(Message, frozen=True):
    id: str
    sensitivity: float  # 0 to 1


Order = Union[Teach, Undo, Insist, Answer, Restore, RenameTarget, DeleteTarget, SaveTarget, LoadTargets, SetSensitivity]


# The station's other messages.


class Welcome(Message, frozen=True):
    version: int
    station_time: Optional[float] = None  # Unix seconds, for the pre-flight check of the aircraft's clock


class Refused(Message, frozen=True):
    """Why the station is about to close the link."""

    reason: str


class PreviewReceived(Message, frozen=True):
    """Sent at once, before storing, so that the aircraft can fit previews to the link."""

    frame_id: str


class Stored(Message, frozen=True):
    number: int  # this report, and no other, is durable


class Hold(Message, frozen=True):
    """The operator has frozen this frame: keep it for a click, and send it sharp as a `Still`."""

    frame_id: str


# Reports, from the aircraft.


class Handled(Message, frozen=True):
    """An order was journalled and dealt with. A tag that was learned comes with its full-size frame."""

    order_id: str
    error: Optional[str] = None  # why it had no effect
    target_id: Optional[str] = None
    picture: Optional[Picture] = None
    target_file: Optional[bytes] = None
    # Restoring or loading a model can take earlier tags and answers out of it, and bring them back.
    withdrawn_tag_ids: List[str] = []
    reinstated_tag_ids: List[str] = []


class ContactSeen(Message, frozen=True):
    contact: Contact
    picture: Optional[Picture] = None  # full size; sent whenever the best picture has changed


class Report(Message, frozen=True):
    number: int  # never reused by a vehicle; 0 is a contact that a full disk kept out of the journal
    event: Union[Handled, ContactSeen]


# The aircraft's other messages.


class Hello(Message, frozen=True):
    version: int
    vehicle_id: str
    name: str
    flight_id: str
    source: str  # for display; holds no credentials
    learner: str
    backbone: str
    device: str


class Probe(Message, frozen=True):
    """Said in place of `Hello` to test the link. The station answers `Welcome`, records nothing and hangs up."""

    version: int


class Status(Message, frozen=True):
    """Sent when an order changes it and at least once a second, with or without video."""

    targets: List[TargetStatus]
    sensitivity: float
    undoable_tag_ids: List[str]  # oldest first
    frames_per_s: float
    training_events_per_s: float
    problems: List[str]  # for the operator: no video, a full disk
    review: Optional[Review] = None  # it holds pictures, so None means as last sent on this connection


class Preview(Message, frozen=True):
    info: FrameInfo
    jpeg: bytes  # scaled to fit the link
    heat_png: Optional[bytes]  # 8-bit grey, stretched over the whole frame; 128 is the threshold
    result: Result
    targets: List[TargetStatus]
    locations: List[Optional[Location]]  # one for each detection
    footprint: Optional[List[Tuple[float, float]]]  # latitude and longitude of the view's corners
    age_s: float  # from capture to arrival as the aircraft estimates it, so no shared clock is needed


class Still(Message, frozen=True):
    picture: Picture


class NeedPicture(Message, frozen=True):
    """The aircraft no longer has this tag's frame. The station sends that `Teach` again, with a picture.

    If it has none either, it sends the `Teach` as it was, and the aircraft answers with an error.
    """

    order_id: str


FromStation = Union[Order, Welcome, Refused, PreviewReceived, Stored, Hold, Piece, PieceReceived]
FromAircraft = Union[Hello, Probe, Status, Preview, Still, NeedPicture, Report, Piece, PieceReceived]

encode = msgspec.msgpack.encode
_from_station = msgspec.msgpack.Decoder(FromStation)
_from_aircraft = msgspec.msgpack.Decoder(FromAircraft)


def decode_from_station(data: Union[bytes, str]) -> FromStation:
    message = _decode(_from_station, data)
    if len(data) - cargo_bytes(message) > MAX_ORDER_BYTES:
        raise ClickbaitError(f"oversized message: the limit is {MAX_ORDER_BYTES // 2**10} KiB, apart from a file")
    return message  # type: ignore[return-value]


def decode_from_aircraft(data: Union[bytes, str]) -> FromAircraft:
    return _decode(_from_aircraft, data)  # type: ignore[return-value]


def cargo_bytes(message: Message) -> int:
    """The size of the picture or the file in a message from the station."""
    if isinstance(message, Teach) and message.picture:
        return len(message.picture.jpeg)
    if isinstance(message, LoadTargets):
        return len(message.target_file)
    return len(message.data) if isinstance(message, Piece) else 0


def _decode(decoder: msgspec.msgpack.Decoder, data: Union[bytes, str]) -> Message:
    if isinstance(data, str):
        raise ClickbaitError("malformed message: the link carries binary MessagePack, not text")
    try:
        return decoder.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ClickbaitError(f"malformed message: {error}") from error


def split(encoded: bytes, lane: int = 0, piece_bytes: int = 32 * 2**10) -> Iterator[Piece]:
    for start in range(0, len(encoded), piece_bytes):
        yield Piece(lane, encoded[start : start + piece_bytes], start + piece_bytes >= len(encoded))


class Assembler:
    """Joins the pieces that arrive on one connection."""

    def __init__(self) -> None:
        self._lanes: Dict[int, bytearray] = {}

    def add(self, piece: Piece) -> Optional[bytes]:
        """The encoded message, once it is whole."""
        if not 0 <= piece.lane < LANES:
            raise ClickbaitError(f"malformed message: there is no lane {piece.lane}")
        so_far = self._lanes.setdefault(piece.lane, bytearray())
        in_all_lanes = sum(map(len, self._lanes.values()))
        if max(len(so_far), in_all_lanes - _OTHER_LANES_BYTES) + len(piece.data) > MAX_MESSAGE_BYTES:
            raise ClickbaitError(f"oversized message: the limit is {MAX_MESSAGE_BYTES // 2**20} MiB")
        so_far += piece.data
        return bytes(self._lanes.pop(piece.lane)) if piece.last else None
