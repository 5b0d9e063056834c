"""The `[gap]` table of a profile."""

from clickbait.settings.section import Section


class GapSettings(Section, frozen=True):
    batch_size: int = 2
