"""GPX 1.1 waypoints, for GPS units. A waypoint needs a position, so contacts without one are only counted."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from groundstation.exports.entry import Entry, Format, add_element, xml_bytes

_SYMBOLS = {"located": "Flag, Red", "seen_from": "Airport"}  # Garmin's names


def write(entries: Sequence[Entry]) -> bytes:
    root = Element("gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1", creator="ClickBAIT")
    metadata = add_element(root, "metadata")
    add_element(metadata, "name", "ClickBAIT contacts")
    if left_out := sum(entry.location is None for entry in entries):
        add_element(metadata, "desc", f"Contacts left out for want of a position: {left_out}")
    for entry in entries:
        if where := entry.location:
            # The schema fixes the order of these.
            waypoint = add_element(root, "wpt", lat=f"{where.lat:.7f}", lon=f"{where.lon:.7f}")
            if last_seen := entry.fields["last_seen"]:
                add_element(waypoint, "time", last_seen)
            add_element(waypoint, "name", entry.name)
            add_element(waypoint, "desc", entry.description)
            add_element(waypoint, "sym", _SYMBOLS[where.kind])
            add_element(waypoint, "type", where.kind)
    return xml_bytes(root)


FORMAT = Format("GPX", "application/gpx+xml", write)
