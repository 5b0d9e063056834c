"""Options that `fly`, `demo` and `doctor` share."""

from pathlib import Path
from typing import Callable

import click

from clickbait.cli.options import EXISTING_FILE, Command

FOLDER = click.Path(file_okay=False, path_type=Path)

data_option = click.option(
    "--data", type=FOLDER, metavar="DIR", help="Where the aircraft keeps its id, its targets and its journal."
)
telemetry_option = click.option(
    "--telemetry",
    envvar="CLICKBAIT_TELEMETRY",
    metavar="SOURCE",
    help="MAVLink (udp://HOST:PORT, tcp://HOST:PORT, /dev/ttyTHS1:921600) or a flight log.",
)
target_option = click.option("--target", type=EXISTING_FILE, help="A target file to search for.")
unpaced_option = click.option("--unpaced", is_flag=True, help="Search every frame of a file, as fast as possible.")


def station_option(required: bool) -> Callable[[Command], Command]:
    return click.option(
        "--station",
        envvar="CLICKBAIT_STATION",
        required=required,
        metavar="URL",
        help="The station's pairing link, in quotes; or ws://HOST:PORT with CLICKBAIT_TOKEN set.",
    )


def default_data(name: str = "aircraft") -> Path:
    from platformdirs import user_data_path

    return user_data_path("clickbait") / name
