"""`clickbait fly`: the daemon on the aircraft."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Optional

import click

from clickbait.cli import aircraft
from clickbait.cli.options import with_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings


@click.command()
@click.argument("source", envvar="CLICKBAIT_SOURCE")
@aircraft.station_option(required=True)
@aircraft.data_option
@aircraft.telemetry_option
@aircraft.target_option
@aircraft.unpaced_option
@with_settings()
def command(
    settings: "Settings",
    source: str,
    station: str,
    data: Optional[Path],
    telemetry: Optional[str],
    target: Optional[Path],
    unpaced: bool,
) -> None:
    """Search on the aircraft, and learn from the operator's clicks.

    SOURCE is a stream (rtp://, udp://, rtsp://), a camera (/dev/video0, gst:PIPELINE), a video file, a folder of
    images, or sim.
    """
    import asyncio

    from clickbait.onboard.address import parse_address

    address = parse_address(station, os.environ.get("CLICKBAIT_TOKEN"), settings.onboard.allow_unencrypted)

    from clickbait.onboard.daemon import Daemon, Equipment, Plan, equip, log_to_terminal

    async def fly(equipment: Equipment) -> None:
        daemon = Daemon(equipment, address)
        daemon.stop_on_signals()
        click.echo(await daemon.run())

    log_to_terminal()
    with equip(settings, Plan(source, data or aircraft.default_data(), telemetry, target, not unpaced)) as equipment:
        asyncio.run(fly(equipment))
