"""A contact as every export words it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from xml.etree import ElementTree

from clickbait.records import Contact, Location
from groundstation.coordinates import coordinates
from groundstation.records import StoredContact

_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

Value = str | int | float | None


@dataclass(frozen=True)
class Entry:
    name: str
    location: Location | None
    description: str  # plain text
    fields: dict[str, Value]  # keyed by FIELDS

    @classmethod
    def of(cls, contact: Contact) -> "Entry":
        contact = StoredContact.of(contact)
        where = contact.location
        found = where if where and where.kind == "located" else None
        # The aircraft's position has columns of its own, so that no sort or filter turns it into a find's.
        seen_from = None if found else where
        written = coordinates(found.lat, found.lon) if found else {}
        # A scanned video's contacts belong to no flight, and their ids are short already.
        name = f"{contact.target} {_short(contact.id) if contact.flight_id else contact.id}"
        if seen_from:
            name = f"Seen from here: {name}"  # first, since GPS units cut names short
        fields: dict[str, Value] = {
            "id": contact.id,
            "name": name,
            "target": contact.target,
            "verdict": contact.verdict,
            "location": where.kind if where else "unknown",
            "lat": round(found.lat, 7) if found else None,
            "lon": round(found.lon, 7) if found else None,
            "radius_m": round(found.radius_m, 1) if found and found.radius_m is not None else None,
            "degrees_minutes": written.get("minutes"),
            "mgrs": written.get("mgrs"),
            "seen_from_lat": round(seen_from.lat, 7) if seen_from else None,
            "seen_from_lon": round(seen_from.lon, 7) if seen_from else None,
            "reason": where.reason if where else None,
            "first_seen": _iso(contact.first_seen_at),
            "last_seen": _iso(contact.last_seen_at),
            "sightings": contact.sightings,
            "score": round(contact.score, 3),
            "vehicle_id": contact.vehicle_id,
            "flight_id": contact.flight_id,
            "note": contact.note,
        }
        return cls(name, where, _describe(fields), fields)


@dataclass(frozen=True)
class Format:
    """What a format's module offers as FORMAT."""

    label: str
    media_type: str
    write: Callable[[Sequence[Entry]], bytes]


FIELDS = (
    *("id", "name", "target", "verdict", "location", "lat", "lon", "radius_m", "degrees_minutes", "mgrs"),
    *("seen_from_lat", "seen_from_lon", "reason", "first_seen", "last_seen", "sightings", "score"),
    *("vehicle_id", "flight_id", "note"),
)


def printable(text: str) -> str:
    """Without what XML forbids, at which CSV's readers also stop short or which they skip."""
    return _CONTROLS.sub("\ufffd", text)


def add_element(parent: ElementTree.Element, tag: str, text: Value = None, /, **attributes: str) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, tag, attributes)
    element.text = None if text is None else printable(str(text))
    return element


def xml_bytes(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="UTF-8", xml_declaration=True)


def _short(contact_id: str) -> str:
    """Enough of an id to say over the radio: the end of the flight's part, and the contact's number in it."""
    return re.sub(r"^.*?(.{0,4}(-\d+)?)$", r"\1", contact_id)


def _iso(at: float) -> str | None:
    """A recording that has no date counts its seconds from zero, which would read as 1970."""
    moment = datetime.fromtimestamp(at, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment.year > 1970 else None


def _describe(fields: dict[str, Value]) -> str:
    if fields["location"] == "located":
        place = "Located" if fields["radius_m"] is None else f"Located within {fields['radius_m']} m"
        place += f", at {fields['mgrs']}."
    elif fields["location"] == "seen_from":
        place = "NOT LOCATED: this is where the aircraft was when it saw it"
        place += f" ({fields['reason']})." if fields["reason"] else "."
    else:
        place = "NOT LOCATED: the aircraft had no position."
    verdict = "Unconfirmed" if fields["verdict"] == "open" else str(fields["verdict"]).capitalize()
    when = f", from {fields['first_seen']} to {fields['last_seen']}" if fields["first_seen"] else ""
    seen = f"{verdict}. Sightings: {fields['sightings']}{when}."
    return "\n".join(filter(None, (place, seen, str(fields["note"]))))
