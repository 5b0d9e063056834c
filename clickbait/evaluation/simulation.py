"""The paper's standardised user (section VI), working the same session that flies."""

from typing import List, Optional, Set

import numpy as np
from msgspec import Struct

from clickbait.evaluation.metrics import balanced_accuracy, is_on_target
from clickbait.evaluation.scenario import Footage, Scenario
from clickbait.evaluation.strategies import Strategy
from clickbait.frames import Frame
from clickbait.records import Box, Tag
from clickbait.session import Session
from clickbait.settings import Settings


class Method(Struct, frozen=True):
    """How a run is played and measured."""

    every: int = 1  # rounds between measurements of accuracy, which is held in between
    test_frames: Optional[int] = None  # None is all of them
    click_error: float = 0.0  # the most that a click is off centre, as a fraction of the box


class Run(Struct, frozen=True):
    backbone: str
    tracker: str
    accuracy: List[float]  # A_0 to A_n
    interactions: List[int]  # u_1 to u_n
    tracked_events: int
    stray_events: int  # tracked events that were not on the target


def simulate(scenario: Scenario, strategy: Strategy, settings: Settings, method: Method) -> Run:
    """`settings` are as `strategy.configure` left them."""
    session = Session(settings)
    operator = Operator(session, strategy, method.click_error, settings.seed)
    tested = choose_test_frames(scenario.test.boxes, method.test_frames)
    accuracy = [measure(session, scenario.test, tested)]
    tags_before = operator.prepare(scenario.train)
    interactions = []
    lessons_measured = 0
    for done, (frame, truth) in enumerate(scenario.train, 1):
        interactions.append(operator.watch(frame, truth))
        due = done % method.every == 0 or done == len(scenario.train.boxes)
        lessons = session.training_events + operator.rehearsals
        if due and lessons != lessons_measured:
            accuracy.append(measure(session, scenario.test, tested))
            lessons_measured = lessons
        else:
            accuracy.append(accuracy[-1])
    interactions[0] += tags_before
    tracker = settings.tracker or session.learner.default_tracker
    return Run(session.learner.backbone, tracker, accuracy, interactions, operator.tracked, operator.strays)


def choose_test_frames(boxes: List[Optional[Box]], limit: Optional[int]) -> Set[int]:
    """Up to half of the limit from each class, evenly spaced, and so the same for every run."""
    if limit is None:
        return set(range(len(boxes)))
    chosen: Set[int] = set()
    for wanted in (True, False):
        members = [index for index, box in enumerate(boxes) if (box is not None) == wanted]
        count = min(len(members), limit // 2)
        chosen.update(members[place * len(members) // count] for place in range(count))
    return chosen


def measure(session: Session, test: Footage, chosen: Set[int]) -> float:
    answers = [(session.recognise(frame).result.present, bool(box)) for frame, box in test if frame.index in chosen]
    return balanced_accuracy(*zip(*answers))


def click_on(frame: Frame, truth: Box, error: float, seed: int) -> Tag:
    """Up to `error` of the box off its centre. Keyed by the frame, so that every strategy gets the same click on it."""
    across, down = np.random.default_rng([seed, frame.index]).uniform(-1, 1, 2) * error
    x = float(np.clip(truth.x + across * truth.w, 0, frame.width - 1))
    y = float(np.clip(truth.y + down * truth.h, 0, frame.height - 1))
    return Tag(f"tag-{frame.index}", str(frame.index), "target", x, y)


class Operator:
    def __init__(self, session: Session, strategy: Strategy, click_error: float, seed: int) -> None:
        self.rehearsals = self.tracked = self.strays = 0
        self._session = session
        self._habit = strategy.operator
        self._click_error = click_error
        self._seed = seed

    def prepare(self, train: Footage) -> int:
        """Do what comes before the first round, and return the number of interactions."""
        return sum(self._tag(frame, truth) for frame, truth in train) if self._habit == "tags_first" else 0

    def watch(self, frame: Frame, truth: Optional[Box]) -> int:
        """Play one training round, and return its number of interactions."""
        if self._habit == "tags_first":
            self._session.rehearse()
            self.rehearsals += 1
            return 0
        if self._habit == "tags":
            return self._tag(frame, truth)
        # A loss is seen on one frame, and answered on the next (section VI-C4).
        asked = all(target.tracking == "wants_click" for target in self._session.targets())
        if not asked:
            self._follow(frame, truth)
        return self._click(frame, truth) if asked and truth else 0

    def _follow(self, frame: Frame, truth: Optional[Box]) -> None:
        before = self._session.training_events
        self._session.step(frame)
        box = self._session.targets()[0].box
        if box and self._session.training_events > before:
            self.tracked += 1
            self.strays += not is_on_target(box, truth)

    def _tag(self, frame: Frame, truth: Optional[Box]) -> int:
        self._session.apply(Tag(f"tag-{frame.index}", str(frame.index), "present" if truth else "absent"), frame)
        return 1

    def _click(self, frame: Frame, truth: Box) -> int:
        self._session.apply(click_on(frame, truth, self._click_error, self._seed), frame)
        return 1
