"""The options of commands that run a tracker by itself."""

import functools
from typing import TYPE_CHECKING, Any, Callable

import click

from clickbait.cli.options import Command, with_settings

if TYPE_CHECKING:
    from clickbait.settings import Settings

_MODEL_FILES = {
    "nano_backbone": "The backbone ONNX file of the nano tracker.",
    "nano_head": "The head ONNX file of the nano tracker.",
    "vit_model": "The ONNX file of the vit tracker.",
    "pretrained": "Weights from `clickbait pretrain`, for the MDNet family.",
}


def with_tracker_settings(*, model_files: bool = True) -> Callable[[Command], Command]:
    """Like `with_settings`. No learner runs here, so `--backbone` and `--weights` are the tracker's."""
    files = _MODEL_FILES if model_files else {}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(backbone: str, weights: str, settings: "Settings", **arguments: Any) -> Any:
            named = {key: arguments.pop(key) for key in files}
            trunk = {"backbone": backbone, "weights": weights}
            mdnet = _changed(settings.tracking.mdnet, pretrained=named.pop("pretrained", None), **trunk)
            tracking = _changed(settings.tracking, mdnet=mdnet, **named)
            return command(settings=_changed(settings, tracking=tracking, **trunk), **arguments)

        decorated: Command = run
        for key, text in reversed(files.items()):
            decorated = click.option(f"--{key.replace('_', '-')}", metavar="FILE", help=text)(decorated)
        decorated = click.option("--weights", metavar="FILE", help="That backbone's weights.")(decorated)
        decorated = click.option("--backbone", metavar="NAME", help="The tracker's: a card, or vgg-m.")(decorated)
        return with_settings("seed")(decorated)

    return decorate


def _changed(section: Any, **values: Any) -> Any:
    from msgspec.structs import replace

    return replace(section, **{key: value for key, value in values.items() if value is not None})
