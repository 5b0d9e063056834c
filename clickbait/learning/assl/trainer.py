"""Runs self-training beside the search, a step at a time, and keeps the queue of questions."""

import hashlib
from collections import deque
from dataclasses import dataclass, replace
from typing import Any, Callable, Deque, Dict, Iterable, Iterator, List, Optional, Sequence

from clickbait.errors import ClickbaitError
from clickbait.learning.assl.contract import Candidate, Pupil
from clickbait.learning.assl.cycle import Cycle, Verdict
from clickbait.learning.assl.questions import most_telling
from clickbait.learning.crops import to_jpeg
from clickbait.records import Box, Question
from clickbait.settings.self_training import SelfTrainingSettings

_LOOK_EVERY = 3  # frames
_PLACES = 2  # from each frame that is looked at
_ALIKE = 0.7  # two questions this alike have one answer
_STALE_QUESTIONS = 20  # an ignored one gives way after the time of this many


def candidates_in(view: Any, target_id: str, pupil: Pupil, tracked: Optional[Box] = None) -> List[Candidate]:
    """What one frame adds to the stream."""
    return [
        replace(
            pupil.candidate(view, target_id, place),
            hint=None if tracked is None else tracked.overlap(place) > 0,
            clutter=() if rank else pupil.clutter(view, target_id, _PLACES),
        )
        for rank, place in enumerate(pupil.places(view, target_id)[:_PLACES])
    ]


@dataclass(frozen=True, eq=False)
class _Asked:
    question: Question
    candidate: Candidate
    frame: int


class SelfTrainer:
    """Its only clock is the count of frames, so a run repeats exactly and the cost is a fixed share of each frame."""

    def __init__(
        self, settings: SelfTrainingSettings, pupil: Pupil, live: bool, decided: Callable[[str, Verdict], None]
    ) -> None:
        """`decided` hears what became of each bin, by target id, and puts an accepted one to use."""
        self._settings, self._pupil, self._decided = settings, pupil, decided
        self._mode = settings.mode or (pupil.mode_in_flight if live else "off")
        self._batches: Dict[str, Deque[Candidate]] = {}
        self._cycle: Optional[Iterator[None]] = None
        self._cycle_target_id = ""
        self._asked: List[_Asked] = []
        self._frames = self._next_question_frame = 0

    def watch(self, view: Any, tracked: Dict[str, Optional[Box]]) -> None:
        """Call once a frame, with each target's box where a trusted track has it."""
        self._frames += 1
        life = _STALE_QUESTIONS * self._settings.frames_per_question
        self._asked = [each for each in self._asked if not life or self._frames - each.frame < life]
        if self._mode == "off" or (self._mode == "ask" and not self._may_ask):
            return
        if self._frames % (_LOOK_EVERY * self._pupil.slowness) == 0:
            for target_id, box in tracked.items():
                self.offer(target_id, candidates_in(view, target_id, self._pupil, box))
        if self._frames % (self._settings.frames_per_step * self._pupil.slowness) == 0:
            self.work()

    def offer(self, target_id: str, candidates: Iterable[Candidate]) -> None:
        """Add one frame's to the target's next batch. When the work falls behind, the oldest give way."""
        batch = self._batches.setdefault(target_id, deque(maxlen=self._settings.batch_size))
        frame = batch[-1].frame + 1 if batch else 0
        batch.extend(replace(each, frame=frame) for each in candidates)

    def work(self) -> bool:
        """One step. False if there was nothing to do."""
        if self._cycle is None:
            full = next((key for key, batch in self._batches.items() if len(batch) == batch.maxlen), None)
            if full is None:
                return False
            # Its next batch joins at the back, so targets take turns.
            self._cycle, self._cycle_target_id = self._study(full, list(self._batches.pop(full))), full
        try:
            next(self._cycle)
        except StopIteration:
            self._cycle = None
        return True

    def overrule(self, target_id: str) -> None:
        """The operator has changed this target, so work that began from its old model is void."""
        if self._cycle_target_id == target_id:
            self._cycle = None

    def forget(self, target_id: str) -> None:
        """The batch goes too, because it holds the word of a track that may have been wrong."""
        self.overrule(target_id)
        self._batches.pop(target_id, None)
        self._asked = [each for each in self._asked if each.question.target_id != target_id]

    def questions(self) -> List[Question]:
        return [each.question for each in self._asked]

    def about(self, question_id: str) -> Candidate:
        for each in self._asked:
            if each.question.id == question_id:
                return each.candidate
        raise ClickbaitError("that question is no longer open")

    def close(self, question_id: str) -> str:
        """Take a question off the queue, and return its target's id."""
        candidate = self.about(question_id)
        closed = next(each for each in self._asked if each.candidate is candidate)
        self._asked.remove(closed)
        return closed.question.target_id

    @property
    def _may_ask(self) -> bool:
        room = len(self._asked) < self._settings.questions and self._frames >= self._next_question_frame
        return room and self._settings.method != "ssl"

    def _study(self, target_id: str, batch: List[Candidate]) -> Iterator[None]:
        detector = self._pupil.detector(target_id)
        if detector is None:
            return
        for verdict in Cycle(detector, batch, self._settings).run() if self._mode == "learn" else ():
            if verdict is not None:
                detector = verdict.detector or detector
                self._decided(target_id, verdict)
                self._ask(target_id, verdict.doubts)
            yield
        if self._may_ask and self._settings.method == "eer-assl":
            self._ask(target_id, (yield from most_telling(detector, batch, self._settings.doubt)))

    def _ask(self, target_id: str, doubts: Sequence[Candidate]) -> None:
        for candidate in doubts:
            waiting = [each.candidate for each in self._asked if each.question.target_id == target_id]
            if self._may_ask and all(candidate.vector @ each.vector < _ALIKE for each in waiting):
                jpeg = to_jpeg(candidate.crop)
                # From the content, so that an answer which waited out a restart cannot land on another question.
                question = Question(hashlib.sha256(target_id.encode() + jpeg).hexdigest()[:16], target_id, jpeg)
                self._asked.append(_Asked(question, candidate, self._frames))
                self._next_question_frame = self._frames + self._settings.frames_per_question
