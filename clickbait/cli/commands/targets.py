"""`clickbait targets`"""

from pathlib import Path
from typing import TYPE_CHECKING, Tuple

import click

from clickbait.cli.options import EXISTING_FILE, OUTPUT_FILE, with_settings
from clickbait.files import write_atomically

if TYPE_CHECKING:
    from clickbait.settings import Settings


@click.group()
def command() -> None:
    """List, rename, delete and merge the targets in target files."""


@command.command("list")
@click.argument("file", type=EXISTING_FILE)
@with_settings("weights")
def list_targets(file: Path, settings: "Settings") -> None:
    """Show each target and how ready it is."""
    from clickbait.offline.targets import describe, session_with

    session = session_with([file], settings)
    click.echo(f"taught with {session.settings.learner} on {session.learner.backbone}")
    for status in session.targets():
        click.echo(describe(status))


@command.command()
@click.argument("file", type=EXISTING_FILE)
@click.argument("name")
@click.argument("new_name")
@with_settings("weights")
def rename(file: Path, name: str, new_name: str, settings: "Settings") -> None:
    """Give a target another name."""
    from clickbait.offline.targets import id_of, session_with

    session = session_with([file], settings)
    session.rename(id_of(session, name), new_name)
    write_atomically(file, session.export(history=True))


@command.command()
@click.argument("file", type=EXISTING_FILE)
@click.argument("name")
@with_settings("weights")
def delete(file: Path, name: str, settings: "Settings") -> None:
    """Remove a target from the file."""
    from clickbait.offline.targets import id_of, session_with

    session = session_with([file], settings)
    session.delete(id_of(session, name))
    write_atomically(file, session.export(history=True))


@command.command()
@click.argument("files", type=EXISTING_FILE, nargs=-1, required=True)
@click.option("-o", "--output", type=OUTPUT_FILE, required=True, help="The target file to write.")
@with_settings("weights")
def merge(files: Tuple[Path, ...], output: Path, settings: "Settings") -> None:
    """Put several files' targets in one. Of two versions of a target, the later file's is kept."""
    from clickbait.offline.targets import describe, session_with

    session = session_with(files, settings)
    write_atomically(output, session.export(history=True))
    for status in session.targets():
        click.echo(describe(status))
