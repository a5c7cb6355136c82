"""Merges a YAML file with flags, and words each mistake as one line."""

import difflib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError

from livepick.config.base import Settings
from livepick.config.settings import Config
from livepick.errors import LivepickError

DIAMETERS = ("diameter", "diameter_px")


def load_config(file: Path | None = None, flags: Mapping[str, Any] | None = None) -> Config:
    flags = flags or {}
    values: dict[str, Any] = {}
    if file:
        from livepick.config.yaml_file import read_settings

        values = _tidy(read_settings(file), Config, file.parent)
    if any(key in flags for key in DIAMETERS):
        values = {key: value for key, value in values.items() if key not in DIAMETERS}
    try:
        return Config.model_validate(values | _tidy(flags, Config, Path()))
    except ValidationError as error:
        raise LivepickError(_describe(error, file, flags)) from None


def types_within(annotation: Any) -> list[Any]:
    """The annotation and all that it is made of."""
    return [annotation, *(part for arg in get_args(annotation) for part in types_within(arg))]


def choices_of(annotation: Any) -> list[Any]:
    literals = [part for part in types_within(annotation) if get_origin(part) is Literal]
    return [choice for literal in literals for choice in get_args(literal)]


def _tidy(values: Mapping[str, Any], group: type[Settings], base: Path) -> dict[str, Any]:
    """Accept what people type: choices in any case, one item for a list, relative paths."""
    tidied = dict(values)
    for key in values.keys() & group.model_fields.keys():
        value, annotation = values[key], group.model_fields[key].annotation
        if get_origin(annotation) is tuple and isinstance(value, str):
            value = [value]
        if choices_of(annotation):
            value = [_lower(item) for item in value] if isinstance(value, list) else _lower(value)
        if Path in types_within(annotation) and isinstance(value, str | Path):
            value = (base / os.path.expanduser(value)).absolute()  # noqa: PTH111  # this one never raises
        if (inner := _group_of(annotation)) and isinstance(value, dict):
            value = _tidy(value, inner, base)
        tidied[key] = value
    return tidied


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _group_of(annotation: Any) -> type[Settings] | None:
    classes = [part for part in types_within(annotation) if isinstance(part, type)]
    return next((part for part in classes if issubclass(part, Settings)), None)


def _describe(error: ValidationError, file: Path | None, flags: Mapping[str, Any]) -> str:
    problem = error.errors()[0]
    keys = [key for key in problem["loc"] if isinstance(key, str)]
    message = problem["msg"].removeprefix("Value error, ")
    if not keys:
        return f"{file}: {message}" if file and not flags else message
    where = f"--{keys[0].replace('_', '-')}" if keys[0] in flags else f"{file}: {'.'.join(keys)}"
    if problem["type"] != "extra_forbidden":
        return f"{where}: {message[0].lower()}{message[1:]}, not {problem['input']!r:.60}"
    group = (len(keys) > 1 and _group_of(Config.model_fields[keys[0]].annotation)) or Config
    close = difflib.get_close_matches(keys[-1], group.model_fields, n=1)
    return f"{where} is not a setting" + (f"; did you mean {close[0]}?" if close else "")
