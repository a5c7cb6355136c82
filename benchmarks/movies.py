"""From a movie file to picks on one core, beside RELION's whole-frame alignment of the same file.

    python benchmarks/movies.py [lzw] [eer] [k3] [--keep FOLDER]

Times are CPU seconds of the whole command, start-up included. RELION runs on `lzw` only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import tifffile

from livepick.arrays import Array
from livepick.config.exposures import ExposureSettings
from livepick.formats.mrc import write_mrc
from livepick.formats.star import read_star
from livepick.jobs.exposure import load_exposure
from livepick.simulate.eer import encode_readout, write_eer
from livepick.simulate.micrographs import simulate_micrograph
from livepick.simulate.movies import simulate_drift, simulate_frames, simulate_gain

SIDE, FRAMES, DIAMETER, K3 = 4096, 40, 200, (8184, 11520)
CASES = {
    "lzw": ("lzw.tif", "4096² × 40, LZW"),
    "eer": ("eer.eer", "4096² × 960, EER"),
    "k3": ("k3.tif", "11520×8184 × 40, LZW"),
}
DRIFT = simulate_drift(np.random.default_rng(1), FRAMES, reach_px=12)


def simulate(folder: Path, case: str) -> None:
    """The other cases are made from the frames of `lzw`, which saves minutes."""
    rng = np.random.default_rng(0)
    gain = simulate_gain(rng, (SIDE, SIDE), spread=0.02)
    path = folder / CASES[case][0]
    if case == "lzw":
        specimen, _ = simulate_micrograph(rng, (SIDE, SIDE), DIAMETER, noise=0)
        write_lzw(path, simulate_frames(rng, specimen, DRIFT, gain=gain))
    elif case == "k3":
        gain = enlarge(gain)
        write_lzw(path, map(enlarge, lzw_frames(folder)))
    else:
        readouts = (r for frame in lzw_frames(folder) for r in split(rng, frame))
        write_eer(path, readouts, (SIDE, SIDE), {"numberOfFrames": 24 * FRAMES})
        gain = 1 / gain
    write_mrc(folder / f"{case}-gain.mrc", gain, None)


def write_lzw(path: Path, frames: Iterator[Array]) -> None:
    with tifffile.TiffWriter(path, bigtiff=True) as writer:
        for frame in frames:
            writer.write(frame[::-1], compression="lzw", rowsperstrip=8, metadata=None)


def lzw_frames(folder: Path) -> Iterator[Array]:
    return (tifffile.imread(folder / "lzw.tif", key=index)[::-1] for index in range(FRAMES))


def enlarge(image: Array) -> Array:
    return np.tile(image, (2, 3))[: K3[0], : K3[1]]


def split(rng: np.random.Generator, frame: Array) -> list[bytes]:
    """24 readouts at 0.04 electrons per pixel, of which 8 differ."""
    lots = rng.integers(25, size=frame.shape, dtype=np.uint8)
    return [encode_readout(rng, (lots - np.uint8(3 * n)) < frame) for n in range(8)] * 3


def measure(command: str, folder: Path, *program: str) -> tuple[float, float]:
    """CPU seconds and peak gigabytes."""
    process = subprocess.Popen([*program, *command.split()], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(program)} {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def drift_error(drift: Array) -> float:
    return float(np.sqrt((drift - DRIFT).var(axis=0).sum()))


def our_drift(folder: Path) -> Array:
    settings = ExposureSettings(gain=folder / "lzw-gain.mrc")
    return np.array(load_exposure(folder / "lzw.tif", folder / "sum.mrc", settings)[1].drift)


def compare_with_relion(folder: Path, seconds: float, drift: Array) -> None:
    theirs, gigabytes = measure(
        "--i lzw.tif --o relion/ --use_own --j 1 --angpix 1 --voltage 300 --patch_x 1 --patch_y 1 "
        "--bfactor 150 --gainref lzw-gain.mrc --dose_weighting --dose_per_frame 1",
        folder,
        "relion_run_motioncorr",
    )
    shifts = read_star(folder / "relion/lzw.star")["global_shift"]
    their_drift = -np.array([shifts[f"_rlnMicrographShift{axis}"] for axis in "XY"], float).T
    print(
        f"  RELION: {theirs:.1f} s, {gigabytes:.2f} GB; livepick is {theirs / seconds:.1f}× as fast"
    )
    print(f"  drift error: {drift_error(drift):.3f} px RMS; RELION {drift_error(their_drift):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--keep", type=Path, help="keep the simulated movies here, for a rerun")
    arguments = parser.parse_args()
    # Heavy work runs in a helper, as a command's peak memory starts from this process's.
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as helper:
        folder = (arguments.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        for case in arguments.cases or CASES:
            for needed in ("lzw", case):
                if not (folder / f"{needed}-gain.mrc").exists():
                    helper.submit(simulate, folder, needed).result()
            name, title = CASES[case]
            seconds, gigabytes = measure(
                f"pick {name} --out {scratch}/{case} --gain {case}-gain.mrc --workers 1 "
                f"--diameter-px {DIAMETER} --pixel-size 1 --voltage 300 --dose {FRAMES}",
                folder,
                *(sys.executable, "-m", "livepick"),
            )
            print(f"{title}: {seconds:.1f} s, {gigabytes:.2f} GB", flush=True)
            if case == "lzw":
                compare_with_relion(folder, seconds, helper.submit(our_drift, folder).result())


if __name__ == "__main__":
    main()
