"""The `[instant]` table of a profile."""

from typing import ClassVar

from clickbait.settings.section import Section, require


class InstantSettings(Section, frozen=True):
    MAX_HISTORY: ClassVar[int] = 1000

    width_px: int = 640  # the frame's longer side as the trunk sees it; a small target raises it
    history: int = 140  # positive examples kept for each target, and as many negative ones

    def __post_init__(self) -> None:
        require(160 <= self.width_px <= 8192, "width_px must be from 160 to 8192")
        require(40 <= self.history <= self.MAX_HISTORY, f"history must be from 40 to {self.MAX_HISTORY}")
