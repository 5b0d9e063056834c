"""Gathers runs into figures for each tracker: overall, by subset, by attribute and by sequence."""

from statistics import mean, stdev
from typing import Dict, List, Optional

from msgspec import Struct

from clickbait.evaluation.otb.metrics import Scores, average
from clickbait.evaluation.otb.runs import Run
from clickbait.evaluation.otb.sequences import SUBSETS, Sequence


class Figures(Struct, frozen=True):
    """Means over the sequences, then over the seeds."""

    sequences: int
    scores: Scores
    auc_by_seed: List[float]
    # All frames over all the time that they took. A mean of rates would hide the frames that train.
    frames_per_s: Optional[float]
    cpu_s_per_frame: Optional[float]

    @property
    def auc_spread(self) -> Optional[float]:
        return stdev(self.auc_by_seed) if len(self.auc_by_seed) > 1 else None


class Summary(Struct, frozen=True):
    tracker: str
    seeds: List[int]
    first_frames: Optional[int]  # None when whole sequences were run
    overall: Figures
    subsets: Dict[str, Figures]
    attributes: Dict[str, Figures]
    sequences: Dict[str, Figures]
    version: int = 1


def summarise(runs: List[Run], sequences: List[Sequence], stop: Optional[int]) -> List[Summary]:
    """The best tracker first."""
    groups = {group for sequence in sequences for group in sequence.groups}
    members = {group: {each.name for each in sequences if group in each.groups} for group in sorted(groups)}
    summaries = []
    for tracker in dict.fromkeys(run.tracker for run in runs):
        own = [run for run in runs if run.tracker == tracker]
        grouped = {group: _figures([run for run in own if run.sequence in names]) for group, names in members.items()}
        summaries.append(
            Summary(
                tracker,
                sorted({run.seed for run in own}),
                stop,
                _figures(own),
                subsets={group: grouped[group] for group in SUBSETS if group in grouped},
                attributes={group: figures for group, figures in grouped.items() if group not in SUBSETS},
                sequences={
                    each.name: _figures([run for run in own if run.sequence == each.name]) for each in sequences
                },
            )
        )
    return sorted(summaries, key=lambda summary: -summary.overall.scores.auc)


def _figures(runs: List[Run]) -> Figures:
    costs = [run.cost for run in runs if run.cost is not None]
    frames = sum(run.frames for run in runs)
    return Figures(
        len({run.sequence for run in runs}),
        average([run.scores for run in runs]),
        [mean(run.scores.auc for run in runs if run.seed == seed) for seed in sorted({run.seed for run in runs})],
        frames / sum(cost.wall_s for cost in costs) if costs else None,
        sum(cost.cpu_s for cost in costs) / frames if costs else None,
    )
