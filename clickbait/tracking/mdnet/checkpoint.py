"""The file that offline training writes and trackers read: safetensors, with a versioned header."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Dict

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from clickbait.errors import ClickbaitError
from clickbait.files import write_atomically

_KEY = "clickbait-mdnet"
_VERSION = 1


class Header(msgspec.Struct, frozen=True):
    shape: Dict[str, Any]
    recipe: Dict[str, Any]  # what a resumed training must agree on
    cycles: int
    version: int = _VERSION


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    header: Header
    tensors: Dict[str, torch.Tensor]

    def part(self, name: str) -> Dict[str, torch.Tensor]:
        return {key[len(name) + 1 :]: tensor for key, tensor in self.tensors.items() if key.startswith(f"{name}.")}

    def fill(self, **modules: nn.Module) -> None:
        for name, module in modules.items():
            try:
                module.load_state_dict(self.part(name))
            except RuntimeError as error:
                raise ClickbaitError(f"{self.path} is damaged: its {name} does not fit") from error


def write(path: Path, header: Header, **parts: Dict[str, torch.Tensor]) -> None:
    tensors = {f"{name}.{key}": value.cpu().contiguous() for name, part in parts.items() for key, value in part.items()}
    write_atomically(path, save(tensors, {_KEY: msgspec.json.encode(header).decode()}))


def read(path: Path, shape: Dict[str, Any]) -> Checkpoint:
    if not path.is_file():
        raise ClickbaitError(f"there is no file {path}")
    try:
        with safe_open(str(path), "pt") as file:
            fields = msgspec.json.decode((file.metadata() or {})[_KEY], type=dict)
            if fields["version"] != _VERSION:
                raise ClickbaitError(f"{path} has format version {fields['version']}; update clickbait to read it")
            header = msgspec.convert(fields, Header)
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError, msgspec.DecodeError) as error:
        raise ClickbaitError(f"{path} is damaged, or was not written by `clickbait pretrain`") from error
    require_same(path, header.shape, shape)
    return Checkpoint(path, header, tensors)


def require_same(path: Path, stored: Dict[str, Any], wanted: Dict[str, Any]) -> None:
    for key, value in wanted.items():
        if stored.get(key) != value:
            raise ClickbaitError(f"{path} was trained with {key} {stored.get(key)}, not {value}")
