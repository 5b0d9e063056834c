"""The `[tracking]` table of a profile."""

from typing import Optional

from clickbait.settings.section import Section, require


class TrackingSettings(Section, frozen=True):
    start_box_px: float = 48.0  # the side of the box that a bare click gives a tracker
    # The ONNX files of OpenCV's neural trackers, which its wheel does not include.
    nano_backbone: Optional[str] = None
    nano_head: Optional[str] = None
    vit_model: Optional[str] = None

    def __post_init__(self) -> None:
        require(self.start_box_px >= 1, "start_box_px must be at least 1")
