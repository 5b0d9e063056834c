"""Cuts a scenario from one labelled video, by looking through a window that is smaller than the frame.

Footage that follows a target seldom lacks it, and the paper's test needs each background with and without it.
"""

import math
from pathlib import Path
from typing import Iterable, List, Optional, Tuple

import av
import numpy as np

from clickbait.boxes import write_boxes
from clickbait.errors import ClickbaitError
from clickbait.evaluation.scenario import Footage
from clickbait.files import replacing
from clickbait.frames import Image
from clickbait.records import Box
from clickbait.sources import read_frames

Size = Tuple[int, int]
Corner = Tuple[int, int]

_WINDOW_SHARE = 0.4
_PAN_PERIOD_FRAMES = 100
_PAN_WIDTHS = 0.8  # past a half, so the target leaves the window
_SMOOTHING_FRAMES = 15
_MARGIN_PX = 8  # labels are not exact, and shadows fall outside them
_CANDIDATES = 200


def cut_scenario(
    footage: Footage, folder: Path, window: Optional[Size], train_share: float, pairs: int, seed: int
) -> Tuple[List[Optional[Box]], List[Optional[Box]]]:
    """Write the scenario, and return its train and test boxes."""
    if folder.is_dir() and any(path.stem.lower() in ("train", "test") for path in folder.iterdir()):
        raise ClickbaitError(f"{folder} already holds a scenario; delete it, or name another folder")
    first = next(read_frames(footage.video))
    size = first.width, first.height
    window = window or (2 * round(size[0] * _WINDOW_SHARE / 2), 2 * round(size[1] * _WINDOW_SHARE / 2))
    if not (32 <= window[0] <= size[0] and 32 <= window[1] <= size[1]) or window[0] % 2 or window[1] % 2:
        raise ClickbaitError(f"the window's sides must be even, and from 32 px up to the video's {size[0]}x{size[1]}")
    split = round(len(footage.boxes) * train_share)
    if not any(footage.boxes[:split]):
        raise ClickbaitError(f"the target is not in the first {split} frames, which would be trained on")

    corners = _pan(footage.boxes[:split], size, window)
    train = [_through(box, corner, window) for box, corner in zip(footage.boxes, corners)]
    stills = _choose_stills(footage.boxes, split, size, window, pairs, np.random.default_rng(seed))
    test = [_through(footage.boxes[index], corner, window) for index, corner in stills]

    def crop(image: Image, corner: Corner) -> Image:
        if image.shape != first.image.shape:
            raise ClickbaitError(f"the frames of {footage.video} are not all of one size")
        return image[corner[1] : corner[1] + window[1], corner[0] : corner[0] + window[0]].copy()

    crops = {
        still: crop(frame.image, still[1])
        for frame in read_frames(footage.video, split)
        for still in stills
        if still[0] == frame.index
    }
    panned = (crop(frame.image, corners[frame.index]) for frame in read_frames(footage.video, 0, split))
    _write_video(folder / "train.mp4", panned, window)
    _write_video(folder / "test.mp4", (crops[still] for still in stills), window)
    write_boxes(folder / "train.txt", train)
    write_boxes(folder / "test.txt", test)
    return train, test


def _pan(boxes: List[Optional[Box]], size: Size, window: Size) -> List[Corner]:
    """Follow the target loosely, while swinging from side to side."""
    frames = np.arange(len(boxes))
    seen = [index for index, box in enumerate(boxes) if box]
    centres = np.array([(box.x, box.y) for box in boxes if box])
    path = []
    for axis in (0, 1):
        padded = np.pad(np.interp(frames, seen, centres[:, axis]), _SMOOTHING_FRAMES // 2, mode="edge")
        path.append(np.convolve(padded, np.full(_SMOOTHING_FRAMES, 1 / _SMOOTHING_FRAMES), "valid"))
    path[0] += _PAN_WIDTHS * window[0] * np.sin(2 * math.pi * (frames - seen[0]) / _PAN_PERIOD_FRAMES)
    corners = np.clip(np.transpose(path) - np.divide(window, 2), 0, np.subtract(size, window))
    return [(round(left), round(top)) for left, top in corners]


def _choose_stills(
    boxes: List[Optional[Box]], split: int, size: Size, window: Size, pairs: int, rng: np.random.Generator
) -> List[Tuple[int, Corner]]:
    """From frames spread over the test part, one window with all of the target and one with none of it. Shuffled."""
    both = [
        (index, corners)
        for index, box in enumerate(boxes)
        if index >= split and box and (corners := _with_and_without(box, size, window, rng))
    ]
    if not both:
        raise ClickbaitError(
            f"no frame from {split} on has room for one {window[0]}x{window[1]} window around the target "
            "and another beside it; try another --window or --train-share"
        )
    count = min(pairs, len(both))
    chosen = [both[place * len(both) // count] for place in range(count)]
    stills = [(index, corner) for index, corners in chosen for corner in corners]
    return [stills[place] for place in rng.permutation(len(stills))]


def _with_and_without(box: Box, size: Size, window: Size, rng: np.random.Generator) -> Optional[Tuple[Corner, Corner]]:
    left, top, w, h = box.corner_form
    low, high = np.maximum(np.floor([left, top]), 0), np.minimum(np.ceil([left + w, top + h]), size)
    room = np.subtract(size, window)
    least, most = np.maximum(high - window, 0), np.minimum(low, room)
    anywhere = rng.integers(0, room + 1, (_CANDIDATES, 2))
    clear = anywhere[((anywhere >= high + _MARGIN_PX) | (anywhere + window <= low - _MARGIN_PX)).any(axis=1)]
    if (least > most).any() or not len(clear):
        return None
    return tuple(rng.integers(least, most + 1).tolist()), tuple(clear[0].tolist())


def _through(box: Optional[Box], corner: Corner, window: Size) -> Optional[Box]:
    """The part of the box that the window shows, if that includes its centre."""
    if box is None or not Box.from_corner(*corner, *window).contains(box.x, box.y):
        return None
    left, top, w, h = box.corner_form
    low = np.clip(np.subtract((left, top), corner), 0, window)
    high = np.clip(np.subtract((left + w, top + h), corner), 0, window)
    return Box.from_corner(*low, *(high - low))


def _write_video(path: Path, images: Iterable[Image], size: Size) -> None:
    with replacing(path) as draft, av.open(f"file:{draft}", "w") as container:
        stream = container.add_stream("libx264", 10, options={"crf": "16", "preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = size
        stream.codec_context.pix_fmt = "yuv420p"
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        container.mux(stream.encode())
