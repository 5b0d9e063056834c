"""One recorded flight, as frames in order with the operator's tags on each."""

from dataclasses import dataclass
from typing import Dict, Iterator, List, Optional

from clickbait.errors import ClickbaitError
from clickbait.frames import Image
from clickbait.photos import decode_photo
from clickbait.records import DEFAULT_TARGET_NAME
from groundstation.recordings import Recordings
from groundstation.records import Flight, Frame, Order


@dataclass(frozen=True)
class Moment:
    frame: Frame
    jpeg: Optional[bytes]  # perhaps smaller than the frame; None once pruned
    tags: List[Order]
    in_flight: bool  # False for a photo, or another flight's frame, that was tagged during this one

    def image(self) -> Optional[Image]:
        """As stored. None if there is none to learn from."""
        if not self.jpeg or self.frame.damaged:
            return None
        try:
            return decode_photo(self.jpeg, "a stored frame")
        except ClickbaitError:
            return None


def find_flight(recordings: Recordings, wanted: Optional[str]) -> Flight:
    """By the start of its id; without one, the newest."""
    matches = [flight for flight in recordings.flights() if flight.id.startswith(wanted or "")]
    if not matches:
        which = f"whose id starts with '{wanted}'" if wanted else "yet"
        raise ClickbaitError(f"the station has no flight {which}; `clickbait flights list` shows what it has")
    if wanted and len(matches) > 1:
        raise ClickbaitError(f"{len(matches)} flights have an id that starts with '{wanted}'; give more of it")
    return matches[0]


def moments(recordings: Recordings, flight: Flight) -> Iterator[Moment]:
    """Tagged photos first, then the flight's own frames. Tags that an undo or a restore removed are left out."""
    tags_on: Dict[str, List[Order]] = {}
    for order in recordings.tags(flight.id):
        tags_on.setdefault(order.tag.frame_id, []).append(order)
    for frame_id, tags in tags_on.items():
        tagged = recordings.frame(frame_id)
        if tagged.frame.flight_id != flight.id:
            yield Moment(tagged.frame, tagged.jpeg, tags, in_flight=False)
    for each in recordings.frames(flight.id):
        yield Moment(each.frame, each.jpeg, tags_on.get(each.frame.frame_id, []), in_flight=True)


def target_names(recordings: Recordings, flight: Flight) -> Dict[str, str]:
    """By id, the name that each target was first tagged under, numbered if a deleted target had it before."""
    names: Dict[str, str] = {}
    for order in recordings.tags(flight.id):
        if order.target_id and order.target_id not in names:
            shown = {status.id: status.name for status in recordings.frame(order.tag.frame_id).frame.targets}
            name = shown.get(order.target_id) or order.target or DEFAULT_TARGET_NAME
            names[order.target_id] = f"{name[:56]} #{len(names) + 1}" if name in names.values() else name
    return names
