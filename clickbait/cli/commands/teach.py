"""`clickbait teach`"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Optional

import click

from clickbait.cli.options import EXISTING_FILE, OUTPUT_FILE, check_outputs, with_frame_range, with_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings


@click.command()
@click.argument("video")
@click.option("--clicks", type=EXISTING_FILE, required=True, help="CSV: frame,x,y and optionally kind, target, w, h.")
@click.option("--photos", is_flag=True, help="The images are unrelated, so nothing is tracked between them.")
@click.option("--target", type=EXISTING_FILE, help="Go on from this target file.")
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The target file to write.")
@with_frame_range
@with_settings("learner", "backbone", "weights", "tracker", "seed")
def command(
    video: str,
    clicks: Path,
    photos: bool,
    target: Optional[Path],
    output: Path,
    start: int,
    stop: Optional[int],
    settings: "Settings",
) -> None:
    """Learn targets from clicks on a video or on photos."""
    from clickbait.cli.progress import frames_of
    from clickbait.errors import ClickbaitError
    from clickbait.files import partial_name, write_atomically
    from clickbait.offline.clicks import read_clicks
    from clickbait.offline.targets import describe, session_with
    from clickbait.offline.teaching import teach
    from clickbait.sources import open_source

    check_outputs([output], [video, clicks])
    listed = read_clicks(clicks)
    chosen = [each for each in listed if start <= each.frame and (stop is None or each.frame < stop)]
    if not chosen:
        raise ClickbaitError(f"{clicks} has no clicks between --start and --stop")
    with closing(frames_of(open_source(video), start, stop)) as frames:
        session = session_with([target] if target else [], settings)
        try:
            set_aside = teach(session, frames, chosen, photos)
        except KeyboardInterrupt:
            if not session.targets():
                raise
            write_atomically(partial_name(output), session.export())
            raise ClickbaitError(f"interrupted; what was learned so far is in {partial_name(output)}") from None
    write_atomically(output, session.export())
    if len(chosen) < len(listed):
        click.echo(f"left out {len(listed) - len(chosen)} clicks outside --start and --stop")
    for each in set_aside:
        click.echo(
            f"{each.origin}: set aside, because it looks like no other click and frame {each.frame} shows the target "
            "elsewhere. To insist, repeat the line."
        )
    earlier = len(session.review().set_aside) - len(set_aside)
    if earlier:
        click.echo(f"{target}: {earlier} of its clicks contradict the others, and are set aside")
    for status in session.targets():
        click.echo(describe(status))
