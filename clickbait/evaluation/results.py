"""From runs to the figures of `results.json`. As in the paper, they are taken from the mean of the runs."""

from pathlib import Path
from statistics import fmean, stdev
from typing import Dict, List, Optional, Sequence, Tuple

import msgspec

from clickbait.evaluation import metrics
from clickbait.evaluation.simulation import Method, Run
from clickbait.files import write_atomically

Runs = Dict[Tuple[str, str], Dict[int, Run]]  # by scenario and strategy, then by seed


class Spread(msgspec.Struct, frozen=True):
    """Sample standard deviations over the runs. None with fewer than two."""

    max_accuracy: Optional[float]
    final_accuracy: Optional[float]
    interactions: Optional[float]
    mean_itb: Optional[float]


class Trace(msgspec.Struct, frozen=True):
    """One run. The benefits of interactions are keyed by their round, from 1."""

    seed: int
    accuracy: List[float]  # A_0 to A_n
    interactions: List[int]  # u_1 to u_n
    ctb: Dict[int, float]
    itb: Dict[int, float]


class Figures(msgspec.Struct, frozen=True):
    scenario: str
    strategy: str
    backbone: str
    tracker: str
    max_accuracy: float  # A_max
    final_accuracy: float  # after the last frame
    goal_accuracy: float  # A_f
    goal_round: int  # f
    interactions: float  # up to f
    mean_itb: Optional[float]  # up to f
    total_interactions: float
    tracked_events: float
    stray_events: float
    spread: Spread
    method: Method
    ctb: List[float]  # by round
    runs: List[Trace]
    version: int = 1


def summarise(runs: Runs, method: Method) -> List[Figures]:
    curves = {key: [fmean(each) for each in zip(*(run.accuracy for run in own.values()))] for key, own in runs.items()}
    goals: Dict[str, float] = {}
    for (scenario, _), curve in curves.items():
        goals[scenario] = min(goals.get(scenario, 1.0), metrics.max_accuracy(curve))
    return [_figures(key, runs[key], curves[key], goals[key[0]], method) for key in runs]


def write_results(path: Path, results: Sequence[Figures]) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(results), indent=1) + b"\n")


def _figures(key: Tuple[str, str], seeded: Dict[int, Run], curve: List[float], goal: float, method: Method) -> Figures:
    runs = list(seeded.values())
    best = metrics.max_accuracy(curve)
    best_round = curve.index(best, 1)
    goal_round = metrics.first_round_reaching(curve, goal)
    interactions = [sum(run.interactions[:goal_round]) for run in runs]
    itbs = [metrics.mean_itb(run.accuracy, run.interactions[:goal_round]) for run in runs]
    defined_itbs = [itb for itb in itbs if itb is not None]
    return Figures(
        *key,
        backbone=runs[0].backbone,
        tracker=runs[0].tracker,
        max_accuracy=best,
        final_accuracy=curve[-1],
        goal_accuracy=goal,
        goal_round=goal_round,
        interactions=fmean(interactions),
        mean_itb=fmean(defined_itbs) if defined_itbs else None,
        total_interactions=fmean(sum(run.interactions) for run in runs),
        tracked_events=fmean(run.tracked_events for run in runs),
        stray_events=fmean(run.stray_events for run in runs),
        spread=Spread(
            _deviation([run.accuracy[best_round] for run in runs]),
            _deviation([run.accuracy[-1] for run in runs]),
            _deviation(interactions),
            _deviation(defined_itbs),
        ),
        method=method,
        ctb=metrics.ctb_by_round(curve),
        runs=[_trace(seed, run) for seed, run in seeded.items()],
    )


def _trace(seed: int, run: Run) -> Trace:
    ctb = metrics.ctb_by_interaction(run.accuracy, run.interactions)
    return Trace(seed, run.accuracy, run.interactions, ctb, metrics.itb_by_interaction(run.accuracy, run.interactions))


def _deviation(values: Sequence[float]) -> Optional[float]:
    return stdev(values) if len(values) > 1 else None
