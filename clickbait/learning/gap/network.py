"""The network of section IV-B3 and Figure 3."""

from typing import Sequence

import numpy as np
import torch
from torch import nn

from clickbait.frames import Image
from clickbait.networks.cards import Card

_CHANNELS = 1024
_LEAK = 0.1


class GapNetwork(nn.Module):
    """A backbone, a 3x3 convolution, a leaky ReLU, then mask, global average pooling and a linear layer.

    The last three are linear, so they commute: the linear layer goes first, which gives the class
    activation maps, and any number of masks then pool those two channels. See `pooled`.
    It stays in eval mode, because a batch of one frame has no statistics to normalise by.
    """

    def __init__(self, card: Card, backbone: nn.Module, seed: int) -> None:
        super().__init__()
        self.backbone = backbone.to(memory_format=torch.channels_last)
        self.convolution = nn.utils.skip_init(nn.Conv2d, card.taps[-1].channels, _CHANNELS, 3, padding=1)
        self.classifier = nn.utils.skip_init(nn.Linear, _CHANNELS, 2)
        self._mean = 255 * np.array(card.mean, np.float32)
        self._std = 255 * np.array(card.std, np.float32)
        # PyTorch's usual start, but from a generator of our own, which other threads cannot disturb.
        generator = torch.Generator().manual_seed(seed % 2**63)
        for layer in (self.convolution, self.classifier):
            bound = layer.weight[0].numel() ** -0.5
            for parameter in layer.parameters():
                parameter.data.uniform_(-bound, bound, generator=generator)
        self.eval()

    def forward(self, images: Sequence[Image]) -> torch.Tensor:
        """The class activation maps, bias included: (images, rows, columns, 2), absent then present."""
        # The backbone is faster with channels last, but there the big convolution's gradient costs an extra copy.
        features = nn.functional.leaky_relu(self.convolution(self.cells(images).contiguous()), _LEAK, inplace=True)
        return self.classifier(features.permute(0, 2, 3, 1))

    def cells(self, images: Sequence[Image]) -> torch.Tensor:
        """The backbone's last map: (images, channels, rows, columns)."""
        rgb = (np.stack(images)[..., ::-1] - self._mean) / self._std
        pixels = torch.from_numpy(np.ascontiguousarray(rgb)).to(self.classifier.weight.device).permute(0, 3, 1, 2)
        return self.backbone(pixels)[-1]


def pooled(maps: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
    """Logits (examples, 2) from maps (examples, rows, columns, 2) and masks, whose mean of 1 keeps the bias whole."""
    return (maps * masks.unsqueeze(-1)).mean((1, 2))
