"""A scenario (section VI-A): a folder with a video to train on, stills to test on, and a box file for each."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, List, Optional, Tuple

import msgspec
import numpy as np

from clickbait.boxes import read_boxes
from clickbait.errors import ClickbaitError
from clickbait.frames import Frame
from clickbait.records import Box
from clickbait.sources import read_frames

_VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".avi", ".webm", ".ts", "")  # the last is a folder of images
_BOX_SUFFIXES = (".txt", ".csv")


@dataclass(frozen=True)
class Footage:
    video: Path
    boxes: List[Optional[Box]]
    fingerprint: str  # of the pictures and the boxes, wherever they are kept

    def __iter__(self) -> Iterator[Tuple[Frame, Optional[Box]]]:
        """Decodes afresh each time, so memory does not grow with the footage."""
        return zip(read_frames(self.video), self.boxes)


@dataclass(frozen=True)
class Scenario:
    name: str
    train: Footage
    test: Footage

    @property
    def fingerprint(self) -> str:
        return self.train.fingerprint + self.test.fingerprint


def load_footage(video: Path, box_file: Path) -> Footage:
    """Reads it all once, so that a fault shows before any training."""
    digest = hashlib.sha256()
    sizes = []
    for frame in read_frames(video):
        digest.update(np.ascontiguousarray(frame.image[::4, ::4]).data)
        sizes.append((frame.width, frame.height))
    boxes = read_boxes(box_file, len(sizes))
    for index, (box, (width, height)) in enumerate(zip(boxes, sizes)):
        if box and not box.overlap(Box.from_corner(0, 0, width, height)):
            raise ClickbaitError(
                f"{box_file}, row {index + 1}: the box is outside the {width}x{height} frame; "
                "write NaN four times where the target is not seen"
            )
    digest.update(msgspec.json.encode(boxes))
    return Footage(video.resolve(), boxes, digest.hexdigest())


def load_scenario(folder: Path) -> Scenario:
    if not folder.is_dir():
        raise ClickbaitError(f"{folder} is not a scenario: a folder with train.mp4, train.txt, test.mp4 and test.txt")
    files = {
        part: (_find(folder, part, _VIDEO_SUFFIXES), _find(folder, part, _BOX_SUFFIXES)) for part in ("train", "test")
    }
    train, test = load_footage(*files["train"]), load_footage(*files["test"])
    if not any(train.boxes):
        raise ClickbaitError(f"{files['train'][1]} never shows the target, so there is nothing to learn")
    if all(test.boxes) or not any(test.boxes):
        raise ClickbaitError(f"{files['test'][1]} needs frames with the target and frames without it")
    return Scenario(folder.resolve().name, train, test)


def _find(folder: Path, stem: str, suffixes: Tuple[str, ...]) -> Path:
    found = sorted(path for path in folder.iterdir() if path.name.lower() in [stem + suffix for suffix in suffixes])
    if not found:
        raise ClickbaitError(f"{folder} is not a scenario: it has no {stem}{suffixes[0]}")
    if len(found) > 1:
        raise ClickbaitError(f"{folder} has both {found[0].name} and {found[1].name}; keep one")
    return found[0]
