"""The cards in `models/`: one for each backbone, saying where its weights are and how it is cut and fed."""

from pathlib import Path
from typing import Dict, List, Literal, Tuple

import msgspec

from clickbait.errors import ClickbaitError
from clickbait.files import bundled


class Tap(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A layer whose output the backbone returns."""

    layer: str
    stride: int
    channels: int


class Card(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str  # the file's stem
    summary: str
    library: Literal["timm", "torchvision"]
    architecture: str  # the library's name for it
    source: str
    sha256: str
    size_bytes: int
    licence: str
    mean: Tuple[float, float, float]  # of RGB from 0 to 1
    std: Tuple[float, float, float]
    layers: Tuple[str, ...]
    taps: Tuple[Tap, ...]  # finest first
    deep_layers: Tuple[str, ...]
    deep_tap: Tap
    options: Dict[str, bool] = {}  # for the library's constructor


def all_cards() -> List[Card]:
    return [load_card(name) for name in _card_files()]


def load_card(name: str) -> Card:
    files = _card_files()
    if name not in files:
        raise ClickbaitError(f"unknown backbone '{name}'; choose from {', '.join(files)}")
    try:
        return msgspec.convert({**msgspec.toml.decode(files[name].read_bytes()), "name": name}, Card)
    except msgspec.DecodeError as error:
        raise ClickbaitError(f"{files[name]}: {error}") from error


def _card_files() -> Dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("models").glob("*.toml"))}
