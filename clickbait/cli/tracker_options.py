"""The options of commands that run a tracker by itself."""

import functools
from typing import Any

import click

from clickbait.cli.options import Command, with_settings

_MODEL_FILES = {
    "nano_backbone": "The backbone ONNX file of the nano tracker.",
    "nano_head": "The head ONNX file of the nano tracker.",
    "vit_model": "The ONNX file of the vit tracker.",
}


def with_tracker_settings(command: Command) -> Command:
    """Like `with_settings`, and with the options that name trackers' model files."""

    @functools.wraps(command)
    def run(settings: Any, **arguments: Any) -> Any:
        from msgspec.structs import replace

        named = {key: arguments.pop(key) for key in _MODEL_FILES}
        tracking = replace(settings.tracking, **{key: file for key, file in named.items() if file is not None})
        return command(settings=replace(settings, tracking=tracking), **arguments)

    decorated: Command = run
    for key, text in reversed(_MODEL_FILES.items()):
        decorated = click.option(f"--{key.replace('_', '-')}", metavar="FILE", help=text)(decorated)
    return with_settings("backbone", "weights", "seed")(decorated)
