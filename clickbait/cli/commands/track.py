"""`clickbait track`"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Optional

import click

from clickbait.cli.options import OUTPUT_FILE, check_outputs, with_frame_range
from clickbait.cli.tracker_options import with_tracker_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings


@click.command()
@click.argument("video")
@click.option("--box", required=True, metavar="X,Y,W,H", help="Left, top, width and height in the first frame.")
@click.option("--tracker", metavar="NAME", help="guided (the default), medianflow, csrt, rt-mdnet and others.")
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="One x,y,w,h row per frame; NaN when lost.")
@with_frame_range
@with_tracker_settings()
def command(
    video: str, box: str, tracker: Optional[str], output: Path, start: int, stop: Optional[int], settings: "Settings"
) -> None:
    """Follow one box through a video or a folder of images."""
    from clickbait.boxes import parse_box, write_boxes
    from clickbait.cli.progress import frames_of
    from clickbait.sources import open_source
    from clickbait.tracking import make_tracker
    from clickbait.tracking.one_pass import track_once

    first_box = parse_box(box)
    check_outputs([output], [video])
    with closing(frames_of(open_source(video), start, stop)) as frames:
        chosen = make_tracker(tracker or settings.tracker or "guided", settings)
        boxes = track_once(chosen, (frame.image for frame in frames), first_box).boxes
    write_boxes(output, boxes)
    click.echo(f"followed in {sum(box is not None for box in boxes)} of {len(boxes)} frames; wrote {output}")
