"""The `clickbait` command. Each module in `commands` is one subcommand, and imports its work lazily."""

import os
import pkgutil
import sys
from importlib import import_module
from typing import List, NoReturn, Optional

import click

from clickbait.cli import commands
from clickbait.errors import ClickbaitError

_INTERRUPTED_STATUS = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> List[str]:
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> Optional[click.Command]:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}").command


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="clickbait")
@click.pass_context
def cli(context: click.Context) -> None:
    """Click a target once; the aircraft learns it in flight, finds it again and puts it on a map."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main() -> None:
    # The matrices here are small, and idle BLAS threads spin on the cores that the trunk needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(cli.main(prog_name="clickbait", standalone_mode=False))
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("interrupted", _INTERRUPTED_STATUS)
    except ClickbaitError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str, status: int = 1) -> NoReturn:
    click.echo(f"clickbait: {' '.join(message.split())}", err=True)
    sys.exit(status)
