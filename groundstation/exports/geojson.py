"""GeoJSON (RFC 7946). A contact without a position is a feature without a geometry."""

from collections.abc import Sequence

import msgspec

from groundstation.exports.entry import Entry, Format

# Simplestyle, which geojson.io, CalTopo and GitHub draw.
_STYLES = {
    "located": {"marker-color": "#e03131"},
    "seen_from": {"marker-color": "#868e96", "marker-symbol": "airport"},
}


def write(entries: Sequence[Entry]) -> bytes:
    return msgspec.json.encode({"type": "FeatureCollection", "features": [_feature(entry) for entry in entries]})


def _feature(entry: Entry) -> dict[str, object]:
    where = entry.location
    return {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": [round(where.lon, 7), round(where.lat, 7)]} if where else None,
        "properties": {**entry.fields, "title": entry.name, **(_STYLES[where.kind] if where else {})},
    }


FORMAT = Format("GeoJSON", "application/geo+json", write)
