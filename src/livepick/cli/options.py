"""Makes flags from settings, so that each is defined and documented once."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args, get_origin

import click

from livepick.config.base import Settings
from livepick.config.loading import choices_of, load_config, types_within
from livepick.config.settings import Config

Command = Callable[..., None]
METAVARS = {Path: "PATH", float: "NUMBER", str: "TEXT", int: "N"}


def settings_options(*wanted: str | type[Settings]) -> Callable[[Command], Command]:
    """Add --config and a flag per named setting or group; the command receives `config`."""
    keys = [key for item in wanted for key in ([item] if isinstance(item, str) else _flat(item))]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_config(config_file: Path | None, **arguments: Any) -> None:
            given = {key: arguments.pop(key) for key in keys}
            flags = {key: value for key, value in given.items() if value not in (None, ())}
            command(config=load_config(config_file, flags), **arguments)

        for key in reversed(keys):
            _option(key)(with_config)
        return click.option(
            "--config",
            "config_file",
            type=click.Path(dir_okay=False, path_type=Path),
            help="YAML file of settings; a flag wins over it.",
        )(with_config)

    return decorate


def _flat(group: type[Settings]) -> list[str]:
    """A group's keys, less nested groups and the folder, which is an argument."""
    fields = group.model_fields.items()
    return [key for key, field in fields if field.default_factory is None and key != "folder"]


def _option(key: str) -> Callable[[Command], Command]:
    field = Config.model_fields[key]
    flag, text = key.replace("_", "-"), field.description
    if field.annotation is bool:
        names = f"--{flag}/--no-{flag}" if field.default else f"--{flag}"
        return click.option(names, key, is_flag=True, default=None, help=text)
    parts = types_within(field.annotation)
    items = next((get_args(part) for part in parts if get_origin(part) is tuple), ())
    repeated = Ellipsis in items
    count = 1 if repeated else len(items) or 1
    choices = "|".join(map(str, choices_of(field.annotation)))
    metavar = choices or next((name for kind, name in METAVARS.items() if kind in parts), "TEXT")
    if field.default not in (None, ()):
        text = f"{text} [default: {field.default}]"
    return click.option(
        f"--{flag}",
        key,
        multiple=repeated,
        nargs=count,
        metavar=" ".join([metavar] * count),
        help=f"{text} May be repeated." if repeated else text,
    )
