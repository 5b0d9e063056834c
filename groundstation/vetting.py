"""Checks the values in an aircraft's messages, whose types the protocol has already checked."""

import re
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from clickbait import protocol
from clickbait.errors import ClickbaitError
from clickbait.records import Location
from groundstation import limits
from groundstation.records import LAST_TIME

_ID = re.compile(rf"[A-Za-z0-9_.:~@+-]{{1,{limits.ID_LENGTH}}}")  # safe in a URL's path
_MAX_SIDE_PX = 65_535  # a JPEG's own limit
_MAX_RECORD_BYTES = limits.MIB

M = TypeVar("M", bound=protocol.Message)
T = TypeVar("T")


def vetted(message: M) -> M:
    """The message as it may be stored and shown. Raises ClickbaitError for one that may not."""
    try:
        return _vetted(message)  # type: ignore[return-value]
    except ValueError as error:
        raise ClickbaitError(f"malformed {type(message).__name__} message: {error}") from error


def _vetted(message: protocol.Message) -> protocol.Message:
    match message:
        case protocol.Hello():
            _check_ids(message.vehicle_id, message.flight_id)
            return _plain(message)
        case protocol.Status():
            return _plain(message)
        case protocol.Preview(jpeg=jpeg, heat_png=heat_png):
            if len(jpeg) > limits.PICTURE_BYTES or len(heat_png or b"") > limits.HEAT_BYTES:
                raise ValueError(f"a preview is limited to {limits.PICTURE_BYTES // limits.MIB} MiB")
            bare = _plain(replace(message, jpeg=b"", heat_png=None))
            _check_info(bare.info)
            for location in bare.locations:
                _check_location(location)
            return replace(bare, jpeg=jpeg, heat_png=heat_png)
        case protocol.Still():
            return replace(message, picture=_picture(message.picture))
        case protocol.Report(event=protocol.ContactSeen(contact=contact, picture=picture)):
            contact = _plain(contact)
            _check_ids(contact.id, contact.frame_id)
            _check_times(contact.first_seen_at, contact.last_seen_at)
            _check_location(contact.location)
            return replace(message, event=protocol.ContactSeen(contact, picture and _picture(picture)))
        case protocol.Report(event=protocol.Handled(picture=picture) as handled):
            _plain(replace(handled, picture=None, target_file=None))
            return replace(message, event=replace(handled, picture=picture and _picture(picture)))
    return message


def _plain(record: T) -> T:
    """The record as JSON would return it: NaN becomes unknown where that is allowed, and is an error elsewhere."""
    text = msgspec.json.encode(record)
    if len(text) > _MAX_RECORD_BYTES:
        raise ValueError(f"it holds more than {_MAX_RECORD_BYTES // limits.MIB} MiB besides its pictures")
    if re.search(rb'[a-z]":-?\d{19,}[,}]', text):
        raise ValueError("a whole number is too large to store")
    try:
        return msgspec.json.decode(text, type=type(record))
    except msgspec.ValidationError as error:
        raise ValueError(f"a number is not finite ({error})") from error


def _picture(picture: protocol.Picture) -> protocol.Picture:
    info = _plain(picture.info)
    _check_info(info)
    return replace(picture, info=info)


def _check_info(info: protocol.FrameInfo) -> None:
    _check_ids(info.frame_id, info.flight_id)
    _check_times(info.captured_at)
    if not (0 < info.width <= _MAX_SIDE_PX and 0 < info.height <= _MAX_SIDE_PX):
        raise ValueError(f"a frame cannot be {info.width}x{info.height}")


def _check_ids(*ids: str) -> None:
    for each in ids:
        if not _ID.fullmatch(each) or not each.strip("."):
            raise ValueError(f"an id is 1 to {limits.ID_LENGTH} letters, digits and _.:~@+-, not {each[:40]!r}")


def _check_times(*times: float) -> None:
    for each in times:
        if not 0 <= each < LAST_TIME:
            raise ValueError(f"{each:g} is not a time in Unix seconds")


def _check_location(location: Location | None) -> None:
    if location and not (abs(location.lat) <= 90 and abs(location.lon) <= 180):
        raise ValueError(f"{location.lat:g}, {location.lon:g} is not a latitude and longitude")
