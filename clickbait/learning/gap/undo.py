"""Checkpoints for undo. A gradient step cannot be taken back, so undo returns to before a tag and repeats the rest."""

from dataclasses import dataclass, field
from typing import List, Optional

from clickbait.learning.gap.history import Lesson
from clickbait.learning.gap.state import State


@dataclass(frozen=True, eq=False)
class Round:
    """One training round. A rehearsal has neither tag nor lesson."""

    target_id: str
    tag_id: Optional[str] = None
    lesson: Optional[Lesson] = None


@dataclass(eq=False)
class Checkpoint:
    target_id: str
    tag_id: str
    before: Optional[State]  # None if the tag began the target
    # Only other tags' rounds are ever repeated, so a wrong click stays undoable however long it is tracked.
    to_repeat: List[Round] = field(default_factory=list)


class Checkpoints:
    """At most `max_tags` over all targets, each with at most `max_rounds` to repeat."""

    def __init__(self, max_tags: int, max_rounds: int) -> None:
        self._max_tags = max_tags
        self._max_rounds = max_rounds
        self._kept: List[Checkpoint] = []

    @property
    def tag_ids(self) -> List[str]:
        return [checkpoint.tag_id for checkpoint in self._kept]

    def add(self, checkpoint: Checkpoint) -> None:
        self._kept.append(checkpoint)
        del self._kept[: max(0, len(self._kept) - self._max_tags)]

    def note(self, done: Round) -> None:
        for checkpoint in self._kept:
            if checkpoint.target_id == done.target_id and checkpoint.tag_id != done.tag_id:
                checkpoint.to_repeat.append(done)
        self._kept = [checkpoint for checkpoint in self._kept if len(checkpoint.to_repeat) <= self._max_rounds]

    def rewind(self, tag_id: str) -> Checkpoint:
        """Forget all that the tag's target has done since. The caller then repeats the rounds, noting them anew."""
        position = self.tag_ids.index(tag_id)
        chosen = self._kept[position]
        self._kept[position:] = [later for later in self._kept[position:] if later.target_id != chosen.target_id]
        repeated = set(chosen.to_repeat)
        for earlier in self._kept:
            earlier.to_repeat = [each for each in earlier.to_repeat if each.tag_id != tag_id and each not in repeated]
        return chosen

    def drop(self, target_id: str) -> None:
        self._kept = [checkpoint for checkpoint in self._kept if checkpoint.target_id != target_id]
