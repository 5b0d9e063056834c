"""The `[onboard]` table of a profile."""

from typing import Optional

from clickbait.settings.section import Section, require


class OnboardSettings(Section, frozen=True):
    name: Optional[str] = None  # on the operator's page; None is the computer's host name
    allow_unencrypted: bool = False  # permit ws:// beyond loopback, where the token and the video can be overheard
    link_timeout_s: float = 10.0  # a station that is silent for this long is dialled again
    preview_width_px: int = 1280  # the most; a slow link gets less
    previews_per_s: float = 30.0  # the most
    recent_frames_mb: int = 120  # memory for the frames that a click may still name
    checkpoint_every_s: float = 10.0  # how much of what was learned by tracking a crash may cost; tags are never lost

    def __post_init__(self) -> None:
        require(self.name is None or 0 < len(self.name.strip()) <= 64, "name must have 1 to 64 characters")
        require(self.link_timeout_s >= 1, "link_timeout_s must be at least 1")
        require(160 <= self.preview_width_px <= 3840, "preview_width_px must be from 160 to 3840")
        require(1 <= self.previews_per_s <= 120, "previews_per_s must be from 1 to 120")
        require(self.recent_frames_mb >= 1, "recent_frames_mb must be at least 1")
        require(self.checkpoint_every_s > 0, "checkpoint_every_s must be above 0")
