"""`clickbait pretrain`"""

from pathlib import Path
from typing import TYPE_CHECKING, Optional, Tuple

import click

from clickbait.cli.options import EXISTING, OUTPUT_FILE
from clickbait.cli.tracker_options import with_tracker_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings


@click.command()
@click.argument("data", type=EXISTING, nargs=-1, required=True)
@click.option("--tracker", default="rt-mdnet", show_default=True, metavar="NAME", help="One of the MDNet family.")
@click.option("--cycles", type=click.IntRange(min=1), default=50, show_default=True, help="Visits to each video.")
@click.option("--instance-weight", type=click.FloatRange(0, 10), help="By default 0.1 for rt-mdnet, else 0.")
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The weights. If it exists, training resumes.")
@with_tracker_settings(model_files=False)
def command(
    data: Tuple[Path, ...],
    tracker: str,
    cycles: int,
    instance_weight: Optional[float],
    output: Path,
    settings: "Settings",
) -> None:
    """Train an MDNet-family tracker offline, on many videos.

    DATA is a VOT or ImageNet-VID folder, or anything that `clickbait benchmark` reads.
    """
    from clickbait.evaluation.otb.pretraining import pretrain

    pretrain(data, tracker, cycles, instance_weight, output, settings)
    click.echo(f"use it with: --tracker {tracker} --pretrained {output}")
