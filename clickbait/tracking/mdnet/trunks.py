"""The convolutional layers: the early part of a backbone card, or VGG-M."""

from pathlib import Path
from typing import List, Optional, Sequence, Tuple

import msgspec
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from clickbait.errors import ClickbaitError
from clickbait.networks.backbones import load_backbone, read_state_dict
from clickbait.networks.cards import Card


class Trunk(nn.Module):
    """Takes (batch, height, width, 3) BGR bytes and returns a (batch, channels, rows, columns) map per stride."""

    strides: Tuple[int, ...]
    channels: int  # of all maps together
    unpadded_px = 0  # how much wider the input is than the span of the cells' centres
    mean: torch.Tensor
    std: torch.Tensor

    def __init__(self, mean: Sequence[float], std: Sequence[float], rgb: bool) -> None:
        super().__init__()
        self._rgb = rgb
        self.register_buffer("mean", torch.tensor(mean), persistent=False)
        self.register_buffer("std", torch.tensor(std), persistent=False)

    def pixels(self, pictures: np.ndarray) -> torch.Tensor:
        """Laid out with channels last, which is how pictures come and how convolutions run fastest."""
        values = torch.from_numpy(pictures).to(self.mean.device)
        values = (values.flip(-1) if self._rgb else values).float().flatten(2)
        width = pictures.shape[2]
        # Broadcasting along whole rows is several times faster than along three channels.
        values = values.sub_(self.mean.repeat(width)).div_(self.std.repeat(width))
        return values.view(pictures.shape).permute(0, 3, 1, 2)


class CardTrunk(Trunk):
    def __init__(self, card: Card, strides: Sequence[int], weights: Optional[Path]) -> None:
        super().__init__([255 * mean for mean in card.mean], [255 * std for std in card.std], rgb=True)
        taps = tuple(tap for tap in card.taps if tap.stride in strides)
        if not taps or len(taps) != len(strides):
            offered = ", ".join(str(tap.stride) for tap in card.taps)
            raise ClickbaitError(f"strides under [tracking.mdnet] must be among those of {card.name}: {offered}")
        layers = card.layers[: card.layers.index(taps[-1].layer) + 1]
        self.backbone = load_backbone(msgspec.structs.replace(card, layers=layers, taps=taps), weights)
        self.strides = tuple(tap.stride for tap in taps)
        self.channels = sum(tap.channels for tap in taps)

    def forward(self, pictures: np.ndarray) -> List[torch.Tensor]:
        return self.backbone(self.pixels(pictures))


class VggM(Trunk):
    """conv1 to conv3, as the `pretrainedmodels` package stores and feeds them: BGR from 0 to 255.

    The `dense` form is RT-MDNet's, which drops the second pooling and dilates conv3 to get a finer map.
    """

    channels = 512
    unpadded_px = 74  # the receptive field is 75 px
    _KEYS = ("features.0", "features.4", "features.8")

    def __init__(self, dense: bool, weights: Optional[Path]) -> None:
        super().__init__([123.68, 116.779, 103.939], [1.0, 1.0, 1.0], rgb=False)
        self._dense = dense
        self.strides = (8 if dense else 16,)
        self.convolutions = nn.ModuleList(
            [nn.Conv2d(3, 96, 7, 2), nn.Conv2d(96, 256, 5, 2), nn.Conv2d(256, 512, 3, dilation=3 if dense else 1)]
        )
        if weights is not None:
            self._fill(weights)

    def forward(self, pictures: np.ndarray) -> List[torch.Tensor]:
        first, second, third = self.convolutions
        values = functional.max_pool2d(_response_norm(first(self.pixels(pictures)).relu()), 3, 2)
        values = _response_norm(second(values).relu())
        return [third(values if self._dense else functional.max_pool2d(values, 3, 2)).relu()]

    def _fill(self, path: Path) -> None:
        tensors = read_state_dict(path)
        for key, convolution in zip(self._KEYS, self.convolutions):
            for kind, parameter in convolution.state_dict().items():
                tensor = tensors.get(f"{key}.{kind}")
                if not isinstance(tensor, torch.Tensor) or tensor.shape != parameter.shape:
                    raise ClickbaitError(f"{path} does not hold VGG-M: {key}.{kind} is missing or has another shape")
                parameter.copy_(tensor.detach())


def _response_norm(values: torch.Tensor) -> torch.Tensor:
    return functional.local_response_norm(values.float(), size=5, alpha=5e-4, beta=0.75, k=2)
