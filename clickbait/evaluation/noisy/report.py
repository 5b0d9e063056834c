"""The comparison under noise: a table for the terminal, noise.json, and an HTML page with a curve for each bin."""

from pathlib import Path
from statistics import fmean
from typing import List, Sequence

import msgspec
import numpy as np
from tabulate import tabulate

from clickbait.evaluation.noisy.simulation import ANSWERS, LABELLED_FRAMES, Run
from clickbait.evaluation.noisy.study import STRATEGIES, Row
from clickbait.evaluation.page import COLOURS, Plot, Section, Table, new_figure, write_page
from clickbait.evaluation.simulation import Method
from clickbait.evaluation.tabulation import mean_and_spread
from clickbait.files import write_atomically


def write_report(rows: Sequence[Row], learner: str, method: Method, folder: Path) -> None:
    backbone, scenarios = rows[0].run.backbone, dict.fromkeys(row.scenario for row in rows)
    facts = {"version": 1, "learner": learner, "backbone": backbone, "method": method, "runs": rows}
    write_atomically(folder / "noise.json", msgspec.json.encode(facts))
    key = (
        f"{learner} on {backbone}, from boxes on {LABELLED_FRAMES} frames and at most {ANSWERS} answers. "
        f"Average precision is the 11-point one at IoU 0.5 on the test frames, measured every {method.every} "
        f"bins and after the last. Each figure is the mean over scenarios and seeds {rows[0].seed} to {rows[-1].seed}, "
        "and ± is the standard deviation over seeds."
    )
    sections = [Section("Summary", [key, _table(rows), _curves(rows)])]
    for scenario in scenarios if len(scenarios) > 1 else ():
        own = [row for row in rows if row.scenario == scenario]
        sections.append(Section(scenario, [_table(own), _curves(own)]))
    write_page(folder / "noise.html", "ClickBAIT self-training under label noise", sections)


def as_text(rows: Sequence[Row]) -> str:
    table = _table(rows)
    return tabulate(table.rows, table.header, disable_numparse=True)


def _runs(rows: Sequence[Row], strategy: str, noise: float) -> List[Run]:
    return [row.run for row in rows if (row.strategy, row.noise) == (strategy, noise)]


def _table(rows: Sequence[Row]) -> Table:
    lines, seeds = [], {row.seed for row in rows}
    for strategy, noise in dict.fromkeys((row.strategy, row.noise) for row in rows):
        runs = _runs(rows, strategy, noise)
        by_seed = [_runs([row for row in rows if row.seed == seed], strategy, noise) for seed in seeds]
        ends = [mean_and_spread([fmean(run.average_precision[at] for run in own) for own in by_seed]) for at in (0, -1)]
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
