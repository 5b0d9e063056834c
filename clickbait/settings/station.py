"""The `[station]` table of a profile."""

from clickbait.settings.section import Section


class StationSettings(Section, frozen=True):
    pass
