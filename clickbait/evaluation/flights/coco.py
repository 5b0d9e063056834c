"""Exports a flight's tagged and tracked frames as a COCO detection data set."""

from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, List, NamedTuple, Set

import msgspec
import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.evaluation.flights.recording import Moment
from clickbait.files import write_atomically
from clickbait.records import Box

Entry = Dict[str, Any]


class Label(NamedTuple):
    target_id: str
    box: Box
    source: str  # "drawn", "click" or "tracker"


def export_coco(
    moments: Iterable[Moment], names: Dict[str, str], tracks: Set[str], click_box_px: float, folder: Path
) -> Dict[str, Any]:
    """`tracks` are the ids of the tags whose tracked boxes are wanted. Returns what `annotations.json` holds."""
    if (folder / "annotations.json").exists():
        raise ClickbaitError(f"{folder} already holds an export; delete it, or name another folder")
    category_of = {target_id: number for number, target_id in enumerate(names, 1)}
    images: List[Entry] = []
    annotations: List[Entry] = []
    for moment in moments:
        labels = list(_labels(moment, tracks, click_box_px))
        absent = {order.target_id for order in moment.tags if order.kind == "absent"}
        # A picture without boxes teaches that nothing is in it, which "present" and "not this" do not say.
        image = moment.image() if labels or absent else None
        if image is None or moment.jpeg is None:
            continue
        height, width = image.shape[:2]
        scale = np.array([width / moment.frame.width, height / moment.frame.height])
        boxes = [(label, bbox) for label in labels if min((bbox := _bbox(label.box, scale, width, height))[2:]) > 0]
        if not boxes and not absent:
            continue
        image_id = len(images) + 1
        file_name = f"{image_id:06}.jpg"
        (folder / "images").mkdir(parents=True, exist_ok=True)
        (folder / "images" / file_name).write_bytes(moment.jpeg)
        origin = {"frame_id": moment.frame.frame_id, "frame": moment.frame.frame}
        images.append({"id": image_id, "file_name": file_name, "width": width, "height": height, **origin})
        for label, bbox in boxes:
            ids = {"id": len(annotations) + 1, "image_id": image_id, "category_id": category_of[label.target_id]}
            annotations.append({**ids, "bbox": bbox, "area": bbox[2] * bbox[3], "iscrowd": 0, "source": label.source})
    if not images:
        raise ClickbaitError("the flight has no tagged or tracked frame to export")
    dataset = {
        "info": {"description": "Frames that were tagged and tracked in a ClickBAIT flight", "version": "1"},
        "licenses": [],
        "images": images,
        "annotations": annotations,
        "categories": [{"id": number, "name": names[target_id]} for target_id, number in category_of.items()],
    }
    write_atomically(folder / "annotations.json", msgspec.json.encode(dataset))
    return dataset


def _labels(moment: Moment, tracks: Set[str], click_box_px: float) -> Iterator[Label]:
    """Where the operator spoke of a target, that overrules the tracker."""
    boxes = {each.id: each.box for each in moment.frame.targets if each.box and each.tag_id in tracks}
    tracked = dict(boxes)
    clicked: List[Label] = []
    for order in filter(lambda order: not order.set_aside, moment.tags):
        target_id, followed = order.target_id or "", boxes.get(order.target_id or "")
        if order.kind == "absent":
            tracked.pop(target_id, None)
            clicked = [label for label in clicked if label.target_id != target_id]
        if order.x is None or order.y is None:
            continue
        on_track = followed is not None and followed.contains(order.x, order.y)
        if order.kind == "target" or on_track:
            tracked.pop(target_id, None)
        # A second tag on the same spot corrects the first.
        clicked = [each for each in clicked if each.target_id != target_id or not each.box.contains(order.x, order.y)]
        if order.kind == "target":
            guess = (followed.w, followed.h) if followed and on_track else (click_box_px, click_box_px)
            box = Box(order.x, order.y, order.w or guess[0], order.h or guess[1])
            clicked.append(Label(target_id, box, "drawn" if order.w else "click"))
    yield from clicked
    yield from (Label(target_id, box, "tracker") for target_id, box in tracked.items())


def _bbox(box: Box, scale: np.ndarray, width: int, height: int) -> List[float]:
    """Left, top, width and height in the stored picture, cut to its edges."""
    left, top, w, h = box.corner_form
    low, high = np.clip(scale * [(left, top), (left + w, top + h)], 0, (width, height))
    return np.round([*low, *(high - low)], 2).tolist()
