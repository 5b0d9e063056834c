"""Plays a recorded flight to another learner, with the tags that its operator really gave."""

from collections import Counter
from pathlib import Path
from typing import Dict, Iterable, Iterator, List, Optional, Sequence, Set

import cv2
import msgspec
from msgspec import Struct, field
from msgspec.structs import replace
from tabulate import tabulate

from clickbait.errors import ClickbaitError
from clickbait.evaluation.flights.recording import Moment
from clickbait.evaluation.metrics import SLACK_PX
from clickbait.files import replacing, write_atomically
from clickbait.frames import Frame
from clickbait.records import Result, Tag
from clickbait.session import Session
from groundstation.records import Flight, Order, OrderType

_LONGEST_GAP_S = 2.0  # no tracker is asked to bridge more, as when the link was down
# What changed the flown model, and is not stored in a form that can be learned again.
_UNREPEATABLE: Dict[OrderType, str] = {
    "answer": "Answers to questions were left out ({}), because the station keeps no question's picture.",
    "restore": "Returns to an earlier model were not repeated ({}), so what was tracked in between was learned.",
    "load": "Targets that were loaded from the library ({}) started from nothing.",
    "sensitivity": "Changes of sensitivity were not repeated ({}).",
}
_PRELOADED = "The aircraft knew a target from before this flight, which started from nothing here."


class Tally(Struct):
    frames_present: int = 0
    tags_foreseen: int = 0  # it already said what the operator was about to


class Comparison(Struct):
    frames: int = 0
    frames_skipped: int = 0  # pruned, deleted or damaged
    frames_agreeing: int = 0
    tags: int = 0
    tags_compared: int = 0  # those on a frame with a recorded result
    flown: Tally = field(default_factory=Tally)
    replayed: Tally = field(default_factory=Tally)
    differences: List[str] = []  # why the same learner would not end with the flown model
    version: int = 1


class Relearning:
    def __init__(self, session: Session, names: Dict[str, str], orders: Sequence[Order]) -> None:
        """`names` are those of the recorded targets, by id, and `orders` all that the aircraft carried out."""
        if not names:
            raise ClickbaitError("the flight has no tags, so there is nothing to learn from")
        self.session = session
        self.names = names
        self.comparison = Comparison(differences=_differences(orders))
        self._insisted = {order.tag_id for order in orders if order.type == "insist"}
        self._new_ids: Dict[str, str] = {}
        self._shown: Set[str] = set()

    def write(self, moments: Iterable[Moment], folder: Path) -> None:
        with replacing(folder / "results.jsonl") as draft, draft.open("wb") as file:
            file.writelines(msgspec.json.encode(result) + b"\n" for result in self.play(moments))
        write_atomically(folder / "learned.target", self.session.export())
        write_atomically(folder / "comparison.json", msgspec.json.format(msgspec.json.encode(self.comparison)))

    def as_text(self, flight: Flight) -> str:
        totals, learner = self.comparison, f"{self.session.settings.learner} on {self.session.learner.backbone}"
        rows = [
            (f"Flown: {flight.learner} on {flight.backbone}", totals.flown.frames_present, totals.flown.tags_foreseen),
            (f"Replayed: {learner}", totals.replayed.frames_present, totals.replayed.tags_foreseen),
        ]
        header = "", f"Present, of {totals.frames} frames", f"Foreseen, of {totals.tags_compared} tags"
        skipped = f" {totals.frames_skipped} missing or damaged frames were skipped." if totals.frames_skipped else ""
        agreement = f"They agree on presence in {totals.frames_agreeing} frames.{skipped}"
        return "\n".join([tabulate(rows, header), agreement, *totals.differences])

    def play(self, moments: Iterable[Moment]) -> Iterator[Result]:
        """A tag is learned straight after its frame, without the delay that the operator's had."""
        last_at, last_index = 0.0, -1
        for moment in moments:
            recorded, image = moment.frame, moment.image()
            if image is None:
                self.comparison.frames_skipped += 1
                continue
            # Tags are in the source's pixels, and most stored pictures are smaller previews.
            frame = Frame(recorded.frame, cv2.resize(image, (recorded.width, recorded.height)), pose=recorded.pose)
            if moment.in_flight:
                if recorded.captured_at - last_at > _LONGEST_GAP_S or recorded.frame <= last_index:  # or it looped
                    self.session.interrupt()
                last_at, last_index = recorded.captured_at, recorded.frame
                result = self.session.step(frame).result
                self._compare(moment, result)
                yield result
            for order in moment.tags:
                self._teach(order, frame, moment.in_flight)

    def _teach(self, order: Order, frame: Frame, in_flight: bool) -> None:
        recorded_id = order.target_id or ""
        tag = replace(order.tag, target=self.names.get(recorded_id))
        self._new_ids[recorded_id] = self.session.apply(tag, frame, () if in_flight else None)
        self.comparison.tags += 1
        for click in self.session.review().set_aside:
            if click.tag_id in self._insisted:
                self.session.insist(click.tag_id)

    def _compare(self, moment: Moment, replayed: Result) -> None:
        totals, flown = self.comparison, moment.frame.result
        if flown is None:
            return
        if not totals.frames and any(status.id not in self._new_ids for status in moment.frame.targets):
            totals.differences.append(_PRELOADED)
        self._delete_as_the_operator_did([status.id for status in moment.frame.targets])
        totals.frames += 1
        totals.frames_agreeing += flown.present == replayed.present
        totals.flown.frames_present += flown.present
        totals.replayed.frames_present += replayed.present
        for order in moment.tags:
            totals.tags_compared += 1
            totals.flown.tags_foreseen += foresees(flown, order.target_id, order.tag)
            totals.replayed.tags_foreseen += foresees(replayed, self._new_ids.get(order.target_id or ""), order.tag)

    def _delete_as_the_operator_did(self, shown: List[str]) -> None:
        for gone in self._shown.difference(shown).intersection(self._new_ids):
            self.session.delete(self._new_ids.pop(gone))
        self._shown = set(shown)


def _differences(orders: Sequence[Order]) -> List[str]:
    standing = (order for order in orders if not order.undone)
    counts = Counter(order.type for order in standing if order.type != "answer" or order.is_target is not None)
    return [text.format(counts[kind]) for kind, text in _UNREPEATABLE.items() if counts[kind]]


def foresees(result: Result, target_id: Optional[str], tag: Tag) -> bool:
    finds = [find for find in result.detections if find.target_id == target_id]
    if tag.x is not None and tag.y is not None:
        finds = [find for find in finds if find.box.contains(tag.x, tag.y, SLACK_PX)]
    return bool(finds) == (tag.kind in ("target", "present"))
