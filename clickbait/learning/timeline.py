"""The history of one target's model: what changed it, and some of the states that it had before."""

from typing import Dict, List, Optional, Tuple

import msgspec
import numpy as np

from clickbait.errors import ClickbaitError
from clickbait.learning.base import Arrays
from clickbait.records import ChangeKind, ModelChange, TagKind

_MAX_CHANGES = 40
_PREFIX = "timeline"

Tags = Dict[str, TagKind]
State = Tuple[Tags, Arrays]


class Timeline:
    def __init__(self, max_states: int) -> None:
        self.max_states = max_states
        self.changes: List[ModelChange] = []
        self._states: Dict[int, State] = {}  # by the number of the change that ended each

    def note(
        self, target_id: str, kind: ChangeKind, samples: int, at: Optional[float], before: Optional[State]
    ) -> None:
        number = self.changes[-1].number + 1 if self.changes else 1
        if before is not None:
            self._states[number] = before
        while len(self._states) > self.max_states:
            del self._states[self._most_redundant(number)]
        changes = [*self.changes, ModelChange(number, target_id, kind, samples, at)]
        self.changes = self._marked(changes)
        if len(changes) > _MAX_CHANGES:
            self.changes.remove(next(each for each in self.changes if not each.restorable))

    def before(self, number: int) -> State:
        if number not in self._states:
            raise ClickbaitError("the model as it was before that change is no longer kept")
        return self._states[number]

    def arrays(self) -> Arrays:
        index = msgspec.msgpack.encode((self.changes, {number: state[0] for number, state in self._states.items()}))
        stored = {_PREFIX: np.frombuffer(index, np.uint8)}
        for number, (_, arrays) in self._states.items():
            stored.update({f"{_PREFIX}.{number}.{name}": array for name, array in arrays.items()})
        return stored

    def load(self, arrays: Arrays) -> None:
        """A target file that was saved to be shared has no history. The learner checks a state when it is restored."""
        if _PREFIX not in arrays:
            return
        try:
            changes, tags = msgspec.msgpack.decode(
                arrays[_PREFIX].tobytes(), type=Tuple[List[ModelChange], Dict[int, Tags]]
            )
        except msgspec.DecodeError as error:
            raise ClickbaitError("the target file is damaged: its model's history cannot be read") from error
        for number, own in tags.items():
            start = f"{_PREFIX}.{number}."
            self._states[number] = own, {name[len(start) :]: arrays[name] for name in arrays if name.startswith(start)}
        self.changes = self._marked(changes[-_MAX_CHANGES:])

    def _marked(self, changes: List[ModelChange]) -> List[ModelChange]:
        return [msgspec.structs.replace(each, restorable=each.number in self._states) for each in changes]

    def _most_redundant(self, now: int) -> int:
        """The one that leaves the smallest gap for its age, so that states thin out into the past."""
        numbers = list(self._states)
        gaps = {own: (after - before) / (now - own) for before, own, after in zip(numbers, numbers[1:], numbers[2:])}
        return min(gaps, key=gaps.__getitem__, default=numbers[0])
