"""Contacts as files for maps, GPS units and spreadsheets. A new format is one module and one line in FORMATS."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from clickbait.errors import ClickbaitError
from clickbait.records import Contact
from groundstation.exports import csv, geojson, gpx, kml
from groundstation.exports.entry import Entry


@dataclass(frozen=True)
class Format:
    label: str
    media_type: str
    write: Callable[[Sequence[Entry]], bytes]


# By the file's suffix.
FORMATS = {
    "geojson": Format("GeoJSON", "application/geo+json", geojson.write),
    "kml": Format("KML", "application/vnd.google-earth.kml+xml", kml.write),
    "gpx": Format("GPX", "application/gpx+xml", gpx.write),
    "csv": Format("CSV", "text/csv; charset=utf-8", csv.write),
}


def format_of(path: Path) -> str:
    name = path.suffix.lower().removeprefix(".")
    if name not in FORMATS:
        raise ClickbaitError(f"{path}: a file of contacts ends in one of {', '.join(f'.{each}' for each in FORMATS)}")
    return name


def export_contacts(contacts: Iterable[Contact], format_name: str) -> bytes:
    return FORMATS[format_name].write([Entry.of(contact) for contact in contacts])
