"""Builds a card's backbone in PyTorch, cut after its last tap."""

from pathlib import Path
from typing import Dict, List, Optional

import torch
from torch import nn

from clickbait.errors import ClickbaitError
from clickbait.networks.cards import Card
from clickbait.networks.weights import cached_path, is_authentic

# Before this, a crafted file could run code even with `weights_only` (CVE-2025-32434).
_FIRST_SAFE_TORCH = (2, 6)


class Backbone(nn.Module):
    """Takes (batch, 3, height, width) RGB, normalised by the card's mean and std. Returns the tapped maps."""

    def __init__(self, card: Card, whole: nn.Module) -> None:
        super().__init__()
        self.layers = nn.ModuleList(whole.get_submodule(name) for name in card.layers)
        self._tapped = [card.layers.index(tap.layer) for tap in card.taps]

    def forward(self, pixels: torch.Tensor) -> List[torch.Tensor]:
        maps = []
        for index, layer in enumerate(self.layers):
            pixels = layer(pixels)
            if index in self._tapped:
                maps.append(pixels)
        return maps


def load_backbone(card: Card, weights: Optional[Path]) -> nn.Module:
    """In eval mode, on the CPU. None gives random weights, the same each time, for tests and timing only."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        whole = _build(card)
    if weights is not None:
        _fill(card, whole, weights)
    return Backbone(card, whole).eval()


def torch_device(setting: str) -> torch.device:
    """The device for `Settings.device`."""
    if setting == "cuda" and not torch.cuda.is_available():
        raise ClickbaitError("device is set to cuda, but PyTorch finds no CUDA GPU")
    return torch.device("cuda" if setting != "cpu" and torch.cuda.is_available() else "cpu")


def describe_device(device: torch.device) -> str:
    return f"PyTorch on {torch.cuda.get_device_name(device) if device.type == 'cuda' else 'the CPU'}"


def read_state_dict(path: Path, trusted: bool = False) -> Dict[str, torch.Tensor]:
    """Never runs pickled code. `trusted` says that the file's checksum is known, so that an old PyTorch may read it."""
    try:
        if path.suffix.lower() == ".safetensors":
            from safetensors.torch import load_file

            return load_file(str(path))
        if torch.__version__ >= _FIRST_SAFE_TORCH:  # type: ignore[operator]
            return dict(torch.load(path, map_location="cpu", weights_only=True))
        if trusted:
            return torch.load(path, map_location="cpu")
    except Exception as error:  # each reader has its own errors, and their messages run to paragraphs
        raise ClickbaitError(f"{path} is damaged, or is not a .safetensors file or a plain state dict") from error
    raise ClickbaitError(f"PyTorch {torch.__version__} cannot read {path} without running its code; use .safetensors")


def _build(card: Card) -> nn.Module:
    if card.library == "timm":
        import timm

        return timm.create_model(card.architecture, pretrained=False, **card.options)  # type: ignore[arg-type]
    import torchvision

    return getattr(torchvision.models, card.architecture)(**card.options)


def _fill(card: Card, whole: nn.Module, path: Path) -> None:
    authentic = is_authentic(card, path)
    if path == cached_path(card) and not authentic:
        raise ClickbaitError(f"{path} is damaged; run `clickbait models fetch {card.name}`")
    tensors = read_state_dict(path, trusted=authentic)
    kept = tuple(f"{layer}." for layer in card.layers)
    for name, parameter in whole.state_dict().items():
        if not name.startswith(kept) or not parameter.is_floating_point():
            continue
        tensor = tensors.get(name)
        if not isinstance(tensor, torch.Tensor) or tensor.shape != parameter.shape:
            raise ClickbaitError(f"{path} does not hold {card.name} weights: {name} is missing or has another shape")
        if not parameter.copy_(tensor.detach()).isfinite().all():
            raise ClickbaitError(f"{path} is damaged: {name} is not finite")
