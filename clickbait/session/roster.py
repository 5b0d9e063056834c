"""A session's targets: their names and ids, and their way in and out of target files."""

import hashlib
from typing import Dict, Iterator, List, Optional, Sequence

from clickbait import targetfile
from clickbait.errors import ClickbaitError
from clickbait.learning.base import Learner
from clickbait.records import DEFAULT_TARGET_NAME, MAX_TARGETS, Tag, check_target_name
from clickbait.session.target import Target
from clickbait.settings import Settings


class Roster:
    def __init__(self, settings: Settings, learner: Learner, live: bool) -> None:
        self._settings, self._learner, self._live = settings, learner, live
        self._targets: Dict[str, Target] = {}
        self._new("", "")  # a tracker that cannot start is refused now, not at the first click

    def __iter__(self) -> Iterator[Target]:
        return iter(self._targets.values())

    def __getitem__(self, target_id: str) -> Target:
        if target_id not in self._targets:
            raise ClickbaitError(f"there is no target with the id '{target_id}'")
        return self._targets[target_id]

    def meant_by(self, tag: Tag) -> Target:
        """A new one is not on the roster until it is added."""
        if tag.target is None and len(self._targets) == 1:
            return next(iter(self))
        name = tag.target or DEFAULT_TARGET_NAME
        known = {**self._targets, **{target.name: target for target in self}}
        if name in known:
            return known[name]
        if len(self._targets) == MAX_TARGETS:
            raise ClickbaitError(f"'{name}' would be one more than the limit of {MAX_TARGETS} targets")
        # Derived, not drawn, so that replaying a journal gives the same id.
        return self._new(hashlib.sha256(f"{tag.id} {tag.frame_id} {name}".encode()).hexdigest()[:12], name)

    def add(self, target: Target) -> None:
        self._targets[target.id] = target

    def remove(self, target_id: str) -> None:
        self[target_id].follower.stop()
        del self._targets[target_id]
        self._learner.drop(target_id)

    def rename(self, target_id: str, name: str) -> None:
        target = self[target_id]
        check_target_name(name)
        if any(other.name == name for other in self if other is not target):
            raise ClickbaitError(f"there is already a target named '{name}'")
        target.name = name

    def export(self, target_ids: Optional[Sequence[str]], history: bool) -> bytes:
        stored = [self[each].stored(history) for each in (self._targets if target_ids is None else target_ids)]
        size_bytes = sum(array.nbytes for each in stored for array in each.arrays.values())
        if history and size_bytes > 0.99 * targetfile.MAX_UNPACKED_BYTES:
            return self.export(target_ids, history=False)  # better than a file that could not be read again
        return targetfile.encode(targetfile.TargetFile(self._settings.learner, self._learner.backbone, stored))

    def load(self, data: bytes) -> List[Target]:
        file = targetfile.decode(data)
        if (file.learner, file.backbone) != (self._settings.learner, self._learner.backbone):
            raise ClickbaitError(
                f"the target was taught with {file.learner} on {file.backbone}, "
                f"but this is {self._settings.learner} on {self._learner.backbone}"
            )
        if len({*self._targets, *(stored.id for stored in file.targets)}) > MAX_TARGETS:
            raise ClickbaitError(f"that would make more than {MAX_TARGETS} targets; delete one first")
        targets = [self._new(stored.id, stored.name) for stored in file.targets]
        for target, stored in zip(targets, file.targets):
            target.tags, target.training_events = stored.tags, stored.training_events
            target.timeline.load(stored.arrays)
        self._restore_all(file.targets)
        for target in targets:
            if target.id in self._targets:
                self._targets.pop(target.id).follower.stop()
            target.name = self._free_name(target.name)
            self.add(target)
            target.roam()
        return targets

    def _restore_all(self, targets: Sequence[targetfile.StoredTarget]) -> None:
        before = {stored.id: self._learner.snapshot(stored.id) for stored in targets if stored.id in self._targets}
        try:
            for stored in targets:
                self._learner.restore(stored.id, stored.arrays)
        except ClickbaitError:
            for stored in targets:
                self._learner.drop(stored.id)
            for target_id, arrays in before.items():
                self._learner.restore(target_id, arrays)
            raise

    def _free_name(self, wanted: str) -> str:
        taken = {target.name for target in self}
        names = (wanted, *(f"{wanted[:60]} {number}" for number in range(2, MAX_TARGETS + 2)))
        return next(name for name in names if name not in taken)

    def _new(self, target_id: str, name: str) -> Target:
        return Target(target_id, name, self._settings, self._learner, self._live)
