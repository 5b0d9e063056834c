"""Exports a backbone to ONNX. This is the only step of `instant` that needs torch, and it runs once."""

import warnings
from pathlib import Path
from typing import Any, Tuple

import numpy as np
import torch
from msgspec.structs import replace
from torch import nn

from clickbait.networks.backbones import load_backbone
from clickbait.networks.cards import Card

_OPSET = 13  # the default exporter's own opset is too new for a Jetson TX1's ONNX Runtime
_MAX_CHANNELS = {4: 32, 8: 48, 16: 112, 32: 160}  # by stride; the learner's algebra is cubic in their sum


class _FromPixels(nn.Module):
    """(batch, height, width, 3) BGR bytes in; (batch, rows, columns, channels) maps out, finest first."""

    def __init__(self, card: Card, weights: Path) -> None:
        super().__init__()
        self.backbone = load_backbone(card, weights)
        for block in list(self.backbone.modules()):
            _fix_gate(block)
        self.narrowings = nn.ModuleList(_narrowing(tap.channels, _MAX_CHANNELS[tap.stride]) for tap in card.taps)
        std = torch.tensor(card.std).view(1, 3, 1, 1)
        self.gain, self.offset = 1 / (255 * std), -torch.tensor(card.mean).view(1, 3, 1, 1) / std

    def forward(self, pixels: torch.Tensor) -> Tuple[torch.Tensor, ...]:
        rgb = pixels.permute(0, 3, 1, 2)[:, [2, 1, 0]].float()
        maps = self.backbone(rgb * self.gain + self.offset)
        return tuple(narrow(each).permute(0, 2, 3, 1) for narrow, each in zip(self.narrowings, maps))


@torch.no_grad()
def _fix_gate(block: Any) -> None:
    """Hold a timm block's squeeze-and-excite gate at its value for an average ImageNet picture.

    A live gate depends on the whole image, so a target would look different in a crop, and in every new scene.
    The average comes from the batch norm before the gate, which leaves each channel with a known mean and spread.
    """
    if not hasattr(getattr(block, "se", None), "conv_reduce"):
        return
    norm, projection = (block.bn2, block.conv_pwl) if hasattr(block, "conv_pwl") else (block.bn1, block.conv_pw)
    quantiles = torch.distributions.Normal(0.0, 1.0).icdf((torch.arange(256) + 0.5) / 256)
    spread = norm.weight * (norm.running_var / (norm.running_var + norm.eps)).sqrt()
    average = norm.act(norm.bias[:, None] + spread[:, None] * quantiles).mean(dim=1).view(1, -1, 1, 1)
    gate = block.se
    projection.weight *= gate.gate(gate.conv_expand(gate.act1(gate.conv_reduce(average))))
    block.se = nn.Identity()


def _narrowing(channels: int, limit: int) -> nn.Module:
    if channels <= limit:
        return nn.Identity()
    # Target files depend on this matrix, and only NumPy's legacy generator promises the same numbers for ever.
    mixing = np.random.RandomState(0).standard_normal((limit, channels, 1, 1)) / np.sqrt(channels)
    convolution = nn.Conv2d(channels, limit, 1, bias=False)
    convolution.weight.data = torch.from_numpy(mixing).float()
    return convolution


def export_trunk(card: Card, weights: Path, destination: Path, deep: bool) -> None:
    """With `deep`, the graph goes on to the card's stride 32 stage."""
    if deep:
        card = replace(card, layers=card.layers + card.deep_layers, taps=(*card.taps, card.deep_tap))
    outputs = [f"stride{tap.stride}" for tap in card.taps]
    # From 2.5 torch has a second exporter, which ignores the opset without saying so.
    tracing = {"dynamo": False} if torch.__version__ >= (2, 5) else {}  # type: ignore[operator]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _FromPixels(card, weights).eval(),
            (torch.zeros(1, 64, 64, 3, dtype=torch.uint8),),
            str(destination),
            opset_version=_OPSET,
            input_names=["pixels"],
            output_names=outputs,
            dynamic_axes={name: {0: "batch", 1: f"{name}_rows", 2: f"{name}_columns"} for name in ["pixels", *outputs]},
            **tracing,  # type: ignore[arg-type]
        )
