"""A study's HTML report, with the kinds of plot in the paper's Figures 7 to 14."""

from pathlib import Path
from typing import Any, List, Optional, Sequence

import numpy as np

from clickbait.evaluation.page import COLOURS, Plot, Section, new_figure, write_page
from clickbait.evaluation.results import Figures
from clickbait.evaluation.strategies import STRATEGIES
from clickbait.evaluation.tabulation import grouped, overall_table, paper_table, scenario_table

_COLOUR = dict(zip(reversed(STRATEGIES), COLOURS * len(STRATEGIES)))
_KEY = (
    "A tag is one interaction: a click, or a press of present or absent. A_max is the best accuracy on the test "
    "frames, and A_f the lowest A_max of the strategies run. Mean ITB is the accuracy gained for each tag on the way "
    "to A_f, and Gain is that over semi-online's. Tracked counts the training events that the tracker made, and "
    "Astray the share of them that were not on the target. ± is the standard deviation over runs."
)


def write_report(path: Path, results: Sequence[Figures]) -> None:
    scenarios = grouped(results, "scenario")
    summary = Section("Summary", [_method(results), _KEY, paper_table(results)])
    if len(scenarios) > 1:
        summary.blocks.insert(2, overall_table(results))
    write_page(path, "ClickBAIT replay", [summary, *(_scenario(name, own) for name, own in scenarios.items())])


def _method(results: Sequence[Figures]) -> str:
    method, seeds = results[0].method, [run.seed for run in results[0].runs]
    runs = (
        f"{len(seeds)} runs each (seeds {seeds[0]} to {seeds[-1]})" if seeds[1:] else f"One run each (seed {seeds[0]})"
    )
    tested = "all test frames" if method.test_frames is None else f"up to {method.test_frames} test frames"
    when = "every round" if method.every == 1 else f"every {method.every} rounds and the last, and is held in between"
    aim = f"up to {method.click_error:.0%} of its size off" if method.click_error else "on"
    trunks = "; ".join(
        f"{backbone} for {', '.join(grouped(own, 'strategy'))}"
        for backbone, own in grouped(results, "backbone").items()
    )
    return (
        f"{runs}. Accuracy is measured on {tested} after {when}. "
        f"Clicks land {aim} the target's centre. Trunks: {trunks}."
    )


def _scenario(name: str, results: List[Figures]) -> Section:
    section = Section(name, [scenario_table(results), _bars(results), _cumulative(results), _incremental(results)])
    if not results[0].goal_round:
        section.blocks.insert(
            1, "One strategy never beat the untrained network, so A_f took no tags and ranks nothing."
        )
    return section


def _bars(results: List[Figures]) -> Plot:
    figure, (left, right) = new_figure(columns=2, height_in=0.9 + 0.3 * len(results), sharey=True)
    _draw_bars(left, results, "max_accuracy")
    left.set(xlabel="A_max", xlim=(0, 1))
    left.invert_yaxis()
    _draw_bars(right, results, "mean_itb")
    right.set(xlabel="Mean ITB up to A_f")
    return Plot(figure, "Best accuracy, and mean incremental training benefit (the paper's Figures 7 and 11).")


def _draw_bars(axes: Any, results: List[Figures], field: str) -> None:
    def values(holders: Sequence[object]) -> List[Optional[float]]:
        return [getattr(holder, field) or 0.0 for holder in holders]

    names = [each.strategy for each in results]
    spreads = values([each.spread for each in results])
    axes.barh(names, values(results), xerr=spreads, color=[_COLOUR[name] for name in names], height=0.7)
    axes.grid(False, axis="y")


def _cumulative(results: List[Figures]) -> Plot:
    figure, (axes,) = new_figure(height_in=4)
    for each in results:
        colour, ctb = _COLOUR[each.strategy], np.array([0, *each.ctb])
        gains = np.array([np.subtract(run.accuracy, run.accuracy[0]) for run in each.runs])
        clicked = list(each.runs[0].itb)
        axes.plot(ctb, color=colour, linewidth=1.3, drawstyle="steps-post", label=each.strategy)
        axes.fill_between(
            range(len(ctb)), gains.min(0), gains.max(0), step="post", color=colour, alpha=0.1, linewidth=0
        )
        axes.plot(clicked, ctb[clicked], "o", color=colour, markersize=6 if each.tracked_events else 2)
    axes.axhline(results[0].goal_accuracy - results[0].runs[0].accuracy[0], color="black", linestyle=":", label="A_f")
    axes.set(xlabel="Training round (video frame)", ylabel="CTB")
    figure.legend(loc="outside right upper", frameon=False)
    caption = "Cumulative training benefit (Figure 9). Dots are the first run's tags; bands span the runs."
    return Plot(figure, caption)


def _incremental(results: List[Figures]) -> Plot:
    figure, rows = new_figure(rows=len(results), height_in=0.7 + 0.85 * len(results), sharex=True, sharey=True)
    for axes, each in zip(rows, results):
        itb, colour = each.runs[0].itb, _COLOUR[each.strategy]
        axes.vlines(list(itb), 0, list(itb.values()), color=colour, linewidth=1)
        axes.plot(list(itb), list(itb.values()), "o", color=colour, markersize=3)
        axes.axvline(each.goal_round, color="black", linestyle=":")
        axes.set_yscale("symlog", linthresh=0.01)
        axes.set(ylim=(-1.5, 1.5), xlim=(-1, len(each.ctb) + 1))
        axes.set_yticks([-0.1, 0, 0.1], ["-0.1", "0", "0.1"])
        axes.set_ylabel(each.strategy, rotation=0, horizontalalignment="right", verticalalignment="center")
    rows[-1].set_xlabel("Training round (video frame)")
    caption = (
        "Incremental training benefit of each tag in the first run, on a logarithmic scale (Figure 10). "
        "The dotted line is where the mean of the runs reaches A_f."
    )
    return Plot(figure, caption)
