"""One frame in, one result out; one tag in, the model updated. No I/O and no clock.

The daemon, `teach`, `scan` and `replay` all drive this class, so a replay measures the code that flies.
One thread at a time calls it, except for `prepare`, which any thread may call.
"""

import hashlib
from dataclasses import dataclass, field
from typing import Dict, List, Optional, Sequence

import cv2
import numpy as np

from clickbait import targetfile
from clickbait.errors import ClickbaitError
from clickbait.frames import Frame, Image
from clickbait.learning import make_learner
from clickbait.learning.assl.cycle import Verdict
from clickbait.learning.assl.trainer import SelfTrainer
from clickbait.learning.base import Evidence, Sample
from clickbait.learning.timeline import State, Timeline
from clickbait.records import (
    DEFAULT_TARGET_NAME,
    MAX_TARGETS,
    READY,
    Box,
    ChangeKind,
    Detection,
    Point,
    Result,
    Review,
    SetAside,
    Tag,
    TagKind,
    TargetStatus,
    check_target_name,
)
from clickbait.settings import Settings
from clickbait.tracking.follower import Follower

_SPELL_EVENTS = 300  # training events between entries in the history, while nothing else makes one


@dataclass(frozen=True, eq=False)
class Outcome:
    result: Result
    heat: Optional[np.ndarray]  # (rows, columns) from 0 to 1, the most of all targets; None before any is known


@dataclass
class _Target:
    id: str
    name: str
    follower: Follower
    timeline: Timeline
    tags: Dict[str, TagKind] = field(default_factory=dict)  # by id, oldest first
    training_events: int = 0
    spell: Optional[State] = None  # the model after the latest entry in its history
    spell_events: int = 0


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
        self._targets: Dict[str, _Target] = {}
        self._tag_ids: List[str] = []
        self._new_follower("")  # a tracker that cannot start is refused now, not at the first click

    def prepare(self, frame: Frame) -> Frame:
        """Do what can be done for a frame before its turn comes, so that a second core can share the work."""
        self.learner.prepare(frame.image)
        return frame

    def recognise(self, frame: Frame) -> Outcome:
        """Search one frame, and change nothing."""
        return self._outcome(frame, self.learner.recognise(self.learner.look(frame.image), self.sensitivity))

    def step(self, frame: Frame) -> Outcome:
        """Search the next frame, then follow each target into it and learn from what was followed."""
        view = self.learner.look(frame.image)
        outcome = self._outcome(frame, self.learner.recognise(view, self.sensitivity))
        tracked: Dict[str, Optional[Box]] = dict.fromkeys(self._targets)
        for target in self._targets.values():
            sighting = target.follower.advance(frame)
            if sighting is not None:
                seen = view if sighting.image is frame.image else self.learner.look(sighting.image)
                self._learn(target, seen, Sample(target.id, sighting.tag_id, "target", sighting.box, tracked=True))
                tracked[target.id] = sighting.box if seen is view else None
                if target.spell_events >= _SPELL_EVENTS:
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
        if tag.id in self._tag_ids:
            raise ClickbaitError(f"the tag '{tag.id}' has already been learned")
        target = self._target_of(tag)
        view = self.learner.look(frame.image)
        box = None
        if tag.x is not None and tag.y is not None:
            x, y = float(tag.x), float(tag.y)  # a caller's NumPy numbers could not be stored
            drawn = Box(x, y, float(tag.w), float(tag.h)) if tag.w and tag.h else None
            box = drawn or self.learner.extent(view, Point(x, y))
        before = self._state(target) if target.tags else None
        was_aside = self.learner.set_aside(target.id) if target.tags else {}
        self._learn(target, view, Sample(target.id, tag.id, tag.kind, box))
        self._targets[target.id] = target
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
            self._roam(target)
        return target.id

    def rehearse(self) -> None:
        """One more training step from the history alone."""
        self.learner.rehearse()

    def undoable(self) -> List[str]:
        """The tags that `undo` still reaches, oldest first."""
        reached = set(self.learner.undoable())
        return [tag_id for tag_id in self._tag_ids if tag_id in reached]

    def undo(self, tag_id: str) -> None:
        """Remove a tag and all that was tracked from it."""
        if tag_id not in self.undoable():
            raise ClickbaitError("that tag is unknown, already undone, or further back than undo reaches")
        target = next(target for target in self._targets.values() if tag_id in target.tags)
        before = self._state(target)
        self.learner.undo(tag_id)
        self._tag_ids.remove(tag_id)
        del target.tags[tag_id]
        if not target.tags:
            self.delete(target.id)
            return
        self._note(target, "undone", before)
        self.trainer.forget(target.id)
        if target.follower.tag_id in (tag_id, None):
            self._roam(target)

    def insist(self, tag_id: str) -> None:
        """Learn from a click that was set aside."""
        target = next((each for each in self._targets.values() if tag_id in self.learner.set_aside(each.id)), None)
        if target is None:
            raise ClickbaitError("that click is not set aside")
        before = self._state(target)
        self.learner.insist(target.id, tag_id)
        self._note(target, "insisted", before)
        self.trainer.overrule(target.id)

    def answer(self, tag_id: str, question_id: str, is_target: Optional[bool]) -> str:
        """Learn an answer as a tag of its own, and return its target's id. None only closes the question."""
        if tag_id in self._tag_ids:
            raise ClickbaitError(f"the tag '{tag_id}' has already been learned")
        candidate = self.trainer.about(question_id)
        target = self._targets[self.trainer.close(question_id)]
        if is_target is not None:
            before = self._state(target)
            self.learner.pupil.tell(target.id, tag_id, candidate, is_target)
            target.tags[tag_id] = "target" if is_target else "not"
            self._tag_ids.append(tag_id)
            self._note(target, "answered", before)
            self.trainer.overrule(target.id)
        return target.id

    def restore(self, target_id: str, number: int) -> None:
        """Go back to the model and the tags as they were just before this entry of its history."""
        target = self._known(target_id)
        (tags, arrays), before = target.timeline.before(number), self._state(target)
        self.learner.restore(target_id, arrays)
        self._tag_ids = [*(tag_id for tag_id in self._tag_ids if tag_id not in target.tags), *tags]
        target.tags = dict(tags)
        self._note(target, "restored", before)
        self.trainer.forget(target_id)
        self._roam(target)

    def review(self) -> Review:
        """What the operator may want to look over."""
        return Review(
            [
                SetAside(tag_id, key, jpeg)
                for key in self._targets
                for tag_id, jpeg in self.learner.set_aside(key).items()
            ],
            self.trainer.questions(),
            [change for target in self._targets.values() for change in target.timeline.changes],
        )

    def targets(self) -> List[TargetStatus]:
        return [
            TargetStatus(
                id=target.id,
                name=target.name,
                tracking=target.follower.state(ready=self.learner.readiness(target.id) >= READY),
                box=target.follower.box,
                tag_id=target.follower.tag_id,
                readiness=self.learner.readiness(target.id),
                clicks=len(target.tags),
                training_events=target.training_events,
            )
            for target in self._targets.values()
        ]

    def set_sensitivity(self, sensitivity: float) -> None:
        if not 0 <= sensitivity <= 1:
            raise ClickbaitError("sensitivity must be from 0 to 1")
        self.sensitivity = sensitivity

    def rename(self, target_id: str, name: str) -> None:
        target = self._known(target_id)
        check_target_name(name)
        if any(other.name == name for other in self._targets.values() if other is not target):
            raise ClickbaitError(f"there is already a target named '{name}'")
        target.name = name

    def delete(self, target_id: str) -> None:
        target = self._targets.pop(self._known(target_id).id)
        target.follower.stop()
        self.learner.drop(target_id)
        self.trainer.forget(target_id)
        self._tag_ids = [tag_id for tag_id in self._tag_ids if tag_id not in target.tags]

    def interrupt(self) -> None:
        """The next frame does not follow from the last: the video looped, or the stream came back."""
        for target in self._targets.values():
            self._roam(target)

    def export(self, target_ids: Optional[Sequence[str]] = None, history: bool = False) -> bytes:
        """A target file holding these targets, or all of them. Their `history` makes it several times as large."""
        chosen = [self._known(each) for each in (self._targets if target_ids is None else target_ids)]
        stored = [
            targetfile.StoredTarget(each.id, each.name, each.tags, each.training_events, self.learner.snapshot(each.id))
            for each in chosen
        ]
        for target, each in zip(chosen if history else (), stored):
            each.arrays.update(target.timeline.arrays())
        return targetfile.encode(targetfile.TargetFile(self.settings.learner, self.learner.backbone, stored))

    def load(self, data: bytes) -> List[str]:
        """Add a target file's targets, and return their ids. One that is already here is replaced."""
        file = targetfile.decode(data)
        if (file.learner, file.backbone) != (self.settings.learner, self.learner.backbone):
            raise ClickbaitError(
                f"the target was taught with {file.learner} on {file.backbone}, "
                f"but this is {self.settings.learner} on {self.learner.backbone}"
            )
        if len({*self._targets, *(stored.id for stored in file.targets)}) > MAX_TARGETS:
            raise ClickbaitError(f"that would make more than {MAX_TARGETS} targets; delete one first")
        timelines = [self._new_timeline() for _ in file.targets]
        for timeline, stored in zip(timelines, file.targets):
            timeline.load(stored.arrays)
        self._restore_all(file.targets)
        for timeline, stored in zip(timelines, file.targets):
            self.trainer.forget(stored.id)
            replaced = self._targets.pop(stored.id, None)
            if replaced:
                replaced.follower.stop()
                self._tag_ids = [tag_id for tag_id in self._tag_ids if tag_id not in replaced.tags]
            name, follower = self._free_name(stored.name), self._new_follower(stored.id)
            self._targets[stored.id] = _Target(stored.id, name, follower, timeline, stored.tags, stored.training_events)
            self._roam(self._targets[stored.id])
            self._tag_ids += stored.tags
        return [stored.id for stored in file.targets]

    def _restore_all(self, targets: Sequence[targetfile.StoredTarget]) -> None:
        before = {stored.id: self.learner.snapshot(stored.id) for stored in targets if stored.id in self._targets}
        try:
            for stored in targets:
                self.learner.restore(stored.id, stored.arrays)
        except ClickbaitError:
            for stored in targets:
                self.learner.drop(stored.id)
            for target_id, arrays in before.items():
                self.learner.restore(target_id, arrays)
            raise

    def _roam(self, target: _Target) -> None:
        """Look for the target anywhere. What is then tracked descends from the latest click on it."""
        target.follower.roam(self._latest_click(target))

    def _latest_click(self, target: _Target) -> Optional[str]:
        aside = self.learner.set_aside(target.id)
        return next((key for key in reversed(target.tags) if target.tags[key] == "target" and key not in aside), None)

    def _free_name(self, wanted: str) -> str:
        taken = {target.name for target in self._targets.values()}
        names = (wanted, *(f"{wanted[:60]} {number}" for number in range(2, MAX_TARGETS + 2)))
        return next(name for name in names if name not in taken)

    def _known(self, target_id: str) -> _Target:
        if target_id not in self._targets:
            raise ClickbaitError(f"there is no target with the id '{target_id}'")
        return self._targets[target_id]

    def _target_of(self, tag: Tag) -> _Target:
        if tag.target is None and len(self._targets) == 1:
            return next(iter(self._targets.values()))
        name = tag.target or DEFAULT_TARGET_NAME
        known = {**self._targets, **{target.name: target for target in self._targets.values()}}
        if name in known:
            return known[name]
        if len(self._targets) == MAX_TARGETS:
            raise ClickbaitError(f"'{name}' would be one more than the limit of {MAX_TARGETS} targets")
        # Derived, not drawn, so that replaying a journal gives the same id.
        target_id = hashlib.sha256(f"{tag.id} {tag.frame_id} {name}".encode()).hexdigest()[:12]
        return _Target(target_id, name, self._new_follower(target_id), self._new_timeline())

    def _new_follower(self, target_id: str) -> Follower:
        return Follower(self.settings, self.learner, target_id, self._live)

    def _learn(self, target: _Target, view: object, sample: Sample) -> None:
        if self.learner.learn(view, sample):
            target.training_events += 1
            target.spell_events += 1
            self.training_events += 1

    def _decided(self, target_id: str, verdict: Verdict) -> None:
        target, before = self._targets[target_id], None
        if verdict.detector is not None:
            before = self._state(target)
            tag_id = self._latest_click(target) or next(reversed(target.tags))
            self.learner.pupil.adopt(target_id, tag_id, verdict.detector, verdict.labelled)
        self._note(target, verdict.case, before, len(verdict.labelled))

    def _new_timeline(self) -> Timeline:
        states = self.settings.self_training.states
        return Timeline(self.learner.pupil.states if states is None else states)

    def _state(self, target: _Target) -> Optional[State]:
        return (dict(target.tags), self.learner.snapshot(target.id)) if target.timeline.max_states else None

    def _note(self, target: _Target, kind: ChangeKind, before: Optional[State], samples: int = 1) -> None:
        target.timeline.note(target.id, kind, samples, self.now, before)
        target.spell, target.spell_events = self._state(target), 0
        self.changes += 1

    def _outcome(self, frame: Frame, evidence: Dict[str, Evidence]) -> Outcome:
        if not evidence:
            return Outcome(Result(frame.index, False, 0.0, Point(frame.width / 2, frame.height / 2), []), None)
        detections = [
            Detection(box.x, box.y, box.w, box.h, score, self._targets[target_id].name, target_id)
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
