"""A benchmark's results: a table for the terminal, results.json, and an HTML page with OTB's two plots."""

from pathlib import Path
from typing import Any, Dict, List, Optional, Sequence

import msgspec
from tabulate import tabulate

from clickbait.evaluation.otb.metrics import DISTANCES_PX, OVERLAPS
from clickbait.evaluation.otb.summary import Figures, Summary
from clickbait.evaluation.page import COLOURS, Plot, Section, Table, new_figure, write_page
from clickbait.files import write_atomically

_DASHES = ("-", "--", ":")
_SUBSET_SIZES = {"TB-100": 100, "TB-50": 50, "CVPR13": 51}
_ATTRIBUTES = {
    "ARC": "aspect ratio change",
    "BC": "background clutter",
    "CM": "camera motion",
    "DEF": "deformation",
    "FM": "fast motion",
    "FOC": "full occlusion",
    "IPR": "in-plane rotation",
    "IV": "illumination variation",
    "LR": "low resolution",
    "MB": "motion blur",
    "OCC": "occlusion",
    "OPR": "out-of-plane rotation",
    "OV": "out of view",
    "POC": "partial occlusion",
    "SOB": "similar object",
    "SV": "scale variation",
    "VC": "viewpoint change",
}
_KEY = (
    "Each tracker starts from the first true box and is never reset. AUC is the mean share of frames whose overlap "
    "exceeds each of 21 thresholds, and precision the share within 20 px. Frames without the target are left out, "
    'and "lost" is a miss. Wrong when sure is the share of reported boxes that do not touch the target. Sequences '
    "weigh the same, and ± is the standard deviation over seeds. Speed includes the start and leaves out decoding."
)


def terminal_table(summaries: Sequence[Summary]) -> str:
    table = _table({each.tracker: each.overall for each in summaries})
    alignment = ["left", *["right"] * (len(table.header) - 1)]
    return f"{_scope(summaries)}\n{tabulate(table.rows, table.header, disable_numparse=True, colalign=alignment)}"


def write_report(summaries: Sequence[Summary], folder: Path) -> Path:
    write_atomically(folder / "results.json", msgspec.json.encode(summaries))
    overall = {each.tracker: each.overall for each in summaries}
    sections = [Section("Summary", [_scope(summaries), _KEY, _table(overall), _curves(overall)])]
    for subset, figures in summaries[0].subsets.items():
        own = {each.tracker: each.subsets[subset] for each in summaries}
        share = f"{figures.sequences} of its {_SUBSET_SIZES[subset]} sequences were run."
        sections.append(Section(subset, [share, _table(own), _curves(own)]))
    if summaries[0].attributes:
        attributes = _by_row("Attribute", {each.tracker: _named(each.attributes) for each in summaries})
        sections.append(Section("Attributes", [attributes, _attribute_curves(summaries)]))
    sections.append(Section("Sequences", [_by_row("Sequence", {each.tracker: each.sequences for each in summaries})]))
    write_page(folder / "report.html", "ClickBAIT tracking benchmark", sections)
    return folder / "report.html"


def _scope(summaries: Sequence[Summary]) -> str:
    stop, seeds = summaries[0].first_frames, max((each.seeds for each in summaries), key=len)
    frames = "every frame" if stop is None else f"the first {stop} frames only"
    return f"Sequences: {summaries[0].overall.sequences}, {frames}. Seeds: {', '.join(map(str, seeds))}."


def _named(attributes: Dict[str, Figures]) -> Dict[str, Figures]:
    return {f"{_ATTRIBUTES[key]} ({figures.sequences})": figures for key, figures in attributes.items()}


def _table(trackers: Dict[str, Figures]) -> Table:
    rows = [
        [
            name,
            f"{each.scores.auc:.3f}" + ("" if each.auc_spread is None else f" ± {each.auc_spread:.3f}"),
            f"{each.scores.precision:.3f}",
            f"{each.scores.wrong_when_sure:.3f}",
            _speed(each.frames_per_s),
            _speed(each.cpu_s_per_frame and 1000 * each.cpu_s_per_frame),
        ]
        for name, each in trackers.items()
    ]
    return Table(("Tracker", "AUC", "Precision", "Wrong when sure", "Frames/s", "CPU ms/frame"), rows)


def _speed(value: Optional[float]) -> str:
    return "-" if value is None else f"{value:.1f}"


def _by_row(kind: str, trackers: Dict[str, Dict[str, Figures]]) -> Table:
    def cell(each: Figures) -> str:
        return f"{each.scores.auc:.3f} / {each.scores.precision:.3f} / {_speed(each.frames_per_s)}"

    rows = [[row, *(cell(own[row]) for own in trackers.values())] for row in next(iter(trackers.values()))]
    return Table((kind, *trackers), rows, "AUC / precision / frames per second")


def _curves(trackers: Dict[str, Figures]) -> Plot:
    figure, (left, right) = new_figure(columns=2, height_in=4.2)
    _draw(left, OVERLAPS, {f"{name} {f.scores.auc:.3f}": f.scores.success_curve for name, f in trackers.items()})
    left.set(xlabel="Overlap threshold", ylabel="Success")
    precisions = {f"{name} {f.scores.precision:.3f}": f.scores.precision_curve for name, f in trackers.items()}
    _draw(right, DISTANCES_PX, precisions)
    right.set(xlabel="Centre error threshold, px", ylabel="Precision")
    for axes in (left, right):
        axes.legend(fontsize="small", frameon=False)
    return Plot(figure, "Success, with each tracker's AUC, and precision, with its value at 20 px.")


def _attribute_curves(summaries: Sequence[Summary]) -> Plot:
    trackers = {each.tracker: _named(each.attributes) for each in summaries}
    titles = list(trackers[summaries[0].tracker])
    rows = (len(titles) + 3) // 4
    figure, panels = new_figure(columns=4, rows=rows, height_in=0.6 + 2.1 * rows, sharey=True)
    for axes, title in zip(panels, titles):
        _draw(axes, OVERLAPS, {name: own[title].scores.success_curve for name, own in trackers.items()})
        axes.set_title(title, fontsize="medium")
    for axes in panels[len(titles) :]:
        axes.remove()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    return Plot(figure, "Success against the overlap threshold, for each attribute (and how many sequences have it).")


def _draw(axes: Any, thresholds: Any, curves: Dict[str, List[float]]) -> None:
    for place, (label, curve) in enumerate(curves.items()):
        dashes = _DASHES[place // len(COLOURS) % len(_DASHES)]
        # Between dollar signs, a folder's name would be read as a formula.
        axes.plot(thresholds, curve, dashes, color=COLOURS[place % len(COLOURS)], label=label.replace("$", r"\$"))
    axes.set(xlim=(0, thresholds[-1]), ylim=(0, 1.01))
