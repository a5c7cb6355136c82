"""Speed and memory of nucleus fitting on one core, beside scikit-image's Hessian eigenvalues.

    python benchmarks/nuclei.py

Stacks are simulated, with two 16-bit channels. Memory is given in multiples of one channel as
float32. "Whole" runs from opening the file to the last output; the command adds its start-up.
"""

import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
import tifffile
from common import LIVEPICK, median_seconds, on_one_core
from skimage.feature import hessian_matrix, hessian_matrix_eigvals
from support.stacks import f1, overlaps, save_stack
from threadpoolctl import threadpool_limits

from livepick.config.nuclei import NucleiSettings
from livepick.formats.layout import Layout
from livepick.jobs.stack import fit_stack
from livepick.nuclei.learning import NucleiModel
from livepick.nuclei.seeds import SCALES
from livepick.nuclei.segmentation import choose, outline, survey_stack
from livepick.simulate.stacks import Specimen, simulate_stack

SPECIMEN = Specimen(shape=(60, 512, 512), voxel_size_um=(0.5, 0.25, 0.25), count=80)
TENFOLD = replace(SPECIMEN, shape=(60, 1620, 1620), count=1000)
SETTINGS = NucleiSettings(diameter_um=SPECIMEN.diameter_um, channel=0)
VOXEL = np.divide(SPECIMEN.voxel_size_um, SPECIMEN.diameter_um)


def measured_fit(source: Path) -> tuple[float, int, int]:
    """Seconds, and this process's bytes before the fit and at its peak."""
    idle, start = psutil.Process().memory_info().rss, time.perf_counter()
    fit_stack(source, source.name, Layout(source.parent), SETTINGS)
    status = Path("/proc/self/status").read_text()
    return time.perf_counter() - start, idle, 1024 * int(status.split("VmHWM:")[1].split()[0])


def whole(specimen: Specimen, source: Path) -> float:
    stack = simulate_stack(specimen, np.random.default_rng(0))
    save_stack(source, stack.channels, voxel_size_um=specimen.voxel_size_um)
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        seconds, idle, peak = fresh.submit(measured_fit, source).result()
    labels = tifffile.imread(Layout(source.parent).stack_outputs(source.name).labels)
    size = 4 * labels.size
    print(
        f"{'×'.join(map(str, specimen.shape))}, {len(stack.signals)} nuclei: "
        f"{seconds:.1f} s whole; F1 at IoU 0.7 {f1([overlaps(labels, stack.labels)], 0.7):.3f}; "
        f"peak {peak / 1e6:.0f} MB, {peak / size:.1f}× the stack "
        f"({(peak - idle) / size:.1f}× without the interpreter and libraries)",
        flush=True,
    )
    return seconds


def per_nucleus(stain: np.ndarray) -> None:
    found = survey_stack(stain, VOXEL, SETTINGS)
    bodies = choose(found, NucleiModel(SPECIMEN.diameter_um), [], VOXEL).standing
    slices = np.median([len(outline(found, body, VOXEL, SETTINGS).heights) for body in bodies])
    seconds = median_seconds(lambda: [outline(found, body, VOXEL, SETTINGS) for body in bodies])
    print(f"Outline points and fit: {1000 * seconds / len(bodies):.1f} ms for {slices:.0f} slices")


def hessian_eigenvalues(stain: np.ndarray) -> None:
    """By finite differences, the faster of scikit-image's two ways."""
    for scale in SCALES:
        hessian_matrix_eigvals(hessian_matrix(stain, scale / VOXEL, use_gaussian_derivatives=False))


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "stack.tif")
        ours = whole(SPECIMEN, source)
        options = "--diameter-um", SPECIMEN.diameter_um, "--channel", 0, "--workers", 1
        command = on_one_core(*LIVEPICK, "nuclei", source, "--out", Path(scratch, "out"), *options)
        stain = tifffile.imread(source)[0].astype(np.float32)
        per_nucleus(stain)
        theirs = median_seconds(lambda: hessian_eigenvalues(stain), runs=1)
        print(
            f"scikit-image's eigenvalues at three scales: {theirs:.1f} s, {theirs / ours:.1f}× the "
            f"whole fit and {theirs / command:.1f}× the command ({command:.1f} s)",
            flush=True,
        )
        whole(TENFOLD, source)
