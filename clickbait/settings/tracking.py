"""The `[tracking]` table of a profile."""

from clickbait.settings.section import Section


class TrackingSettings(Section, frozen=True):
    start_box_px: float = 48.0
