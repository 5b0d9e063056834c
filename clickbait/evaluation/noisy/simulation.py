"""One run: the session that flies, with a noisy stream in place of its tracker and an operator who answers truly."""

from dataclasses import replace
from typing import Dict, List, Optional, Sequence, Tuple

import numpy as np
from msgspec import Struct

from clickbait.evaluation.metrics import average_precision
from clickbait.evaluation.scenario import Scenario
from clickbait.evaluation.simulation import Method, choose_test_frames
from clickbait.frames import Frame
from clickbait.learning.assl.contract import Candidate
from clickbait.records import Box, ChangeKind, Tag
from clickbait.session import Session
from clickbait.settings import Settings

LABELLED_FRAMES = 4  # spread over the first third of the frames that show the target
ANSWERS = 5
_SHIFT_RANGE = (0.5, 1.0)  # of the box's sides


class Run(Struct, frozen=True):
    average_precision: List[float]  # before the first bin and after each; held between measurements
    cases: List[ChangeKind]  # what became of each bin
    answers: int
    backbone: str


def simulate(scenario: Scenario, settings: Settings, noise: float, method: Method) -> Run:
    session = Session(settings)
    shown = [index for index, box in enumerate(scenario.train.boxes) if box]
    labelled = {shown[place * len(shown) // (3 * LABELLED_FRAMES)] for place in range(LABELLED_FRAMES)}
    for frame, truth in scenario.train:
        if truth and frame.index in labelled:
            box = _inside(truth, frame)
            target_id = session.apply(Tag(f"tag-{frame.index}", "", "target", box.x, box.y, box.w, box.h), frame, None)

    tested = choose_test_frames(scenario.test.boxes, method.test_frames)
    views = [(session.learner.look(frame.image), box) for frame, box in scenario.test if frame.index in tested]

    def measure() -> float:
        seen = [session.learner.recognise(view, sensitivity=1.0).get(target_id) for view, _ in views]
        return average_precision([each.finds if each else [] for each in seen], [box for _, box in views])

    curve, cases, answers = [measure()], [], 0
    truths: Dict[bytes, bool] = {}  # by the candidate's vector; only the operator reads this
    for frame, truth in scenario.train:
        if frame.index not in labelled:
            stream = _stream(session, target_id, frame, truth, noise, settings.seed)
            truths.update((each.vector.tobytes(), _is_on(each.box, truth)) for each in stream)
            session.trainer.offer(target_id, stream)
        changes = session.changes
        while session.trainer.work():
            if session.changes != changes:
                cases.append(session.review().history[-1].kind)
                curve.append(measure() if len(cases) % method.every == 0 else curve[-1])
            changes = session.changes
        for question in session.trainer.questions()[: ANSWERS - answers]:
            answers += 1
            session.answer(
                f"answer-{answers}", question.id, truths[session.trainer.about(question.id).vector.tobytes()]
            )
    return Run([*curve[:-1], measure()], cases, answers, session.learner.backbone)


def with_noise(
    truth: Optional[Box], others: Sequence[Box], noise: float, random: np.random.Generator
) -> List[Tuple[Box, bool]]:
    """One frame's labelled boxes. Of the spoilt frames, half have the wrong position and half the wrong class."""
    spoilt, by_class = random.random() < noise, random.random() < 0.5
    if truth and spoilt and not by_class:
        shift = random.uniform(*_SHIFT_RANGE) * np.exp(2j * np.pi * random.random())
        truth = Box(truth.x + float(shift.real) * truth.w, truth.y + float(shift.imag) * truth.h, truth.w, truth.h)
    swapped = spoilt and (by_class or not truth)
    return [*([(truth, not swapped)] if truth else []), *((box, swapped) for box in others[:1])]


def _stream(
    session: Session, target_id: str, frame: Frame, truth: Optional[Box], noise: float, seed: int
) -> List[Candidate]:
    view, pupil = session.learner.look(frame.image), session.learner.pupil
    others = [box for box in pupil.places(view, target_id) if not (truth and truth.overlap(box))]
    # Keyed by the frame, so that every strategy has the same frames spoilt in the same way.
    labels = with_noise(truth, others, noise, np.random.default_rng([seed, frame.index]))
    return [replace(pupil.candidate(view, target_id, _inside(box, frame)), hint=label) for box, label in labels]


def _is_on(box: Box, truth: Optional[Box]) -> bool:
    return truth is not None and truth.contains(box.x, box.y, -0.1 * min(truth.w, truth.h))


def _inside(box: Box, frame: Frame) -> Box:
    x, y = min(max(box.x, 0), frame.width - 1), min(max(box.y, 0), frame.height - 1)
    return Box(x, y, min(max(box.w, 1), frame.width), min(max(box.h, 1), frame.height))
