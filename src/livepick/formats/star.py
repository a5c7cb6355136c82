"""STAR files as RELION, Xmipp and crYOLO write them: one table per block, one row per line."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from livepick.errors import InputError
from livepick.formats.text import read_lines

Block = dict[str, list[str]]

_WORD = re.compile(r"""(["'])(.*?)(?<!\a)\1(?=\s|$)|(#.*)|(\S+)""")
_NEEDS_QUOTES = re.compile(r"""^(["'#_;]|data_|loop_|$)|\s""", re.IGNORECASE)
_QUOTE_GUARD = "\a"  # RELION puts it before a quote that would otherwise end the value


def read_star(path: Path) -> dict[str, Block]:
    """Blocks by name (without `data_`), each with its columns by label (with the `_`).

    A `_label value` pair outside a loop reads as a column of one row.
    """
    return parse_star(read_lines(path), path)


def parse_star(lines: Iterable[str], path: Path) -> dict[str, Block]:
    blocks: dict[str, Block] = {}
    block: Block | None = None
    loop: list[list[str]] | None = None
    for number, line in enumerate(lines, start=1):
        start = line.lstrip()[:5].lower()
        words = _split(line) if blocks or start == "data_" else []
        if not words:
            continue
        if start == "data_" and len(words) == 1:
            if blocks.get(name := words[0][5:]):
                raise InputError(f"{path}: line {number} starts a second block {words[0]}")
            block = blocks[name] = {}
            loop = None
        elif block is None:
            continue
        elif start == "loop_" and len(words) == 1:
            loop = []
        elif start[0] == "_":
            if words[0] in block:
                raise InputError(f"{path}: line {number} repeats the label {words[0]}")
            if loop is None or (loop and loop[0]):
                block[words[0]], loop = words[1:2] or [""], None
            else:
                loop.append(block.setdefault(words[0], []))
        elif loop is not None and len(words) == len(loop):
            for column, word in zip(loop, words, strict=True):
                column.append(word)
        else:
            raise InputError(
                f"{path}: line {number} has {len(words)} values for {len(loop or ())} columns"
            )
    if not blocks:
        raise InputError(f"{path}: is not a STAR file, as no line starts a data_ block")
    return blocks


def _split(line: str) -> list[str]:
    if '"' not in line and "'" not in line and "#" not in line:
        return line.split()
    return [
        bare or quoted.replace(_QUOTE_GUARD, "")
        for _, quoted, comment, bare in _WORD.findall(line)
        if not comment
    ]


def format_header(block: str, columns: Sequence[str]) -> str:
    labels = (f"_{name.removeprefix('_')} #{n}\n" for n, name in enumerate(columns, start=1))
    return f"\n# version 30001\n\ndata_{block}\n\nloop_\n{''.join(labels)}"


def format_loop(block: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """One block, `block` being its name without `data_`. Blocks can be joined as they are."""
    lines = (" ".join(map(_format_value, row)) + "\n" for row in rows)
    return f"{format_header(block, columns)}{''.join(lines)}\n"


def _format_value(value: object) -> str:
    text = f"{value:.6f}" if isinstance(value, float) else str(value)
    if not _NEEDS_QUOTES.search(text):
        return text
    if "\n" in text or "\r" in text:
        raise InputError(f"{text!r}: a STAR file cannot hold a name with a line break")
    if re.search(r'"\s', text) and not re.search(r"'\s", text):
        return f"'{text}'"  # RELION 3.1 cannot read back its own guard
    return '"' + re.sub(r'"(?=\s|$)', f'{_QUOTE_GUARD}"', text) + '"'
