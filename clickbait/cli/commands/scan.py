"""`clickbait scan`"""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Optional, Tuple

import click

from clickbait.cli.options import EXISTING_FILE, OUTPUT_FILE, check_outputs, with_frame_range, with_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings


@click.command()
@click.argument("video")
@click.option(
    "--target", "targets", type=EXISTING_FILE, required=True, multiple=True, help="A target file; repeatable."
)
@click.option("--telemetry", metavar="FILE", help="The flight's log. A subtitle file beside the video is picked up.")
@click.option("--log-offset", type=float, metavar="S", help="The log's time_s at the video's first frame.")
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="JSON lines, one for each frame.")
@click.option("--annotated", type=OUTPUT_FILE, help="Also write the video with its finds marked (.mp4, .mov, .mkv).")
@click.option("--sheet", type=OUTPUT_FILE, help="Also write each contact's best picture on one sheet (.jpg, .png).")
@click.option("--contacts", type=OUTPUT_FILE, help="Also write the contacts (.geojson, .kml, .gpx, .csv).")
@with_frame_range
@with_settings("learner", "backbone", "weights", "sensitivity", "seed")
def command(
    video: str,
    targets: Tuple[Path, ...],
    telemetry: Optional[str],
    log_offset: Optional[float],
    output: Path,
    annotated: Optional[Path],
    sheet: Optional[Path],
    contacts: Optional[Path],
    start: int,
    stop: Optional[int],
    settings: "Settings",
) -> None:
    """Search a video or a folder of images for taught targets."""
    from msgspec.structs import replace

    from clickbait.cli.progress import frames_of
    from clickbait.files import keeping_partial, write_atomically
    from clickbait.offline.pictures import AnnotatedVideo, ContactSheet, where
    from clickbait.offline.scanning import Finds, result_line, scan
    from clickbait.offline.targets import session_with
    from clickbait.sources import open_source
    from clickbait.sources.telemetry import open_telemetry

    check_outputs([output, annotated, sheet, contacts], [video, telemetry, *targets])
    if contacts:
        from groundstation.exports import export_contacts, format_of

        contacts_format = format_of(contacts)
    if annotated:
        AnnotatedVideo.check_name(annotated)
    pictures = ContactSheet(sheet) if sheet else None
    searched = present = 0
    with ExitStack() as stack:
        source = stack.enter_context(open_source(video))
        camera = settings.camera if log_offset is None else replace(settings.camera, log_offset_s=log_offset)
        poses = stack.enter_context(open_telemetry(telemetry, source, camera))
        frames = stack.enter_context(closing(frames_of(source, start, stop)))
        session = session_with(targets, settings)
        finds = Finds(settings.camera, source.started_at)
        lines = stack.enter_context(stack.enter_context(keeping_partial(output)).open("wb"))
        film = None
        if annotated:
            draft = stack.enter_context(keeping_partial(annotated))
            film = stack.enter_context(closing(AnnotatedVideo(draft, source.frames_per_s)))
        for frame, outcome in stack.enter_context(closing(scan(session, map(poses.attach, frames)))):
            lines.write(result_line(frame, outcome.result, settings.camera))
            searched, present = searched + 1, present + outcome.result.present
            for contact in finds.add(frame, outcome.result):
                if pictures:
                    pictures.add(frame, contact)
            if film:
                film.add(frame, outcome.result)
    found = finds.contacts()
    if pictures:
        pictures.write(found)
    if contacts:
        write_atomically(contacts, export_contacts(found, contacts_format))
    written = ", ".join(str(path) for path in (output, annotated, sheet, contacts) if path)
    click.echo(f"found in {present} of {searched} frames; contacts: {len(found)}; wrote {written}")
    if contacts and (unplaced := sum(contact.location is None for contact in found)):
        click.echo(f"contacts without a position, which no map will show: {unplaced}; a position needs telemetry")
    if poses.name:
        click.echo(f"telemetry: {poses.name}")
    for contact in found:
        if contact.location:
            click.echo(f"{contact.id}: {contact.target}, frame {contact.frame_id}, {where(contact)}")
