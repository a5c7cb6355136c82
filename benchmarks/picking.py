"""From file to STAR on one core with a trained model, beside RELION's LoG picker.

    python benchmarks/picking.py [--method cascade]

The time per further micrograph is that of many files less that of one, over the further files.
"""

import argparse
import shutil
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from common import LIVEPICK, deliver, median_seconds, on_one_core

from livepick.formats.coordinates import write_coordinates
from livepick.simulate.micrographs import simulate_micrograph

CASES = {
    "harmonic": [((4096, 4096), 200), ((4092, 5760), 200), ((4096, 4096), 60)],
    "cascade": [((2048, 2048), 256), ((4096, 4096), 200)],
}
DISTINCT, OUR_FILES, THEIR_FILES, RUNS = 3, 31, 4, 3


def simulate(folder: Path, shape: tuple[int, int], diameter: int) -> None:
    for number in range(OUR_FILES):
        if number >= DISTINCT:
            shutil.copy(folder / f"{number % DISTINCT}.mrc", folder / f"{number}.mrc")
            continue
        pixels, centres = simulate_micrograph(np.random.default_rng(number), shape, diameter)
        deliver(folder, f"{number}.mrc", pixels)
        labels, scores = folder / f"coords/{number}.star", np.ones(len(centres))
        write_coordinates(
            labels, centres, scores, format="star", micrograph="", diameter_px=diameter
        )


def names(count: int) -> list[str]:
    return [f"{number}.mrc" for number in range(count)]


def ours(folder: Path, count: int, *options: object) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = "pick", *names(count), "--out", out, "--workers", 1, *options
        return on_one_core(*LIVEPICK, *command, cwd=folder)


def relion(folder: Path, diameter: int, count: int) -> float:
    options = (
        f"--i [0-{count - 1}].mrc --odir LoG/ --angpix 1 --LoG --shrink 0 --lowpass 20 "
        f"--LoG_diam_min {0.9 * diameter} --LoG_diam_max {1.1 * diameter}"
    )
    shutil.rmtree(folder / "LoG", ignore_errors=True)
    return on_one_core("relion_autopick", *options.split(), cwd=folder)


def first_and_further(run: Callable[[int], float], count: int) -> tuple[float, float]:
    first, many = (statistics.median(run(n) for _ in range(RUNS)) for n in (1, count))
    return first, (many - first) / (count - 1)


def read_all(folder: Path) -> None:
    for name in names(DISTINCT):
        np.fromfile(folder / name, np.uint8)


def compare(folder: Path, method: str, shape: tuple[int, int], diameter: int) -> None:
    simulate(folder, shape, diameter)
    size = "--diameter-px", diameter
    train = "train", *names(DISTINCT), "--coords", "coords", "--out", "model", "--method", method
    training = statistics.median(
        on_one_core(*LIVEPICK, *train, *size, cwd=folder) for _ in range(RUNS)
    )
    first, further = first_and_further(lambda n: ours(folder, n, "--model", "model"), OUR_FILES)
    untaught = first_and_further(lambda n: ours(folder, n, *size), OUR_FILES)[1]
    their_first, their_further = first_and_further(partial(relion, folder, diameter), THEIR_FILES)
    reading = median_seconds(partial(read_all, folder)) / DISTINCT
    print(
        f"{shape[1]}×{shape[0]}, {diameter} px: {1000 * further:.0f} ms per further file, "
        f"RELION {1000 * their_further:.0f} ms: {their_further / further:.1f}×\n"
        f"  untaught {1000 * untaught:.0f} ms; reading alone {1000 * reading:.0f} ms; "
        f"first file {first:.2f} s, RELION {their_first:.2f} s; training on three {training:.2f} s",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", choices=CASES, default="harmonic")
    chosen = parser.parse_args().method
    for case in CASES[chosen]:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(scratch), chosen, *case)
