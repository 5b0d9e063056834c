"""Measures the choice of questions: the error that five answers remove, against five questions drawn at random."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Callable, Dict, List, Optional, Sequence

import msgspec
import numpy as np
from tabulate import tabulate

from clickbait.errors import ClickbaitError
from clickbait.evaluation.jobs import Job, complete
from clickbait.evaluation.metrics import count_errors, is_on_target
from clickbait.evaluation.scenario import Footage
from clickbait.evaluation.simulation import click_on
from clickbait.evaluation.tabulation import mean_and_spread
from clickbait.files import write_atomically
from clickbait.learning.assl.contract import Candidate, finish
from clickbait.learning.assl.questions import most_telling
from clickbait.learning.assl.trainer import candidates_in
from clickbait.session import Session
from clickbait.settings import Settings

_QUESTIONS, _DRAWS = 5, 10
_FRAMES = 64  # asked about and tested on by turns
_CLICK_ERROR = 0.2  # of the box
_CLICKED_SHARE = 1 / 8  # the click is among the first frames that show the target
_FRAMES_AFTER_CLICK = 15  # too like the clicked one to tell anything


class Run(msgspec.Struct, frozen=True):
    """Errors are misses and false detections, per test frame."""

    errors_before: float
    errors_after_chosen: float
    errors_after_random: List[float]  # by draw


def simulate(footage: Footage, settings: Settings) -> Run:
    random, session = np.random.default_rng(settings.seed), Session(settings)
    learner, pupil = session.learner, session.learner.pupil
    clicked = int(random.choice(_clickable(footage)))
    sampled = np.linspace(clicked + _FRAMES_AFTER_CLICK, len(footage.boxes) - 1, _FRAMES).astype(int).tolist()
    truths: Dict[Candidate, bool] = {}  # only the operator reads the values
    tests = []
    for frame, truth in footage:
        if frame.index == clicked and truth:
            target_id = session.apply(click_on(frame, truth, _CLICK_ERROR, settings.seed), frame, None)
        elif frame.index in sampled[::2]:
            for each in candidates_in(learner.look(frame.image), target_id, pupil):
                truths[replace(each, frame=frame.index)] = is_on_target(each.box, truth)
        elif frame.index in sampled[1::2]:
            tests.append((learner.look(frame.image), truth))
    taught = learner.snapshot(target_id)

    def errors_after(ask: Callable[[List[Candidate]], List[Candidate]]) -> float:
        learner.restore(target_id, taught)
        left = list(truths)
        for number in range(_QUESTIONS):
            for question in ask(left):
                left.remove(question)
                pupil.tell(target_id, f"answer-{number}", question, truths[question])
        seen = [(learner.recognise(view, settings.sensitivity)[target_id].finds, truth) for view, truth in tests]
        return fmean(count_errors([box for box, _ in finds], truth) for finds, truth in seen)

    def chosen(left: List[Candidate]) -> List[Candidate]:
        detector = pupil.detector(target_id)
        return finish(most_telling(detector, left, settings.self_training.doubt)) if detector else []

    at_random = [errors_after(lambda left: [left[random.integers(len(left))]]) for _ in range(_DRAWS)]
    return Run(errors_after(lambda left: []), errors_after(chosen), at_random)


def carry_out(
    videos: Dict[str, Footage], settings: Settings, runs: int, folder: Path, processes: Optional[int]
) -> Dict[str, List[Run]]:
    """Write questions.json, and return each video's runs by seed."""
    for footage in videos.values():
        _clickable(footage)
    settings = msgspec.structs.replace(settings, tracker="none", gap=msgspec.structs.replace(settings.gap, undo_tags=0))
    seeded = [msgspec.structs.replace(settings, seed=settings.seed + run) for run in range(runs)]
    jobs = [
        Job(name, "questions", each, partial(simulate, footage), Run, [footage.fingerprint], folder)
        for name, footage in videos.items()
        for each in seeded
    ]
    complete(jobs, (), processes, None)
    done = {name: [job.read_run() for job in jobs if job.subject == name] for name in videos}
    facts = {"version": 1, "seeds": [each.seed for each in seeded], "runs": done}
    write_atomically(folder / "questions.json", msgspec.json.encode(facts))
    return done


def as_text(done: Dict[str, List[Run]]) -> str:
    rows = [_row(name, [runs]) for name, runs in done.items()]
    if len(done) > 1:
        rows.append(_row("Mean", list(done.values())))
    header = ["Errors per frame", "One click", "+ 5 at random", "+ 5 chosen", "Removed, chosen over random"]
    return tabulate(rows, header, disable_numparse=True)


def _row(name: str, videos: Sequence[List[Run]]) -> List[str]:
    errors = [
        [(run.errors_before, fmean(run.errors_after_random), run.errors_after_chosen) for run in runs]
        for runs in videos
    ]
    by_seed = np.mean(errors, axis=0)
    before, at_random, chosen = by_seed.mean(axis=0)
    ratio = f"{(before - chosen) / (before - at_random):.2f}" if before > at_random else "-"
    return [name, *(mean_and_spread(column.tolist()) for column in by_seed.T), ratio]


def _clickable(footage: Footage) -> List[int]:
    shown = [index for index, box in enumerate(footage.boxes) if box]
    needed = _FRAMES_AFTER_CLICK + _FRAMES
    early = [each for each in shown[: 1 + int(len(shown) * _CLICKED_SHARE)] if each + needed <= len(footage.boxes)]
    if not early:
        raise ClickbaitError(f"{footage.video} is too short: it needs {needed} frames from the first with the target")
    return early
