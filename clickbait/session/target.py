"""One target in a session: its tags, its track, and the history of its model."""

from typing import Dict, Optional

from clickbait.learning.base import Learner, Sample
from clickbait.learning.timeline import State, Timeline
from clickbait.records import READY, ChangeKind, TagKind, TargetStatus
from clickbait.settings import Settings
from clickbait.targetfile import StoredTarget
from clickbait.tracking.follower import Follower

_SPELL_EVENTS = 300  # training events between entries in the history, while nothing else makes one


class Target:
    def __init__(self, target_id: str, name: str, settings: Settings, learner: Learner, live: bool) -> None:
        self.id, self.name = target_id, name
        self.follower = Follower(settings, learner, target_id, live)
        states = settings.self_training.states
        self.timeline = Timeline(learner.pupil.states if states is None else states)
        self.tags: Dict[str, TagKind] = {}  # by id, oldest first
        self.training_events = 0
        self.spell: Optional[State] = None  # the model after the latest entry in its history
        self.spell_events = 0
        self._learner = learner

    @property
    def spell_is_over(self) -> bool:
        return self.spell_events >= _SPELL_EVENTS

    def learn(self, view: object, sample: Sample) -> bool:
        learned = self._learner.learn(view, sample)
        self.training_events += learned
        self.spell_events += learned
        return learned

    def latest_click(self) -> Optional[str]:
        aside = self._learner.set_aside(self.id)
        return next((key for key in reversed(self.tags) if self.tags[key] == "target" and key not in aside), None)

    def roam(self) -> None:
        """Look for the target anywhere. What is then tracked descends from the latest click on it."""
        self.follower.roam(self.latest_click())

    def state(self) -> Optional[State]:
        """What its history would keep of it now."""
        return (dict(self.tags), self._learner.keepsake(self.id)) if self.tags and self.timeline.max_states else None

    def note(self, kind: ChangeKind, samples: int, at: Optional[float], before: Optional[State]) -> None:
        self.timeline.note(self.id, kind, samples, at, before)
        self.spell, self.spell_events = self.state(), 0

    def status(self) -> TargetStatus:
        readiness = self._learner.readiness(self.id)
        return TargetStatus(
            id=self.id,
            name=self.name,
            tracking=self.follower.state(ready=readiness >= READY),
            box=self.follower.box,
            tag_id=self.follower.tag_id,
            readiness=readiness,
            clicks=len(self.tags),
            training_events=self.training_events,
        )

    def stored(self, history: bool) -> StoredTarget:
        arrays = {**self._learner.snapshot(self.id), **(self.timeline.arrays() if history else {})}
        return StoredTarget(self.id, self.name, self.tags, self.training_events, arrays)
