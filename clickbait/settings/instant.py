"""The `[instant]` table of a profile."""

from clickbait.settings.section import Section


class InstantSettings(Section, frozen=True):
    width_px: int = 640
