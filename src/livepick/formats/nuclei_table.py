"""The CSV tables of nuclei: one for each stack, and one for all."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from livepick.formats.atomic import replacing
from livepick.formats.layout import Layout

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
Row = Mapping[str, str | float]


def cell(value: str | float) -> str:
    """Text stays text in a spreadsheet, and an unknown number stays empty."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip(" ").startswith(FORMULA_STARTS) else value
    if isinstance(value, int):
        return str(value)
    return f"{value:.7g}" if value == value else ""


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([cell(row.get(column, "")) for column in columns] for row in rows)


def write_combined_table(out: Path, names: Sequence[str]) -> None:
    """OUT/nuclei.csv. Stacks may differ in their channels; a table that is gone is left out."""
    headers = {}
    for path in (Layout(out).stack_outputs(name).table for name in names):
        if path.exists():
            with path.open(encoding="utf-8", newline="") as file:
                headers[path] = next(csv.reader(file), [])
    columns = list(dict.fromkeys(column for header in headers.values() for column in header))
    with (
        replacing(out / "nuclei.csv", durable=False) as partial,
        partial.open("w", encoding="utf-8", newline="") as combined,
    ):
        writer = csv.DictWriter(combined, columns, extrasaction="ignore")
        writer.writeheader()
        for path in headers:
            with path.open(encoding="utf-8", newline="") as file:
                header = next(csv.reader(file), [])
                if header == columns:
                    combined.write(file.read())
                else:
                    writer.writerows(csv.DictReader(file, header))
