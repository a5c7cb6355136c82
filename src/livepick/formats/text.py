"""Reading the lines of a STAR file or table, within limits of size."""

from pathlib import Path

from livepick.errors import InputError

MAX_TABLE_BYTES = 256 * 2**20
MAX_TABLE_LINES = 5_000_000
MAX_LINE_CHARACTERS = 10_000


def read_lines(path: Path) -> list[str]:
    if not path.is_file():
        raise InputError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    if (size := path.stat().st_size) > MAX_TABLE_BYTES:
        raise InputError(
            f"{path}: has {size / 2**20:,.0f} MiB, and the limit for a table is "
            f"{MAX_TABLE_BYTES // 2**20} MiB; split it"
        )
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: is not plain text; save it as UTF-8 text or CSV")
    if text.count("\n") > MAX_TABLE_LINES:
        raise InputError(f"{path}: has more than {MAX_TABLE_LINES:,} lines; split it")
    lines = text.split("\n")
    if max(map(len, lines)) > MAX_LINE_CHARACTERS:
        raise InputError(f"{path}: has a line of more than {MAX_LINE_CHARACTERS:,} characters")
    return lines
