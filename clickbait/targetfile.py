"""The target file: a zip of one JSON manifest and plain NumPy arrays. It holds no pickle, and zip checksums it."""

import io
import zipfile
from dataclasses import dataclass
from typing import Dict, List

import msgspec
import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.records import MAX_TARGETS, TagKind, check_target_name

VERSION = 1
MAX_UNPACKED_BYTES = 2 * 2**30
_MANIFEST = "manifest.json"


@dataclass(frozen=True, eq=False)
class StoredTarget:
    id: str
    name: str
    tags: Dict[str, TagKind]  # by id, oldest first
    training_events: int
    arrays: Dict[str, np.ndarray]


@dataclass(frozen=True)
class TargetFile:
    learner: str
    backbone: str
    targets: List[StoredTarget]


class _Entry(msgspec.Struct):
    id: str
    name: str
    tags: Dict[str, TagKind]  # by id, oldest first
    training_events: int
    arrays: List[str]


class _Versioned(msgspec.Struct):
    version: int


class _Manifest(_Versioned):
    learner: str
    backbone: str
    targets: List[_Entry]


def encode(file: TargetFile) -> bytes:
    entries = [_Entry(t.id, t.name, t.tags, t.training_events, list(t.arrays)) for t in file.targets]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        # A bare ZipInfo has a fixed date, so the same targets give the same bytes.
        manifest = _Manifest(VERSION, file.learner, file.backbone, entries)
        archive.writestr(zipfile.ZipInfo(_MANIFEST), msgspec.json.encode(manifest))
        for index, target in enumerate(file.targets):
            for name, array in target.arrays.items():
                with archive.open(zipfile.ZipInfo(f"{index}/{name}.npy"), "w") as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def decode(data: bytes) -> TargetFile:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ClickbaitError(f"the target file unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GiB")
            manifest = _read_manifest(archive.read(_MANIFEST))
            targets = [_read_target(archive, index, entry) for index, entry in enumerate(manifest.targets)]
    except ClickbaitError:
        raise
    except Exception as error:  # zipfile and NumPy raise a dozen unrelated types for bad bytes
        raise ClickbaitError(f"the target file is damaged, or is not a target file ({error})") from error
    return TargetFile(manifest.learner, manifest.backbone, targets)


def _read_manifest(text: bytes) -> _Manifest:
    version = msgspec.json.decode(text, type=_Versioned).version
    if version != VERSION:
        raise ClickbaitError(f"the target file has version {version}, and this ClickBAIT reads {VERSION}; upgrade it")
    manifest = msgspec.json.decode(text, type=_Manifest)
    if not len({entry.id for entry in manifest.targets}) == len(manifest.targets) <= MAX_TARGETS:
        raise ValueError("its list of targets is wrong")
    return manifest


def _read_target(archive: zipfile.ZipFile, index: int, entry: _Entry) -> StoredTarget:
    check_target_name(entry.name)
    arrays = {
        name: np.lib.format.read_array(io.BytesIO(archive.read(f"{index}/{name}.npy")), allow_pickle=False)
        for name in entry.arrays
    }
    return StoredTarget(entry.id, entry.name, entry.tags, entry.training_events, arrays)
