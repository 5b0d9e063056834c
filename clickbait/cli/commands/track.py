"""`clickbait track`"""

from pathlib import Path
from typing import TYPE_CHECKING, Optional

import click

from clickbait.cli.options import OUTPUT_FILE, PATH, with_frame_range
from clickbait.cli.tracker_options import with_tracker_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings


@click.command()
@click.argument("video", type=PATH)
@click.option("--box", required=True, metavar="X,Y,W,H", help="Left, top, width and height in the first frame.")
@click.option("--tracker", metavar="NAME", help="guided (the default), medianflow, csrt, rt-mdnet and others.")
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="One x,y,w,h row per frame; NaN when lost.")
@with_frame_range
@with_tracker_settings
def command(
    video: Path, box: str, tracker: Optional[str], output: Path, start: int, stop: Optional[int], settings: "Settings"
) -> None:
    """Follow one box through a video or a folder of images."""
    from tqdm import tqdm

    from clickbait.boxes import parse_box, write_boxes
    from clickbait.errors import ClickbaitError
    from clickbait.sources import read_frames
    from clickbait.tracking import make_tracker
    from clickbait.tracking.one_pass import track_once

    first_box = parse_box(box)
    if output.exists() and video.exists() and output.samefile(video):
        raise ClickbaitError(f"the output would overwrite {video}")
    chosen = make_tracker(tracker or settings.tracker or "guided", settings)
    with tqdm(read_frames(video, start=start, stop=stop), unit="frame", disable=None, leave=False) as frames:
        boxes = track_once(chosen, (frame.image for frame in frames), first_box).boxes
    write_boxes(output, boxes)
    click.echo(f"followed in {sum(box is not None for box in boxes)} of {len(boxes)} frames; wrote {output}")
