"""Random molecules of every build, and their projections."""

import numpy as np
from scipy.spatial.transform import Rotation

from livepick.simulate.micrographs import Molecule

VIEWS = 12
SPRITE_DIAMETER = 40


def random_views(rng: np.random.Generator) -> np.ndarray:
    """(VIEWS, side, side) projections of one new molecule, SPRITE_DIAMETER pixels across."""
    offsets = np.arange(-28.0, 29.0)
    if rng.random() < 0.05:
        return np.repeat(_drawn_shape(rng, np.hypot(offsets[:, None], offsets))[None], VIEWS, 0)
    build = rng.choice([_lobes, _oligomer, _ball, _shell, _barrel], p=[0.4, 0.2, 0.08, 0.2, 0.12])
    beads = build(rng, int(rng.choice([200, 500, 1200])))
    beads -= beads.mean(axis=0)
    beads /= 2 * np.quantile(np.linalg.norm(beads, axis=1), 0.97)
    molecule = Molecule(beads, np.ones(len(beads)), rng.uniform(0.02, 0.045))
    rotations = Rotation.random(VIEWS, rng)
    if rng.random() < 0.25:  # preferred orientation
        spins = Rotation.from_rotvec(rng.uniform(0, 2 * np.pi, (VIEWS, 1)) * (0, 0, 1))
        rotations = spins * (rotations[0] if rng.random() < 0.6 else Rotation.identity())
    return np.array(
        [molecule.project(r, SPRITE_DIAMETER, offsets, offsets) for r in rotations.as_matrix()]
    )


def _drawn_shape(rng: np.random.Generator, distance: np.ndarray) -> np.ndarray:
    """A plain disc, blob or ring, like a gold bead or a vesicle."""
    r = 2 * distance / SPRITE_DIAMETER
    shapes = (
        np.clip((1 - r) * 12 + 0.5, 0, 1),
        np.exp(-2.2 * r**2),
        np.exp(-(((r - 0.85) / 0.17) ** 2)),
    )
    return shapes[rng.integers(3)].astype(np.float32)


def _directions(rng: np.random.Generator, count: int) -> np.ndarray:
    vectors = rng.normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _ball(rng: np.random.Generator, count: int) -> np.ndarray:
    axes = rng.uniform(0.5, 1, 3) if rng.random() < 0.7 else 1
    return _directions(rng, count) * rng.random((count, 1)) ** (1 / 3) * axes


def _lobes(rng: np.random.Generator, count: int) -> np.ndarray:
    lobes = rng.integers(2, 12)
    centres = _ball(rng, lobes) * (1, rng.uniform(0.3, 1), rng.uniform(0.3, 1))
    radii = rng.uniform(0.6, 1.2, lobes) * rng.uniform(0.35, 0.8)
    lobe = rng.choice(lobes, count, p=radii**3 / np.sum(radii**3))
    return centres[lobe] + _ball(rng, count) * radii[lobe, None]


def _oligomer(rng: np.random.Generator, count: int) -> np.ndarray:
    order = rng.integers(2, 9)
    beads = _lobes(rng, count) + np.array([rng.uniform(0.4, 1.8), 0, rng.uniform(0, 1)])
    if rng.random() < 0.6:  # dihedral
        beads[::2] *= (1, -1, -1)
    turns = rng.integers(order, size=(count, 1)) * 2 * np.pi / order
    return Rotation.from_rotvec(turns * (0, 0, 1)).apply(beads)


def _shell(rng: np.random.Generator, count: int) -> np.ndarray:
    beads = _directions(rng, count) * rng.uniform(rng.uniform(0.6, 1), 1, (count, 1))
    if rng.random() < 0.25:  # with cargo
        beads[: int(count * rng.uniform(0.05, 0.4))] *= rng.uniform(0.3, 0.7)
    return beads * (rng.uniform(0.7, 1, 3) if rng.random() < 0.25 else 1)


def _barrel(rng: np.random.Generator, count: int) -> np.ndarray:
    angle, radius = rng.uniform(0, 2 * np.pi, count), rng.uniform(rng.uniform(0.3, 0.9), 1, count)
    tiers = rng.integers(1, 8)
    height = (rng.integers(tiers, size=count) + rng.uniform(0, 0.8, count)) / tiers
    return np.c_[radius * np.cos(angle), radius * np.sin(angle), height * rng.uniform(0.5, 3.5)]
