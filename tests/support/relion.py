"""An asymmetric specimen, and Debian's RELION as the judge of where its particles are."""

import subprocess

import mrcfile
import numpy as np

from livepick.config.handover import HandoverSettings
from livepick.formats.coordinates import write_coordinates
from livepick.formats.relion import HandedOver, RelionProject
from livepick.formats.star import format_loop, read_star
from livepick.simulate.movies import simulate_drift, simulate_frames

SHAPE = (408, 576)
CENTRES = np.array([(30, 34), (540, 50), (60, 350), (535, 372), (200, 120), (410, 250.0)])
BOX = 24


def specimen(shape=SHAPE, seed=0):
    y, x = np.indices(shape)
    spots = sum(np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / 50) for cx, cy in CENTRES)
    grain = np.random.default_rng(seed).normal(0, 0.05, shape)
    return (1 - 0.8 * spots + grain).astype("f4")


def movie_frames():
    rng = np.random.default_rng(0)
    return list(simulate_frames(rng, specimen(), simulate_drift(rng, 6), electrons=30))


def hand_over(out, entries, binning=1):
    """`entries` are (name, micrograph, optics); each is picked at the true centres."""
    for name, _, _ in entries:
        path = out / "picks" / f"{name.rpartition('.')[0]}_autopick.star"
        scores = np.linspace(0.9, 0.5, len(CENTRES))
        write_coordinates(
            path, CENTRES / binning, scores, format="star", micrograph="", diameter_px=20
        )
    RelionProject(out, HandoverSettings()).write([HandedOver(*entry) for entry in entries])


def run(program, project, command):
    name, *arguments = command.split()
    done = subprocess.run([program(name), *arguments], cwd=project, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def motion_correct(program, project, movies, binning=1, options=""):
    optics = {"OpticsGroupName": "one", "OpticsGroup": 1, "MicrographOriginalPixelSize": 1.1}
    optics |= {"Voltage": 300, "SphericalAberration": 2.7, "AmplitudeContrast": 0.1}
    rows = [(movie.relative_to(project), 1) for movie in movies]
    (project / "movies.star").write_text(
        format_loop("optics", [f"rln{key}" for key in optics], [optics.values()])
        + format_loop("movies", ["rlnMicrographMovieName", "rlnOpticsGroup"], rows)
    )
    run(
        program,
        project,
        "relion_run_motioncorr --i movies.star --o MotionCorr/job002/ --use_own --j 1 "
        f"--patch_x 1 --patch_y 1 --bfactor 150 --bin_factor {binning} {options}",
    )
    return project / "MotionCorr/job002/corrected_micrographs.star"


def extract(program, project, star="micrographs.star", coordinates="picks"):
    """Each box's distance from its centre to that of the dark spot in it."""
    run(
        program,
        project,
        f"relion_preprocess --i {star} --coord_dir {coordinates}/ --coord_suffix _autopick.star "
        f"--part_star Extract/particles.star --part_dir Extract/ --extract --extract_size {BOX}",
    )
    distances = []
    for image in read_star(project / "Extract/particles.star")["particles"]["_rlnImageName"]:
        place, stack = image.split("@")
        box = mrcfile.read(project / stack).reshape(-1, BOX, BOX)[int(place) - 1]
        depth = np.median(box) - box
        spot = np.argwhere(depth > depth.max() / 2)
        distances.append(np.hypot(*(spot.mean(axis=0) - BOX / 2)))
    return np.array(distances)
