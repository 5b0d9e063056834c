"""`clickbait questions`"""

from pathlib import Path
from typing import TYPE_CHECKING, Optional, Tuple

import click

from clickbait.cli.options import EXISTING, with_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings


@click.command()
@click.argument("videos", metavar="VIDEO...", nargs=-1, required=True, type=EXISTING)
@click.option("--runs", type=click.IntRange(1, 1000), default=3, show_default=True, help="Runs of each, by seed.")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="A folder.")
@click.option(
    "--jobs", "-j", "processes", type=click.IntRange(min=1), help="Runs at once; by default one for each core."
)
@with_settings("learner", "backbone", "weights", "sensitivity", "seed")
def command(videos: Tuple[Path, ...], runs: int, output: Path, processes: Optional[int], settings: "Settings") -> None:
    """Measure the aircraft's questions against random ones.

    Each VIDEO needs a .txt of its name beside it, with one x,y,w,h row per frame. The same command again resumes.
    """
    from clickbait.evaluation import require_ground_python

    require_ground_python()
    from clickbait.evaluation import questions
    from clickbait.evaluation.jobs import require_distinct
    from clickbait.evaluation.scenario import load_footage

    require_distinct([video.stem for video in videos], "videos")
    footage = {video.stem: load_footage(video, video.with_suffix(".txt")) for video in videos}
    done = questions.carry_out(footage, settings, runs, output, processes)
    click.echo(f"{questions.as_text(done)}\n\nWrote {output / 'questions.json'}")
