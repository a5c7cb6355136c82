"""What `pick` and `nuclei` share: the run, its progress bar and its summary."""

import asyncio
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
from tqdm import tqdm

from livepick.config.settings import Config
from livepick.errors import LivepickError
from livepick.formats.folders import METADATA, NameRules
from livepick.protocol.base import Kind
from livepick.service.executors import make_executor
from livepick.service.inputs import Item, find_inputs

inputs_argument = click.argument(
    "inputs", metavar="FILE_OR_DIR...", nargs=-1, required=True, type=click.Path(path_type=Path)
)


def run_batch(inputs: Sequence[Path], config: Config, kind: Kind) -> None:
    items = asyncio.run(_run(inputs, config, kind))
    done = [item.count for item in items if item.count is not None]
    failed = sum(bool(item.failure) for item in items)
    for reason, files in Counter(item.skipped for item in items if item.skipped).most_common():
        if reason != METADATA:
            click.echo(f"Skipped {files}: {reason}", err=True)
    if not done and not failed:
        raise LivepickError("found no file to work on")
    click.echo(f"{sum(done)} {kind} in {len(done)} of {len(done) + failed} files; see {config.out}")
    if failed:
        sys.exit(1)


async def _run(inputs: Sequence[Path], config: Config, kind: Kind) -> list[Item]:
    only_files = not any(path.is_dir() for path in inputs)
    executor = make_executor(config, [kind], len(inputs) if only_files else None)
    try:
        from livepick.service.batch import Batch  # loads while the workers start

        batch, items = Batch(config, kind), find_inputs(inputs, NameRules(config, [kind]))
        with tqdm(total=sum(not item.skipped for item in items), unit="file", disable=None) as bar:

            def report(item: Item) -> None:
                bar.update()
                if item.failure:
                    bar.write(f"Failed: {item.failure}", sys.stderr)
                for remark in item.remarks:
                    bar.write(f"{item.source}: {remark}", sys.stderr)

            for item in items:
                if item.failure:
                    report(item)
            await batch.run(items, executor, report)
        return items
    finally:
        await executor.close()
