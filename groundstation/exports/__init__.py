"""Contacts as files for maps, GPS units and spreadsheets. A new format is one module and its name in _SUFFIXES."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from clickbait.errors import ClickbaitError
from clickbait.records import Contact
from groundstation.exports.entry import Entry, Format

_SUFFIXES = ("geojson", "kml", "gpx", "csv")

FORMATS: dict[str, Format] = {suffix: import_module(f"{__name__}.{suffix}").FORMAT for suffix in _SUFFIXES}


def format_of(path: Path) -> str:
    name = path.suffix.lower().removeprefix(".")
    if name not in FORMATS:
        raise ClickbaitError(f"{path}: a file of contacts ends in one of {', '.join(f'.{each}' for each in FORMATS)}")
    return name


def export_contacts(contacts: Iterable[Contact], format_name: str) -> bytes:
    return FORMATS[format_name].write([Entry.of(contact) for contact in contacts])
