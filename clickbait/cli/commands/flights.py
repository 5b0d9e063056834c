"""`clickbait flights`"""

from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Iterator, Optional

import click

from clickbait.cli.options import PATH, Command, with_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings
    from groundstation.recordings import Recordings

_FLIGHT = click.argument("flight_id", metavar="[FLIGHT]", required=False)
_OUTPUT = click.option(
    "-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="A folder."
)


def _with_store(function: Command) -> Command:
    function = click.option("--store", metavar="URL", help="The station's --store, if it had one.")(function)
    return click.option("--data", type=PATH, metavar="DIR", help="The station's --data, if it had one.")(function)


@contextmanager
def _opened(data: Optional[Path], store: Optional[str]) -> Iterator["Recordings"]:
    from clickbait.evaluation import require_ground_python

    require_ground_python()
    from groundstation.recordings import Recordings

    with Recordings(data, store) as recordings:
        yield recordings


@click.group(no_args_is_help=False)
def command() -> None:
    """List recorded flights, relearn one, or export it as COCO."""


@command.command("list")
@_with_store
def list_flights(data: Optional[Path], store: Optional[str]) -> None:
    """The recorded flights, newest first."""
    with _opened(data, store) as recordings:
        from tabulate import tabulate

        rows = [
            (
                flight.id,
                f"{datetime.fromtimestamp(flight.started_at):%Y-%m-%d %H:%M}",
                flight.vehicle_name,
                f"{flight.learner} on {flight.backbone}",
                flight.frames,
                len(recordings.tags(flight.id)),
            )
            for flight in recordings.flights()
        ]
    click.echo(tabulate(rows, ("Flight", "Started", "Aircraft", "Learner", "Frames", "Tags"), disable_numparse=True))


@command.command()
@_FLIGHT
@_OUTPUT
@_with_store
@with_settings()
def replay(
    flight_id: Optional[str], output: Path, data: Optional[Path], store: Optional[str], settings: "Settings"
) -> None:
    """Learn a flight again from its operator's tags. FLIGHT is the start of an id; by default the newest."""
    with _opened(data, store) as recordings:
        from tqdm import tqdm

        from clickbait.evaluation.flights.recording import find_flight, moments, target_names
        from clickbait.evaluation.flights.relearn import Relearning
        from clickbait.session import Session

        flight = find_flight(recordings, flight_id)
        names = target_names(recordings, flight)
        relearning = Relearning(Session(settings), names, recordings.orders(flight.id))
        relearning.write(
            tqdm(moments(recordings, flight), total=flight.frames, unit="frame", disable=None, leave=False), output
        )
    click.echo(f"{relearning.as_text(flight)}\nWrote {output}")


@command.command()
@_FLIGHT
@_OUTPUT
@_with_store
@click.option("--tagged-only", is_flag=True, help="Leave out the tracker's boxes, which nobody has checked.")
@click.option("--click-box", type=click.FloatRange(1, 10000), default=48, show_default=True, help="A click's size, px.")
def coco(
    flight_id: Optional[str],
    output: Path,
    data: Optional[Path],
    store: Optional[str],
    tagged_only: bool,
    click_box: float,
) -> None:
    """Export tagged and tracked frames. FLIGHT is the start of an id; by default the newest."""
    with _opened(data, store) as recordings:
        from clickbait.evaluation.flights.coco import export_coco
        from clickbait.evaluation.flights.recording import find_flight, moments, target_names

        flight = find_flight(recordings, flight_id)
        tracks = set() if tagged_only else {order.id for order in recordings.tags(flight.id) if not order.set_aside}
        dataset = export_coco(moments(recordings, flight), target_names(recordings, flight), tracks, click_box, output)
    click.echo(f"Wrote {len(dataset['images'])} images and {len(dataset['annotations'])} boxes to {output}")
