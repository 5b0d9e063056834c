"""Exports a backbone to ONNX. This is the only step of `instant` that needs torch, and it runs once."""

import warnings
from pathlib import Path
from typing import Tuple

import torch
from torch import nn

from clickbait.networks.backbones import load_backbone
from clickbait.networks.cards import Card

_OPSET = 13  # the newest that a Jetson TX1's ONNX Runtime is known to load


class _FromPixels(nn.Module):
    """(batch, height, width, 3) BGR bytes in; (batch, rows, columns, channels) maps out, finest first."""

    def __init__(self, card: Card, backbone: nn.Module) -> None:
        super().__init__()
        self.backbone = backbone
        std = torch.tensor(card.std).view(1, 3, 1, 1)
        self.gain, self.offset = 1 / (255 * std), -torch.tensor(card.mean).view(1, 3, 1, 1) / std

    def forward(self, pixels: torch.Tensor) -> Tuple[torch.Tensor, ...]:
        rgb = pixels.permute(0, 3, 1, 2)[:, [2, 1, 0]].float()
        return tuple(each.permute(0, 2, 3, 1) for each in self.backbone(rgb * self.gain + self.offset))


def export_trunk(card: Card, weights: Path, destination: Path) -> None:
    outputs = [f"stride{tap.stride}" for tap in card.taps]
    # From 2.5 torch has a second exporter, which ignores the opset without saying so.
    tracing = {"dynamo": False} if torch.__version__ >= (2, 5) else {}  # type: ignore[operator]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _FromPixels(card, load_backbone(card, weights)).eval(),
            (torch.zeros(1, 64, 64, 3, dtype=torch.uint8),),
            str(destination),
            opset_version=_OPSET,
            input_names=["pixels"],
            output_names=outputs,
            dynamic_axes={name: {0: "batch", 1: f"{name}_rows", 2: f"{name}_columns"} for name in ["pixels", *outputs]},
            **tracing,  # type: ignore[arg-type]
        )
