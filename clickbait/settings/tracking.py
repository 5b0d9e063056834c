"""The `[tracking]` table of a profile, and `[tracking.mdnet]` within it."""

from typing import Optional, Tuple

from clickbait.settings.section import Section, require

_MAX_SAMPLES = 20_000
_MAX_STORED = 250_000


class MdnetSettings(Section, frozen=True):
    """None leaves the choice to the variant. The counts are py-MDNet's unless docs/mdnet.md says otherwise."""

    backbone: Optional[str] = None  # a card, or "vgg-m"
    weights: Optional[str] = None  # that backbone's, in place of the download
    strides: Optional[Tuple[int, ...]] = None  # which of the card's maps are used
    pretrained: Optional[str] = None  # written by `clickbait pretrain`
    bfloat16: Optional[bool] = None  # None uses it where the CPU has instructions for it
    cost_sensitive: Optional[bool] = None
    target_px: Optional[int] = None  # the target's side on the shared map
    hidden_units: int = 256

    candidates: int = 256
    refining_candidates: int = 64
    lost_below: float = 0.2  # a probability

    first_positives: int = 500
    first_negatives: int = 5000
    regression_samples: int = 1000
    first_steps: int = 50
    whole_network_steps: Optional[int] = None
    generator_steps: int = 50

    positives: int = 50
    negatives: int = 200
    update_steps: int = 10
    update_every: int = 10
    short_memory: int = 20
    long_memory: int = 100
    mined_from: int = 1024
    first_rate: float = 0.003
    update_rate: float = 0.003

    def __post_init__(self) -> None:
        counts = ["hidden_units", "candidates", "first_positives", "first_negatives", "first_steps", "positives"]
        counts += ["negatives", "update_every", "short_memory", "long_memory", "mined_from"]
        optional = ["refining_candidates", "regression_samples", "whole_network_steps", "generator_steps"]
        for name in [*counts, *optional, "update_steps"]:
            least = int(name in counts)
            require(
                least <= (getattr(self, name) or 0) <= _MAX_SAMPLES, f"{name} must be from {least} to {_MAX_SAMPLES}"
            )
        require(
            max(self.hidden_units, self.regression_samples) <= 4096, "hidden_units and regression_samples end at 4096"
        )
        stored = self.long_memory * (self.positives + self.negatives)
        require(stored <= _MAX_STORED, f"long_memory times positives and negatives must be at most {_MAX_STORED}")
        require(self.short_memory <= self.long_memory, "short_memory must not exceed long_memory")
        require(0 <= self.lost_below <= 0.5, "lost_below must be from 0 to 0.5")
        require(self.target_px is None or 16 <= self.target_px <= 256, "target_px must be from 16 to 256")
        require(0 < self.first_rate <= 1 and 0 < self.update_rate <= 1, "rates must be above 0 and at most 1")


class TrackingSettings(Section, frozen=True):
    start_box_px: float = 48.0  # the side of the box that a bare click gives a tracker
    # The ONNX files of OpenCV's neural trackers, which its wheel does not include.
    nano_backbone: Optional[str] = None
    nano_head: Optional[str] = None
    vit_model: Optional[str] = None

    mdnet: MdnetSettings = MdnetSettings()

    def __post_init__(self) -> None:
        require(self.start_box_px >= 1, "start_box_px must be at least 1")
