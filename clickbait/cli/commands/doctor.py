"""`clickbait doctor`: the pre-flight check."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Optional

import click

from clickbait.cli import aircraft
from clickbait.cli.options import with_settings
from clickbait.errors import ClickbaitError

if TYPE_CHECKING:
    from clickbait.settings import Settings

_COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


@click.command()
@click.argument("source", envvar="CLICKBAIT_SOURCE", required=False)
@aircraft.station_option(required=False)
@aircraft.data_option
@aircraft.telemetry_option
@aircraft.target_option
@with_settings()
def command(
    settings: "Settings",
    source: Optional[str],
    station: Optional[str],
    data: Optional[Path],
    telemetry: Optional[str],
    target: Optional[Path],
) -> None:
    """Check the aircraft before a flight. Give it what you would give `fly`."""
    from clickbait.onboard.doctor import Doctor, Setup

    token = os.environ.get("CLICKBAIT_TOKEN")
    setup = Setup(data or aircraft.default_data(), source, telemetry, station, token, target)
    failed = []
    for name, finding in Doctor(settings, setup).examine():
        click.echo(f"{click.style(f'{finding.level:5}', _COLOURS[finding.level])} {name:11} {finding.detail}")
        if finding.remedy:
            click.echo(f"{'':17} -> {finding.remedy}")
        if finding.level == "FAIL":
            failed.append(name)
    if failed:
        raise ClickbaitError(f"not ready to fly: {', '.join(failed)}")
