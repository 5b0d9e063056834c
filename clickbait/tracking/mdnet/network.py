"""A variant's trunk on its device, with the dense layers that offline training left, if any."""

import copy
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ContextManager, Dict, Optional

import numpy as np
import torch

from clickbait.errors import ClickbaitError
from clickbait.frames import Image
from clickbait.networks.backbones import torch_device
from clickbait.networks.cards import load_card
from clickbait.networks.weights import weights_path
from clickbait.settings.tracking import MdnetSettings
from clickbait.tracking.mdnet import checkpoint
from clickbait.tracking.mdnet.features import CELLS, Crops, SharedMap, View
from clickbait.tracking.mdnet.layers import Embedding, Random
from clickbait.tracking.mdnet.trunks import CardTrunk, Trunk, VggM
from clickbait.tracking.mdnet.variants import VGG_M, Variant

REACH = 1.5  # of the shared map and the widest search, in the target's mean side


@dataclass(frozen=True)
class Network:
    variant: Variant
    trunk: Trunk
    hidden_units: int
    device: torch.device
    bfloat16: bool
    pretrained: Optional[Embedding] = None

    @property
    def inputs(self) -> int:
        return CELLS * self.trunk.channels

    @property
    def shape(self) -> Dict[str, Any]:
        """What offline weights must agree on."""
        return {
            "backbone": self.variant.backbone,
            "strides": sorted(self.variant.strides),
            "features": "RoIAlign" if self.variant.shared_map else "crops",
            "hidden_units": self.hidden_units,
        }

    def view(self, image: Image, box: np.ndarray, reach: float = REACH, zoom: float = 1.0) -> View:
        if not self.variant.shared_map:
            return Crops(self.trunk, image, box)
        with self.fast():
            return SharedMap(self.trunk, image, box, reach, zoom * self.variant.target_px)

    def features(self, view: View, boxes: np.ndarray) -> torch.Tensor:
        with self.fast():
            return view.features(boxes)

    def new_embedding(self, random: Random) -> Embedding:
        if self.pretrained is not None:
            return copy.deepcopy(self.pretrained)
        return Embedding(self.inputs, self.hidden_units, random).to(self.device)

    def fast(self) -> ContextManager[Any]:
        """Multiplies in bfloat16, if that is in use. Weights are converted once inside, so take no step there."""
        return torch.autocast(self.device.type, dtype=torch.bfloat16) if self.bfloat16 else nullcontext()


def load_network(variant: Variant, chosen: MdnetSettings, device_setting: str) -> Network:
    device = torch_device(device_setting)
    trunk = _load_trunk(variant, chosen.weights, needs_weights=chosen.pretrained is None)
    # Batch-norm statistics stay frozen, in training too.
    trunk.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    native = device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    network = Network(
        variant, trunk, chosen.hidden_units, device, native if chosen.bfloat16 is None else chosen.bfloat16
    )
    if chosen.pretrained is None:
        return network
    embedding = network.new_embedding(np.random.default_rng(0))
    checkpoint.read(Path(chosen.pretrained).expanduser(), network.shape).fill(trunk=trunk, embedding=embedding)
    return replace(network, pretrained=embedding)


def _load_trunk(variant: Variant, file: Optional[str], needs_weights: bool) -> Trunk:
    if variant.backbone != VGG_M:
        card = load_card(variant.backbone)
        return CardTrunk(card, variant.strides, weights_path(card, file) if needs_weights else None)
    if not needs_weights:
        return VggM(variant.shared_map, None)
    if file is None or not Path(file).expanduser().is_file():
        cause = "VGG-M's weights are not downloaded" if file is None else f"there is no weights file {file}"
        raise ClickbaitError(f"{cause}; name vggm-786f2434.pth with --weights, or with weights under [tracking.mdnet]")
    return VggM(variant.shared_map, Path(file).expanduser())
