"""Options that several commands share."""

import functools
import os
from pathlib import Path
from typing import Any, Callable, Iterable, Optional, Union

import click

from clickbait.errors import ClickbaitError

Command = Callable[..., Any]

PATH = click.Path(path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
EXISTING = click.Path(exists=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)

_SETTING_OPTIONS = {
    "learner": click.option("--learner", metavar="NAME", help="instant (the default) or gap."),
    "backbone": click.option("--backbone", metavar="NAME", help="A card listed by `clickbait models`."),
    "weights": click.option("--weights", metavar="FILE", help="The backbone's weights, in place of the download."),
    "tracker": click.option("--tracker", metavar="NAME", help="The tracker; by default the learner's own."),
    "sensitivity": click.option("--sensitivity", type=float, help="0 to 1; higher finds more.  [default: 0.5]"),
    "seed": click.option("--seed", type=int, help="Seed for every random choice.  [default: 0]"),
}


def with_settings(*names: str) -> Callable[[Command], Command]:
    """Add `--config` and the named overrides (all of them by default), and pass the result as `settings`."""
    chosen = names or tuple(_SETTING_OPTIONS)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: str, **arguments: Any) -> Any:
            from clickbait.settings import load_settings

            overrides = {name: arguments.pop(name) for name in chosen}
            return command(settings=load_settings(config, **overrides), **arguments)

        decorated: Command = run
        for name in reversed(chosen):
            decorated = _SETTING_OPTIONS[name](decorated)
        return click.option("--config", metavar="FILE", help="A TOML profile, or a bundled one's name.")(decorated)

    return decorate


def check_outputs(outputs: Iterable[Optional[Path]], inputs: Iterable[Union[str, Path, None]]) -> None:
    """Refuse, before any work is done, outputs that would overwrite an input or each other."""
    taken = {os.path.realpath(path) for path in inputs if path is not None}
    for output in filter(None, outputs):
        if os.path.realpath(output) in taken:
            raise ClickbaitError(f"the output would overwrite {output}")
        taken.add(os.path.realpath(output))


def with_frame_range(command: Command) -> Command:
    command = click.option("--stop", type=click.IntRange(min=0), help="Stop before this frame.")(command)
    return click.option("--start", type=click.IntRange(min=0), default=0, help="The first frame, from 0.")(command)
