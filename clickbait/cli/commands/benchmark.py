"""`clickbait benchmark`"""

from pathlib import Path
from typing import TYPE_CHECKING, Optional, Tuple

import click

from clickbait.cli.options import EXISTING
from clickbait.cli.tracker_options import with_tracker_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings

_FOLDER = click.Path(file_okay=False, path_type=Path)
_EXISTING_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=EXISTING, nargs=-1, required=True)
@click.option("--tracker", "trackers", multiple=True, metavar="NAME", help="May be repeated.  [default: guided]")
@click.option("--boxes", multiple=True, type=_EXISTING_FOLDER, help="Also score the SEQUENCE.txt files in this folder.")
@click.option("--runs", type=click.IntRange(min=1), default=1, show_default=True, help="Seeds for each tracker.")
@click.option("--stop", type=click.IntRange(min=2), help="Use only this many frames of each sequence.")
@click.option("-o", "--output", type=_FOLDER, required=True, help="Gets the boxes, results.json and report.html.")
@with_tracker_settings()
def command(
    data: Tuple[Path, ...],
    trackers: Tuple[str, ...],
    boxes: Tuple[Path, ...],
    runs: int,
    stop: Optional[int],
    output: Path,
    settings: "Settings",
) -> None:
    """Score trackers by one-pass evaluation, as in OTB.

    DATA is an OTB or UAV123 folder, or videos with a box file each. Runs already in the output folder are reused.
    """
    from clickbait.errors import ClickbaitError
    from clickbait.evaluation.otb.report import terminal_table, write_report
    from clickbait.evaluation.otb.runs import run_trackers, score_boxes
    from clickbait.evaluation.otb.sequences import find_sequences
    from clickbait.evaluation.otb.summary import summarise

    names = list(dict.fromkeys(trackers or ([] if boxes else [settings.tracker or "guided"])))
    labels = [*names, *(folder.resolve().name for folder in boxes)]
    if len(set(labels)) < len(labels):
        raise ClickbaitError("a --boxes folder gives its name to a tracker, so the names must differ")
    sequences = find_sequences(data)
    done = [run for folder in boxes for run in score_boxes(folder, sequences, stop)]
    done += run_trackers(names, sequences, range(settings.seed, settings.seed + runs), settings, stop, output)
    summaries = summarise(done, sequences, stop)
    click.echo(terminal_table(summaries))
    click.echo(f"wrote {write_report(summaries, output)}")
