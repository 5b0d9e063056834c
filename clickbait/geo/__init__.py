"""From a detection and the camera's pose to a place on the map, and from repeated sightings to contacts."""

from clickbait.geo.contacts import ContactBook, ContactUpdate
from clickbait.geo.projection import footprint, locate, why_not_located

__all__ = ["ContactBook", "ContactUpdate", "footprint", "locate", "why_not_located"]
