"""One frame in, one result out; one tag in, the model updated. No I/O and no clock.

The daemon, `teach`, `scan` and `replay` all drive this class, so a replay measures the code that flies.
One thread at a time calls it, except for `prepare`, which any thread may call.
"""

from dataclasses import dataclass
from typing import Dict, Iterable, List, Optional, Sequence

import cv2
import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.frames import Frame, Image
from clickbait.learning import make_learner
from clickbait.learning.assl.cycle import Verdict
from clickbait.learning.assl.trainer import SelfTrainer
from clickbait.learning.base import Evidence, Sample
from clickbait.learning.timeline import State
from clickbait.records import Box, ChangeKind, Detection, Point, Result, Review, SetAside, Tag, TargetStatus
from clickbait.session.roster import Roster
from clickbait.session.target import Target
from clickbait.settings import Settings
from clickbait.tracking.follower import whose_turn


@dataclass(frozen=True, eq=False)
class Outcome:
    result: Result
    heat: Optional[np.ndarray]  # (rows, columns) from 0 to 1, the most of all targets; None before any is known


class Session:
    """Whatever is refused raises ClickbaitError and changes nothing."""

    def __init__(self, settings: Settings, live: bool = False) -> None:
        """When `live`, slow trackers run beside the video, so results no longer repeat exactly."""
        self.settings = settings
        self.learner = make_learner(settings)
        self.sensitivity = settings.sensitivity
        self.training_events = 0
        self.changes = 0  # entries made in the targets' histories
        self.trainer = SelfTrainer(settings.self_training, self.learner.pupil, live, self._decided)
        self.now: Optional[float] = None  # Unix seconds for those entries, from a driver that has a clock
        self._live = live
        self._roster = Roster(settings, self.learner, live)
        self._tag_ids: List[str] = []

    def prepare(self, frame: Frame) -> Frame:
        """Do what can be done for a frame before its turn comes, so that a second core can share the work."""
        self.learner.prepare(frame.image, expecting_a_click=self._live)
        return frame

    def recognise(self, frame: Frame) -> Outcome:
        """Search one frame, and change nothing."""
        return self._outcome(frame, self.learner.recognise(self.learner.look(frame.image), self.sensitivity))

    def step(self, frame: Frame) -> Outcome:
        """Search the next frame, then follow the targets into it and learn from what was followed."""
        view = self.learner.look(frame.image)
        evidence = self.learner.recognise(view, self.sensitivity)
        outcome = self._outcome(frame, evidence)
        found = {key: each.finds[0][0] for key, each in evidence.items() if each.finds}
        tracked: Dict[str, Optional[Box]] = {target.id: None for target in self._roster}
        due = whose_turn([target.follower for target in self._roster], frame)
        for target in self._roster:
            sighting = target.follower.advance(frame, found.get(target.id)) if target.follower in due else None
            if sighting is not None:
                seen = view if sighting.image is frame.image else self.learner.look(sighting.image)
                sample = Sample(target.id, sighting.tag_id, "target", sighting.box, tracked=True)
                self.training_events += target.learn(seen, sample)
                tracked[target.id] = sighting.box if seen is view else None
                if target.spell_is_over:
                    self._note(target, "tracked", target.spell, target.spell_events)
        if not frame.damaged:
            self.trainer.watch(view, tracked)
        return outcome

    def apply(self, tag: Tag, frame: Frame, later: Optional[Sequence[Frame]] = ()) -> str:
        """Learn a tag on the frame that the operator saw, and return its target's id.

        `later` holds the frames since then, oldest first, through which the tracker catches up.
        None means that the frame is not part of the present video (a photo, an old frame), so no track starts.
        """
        tag.check(frame.width, frame.height)
        if frame.damaged:
            raise ClickbaitError("that frame was damaged in transmission, so it was not learned; click a later one")
        self._check_new(tag.id)
        target = self._roster.meant_by(tag)
        view = self.learner.look(frame.image)
        box = None
        if tag.x is not None and tag.y is not None:
            x, y = float(tag.x), float(tag.y)  # a caller's NumPy numbers could not be stored
            drawn = Box(x, y, float(tag.w), float(tag.h)) if tag.w and tag.h else None
            box = drawn or self.learner.extent(view, Point(x, y))
        before = target.state()
        was_aside = self.learner.set_aside(target.id) if target.tags else {}
        self.training_events += target.learn(view, Sample(target.id, tag.id, tag.kind, box, in_video=later is not None))
        self._roster.add(target)
        target.tags[tag.id] = tag.kind
        self._tag_ids.append(tag.id)
        aside = self.learner.set_aside(target.id)
        self._note(target, "set_aside" if tag.id in aside else "taught", before)
        self.trainer.overrule(target.id)
        if aside.keys() - {tag.id, *was_aside}:
            self._note(target, "set_aside", None)
            self.trainer.forget(target.id)
        if later is not None and tag.id not in aside:
            target.follower.hear(tag, frame.image, box, later)
        if target.follower.tag_id in (None, *aside):
            target.roam()
        return target.id

    def catch_up(self, target_id: str, frames: Iterable[Frame]) -> None:
        """Run one target's tracker through frames that were searched before its click came. Nothing is learned."""
        for frame in frames:
            self._roster[target_id].follower.advance(frame)

    def rehearse(self) -> None:
        """One more training step from the history alone."""
        self.learner.rehearse()

    def tag_ids(self) -> List[str]:
        """Every tag that stands, oldest first."""
        return list(self._tag_ids)

    def undoable(self) -> List[str]:
        """The tags that `undo` still reaches, oldest first."""
        reached = set(self.learner.undoable())
        return [tag_id for tag_id in self._tag_ids if tag_id in reached]

    def undo(self, tag_id: str) -> None:
        """Remove a tag and all that was tracked from it."""
        if tag_id not in self.undoable():
            raise ClickbaitError("that tag is unknown, already undone, or further back than undo reaches")
        target = next(target for target in self._roster if tag_id in target.tags)
        before = target.state()
        self.learner.undo(tag_id)
        self._tag_ids.remove(tag_id)
        del target.tags[tag_id]
        if not target.tags:
            self.delete(target.id)
            return
        self._note(target, "undone", before)
        self.trainer.forget(target.id)
        if target.follower.tag_id in (tag_id, None):
            target.roam()

    def insist(self, tag_id: str) -> None:
        """Learn from a click that was set aside."""
        target = next((each for each in self._roster if tag_id in self.learner.set_aside(each.id)), None)
        if target is None:
            raise ClickbaitError("that click is not set aside")
        before = target.state()
        self.learner.insist(target.id, tag_id)
        self._note(target, "insisted", before)
        self.trainer.overrule(target.id)

    def answer(self, tag_id: str, question_id: str, is_target: Optional[bool]) -> str:
        """Learn an answer as a tag of its own, and return its target's id. None only closes the question."""
        self._check_new(tag_id)
        candidate = self.trainer.about(question_id)
        target = self._roster[self.trainer.close(question_id)]
        if is_target is not None:
            before = target.state()
            self.learner.pupil.tell(target.id, tag_id, candidate, is_target)
            target.tags[tag_id] = "target" if is_target else "not"
            self._tag_ids.append(tag_id)
            self._note(target, "answered", before)
            self.trainer.overrule(target.id)
        return target.id

    def restore(self, target_id: str, number: int) -> None:
        """Go back to the model and the tags as they were just before this entry of its history."""
        target = self._roster[target_id]
        (tags, arrays), before = target.timeline.before(number), target.state()
        self.learner.restore(target_id, arrays)
        target.tags = dict(tags)
        self._replaced(target)
        self._note(target, "restored", before)
        target.roam()

    def review(self) -> Review:
        """What the operator may want to look over."""
        return Review(
            [
                SetAside(tag_id, target.id, jpeg)
                for target in self._roster
                for tag_id, jpeg in self.learner.set_aside(target.id).items()
            ],
            self.trainer.questions(),
            [change for target in self._roster for change in target.timeline.changes],
        )

    def targets(self) -> List[TargetStatus]:
        return [target.status() for target in self._roster]

    def set_sensitivity(self, sensitivity: float) -> None:
        if not 0 <= sensitivity <= 1:
            raise ClickbaitError("sensitivity must be from 0 to 1")
        self.sensitivity = sensitivity

    def rename(self, target_id: str, name: str) -> None:
        self._roster.rename(target_id, name)

    def delete(self, target_id: str) -> None:
        gone = self._roster[target_id].tags
        self._roster.remove(target_id)
        self.trainer.forget(target_id)
        self._tag_ids = [tag_id for tag_id in self._tag_ids if tag_id not in gone]

    def interrupt(self) -> None:
        """The next frame does not follow from the last: the video looped, or the stream came back."""
        for target in self._roster:
            target.roam()

    def export(self, target_ids: Optional[Sequence[str]] = None, history: bool = False) -> bytes:
        """A target file holding these targets, or all of them. Their `history` makes it several times as large."""
        return self._roster.export(target_ids, history)

    def load(self, data: bytes) -> List[str]:
        """Add a target file's targets, and return their ids. One that is already here is replaced."""
        targets = self._roster.load(data)
        for target in targets:
            self._replaced(target)
        return [target.id for target in targets]

    def _check_new(self, tag_id: str) -> None:
        if tag_id in self._tag_ids:
            raise ClickbaitError(f"the tag '{tag_id}' has already been learned")

    def _replaced(self, target: Target) -> None:
        """Its tags are now the newest, and those that it had before are gone."""
        others = {tag_id for other in self._roster if other is not target for tag_id in other.tags}
        self._tag_ids = [*(tag_id for tag_id in self._tag_ids if tag_id in others), *target.tags]
        self.trainer.forget(target.id)

    def _decided(self, target_id: str, verdict: Verdict) -> None:
        target, before = self._roster[target_id], None
        if verdict.detector is not None:
            before = target.state()
            tag_id = target.latest_click() or next(reversed(target.tags))
            self.learner.pupil.adopt(target_id, tag_id, verdict.detector, verdict.labelled)
        self._note(target, verdict.case, before, len(verdict.labelled))

    def _note(self, target: Target, kind: ChangeKind, before: Optional[State], samples: int = 1) -> None:
        target.note(kind, samples, self.now, before)
        self.changes += 1

    def _outcome(self, frame: Frame, evidence: Dict[str, Evidence]) -> Outcome:
        if not evidence:
            return Outcome(Result(frame.index, False, 0.0, Point(frame.width / 2, frame.height / 2), []), None)
        detections = [
            Detection(box.x, box.y, box.w, box.h, score, self._roster[target_id].name, target_id)
            for target_id, each in evidence.items()
            for box, score in each.finds
        ]
        detections.sort(key=lambda detection: -detection.score)
        best = max(evidence.values(), key=lambda each: each.score)
        result = Result(frame.index, bool(detections), best.score, best.peak, detections)
        return Outcome(result, _hottest([each.heat for each in evidence.values()]))


def _hottest(maps: List[Image]) -> np.ndarray:
    rows, columns = max(heat.shape for heat in maps)
    return np.max([cv2.resize(heat, (columns, rows)) for heat in maps], axis=0)
