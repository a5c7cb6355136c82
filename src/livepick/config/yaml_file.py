"""Reads the config file. Values stay text for pydantic to type, so `0200` is never octal."""

import re
from pathlib import Path
from typing import Any

import yaml

from livepick.errors import InputError

MAX_BYTES = 256 * 2**10
MAX_DEPTH = 8
_HINT = "; write `key: value` with a space, and put paths and patterns in single quotes"
NOTHING = ("", "~", "null", "none")
# YAML refuses the tabs and no-break spaces that editors and web pages put in these places.
_SPACING = re.compile(rb"(?m)(?:^|(?<=:))(?:[ \t]|\xc2\xa0)+")


def read_settings(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: a config file may hold at most {MAX_BYTES // 2**10} KiB")
    content = _SPACING.sub(lambda gap: b" " * len(gap[0].decode().expandtabs()), content)
    try:
        _refuse_deep_or_aliased(content)
        documents = [_value(node) for node in yaml.compose_all(content, yaml.BaseLoader)]
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = (
            _HINT if isinstance(error, yaml.scanner.ScannerError | yaml.parser.ParserError) else ""
        )
        raise InputError(f"{path}: {line}{error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: is not UTF-8 text ({str(error).splitlines()[0]})") from None
    settings, *more = [document for document in documents if document is not None] or [{}]
    if more or not isinstance(settings, dict):
        raise InputError(f"{path}: expected one list of settings{_HINT}")
    return settings


def _refuse_deep_or_aliased(content: bytes) -> None:
    depth = 0
    for event in yaml.parse(content, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise _problem(f"nested more than {MAX_DEPTH} levels deep", event.start_mark)
        if isinstance(event, yaml.AliasEvent):
            raise _problem("put quotes around a value that starts with *", event.start_mark)


def _value(node: yaml.Node) -> Any:
    if isinstance(node, yaml.ScalarNode):
        return None if not node.style and node.value.lower() in NOTHING else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_value(item) for item in node.value]
    values = {}
    for key_node, value_node in node.value:
        key = str(_value(key_node)).strip().lower().replace("-", "_").replace(" ", "_")
        if key in values:
            raise _problem(f"{key} is set twice", key_node.start_mark)
        values[key] = _value(value_node)
    return {key: value for key, value in values.items() if value is not None}


def _problem(text: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=mark)
