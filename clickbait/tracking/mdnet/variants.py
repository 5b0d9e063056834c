"""What sets the six trackers apart."""

from dataclasses import dataclass, replace
from typing import Tuple

from clickbait.settings.tracking import MdnetSettings

VGG_M = "vgg-m"
CROP_PX = 107


@dataclass(frozen=True)
class Variant:
    backbone: str
    strides: Tuple[int, ...]
    shared_map: bool = False  # RoIAlign on one map for each frame, in place of one pass for each box
    generator: bool = False
    cost_sensitive: bool = False
    whole_network_steps: int = 0
    target_px: int = 96
    instance_weight: float = 0.0  # of the instance-embedding loss, in offline training

    def adjusted(self, settings: MdnetSettings) -> "Variant":
        names = ("backbone", "strides", "cost_sensitive", "whole_network_steps", "target_px")
        chosen = {name: getattr(settings, name) for name in names if getattr(settings, name) is not None}
        if settings.backbone == VGG_M:
            # It pads nothing, so a smaller target would span less than one cell's receptive field.
            chosen.update(strides=(8,), target_px=max(CROP_PX, settings.target_px or 0))
        return replace(self, **chosen)


_MDNET = Variant("resnet18", (4, 8))
_MDRESNET = Variant("resnet50", (16,), whole_network_steps=10)

VARIANTS = {
    "mdnet": _MDNET,
    "mdganet": replace(_MDNET, generator=True, cost_sensitive=True),
    "rt-mdnet": replace(_MDNET, shared_map=True, instance_weight=0.1),
    "roial-mdnet": replace(_MDNET, shared_map=True, generator=True, cost_sensitive=True),
    "mdresnet": _MDRESNET,
    "mdresganet": replace(_MDRESNET, generator=True, cost_sensitive=True),
}
