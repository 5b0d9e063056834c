"""Exports, as other people's readers see them."""

import csv
import io
import subprocess
import sys
from pathlib import Path

import gpxpy
import pyogrio.raw
import pytest
import shapely
from lxml import etree, html

from clickbait.errors import ClickbaitError
from clickbait.records import Location
from groundstation.coordinates import coordinates
from groundstation.exports import FORMATS, export_contacts, format_of
from groundstation.exports.entry import FIELDS, Entry
from groundstation.records import StoredContact
from tests.station.harness import contact

NAME = '=1+1 <img src=x> & "Zoë" ]]>'
NOTE = "-2, by the creek;=A1\n<b>red</b> $[note] \x07"
CONTACTS = [
    StoredContact.of(contact(id="0001", target=NAME), verdict="confirmed", note=NOTE),
    contact(id="0002", location=Location("seen_from", -33.5, 0.00001, reason="the lens is unknown")),
    StoredContact.of(contact(id="79ea3e6cf9e2-13", location=None), flight_id="79ea3e6cf9e2"),
]


def read_with_gdal(path):
    """Each feature's fields and its (lon, lat), from all layers."""
    layers = ["waypoints"] if path.suffix == ".gpx" else [name for name, _ in pyogrio.list_layers(path)]
    features = []
    for layer in layers:
        meta, _, shapes, columns = pyogrio.raw.read(path, layer=layer)
        for index, row in enumerate(zip(*columns, strict=True)):
            point = None if shapes is None else shapely.from_wkb(shapes[index])
            fields = {name.lower(): value for name, value in zip(meta["fields"], row, strict=True)}
            features.append((fields, (point.x, point.y) if point else None))
    return features


@pytest.mark.parametrize("suffix", [".geojson", ".KML", ".gpx"])
def test_gdal_finds_each_contact_in_its_place(tmp_path, suffix):
    path = tmp_path / f"contacts{suffix}"
    path.write_bytes(export_contacts(CONTACTS, format_of(path)))
    features = [(fields["name"], point) for fields, point in read_with_gdal(path)]
    assert features[:2] == [(f"{NAME} 0001", (-122.917, 49.277)), ("Seen from here: hiker 0002", (0.00001, -33.5))]
    assert features[2:] in ([], [("hiker f9e2-13", None)])


def test_gpx_says_what_is_not_a_find():
    gpx = gpxpy.parse(export_contacts(CONTACTS, "gpx").decode())
    found, seen_from = gpx.waypoints
    assert (found.latitude, found.longitude, found.time.isoformat()) == (49.277, -122.917, "2027-01-15T08:00:01+00:00")
    assert found.description.startswith("Located within 4.0 m")
    assert NOTE[:-1] in found.description
    assert seen_from.description.startswith("NOT LOCATED")
    assert seen_from.symbol != found.symbol
    assert gpx.description.endswith(": 1")


def test_a_kml_balloon_shows_names_and_notes_as_text():
    description = etree.fromstring(export_contacts(CONTACTS, "kml")).find(".//{*}Placemark/{*}description").text
    balloon = html.fragment_fromstring(description, create_parent="div")
    assert {element.tag for element in balloon.iter()} == {"div", "br"}
    assert "$[" not in description
    assert NAME in balloon.text_content()
    assert "<b>red</b>" in balloon.text_content()


def test_csv_keeps_the_aircrafts_position_out_of_the_finds_columns(tmp_path):
    path = tmp_path / "contacts.csv"
    path.write_bytes(export_contacts(CONTACTS, "csv"))
    rows = [fields for fields, _ in read_with_gdal(path)]
    assert [(row["location"], row["lat"], row["lon"], row["seen_from_lat"], bool(row["mgrs"])) for row in rows] == [
        ("located", "49.277", "-122.917", "", True),
        ("seen_from", "", "", "-33.5", False),
        ("unknown", "", "", "", False),
    ]
    assert rows[0]["target"] == f"'{NAME}"
    assert rows[0]["note"].endswith("$[note] \ufffd")
    assert tuple(Entry.of(CONTACTS[0]).fields) == FIELDS


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whichever_separator_a_spreadsheet_expects(separator):
    text = export_contacts(CONTACTS, "csv").decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row]
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} <= {"-122.917", "-33.5"}


def test_no_contacts_is_still_a_file_and_an_unknown_suffix_is_refused():
    assert all(export_contacts([], name) for name in FORMATS)
    with pytest.raises(ClickbaitError, match=r"\.geojson, \.kml"):
        format_of(Path("contacts.shp"))


def test_exporting_loads_no_server():
    code = "import sys, groundstation.exports; assert not {'fastapi', 'pymongo', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("lat", "lon", "minutes", "grid"),
    [
        # On a zone's central meridian the easting is 500 km, and at the equator the northing is 0.
        (0.0, 3.0, "0°00.000'N 3°00.000'E", "31N EA 00000 00000"),
        # The meridian's arc to 45 degrees is 4,984,944.378 m, and UTM scales it by 0.9996.
        (45.0, -123.0, "45°00.000'N 123°00.000'W", "10T EQ 00000 82950"),
        (-44.9999999, 171.0, "45°00.000'S 171°00.000'E", "59G NL 00000 17049"),
        (90.0, 0.5, "90°00.000'N 0°30.000'E", "Z AH 00000 00000"),
    ],
)
def test_coordinates_match_cases_worked_out_on_paper(lat, lon, minutes, grid):
    assert coordinates(lat, lon) == {"degrees": f"{lat:.6f}, {lon:.6f}", "minutes": minutes, "mgrs": grid}
