"""Turns data sets into domains for offline training: a bounded number of annotated images from each video."""

from collections import defaultdict
from pathlib import Path
from typing import Dict, Iterable, List, TypeVar
from xml.etree import ElementTree

import cv2
from tqdm import tqdm

from clickbait.errors import ClickbaitError
from clickbait.evaluation.otb.sequences import Sequence, find_sequences
from clickbait.records import Box
from clickbait.tracking.mdnet.offline import Domain, Example

_MAX_EXAMPLES = 128  # neighbouring frames are near twins, and ImageNet-VID has over a million

T = TypeVar("T")


def find_domains(paths: Iterable[Path], scratch: Path) -> List[Domain]:
    """Frames of videos are written to `scratch`, because training takes them in random order."""
    domains: List[Domain] = []
    for path in paths:
        root = next((root for root in (path, *path.glob("ILSVRC*")) if (root / "Annotations/VID").is_dir()), None)
        if root is not None:
            domains += _imagenet_vid(root)
            continue
        for sequence in tqdm(find_sequences([path]), desc=path.name, unit="video", disable=None, leave=False):
            domains.append(_from_sequence(sequence, scratch / str(len(domains))))
    return [domain for domain in domains if domain.examples]


def _spread(items: List[T]) -> List[T]:
    count = min(len(items), _MAX_EXAMPLES)
    return [items[place * len(items) // count] for place in range(count)]


def _from_sequence(sequence: Sequence, scratch: Path) -> Domain:
    chosen = dict(_spread([(index, box) for index, box in enumerate(sequence.truth) if box is not None]))
    if isinstance(sequence.pictures, list):
        return Domain(sequence.name, [Example(sequence.pictures[index], box) for index, box in chosen.items()])
    scratch.mkdir()
    examples = []
    for index, image in enumerate(sequence.images()):
        if index in chosen:
            examples.append(Example(scratch / f"{index}.jpg", chosen[index]))
            examples[-1].image.write_bytes(cv2.imencode(".jpg", image)[1].tobytes())
    return Domain(sequence.name, examples)


def _imagenet_vid(root: Path) -> List[Domain]:
    """The training split. A video's domain is the object that it shows the longest."""
    snippets = sorted(folder for folder in root.glob("Annotations/VID/train/*/*") if folder.is_dir())
    if not snippets:
        raise ClickbaitError(f"{root} holds no videos under Annotations/VID/train")
    domains = []
    for snippet in tqdm(snippets, desc="ImageNet-VID", unit="video", disable=None, leave=False):
        images = root / "Data" / snippet.relative_to(root / "Annotations")
        if not images.is_dir():
            raise ClickbaitError(f"{snippet} has no folder of images: {images} is missing")
        objects = defaultdict(list)
        for annotation in _spread(sorted(snippet.glob("[!.]*.xml"))):
            for track_id, box in _vid_boxes(annotation).items():
                objects[track_id].append(Example(images / f"{annotation.stem}.JPEG", box))
        domains.append(Domain(snippet.name, max(objects.values(), key=len, default=[])))
    return domains


def _vid_boxes(path: Path) -> Dict[str, Box]:
    boxes = {}
    try:
        for thing in ElementTree.parse(path).findall("object"):
            left, top, right, bottom = (
                float(thing.findtext(f"bndbox/{edge}", "")) for edge in ("xmin", "ymin", "xmax", "ymax")
            )
            if right >= left and bottom >= top:
                boxes[thing.findtext("trackid", "")] = Box.from_corner(left, top, right - left + 1, bottom - top + 1)
    except (ElementTree.ParseError, ValueError) as error:
        raise ClickbaitError(f"{path} is not an ImageNet-VID annotation: {error}") from error
    return boxes
