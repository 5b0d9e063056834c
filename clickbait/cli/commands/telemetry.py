"""`clickbait telemetry`"""

from pathlib import Path
from typing import Optional

import click

from clickbait.cli.options import PATH

# Each column, and its decimals.
_COLUMNS = {"lat": 8, "lon": 8, "height_m": 3, "heading_deg": 2, "gimbal_pitch_deg": 2, "gimbal_yaw_deg": 2}


@click.command()
@click.argument("file", type=PATH)
@click.option("--config", metavar="FILE", help="A TOML profile, for its [camera] table.")
@click.option(
    "--gps-order", type=click.Choice(["lat,lon", "lon,lat"]), help="The order inside a subtitle's GPS(...), if unknown."
)
def command(file: Path, config: Optional[str], gps_order: Optional[str]) -> None:
    """Print a flight log as CSV.

    FILE is a MAVLink .tlog, DJI subtitles (.srt, or the video that holds them) or an Airdata .csv.
    Height is above take-off, angles are clockwise from north, and what is unknown is empty.
    """
    from msgspec.structs import replace

    from clickbait.settings import load_settings
    from clickbait.sources.telemetry import read_log

    camera = load_settings(config).camera
    log = read_log(file, replace(camera, gps_order=gps_order or camera.gps_order))
    lines = [",".join(["time_s", *_COLUMNS])]
    for time_s in log.times_s:
        pose = log.timeline.pose_at(time_s)
        cells = (_cell(getattr(pose, name, None), decimals) for name, decimals in _COLUMNS.items())
        lines.append(",".join([_cell(time_s, 3), *cells]))
    click.echo("\n".join(lines))


def _cell(value: Optional[float], decimals: int) -> str:
    return "" if value is None else f"{round(value, decimals) + 0.0:.{decimals}f}".rstrip("0").rstrip(".")
