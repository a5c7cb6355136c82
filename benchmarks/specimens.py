"""F1 on simulated specimens of kinds that the real sets lack: untaught, and trained on three.

Density maps in ../shared/data/maps are projected too, if they are there.
"""

from collections.abc import Iterator
from pathlib import Path

import mrcfile
import numpy as np

from livepick.picking.harmonic import HarmonicLearner, UntaughtPicker
from livepick.picking.interface import Lesson, Marks, Picker
from livepick.picking.methods import learn
from livepick.picking.reduce import reduce_image
from livepick.picking.scoring import match
from livepick.simulate.micrographs import Molecule, simulate_micrograph

MAPS = Path(__file__).parents[2] / "shared/data/maps"
SHAPE, DIAMETER = (640, 800), 36
NOISE = 2.5  # times the demo's: particles are barely visible
CROWDED = {"count": 400}
SPECIMENS = {
    "globular": {},
    "globular, faint": {"contrast": 0.55},
    "globular, crowded": CROWDED,
    "globular, sparse": {"count": 8},
    "globular, bright": {"bright": True},
    "globular, bright and crowded": {"bright": True} | CROWDED,
    "globular, no CTF": {"ctf": False},
    "rod": {"form": "rod"},
    "shell": {"form": "shell"},
    "shell, crowded": {"form": "shell"} | CROWDED,
    "shell, faint": {"form": "shell", "contrast": 0.7},
    "shell, bright": {"form": "shell", "bright": True},
}


def molecule_of(path: Path) -> Molecule:
    """Beads drawn from the map's dense voxels."""
    density = mrcfile.read(path).astype(float)
    dense = np.argwhere(density > density.mean() + 2 * density.std())
    beads = np.random.default_rng(0).permutation(dense)[:1500] - dense.mean(axis=0)
    beads /= 2.1 * np.quantile(np.linalg.norm(beads, axis=1), 0.98)
    return Molecule(beads, np.ones(len(beads)), 0.03)


def specimens() -> Iterator[tuple[str, list[Lesson]]]:
    options = dict(SPECIMENS)
    for path in sorted([*MAPS.glob("*.map.gz"), *MAPS.glob("*.mrc")]):
        name, form = path.name.split(".")[0], {"form": molecule_of(path)}
        options |= {name: form, f"{name}, crowded": form | CROWDED}
    for name, keywords in options.items():
        rng, lessons = np.random.default_rng(1), []
        for index in range(7):
            pixels, centres = simulate_micrograph(rng, SHAPE, DIAMETER, noise=NOISE, **keywords)
            image = reduce_image(pixels, DIAMETER, HarmonicLearner.pixels_per_particle)
            marks = Marks(centres, reviewed=np.array([[0, 0, *SHAPE[::-1]]]))
            lessons.append(Lesson(f"{name}/{index}", image, DIAMETER, marks))
        yield name, lessons


def f1(picker: Picker, lessons: list[Lesson], reach: float = 0.25) -> float:
    """A pick is right within `reach` diameters of a particle."""
    hits = total = 0
    for lesson in lessons:
        found = picker.pick(lesson.image, lesson.diameter_px)
        picks = found.xy[found.scores >= picker.threshold]
        hits += match(picks, lesson.marks.particles, reach * lesson.diameter_px)[0].sum()
        total += len(picks) + len(lesson.marks.particles)
    return 2 * hits / total


if __name__ == "__main__":
    print(f"{'F1 within a quarter diameter':42}untaught  trained")
    for name, lessons in specimens():
        trained = learn(HarmonicLearner(), lessons[:3], 0).picker
        print(f"{name:42}{f1(UntaughtPicker(), lessons[3:]):8.2f}{f1(trained, lessons[3:]):9.2f}")
