"""`clickbait models`"""

from pathlib import Path
from typing import TYPE_CHECKING, Tuple

import click

from clickbait.errors import ClickbaitError

if TYPE_CHECKING:
    from clickbait.networks.cards import Card

_DEFAULT_BACKBONE = "mobilenetv3"


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List the backbones, and fetch them for use offline."""
    if context.invoked_subcommand is not None:
        return
    from clickbait.networks.cards import all_cards
    from clickbait.networks.weights import cache_folder, cached_path, is_authentic

    for card in all_cards():
        path = cached_path(card)
        state = "here" if is_authentic(card, path) else "damaged" if path.exists() else "not fetched"
        click.echo(f"{card.name:17}{state:13}{card.size_bytes / 1e6:4.0f} MB  {card.licence:14}{card.summary}")
    click.echo(f"\nKept in {cache_folder()}. Fetch with `clickbait models fetch [NAME]...`.")


@command.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every backbone.")
def fetch(names: Tuple[str, ...], everything: bool) -> None:
    """Download, check and prepare backbones; by default the default learner's."""
    from clickbait.networks.cards import all_cards, load_card
    from clickbait.networks.weights import cached_path, download, is_authentic

    failures = []
    for card in all_cards() if everything else [load_card(name) for name in names or [_DEFAULT_BACKBONE]]:
        try:
            if not is_authentic(card, cached_path(card)):
                download(card)
            _prepare(card)
        except ClickbaitError as error:  # one source that cannot be reached should not cost the others
            failures.append(str(error))
    if failures:
        raise ClickbaitError(". Also, ".join(failures))


@command.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def install(files: Tuple[Path, ...]) -> None:
    """Take weights that were downloaded on another machine. The checksum says whose they are."""
    from clickbait.networks import weights

    for file in files:
        _prepare(weights.install(file))


def _prepare(card: "Card") -> None:
    from clickbait.networks.runtime import exported_trunk
    from clickbait.networks.weights import cached_path

    exported_trunk(card, cached_path(card))
    click.echo(f"{card.name} is ready (sha256 {card.sha256[:12]} checked, ONNX export made)")
