"""Finds annotated sequences in a folder: OTB, UAV123 and VOT as they are distributed, and videos with box files."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, List, Optional, Tuple, Union

import msgspec

from clickbait.boxes import read_boxes
from clickbait.errors import ClickbaitError
from clickbait.frames import Image
from clickbait.records import Box
from clickbait.sources import open_source, read_frames
from clickbait.sources.video.images import ImageSource, read_image
from clickbait.tables import read_lines

SUBSETS = ("TB-100", "TB-50", "CVPR13")

_VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".ts", ".m4v", ".mpg", ".mts")
_BOX_SUFFIXES = (".txt", ".csv")
_UAV123_ATTRIBUTES = ("SV", "ARC", "LR", "FM", "FOC", "POC", "OV", "BC", "IV", "VC", "CM", "SOB")
_MAX_DEPTH = 2  # archives unpack into a folder or two of their own


@dataclass(frozen=True)
class Sequence:
    name: str
    pictures: Union[Path, List[Path]]  # a video, or one image for each frame
    box_file: Path
    truth: List[Optional[Box]]
    groups: Tuple[str, ...] = ()  # its attributes and subsets

    def images(self, stop: Optional[int] = None) -> Iterator[Image]:
        if isinstance(self.pictures, list):
            yield from map(read_image, self.pictures[:stop])
            return
        frames = read_frames(self.pictures)
        count = 0
        for frame in islice(frames, len(self.truth[:stop])):
            count += 1
            yield frame.image
        if stop is None or count < stop:
            # Only decoding tells for certain how long a video is.
            read_boxes(self.box_file, count + sum(1 for _ in frames))


def find_sequences(paths: Iterable[Path]) -> List[Sequence]:
    """Each path is a data set's folder, one sequence's folder, or one video."""
    found: Dict[str, Sequence] = {}
    for path in paths:
        sequences = [_with_boxes(path)] if path.is_file() else _search(path, _MAX_DEPTH)
        if not sequences:
            raise ClickbaitError(
                f"{path} holds no sequences: no OTB, UAV123 or VOT folders, and no video with a box file of its name"
            )
        for sequence in sequences:
            if found.setdefault(sequence.name, sequence) is not sequence:
                raise ClickbaitError(f"{found[sequence.name].box_file} and {sequence.box_file} have the same name")
    return list(found.values())


def _search(folder: Path, depth: int) -> List[Sequence]:
    for layout in (_uav123, _otb, _vot):
        sequences = layout(folder)
        if sequences:
            return sequences
    for path in _visible(folder):
        if path.suffix.lower() in _VIDEO_SUFFIXES or (path.is_dir() and _box_file(path)):
            sequences.append(_with_boxes(path))
        elif path.is_dir() and depth:
            sequences += _search(path, depth - 1)
    return sequences


def _visible(folder: Path, pattern: str = "*") -> List[Path]:
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith((".", "__MACOSX")))


def _box_file(pictures: Path) -> Optional[Path]:
    stem = pictures.name if pictures.is_dir() else pictures.stem
    return next(filter(Path.is_file, (pictures.with_name(stem + suffix) for suffix in _BOX_SUFFIXES)), None)


def _with_boxes(pictures: Path) -> Sequence:
    box_file = _box_file(pictures)
    if box_file is None:
        raise ClickbaitError(f"{pictures} has no box file; expected {pictures.stem}.txt beside it")
    if pictures.is_dir():
        return _from_images(box_file.stem, ImageSource(pictures).files, box_file)
    with open_source(pictures) as source:
        declared = source.frame_count
    try:
        truth = read_boxes(box_file, declared)
    except ClickbaitError:  # some containers only estimate their length
        truth = read_boxes(box_file, sum(1 for _ in read_frames(pictures)))
    return Sequence(box_file.stem, pictures, box_file, truth, _otb_groups(box_file.stem))


def _from_images(name: str, files: List[Path], box_file: Path, groups: Tuple[str, ...] = ()) -> Sequence:
    return Sequence(name, files, box_file, read_boxes(box_file, len(files)), groups)


def _otb(folder: Path) -> List[Sequence]:
    box_files = _visible(folder, "groundtruth_rect*.txt")
    if not box_files:
        return []
    if not (folder / "img").is_dir():
        raise ClickbaitError(f"{folder} has boxes but no img folder")
    name = folder.resolve().name
    files = ImageSource(folder / "img").files
    first, last = _catalogue()["otb_ranges"].get(name, (1, len(files)))
    if len(files) >= last:  # some mirrors have already cut them
        files = files[first - 1 : last]
    # Two targets have a file each, and Human4's first is empty.
    box_files = [file for file in box_files if any(map(str.strip, read_lines(file)))] or box_files
    names = [name] if len(box_files) == 1 else [f"{name}.{number + 1}" for number in range(len(box_files))]
    return [_from_images(each, files, file, _otb_groups(name)) for each, file in zip(names, box_files)]


def _otb_groups(name: str) -> Tuple[str, ...]:
    listed = _catalogue()["otb"].get(re.sub(r"[-._][12]$", "", name))
    return (SUBSETS[0], *listed.split()) if listed else ()


def _uav123(folder: Path) -> List[Sequence]:
    """UAV20L's boxes, in the same archive, are another benchmark, which is run by naming `anno/UAV20L` itself."""
    folder = folder.resolve()
    if folder.parent.name == "anno":
        root, annotations = folder.parents[1], folder
    else:
        root, annotations = folder, next(iter(_visible(folder / "anno", "UAV123*")), folder)
    version = annotations.name.replace("UAV20L", "UAV123")
    if annotations.parent.name != "anno" or not (root / "data_seq" / version).is_dir():
        return []
    sequences = []
    for box_file in _visible(annotations, "*.txt"):
        name, truth = box_file.stem, read_boxes(box_file)
        pictures = root / "data_seq" / version / re.sub(r"_\d+$", "", name)
        if not pictures.is_dir():
            raise ClickbaitError(f"{box_file} has no folder of images: {pictures} is missing")
        first = (_catalogue()["uav123_starts"].get(name, 1) - 1) // (3 if version.endswith("10fps") else 1)
        files = ImageSource(pictures).files[first : first + len(truth)]
        sequences.append(_from_images(name, files, box_file, _uav123_attributes(annotations / "att" / box_file.name)))
    return sequences


def _uav123_attributes(path: Path) -> Tuple[str, ...]:
    if not path.is_file():
        return ()
    flags = " ".join(read_lines(path)).replace(",", " ").split()
    if len(flags) != len(_UAV123_ATTRIBUTES) or not set(flags) <= {"0", "1"}:
        raise ClickbaitError(f"{path} must hold {len(_UAV123_ATTRIBUTES)} flags, each 0 or 1")
    return tuple(name for name, flag in zip(_UAV123_ATTRIBUTES, flags) if flag == "1")


def _vot(folder: Path) -> List[Sequence]:
    box_file = folder / "groundtruth.txt"
    if not box_file.is_file():
        return []
    files = ImageSource(folder / "color" if (folder / "color").is_dir() else folder).files
    # The same video is in several years' challenges.
    name = f"{folder.resolve().parent.name}-{folder.resolve().name}"
    return [Sequence(name, files, box_file, read_boxes(box_file, len(files), polygons=True))]


@lru_cache(maxsize=None)
def _catalogue() -> Dict[str, Any]:
    return msgspec.toml.decode(Path(__file__).with_name("catalogue.toml").read_bytes())
