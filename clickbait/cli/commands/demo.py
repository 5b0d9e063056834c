"""`clickbait demo`: the station and the aircraft in one process."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Optional

import click

from clickbait.cli import aircraft
from clickbait.cli.options import with_settings
from clickbait.errors import ClickbaitError

if TYPE_CHECKING:
    from clickbait.settings import Settings


@click.command()
@click.argument("video", default="sim")
@click.option("--port", type=click.IntRange(0, 65535), default=8750, show_default=True, help="0 picks a free one.")
@click.option("--data", type=aircraft.FOLDER, metavar="DIR", help="By default each video has a folder of its own.")
@click.option("--store", metavar="URL", help="mongodb://HOST/DATABASE, in place of SQLite.")
@click.option("--no-browser", is_flag=True, help="Only print the link to the page.")
@aircraft.telemetry_option
@aircraft.target_option
@aircraft.unpaced_option
@with_settings()
def command(
    settings: "Settings",
    video: str,
    port: int,
    data: Optional[Path],
    store: Optional[str],
    no_browser: bool,
    telemetry: Optional[str],
    target: Optional[Path],
    unpaced: bool,
) -> None:
    """Run a station and an aircraft here, and open the page.

    The aircraft loops VIDEO, or flies a simulated search.
    """
    if sys.version_info < (3, 11):
        raise ClickbaitError("the station, and so the demo, needs Python 3.11 or later")

    import asyncio
    import threading
    import webbrowser

    from clickbait.onboard.address import parse_address
    from clickbait.onboard.daemon import Daemon, Equipment, Plan, equip, log_to_terminal
    from groundstation.server import serving

    scene = _scene(video)
    folder = data or aircraft.default_data("demo") / scene

    async def fly(equipment: Equipment) -> None:
        async with serving(settings.station, folder, host="127.0.0.1", port=port, store_url=store) as station:
            daemon = Daemon(equipment, parse_address(station.link_url, station.token))
            daemon.stop_on_signals()
            link = station.login_link if station.token_is_own else f"{station.page_url} (with CLICKBAIT_TOKEN)"
            click.echo(f"Open {link}\nClick what you want found. Ctrl-C stops, and keeps what was learned in {folder}")
            if not no_browser:
                # A text browser returns only when it is closed.
                threading.Thread(target=webbrowser.open, args=[station.login_link], daemon=True).start()
            click.echo(await daemon.run())

    log_to_terminal()
    plan = Plan(video, folder / "aircraft", telemetry, target, paced=not unpaced, loop=True, scene=scene)
    with equip(settings, plan) as equipment:
        asyncio.run(fly(equipment))


def _scene(video: str) -> str:
    """A folder's name for this video. It repeats nothing of an address, which may hold a password."""
    import hashlib
    import os

    if video == "sim":
        return video
    path = Path(video).resolve() if os.path.exists(video) else None  # noqa: PTH110
    digest = hashlib.sha256(os.fsencode(path or video)).hexdigest()[:8]
    return f"{path.stem[:40].encode(errors='replace').decode() if path else 'stream'}-{digest}"
