"""KML 2.2, for Google Earth and ATAK. Finds and places seen from lie in folders of their own."""

import html
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from groundstation.exports.entry import Entry, Format, add_element, xml_bytes

# Each kind's folder, and its colour as KML writes it: alpha, blue, green, red.
_KINDS = {
    "located": ("Located", "ff3131e0"),
    "seen_from": ("Seen from here (not located)", "ff968e86"),
    "unknown": ("Without a position", "ff968e86"),
}


def write(entries: Sequence[Entry]) -> bytes:
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = add_element(root, "Document")
    add_element(document, "name", "ClickBAIT contacts")
    for kind, (_, colour) in _KINDS.items():
        style = add_element(document, "Style", id=kind)
        add_element(add_element(style, "IconStyle"), "color", colour)
        # A balloon is HTML, and the default one would paste the name and the data into it unescaped.
        add_element(add_element(style, "BalloonStyle"), "text", "$[description]")
    for kind, (title, _) in _KINDS.items():
        if members := [entry for entry in entries if entry.fields["location"] == kind]:
            folder = add_element(document, "Folder")
            add_element(folder, "name", title)
            for entry in members:
                _add_placemark(folder, entry, kind)
    return xml_bytes(root)


def _add_placemark(folder: Element, entry: Entry, kind: str) -> None:
    placemark = add_element(folder, "Placemark")
    add_element(placemark, "name", entry.name)
    # A viewer would replace $[note] with the note, unescaped.
    balloon = html.escape(f"{entry.name}\n{entry.description}").replace("$", "&#36;").replace("\n", "<br/>")
    add_element(placemark, "description", balloon)
    add_element(placemark, "styleUrl", f"#{kind}")
    data = add_element(placemark, "ExtendedData")
    for name, value in entry.fields.items():
        if value not in (None, "") and name != "name":
            add_element(add_element(data, "Data", name=name), "value", value)
    if entry.location:
        point = add_element(placemark, "Point")
        add_element(point, "coordinates", f"{entry.location.lon:.7f},{entry.location.lat:.7f}")


FORMAT = Format("KML", "application/vnd.google-earth.kml+xml", write)
