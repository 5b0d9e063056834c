"""Runs trackers over sequences. Each run is kept on disk, so that an interrupted benchmark resumes."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from typing import Iterable, Iterator, List, Optional

import msgspec
from tqdm import tqdm

from clickbait.boxes import read_boxes, write_boxes
from clickbait.errors import ClickbaitError
from clickbait.evaluation.otb.metrics import Scores, score
from clickbait.evaluation.otb.sequences import Sequence
from clickbait.files import write_atomically
from clickbait.frames import Image
from clickbait.records import Box
from clickbait.settings import Settings
from clickbait.tracking import make_tracker
from clickbait.tracking.base import Tracker
from clickbait.tracking.one_pass import track_once


class Cost(msgspec.Struct, frozen=True):
    """The tracker's own time over a whole sequence, its start included."""

    wall_s: float
    cpu_s: float


class Run(msgspec.Struct, frozen=True):
    tracker: str
    seed: int
    sequence: str
    frames: int
    scores: Scores
    cost: Optional[Cost]  # None for boxes made elsewhere


class _Receipt(msgspec.Struct, frozen=True):
    """Written after a run's boxes, to say what they were made from."""

    fingerprint: str
    cost: Cost


def run_trackers(
    names: Iterable[str], sequences: List[Sequence], seeds: range, settings: Settings, stop: Optional[int], folder: Path
) -> List[Run]:
    for sequence in sequences:
        _first_box(sequence)
    jobs = [(name, msgspec.structs.replace(settings, seed=seed)) for name in names for seed in seeds]
    pending = [
        (name, seeded, [each for each in sequences if _receipt(name, seeded, each, stop, folder) is None])
        for name, seeded in jobs
    ]
    # A misspelt name or a missing model is refused now, and not after hours on the other trackers.
    for name in {name for name, _, waiting in pending[len(seeds) :] if waiting}:
        make_tracker(name, settings)
    total = sum(len(sequence.truth[:stop]) for _, _, waiting in pending for sequence in waiting)
    with tqdm(total=total, unit="frame", disable=None, leave=False) as progress:
        for name, seeded, waiting in filter(lambda job: job[2], pending):
            tracker = make_tracker(name, seeded)
            for sequence in waiting:
                progress.set_description(f"{name} on {sequence.name}")
                cost = _track(tracker, sequence, stop, _box_file(folder, name, seeded.seed, sequence), progress)
                receipt = _Receipt(_fingerprint(seeded, sequence, stop), cost)
                write_atomically(_receipt_file(folder, name, seeded.seed, sequence), msgspec.json.encode(receipt))
    runs = []
    for name, seeded in jobs:
        for sequence in sequences:
            kept = _receipt(name, seeded, sequence, stop, folder)
            truth = sequence.truth[:stop]
            scores = score(read_boxes(_box_file(folder, name, seeded.seed, sequence), len(truth)), truth)
            runs.append(Run(name, seeded.seed, sequence.name, len(truth), scores, kept.cost if kept else None))
    return runs


def score_boxes(folder: Path, sequences: List[Sequence], stop: Optional[int]) -> List[Run]:
    """Another tracker's results: a box file for each sequence, in a folder that bears the tracker's name."""
    runs = []
    for sequence in sequences:
        _first_box(sequence)
        truth, file = sequence.truth[:stop], folder / f"{sequence.name}.txt"
        try:
            boxes = read_boxes(file, len(truth))
        except ClickbaitError:  # a whole sequence's boxes serve for its first frames too
            boxes = read_boxes(file, len(sequence.truth))
        runs.append(Run(folder.resolve().name, 0, sequence.name, len(truth), score(boxes, truth), None))
    return runs


def _first_box(sequence: Sequence) -> Box:
    if sequence.truth[0] is None:
        raise ClickbaitError(f"{sequence.box_file}: the first frame has no box for a tracker to start from")
    return sequence.truth[0]


def _track(tracker: Tracker, sequence: Sequence, stop: Optional[int], box_file: Path, progress: tqdm) -> Cost:
    def counted() -> Iterator[Image]:
        for image in sequence.images(stop):
            yield image
            progress.update()

    try:
        track = track_once(tracker, counted(), _first_box(sequence))
    except ClickbaitError as error:
        raise ClickbaitError(f"{sequence.name}: {error}") from error
    box_file.with_suffix(".json").unlink(missing_ok=True)
    write_boxes(box_file, track.boxes)
    return Cost(track.wall_s, track.cpu_s)


def _box_file(folder: Path, name: str, seed: int, sequence: Sequence) -> Path:
    return folder / "boxes" / name / f"seed-{seed}" / f"{sequence.name}.txt"


def _receipt_file(folder: Path, name: str, seed: int, sequence: Sequence) -> Path:
    return _box_file(folder, name, seed, sequence).with_suffix(".json")


def _receipt(
    name: str, settings: Settings, sequence: Sequence, stop: Optional[int], folder: Path
) -> Optional[_Receipt]:
    """None unless this very run has been done."""
    try:
        receipt = msgspec.json.decode(_receipt_file(folder, name, settings.seed, sequence).read_bytes(), type=_Receipt)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    done = _box_file(folder, name, settings.seed, sequence).is_file()
    return receipt if done and receipt.fingerprint == _fingerprint(settings, sequence, stop) else None


def _fingerprint(settings: Settings, sequence: Sequence, stop: Optional[int]) -> str:
    tracking, mdnet = settings.tracking, settings.tracking.mdnet
    models = [settings.weights, tracking.nano_backbone, tracking.nano_head, tracking.vit_model]
    files = [Path(model).expanduser() for model in (*models, mdnet.weights, mdnet.pretrained) if model]
    files.append(sequence.pictures[0] if isinstance(sequence.pictures, list) else sequence.pictures)
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()]
    facts = [version("clickbait"), settings, stamps, sequence.truth[0], len(sequence.truth[:stop])]
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()
