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
_MAX_MANIFEST_BYTES = 16 * 2**20
# We store members as they are. A file that someone has zipped again shrinks a few times, and a bomb a thousand.
_MAX_GROWTH = 20
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the others past their stated size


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


def decode(data: bytes, max_unpacked_bytes: int = MAX_UNPACKED_BYTES) -> TargetFile:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_sizes(archive, min(max_unpacked_bytes, 2**20 + _MAX_GROWTH * len(data)))
            with archive.open(_MANIFEST) as member:
                manifest = _read_manifest(member.read(_MAX_MANIFEST_BYTES))
            targets = [_read_target(archive, index, entry) for index, entry in enumerate(manifest.targets)]
    except ClickbaitError:
        raise
    except Exception as error:  # zipfile and NumPy raise a dozen unrelated types for bad bytes
        raise ClickbaitError(f"the target file is damaged, or is not a target file ({error})") from error
    return TargetFile(manifest.learner, manifest.backbone, targets)


def _check_sizes(archive: zipfile.ZipFile, limit_bytes: int) -> None:
    if sum(member.file_size for member in archive.infolist()) > limit_bytes:
        raise ClickbaitError(f"the target file unpacks to more than its limit of {limit_bytes // 2**20} MiB")
    if any(member.compress_type not in _BOUNDED_METHODS for member in archive.infolist()):
        raise ValueError("it is compressed in an unknown way")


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
    arrays = {name: _read_array(archive, f"{index}/{name}.npy") for name in dict.fromkeys(entry.arrays)}
    return StoredTarget(entry.id, entry.name, entry.tags, entry.training_events, arrays)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        # The checksum is only tested at the end. Items without a size could be any number.
        if member.read(1) or array.dtype.kind not in "biufU" or (array.size and not array.nbytes):
            raise ValueError(f"{name} is not a plain array")
    return array
