"""The `[onboard]` table of a profile."""

from clickbait.settings.section import Section


class OnboardSettings(Section, frozen=True):
    preview_width_px: int = 960
