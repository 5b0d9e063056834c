"""The `[camera]` table of a profile."""

from clickbait.settings.section import Section


class CameraSettings(Section, frozen=True):
    pass
