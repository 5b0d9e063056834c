"""`scripts/benchmark`"""

import os
import tempfile
from importlib import import_module
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does, before NumPy loads

import click
from tabulate import tabulate

from benchmarks.harness import Bench, Figure

SUITES = ["commands", "scan", "daemon", "page", "station", "geolocation"]
LONG_SUITES = ["endurance"]

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def row(figure: Figure) -> list[str]:
    ratio = "" if figure.ratio is None else f"{figure.ratio:.3g} × {figure.against}"
    bound = f"at most {figure.at_most:g}" if figure.at_most is not None else f"at least {figure.at_least}"
    aim = "" if figure.met is None else f"{bound}: {'met' if figure.met else 'MISSED'}"
    value = f"{figure.value:.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
    return [figure.what, f"{value} {figure.unit}", ratio, aim]


@click.command()
@click.argument("video", type=_FILE, required=False)
@click.option("--peer", type=_FILE, help="paper_loop.py, for the ratios to the paper's loop.")
@click.option("--only", type=click.Choice(SUITES + LONG_SUITES), multiple=True, help="A suite; repeatable.")
@click.option("--full", is_flag=True, help="Add the hour-long inputs.")
def main(video: Path | None, peer: Path | None, only: tuple[str, ...], full: bool) -> None:
    """Time ClickBAIT on VIDEO, which has its boxes in a .txt beside it, or on the simulated flight."""
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), video, peer, full)
        for suite in only or (SUITES + LONG_SUITES if full else SUITES):
            rows = [row(figure) for figure in import_module(f"benchmarks.{suite}").run(bench)]
            click.echo(tabulate(rows, [suite, "Measured", "Ratio", "Aim"], "github", disable_numparse=True) + "\n")


if __name__ == "__main__":
    main(prog_name="scripts/benchmark")
