"""Runs each strategy at each level of noise, and reports the comparison."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import List, Optional, Sequence, get_args

import cv2
import msgspec
import numpy as np
from msgspec.structs import replace
from tabulate import tabulate
from tqdm import tqdm

from clickbait.evaluation.noisy.simulation import ANSWERS, LABELLED_FRAMES, Run, simulate
from clickbait.evaluation.page import COLOURS, Plot, Section, Table, new_figure, write_page
from clickbait.evaluation.scenario import Scenario
from clickbait.evaluation.simulation import Method
from clickbait.evaluation.workers import available_cores, dask_workers, local_workers
from clickbait.files import write_atomically
from clickbait.session import Session
from clickbait.settings import Settings, self_training

STRATEGIES = get_args(self_training.Method)
_NOISES = (0.0, 0.2, 0.4)


@dataclass(frozen=True)
class Plan:
    strategies: Sequence[str]  # none is all
    noises: Sequence[float]  # likewise
    runs: int
    learner: Optional[str]
    method: Method


class Row(msgspec.Struct, frozen=True):
    scenario: str
    strategy: str
    noise: float
    seed: int
    run: Run


def carry_out(
    scenarios: Sequence[Scenario],
    plan: Plan,
    settings: Settings,
    folder: Path,
    processes: Optional[int],
    dask: Optional[str],
) -> str:
    """Write noise.json and noise.html, and return the summary as text."""
    settings = replace(settings, learner=plan.learner or settings.learner, tracker="none")
    backbone = Session(settings).learner.backbone  # a fault shows now, and the export is not done in every worker
    folder.mkdir(parents=True, exist_ok=True)
    strategies = [each for each in STRATEGIES if each in (plan.strategies or STRATEGIES)]
    seeds = range(settings.seed, settings.seed + plan.runs)
    jobs = list(product(scenarios, strategies, sorted(set(plan.noises or _NOISES)), seeds))
    with dask_workers(dask) if dask else local_workers(min(processes or available_cores(), len(jobs))) as workers:
        futures = [workers.submit(partial(_work, settings=settings, method=plan.method), *job) for job in jobs]
        rows = [future.result() for future in tqdm(futures, unit="run", disable=None, leave=False)]

    facts = {"learner": settings.learner, "backbone": backbone, "method": plan.method, "runs": rows}
    write_atomically(folder / "noise.json", msgspec.json.encode(facts))
    summary = _table(rows)
    method = (
        f"{settings.learner} on {backbone}, from boxes on {LABELLED_FRAMES} frames and at most {ANSWERS} answers. "
        f"Average precision is the 11-point one at IoU 0.5 on the test frames, measured every {plan.method.every} "
        f"bins and after the last. Each figure is the mean over scenarios and seeds {seeds[0]} to {seeds[-1]}."
    )
    sections = [Section("Summary", [method, summary, _curves(rows)])]
    for scenario in scenarios if len(scenarios) > 1 else ():
        own = [row for row in rows if row.scenario == scenario.name]
        sections.append(Section(scenario.name, [_table(own), _curves(own)]))
    write_page(folder / "noise.html", "ClickBAIT self-training under label noise", sections)
    return tabulate(summary.rows, summary.header, disable_numparse=True)


def _work(
    scenario: Scenario, strategy: self_training.Method, noise: float, seed: int, settings: Settings, method: Method
) -> Row:
    cv2.setNumThreads(1)
    if settings.learner == "gap":
        import torch

        torch.set_num_threads(1)
    own = replace(settings.self_training, mode="learn", method=strategy, frames_per_question=0, states=0)
    settings = replace(settings, seed=seed, self_training=own, gap=replace(settings.gap, undo_tags=0))
    return Row(scenario.name, strategy, noise, seed, simulate(scenario, settings, noise, method))


def _runs(rows: Sequence[Row], strategy: str, noise: float) -> List[Run]:
    return [row.run for row in rows if (row.strategy, row.noise) == (strategy, noise)]


def _table(rows: Sequence[Row]) -> Table:
    lines = []
    for strategy, noise in dict.fromkeys((row.strategy, row.noise) for row in rows):
        runs = _runs(rows, strategy, noise)
        ends = [f"{np.mean([run.average_precision[at] for run in runs]):.3f}" for at in (0, -1)]
        counts = [[run.cases.count(case) for run in runs] for case in ("accepted", "repaired", "rolled_back")]
        means = [f"{np.mean(each):.1f}" for each in (*counts, [run.answers for run in runs])]
        lines.append([strategy, f"{noise:.0%}", *ends, *means])
    return Table(["Strategy", "Noise", "AP before", "AP after", "Accepted", "Repaired", "Rejected", "Answers"], lines)


def _curves(rows: Sequence[Row]) -> Plot:
    noises = sorted({row.noise for row in rows})
    figure, axes = new_figure(columns=len(noises), height_in=3, sharey=True)
    for each, noise in zip(axes, noises):
        for strategy, colour in zip(STRATEGIES, COLOURS):
            curves = [run.average_precision for run in _runs(rows, strategy, noise)]
            if curves:
                longest = max(map(len, curves))
                held = [np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves]
                each.plot(np.mean(held, axis=0), color=colour, label=strategy, drawstyle="steps-post")
        each.set(title=f"{noise:.0%} noise", xlabel="Bins")
    axes[0].set(ylabel="Average precision")
    axes[0].legend(frameon=False)
    return Plot(figure, "Average precision after each bin. ssl has more bins, because it does not sample.")
