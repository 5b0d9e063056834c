"""`clickbait station`: the ground station."""

from pathlib import Path
from typing import Any, Optional

import click

from clickbait.cli.options import PATH


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets aircraft and tablets in, with TLS.")
@click.option("--port", type=click.IntRange(0, 65535), default=8750, show_default=True, help="0 picks a free one.")
@click.option("--data", type=PATH, metavar="DIR", help="Flights, token and certificate.  [default: your data folder]")
@click.option("--store", metavar="URL", help="mongodb://HOST/DATABASE, in place of SQLite in the data folder.")
@click.option("--tiles", metavar="FILE|URL", help="The map: a raster MBTiles file, or a URL with {z}/{x}/{y}.")
@click.option("--tls/--no-tls", default=None, help="Encrypt.  [default: on beyond loopback]")
@click.option("--certificate", metavar="FILE", help="Your own PEM certificate, in place of the generated one.")
@click.option("--private-key", metavar="FILE", help="Its PEM key.")
@click.option("--config", metavar="FILE", help="A TOML profile, or a bundled one's name.")
def command(
    host: str, port: int, data: Optional[Path], store: Optional[str], config: Optional[str], **overrides: Any
) -> None:
    """Serve the operator's page, link aircraft and store flights."""
    import gc
    import sys

    from clickbait.errors import ClickbaitError

    if sys.version_info < (3, 11):
        raise ClickbaitError("the station needs Python 3.11 or later")

    gc.disable()  # until the station listens: importing makes many objects and no garbage

    import msgspec

    from clickbait.settings import load_settings
    from clickbait.settings.station import StationSettings
    from groundstation.server import run

    values = msgspec.structs.asdict(load_settings(config).station)
    values.update({name: value for name, value in overrides.items() if value is not None})
    try:
        settings = StationSettings(**values)
    except ValueError as error:
        raise ClickbaitError(str(error)) from error
    run(settings, data, host, port, store)
