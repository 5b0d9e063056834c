"""A study's tables, for the terminal and the report alike."""

from statistics import fmean, stdev
from typing import Dict, List, Optional, Sequence

from tabulate import tabulate

from clickbait.evaluation.page import Table
from clickbait.evaluation.results import Figures

_BASELINE = "semi-online"
_NONE = "-"
# Table II: interactions and mean ITB for CarChaser, then for PersonFinder.
_PAPER = {
    "semi-online": (306, 1.04e-3, 198, 1.08e-3),
    "localized-b2": (247, 1.28e-3, 128, 2.33e-3),
    "localized-b8": (341, 9.24e-4, 182, 1.15e-3),
    "flow-b2": (37, 8.29e-3, 30, 7.61e-3),
    "flow-b8": (51, 6.05e-3, 50, 4.12e-3),
}
_HEADER = ("Strategy", "A_max", "At the end", "Tags to A_f", "Mean ITB", "Gain", "Tags in all", "Tracked", "Astray")


def grouped(results: Sequence[Figures], field: str) -> Dict[str, List[Figures]]:
    groups: Dict[str, List[Figures]] = {}
    for each in results:
        groups.setdefault(getattr(each, field), []).append(each)
    return groups


def mean_and_spread(by_seed: Sequence[float]) -> str:
    return f"{fmean(by_seed):.3f}" + (f" ± {stdev(by_seed):.3f}" if len(by_seed) > 1 else "")


def scenario_table(results: Sequence[Figures]) -> Table:
    caption = f"{results[0].scenario}: A_f = {results[0].goal_accuracy:.3f}"
    return Table(_HEADER, [_row([each], results) for each in results], caption)


def overall_table(results: Sequence[Figures]) -> Table:
    rows = [_row(own, results) for own in grouped(results, "strategy").values()]
    return Table(_HEADER, rows, f"Mean of {len(grouped(results, 'scenario'))} scenarios")


def paper_table(results: Sequence[Figures]) -> Table:
    header = ["Strategy"]
    for place in ("Here", "CarChaser", "PersonFinder"):
        header += [f"{place}: tags", "Mean ITB", "Gain"]
    rows = []
    for name, own in grouped(results, "strategy").items():
        row = [name, *_benefit(own, results)]
        for column in (0, 2):
            if name in _PAPER:
                tags, itb = _PAPER[name][column : column + 2]
                row += [str(tags), f"{itb:.4f}", _gain(itb, _PAPER[_BASELINE][column + 1])]
            else:
                row += [_NONE] * 3
        rows.append(row)
    caption = "Tags up to A_f, beside the paper's Table II. Its A_f was 0.85 for CarChaser and 0.671 for PersonFinder."
    return Table(header, rows, caption)


def as_text(results: Sequence[Figures]) -> str:
    tables = [scenario_table(own) for own in grouped(results, "scenario").values()]
    if len(tables) > 1:
        tables.append(overall_table(results))
    alignment = ["left", *["right"] * (len(_HEADER) - 1)]
    return "\n\n".join(
        f"{table.caption}\n{tabulate(table.rows, table.header, disable_numparse=True, colalign=alignment)}"
        for table in tables
    )


def _row(own: Sequence[Figures], results: Sequence[Figures]) -> List[str]:
    tracked = fmean(each.tracked_events for each in own)
    return [
        own[0].strategy,
        _mean(own, "max_accuracy", ".3f"),
        _mean(own, "final_accuracy", ".3f"),
        *_benefit(own, results),
        f"{fmean(each.total_interactions for each in own):.1f}",
        f"{tracked:.0f}" if tracked else _NONE,
        f"{fmean(each.stray_events for each in own) / tracked:.0%}" if tracked else _NONE,
    ]


def _benefit(own: Sequence[Figures], results: Sequence[Figures]) -> List[str]:
    itb = _pooled_itb(own)
    return [
        _mean(own, "interactions", ".1f"),
        _NONE if itb is None else f"{itb:.4f}{_spread(own, 'mean_itb', '.4f')}",
        _gain(itb, _pooled_itb([each for each in results if each.strategy == _BASELINE])),
    ]


def _pooled_itb(own: Sequence[Figures]) -> Optional[float]:
    """Equation 7 over the rounds of all scenarios, so that a lucky click in one of them cannot carry the mean."""
    interactions = sum(each.interactions for each in own)
    return sum((each.mean_itb or 0) * each.interactions for each in own) / interactions if interactions else None


def _gain(itb: Optional[float], baseline_itb: Optional[float]) -> str:
    return f"{itb / baseline_itb:.1f}x" if itb is not None and baseline_itb else _NONE


def _mean(own: Sequence[Figures], field: str, form: str) -> str:
    return f"{fmean(getattr(each, field) for each in own):{form}}{_spread(own, field, form)}"


def _spread(own: Sequence[Figures], field: str, form: str) -> str:
    deviation = getattr(own[0].spread, field)
    return f" ± {deviation:{form}}" if len(own) == 1 and deviation is not None else ""
