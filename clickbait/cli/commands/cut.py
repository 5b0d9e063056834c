"""`clickbait cut`"""

import re
from pathlib import Path
from typing import Optional, Tuple

import click

from clickbait.cli.options import EXISTING


def _size(context: click.Context, parameter: click.Parameter, text: Optional[str]) -> Optional[Tuple[int, int]]:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,5})\s*[xX×,]\s*(\d{1,5})\s*", text)
    if not match:
        raise click.BadParameter(f"write it as 512x288, not '{text}'")
    return int(match[1]), int(match[2])


@click.command()
@click.argument("video", type=EXISTING)
@click.option("--boxes", type=EXISTING, help="One x,y,w,h row per frame; by default the .txt beside the video.")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="A new folder.")
@click.option("--window", metavar="WxH", callback=_size, help="In pixels; by default 40% of each side of the frame.")
@click.option("--train-share", type=click.FloatRange(0.05, 0.95), default=0.5, show_default=True, help="Of the video.")
@click.option("--pairs", type=click.IntRange(1, 500), default=40, show_default=True, help="Pairs of test stills.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Seed for the test windows.  [default: 0]")
def command(
    video: Path,
    boxes: Optional[Path],
    output: Path,
    window: Optional[Tuple[int, int]],
    train_share: float,
    pairs: int,
    seed: int,
) -> None:
    """Cut a scenario for `replay` from a video and its boxes."""
    from clickbait.evaluation.cutting import cut_scenario
    from clickbait.evaluation.scenario import load_footage

    footage = load_footage(video, boxes or video.with_suffix(".txt"))
    train, test = cut_scenario(footage, output, window, train_share, pairs, seed)
    click.echo(
        f"Wrote {output}: {len(train)} frames to train on, {sum(map(bool, train))} with the target; "
        f"{len(test)} to test on, {sum(map(bool, test))} with it"
    )
