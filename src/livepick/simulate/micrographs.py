"""Simulated micrographs: particles in random orientations, ice, carbon, a CTF and noise."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import fft

from livepick.arrays import Array
from livepick.picking.spacing import suppress

Form: TypeAlias = Literal["globular", "shell", "rod"]

_DIAMETER_A = 220.0  # sets the pixel size that the CTF sees
_WAVELENGTH_A = 0.0197  # 300 kV
_AMPLITUDE_CONTRAST = 0.12
_PHASE = 0.11  # mean phase shift across a particle at contrast 1


@dataclass(frozen=True)
class Molecule:
    """A density made of Gaussian beads. Lengths are in particle diameters."""

    beads: Array  # (n, 3), about the centre
    masses: Array  # (n,)
    bead_width: float

    def project(self, rotation: Array, diameter_px: float, xs: Array, ys: Array) -> Array:
        """Its shadow at pixel offsets `xs`, `ys` from the centre; the mean over its disc is 1."""
        x, y = rotation[:2] @ self.beads.T * diameter_px
        width = max(self.bead_width * diameter_px, 0.6)
        across = np.exp(-0.5 * np.minimum(((xs[:, None] - x) / width) ** 2, 60), dtype=np.float32)
        down = np.exp(-0.5 * np.minimum(((ys[:, None] - y) / width) ** 2, 60), dtype=np.float32)
        weights = self.masses / self.masses.sum() * diameter_px**2 / (8 * width**2)
        return np.asarray(down * weights.astype(np.float32) @ across.T)


def build_molecule(form: Form) -> Molecule:
    """The same lumpy, asymmetric molecule on every call, as in one sample."""
    rng = np.random.default_rng(7)
    directions = rng.normal(size=(500, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    if form == "shell":
        beads = 0.45 * directions
    else:
        lobes = {  # x, y, z, radius
            "globular": [
                (-0.14, -0.06, 0.0, 0.3),
                (-0.1, 0.02, -0.12, 0.28),
                (0.24, 0.12, 0.04, 0.23),
                (-0.04, 0.24, 0.2, 0.19),
                (0.14, -0.26, 0.14, 0.17),
            ],
            "rod": [
                (-0.33, 0, 0, 0.19),
                (-0.1, 0.04, 0, 0.19),
                (0.12, 0, 0.03, 0.16),
                (0.36, -0.05, 0, 0.15),
            ],
        }[form]
        lobe = np.array(lobes)[np.arange(len(directions)) % len(lobes)]
        beads = lobe[:, :3] + directions * lobe[:, 3:] * rng.random((len(lobe), 1)) ** (1 / 3)
    return Molecule(beads - beads.mean(axis=0), np.ones(len(beads)), 0.04)


def simulate_micrograph(
    rng: np.random.Generator,
    shape: tuple[int, int] = (1024, 1024),
    diameter_px: float = 48,
    *,
    form: Form | Molecule = "globular",
    count: int | None = None,
    contrast: float = 1.0,
    bright: bool = False,
    ice: bool = True,
    carbon: bool = True,
    ctf: bool = True,
    noise: float = 1.0,
    impurity: float = 0.0,
) -> tuple[Array, Array]:
    """Float32 pixels with a mean near 1, and the particles' centres as (n, 2) x, y.

    `count` particles are tried for (default: one per five square diameters); fewer are placed
    if they do not fit. `bright` imitates negative stain. Noise is scaled so that particles
    are equally visible at any diameter; `noise=0` gives the expected electrons per unit dose.
    The share `impurity` of the places holds a hollow shell instead, which is not returned.
    """
    molecule = build_molecule(form) if isinstance(form, str) else form
    junk = np.zeros(shape, np.float32)
    if carbon:
        _add_carbon(rng, junk, diameter_px)
    for _ in range(1 + rng.poisson(junk.size / diameter_px**2 / 250) if ice else 0):
        _add_ice(rng, junk, diameter_px)
    if count is None:
        count = round(junk.size / diameter_px**2 / 5)
    centres = _scatter(rng, junk, diameter_px, count)
    phase = junk * np.float32(_PHASE)
    pure, shell = round(len(centres) * (1 - impurity)), build_molecule("shell")
    for number, centre in enumerate(centres):
        window, xs, ys = _window(shape, centre, 0.7 * diameter_px)
        rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0] * rng.choice((-1, 1), 3)
        rotation[2] = np.cross(rotation[0], rotation[1])
        strength = _PHASE * contrast * (-1 if bright else 1) * rng.uniform(0.85, 1.15)
        placed = molecule if number < pure else shell
        phase[window] += strength * placed.project(rotation, diameter_px, xs, ys)
    grain = np.float32(noise * diameter_px / 48)
    if noise:  # the ice's own structure, which carries the Thon rings
        phase += 0.11 * grain * rng.standard_normal(shape, np.float32)
    image = 1 - (_apply_ctf(rng, phase, diameter_px) if ctf else 0.5 * phase)
    y, x = (np.linspace(-1, 1, length, dtype=np.float32) for length in shape)
    slope_y, slope_x = rng.normal(0, 0.012, 2).astype(np.float32)
    image *= 1 + slope_y * y[:, None] + slope_x * x
    image = np.maximum(image, np.float32(0.02))
    if noise:
        image += 0.11 * grain * rng.standard_normal(shape, np.float32)
    return image, centres[:pure]


def _window(
    shape: tuple[int, ...], centre: Array, reach: float
) -> tuple[tuple[slice, slice], Array, Array]:
    """The part of an image around `centre`, and its pixels' x and y offsets from there."""
    x0, y0 = np.maximum(np.floor(centre - reach), 0).astype(int)
    x1, y1 = np.minimum(np.ceil(centre + reach) + 1, shape[::-1]).astype(int)
    window = slice(y0, y1), slice(x0, x1)
    return window, np.arange(x0, x1) - centre[0], np.arange(y0, y1) - centre[1]


def _scatter(rng: np.random.Generator, junk: Array, diameter_px: float, count: int) -> Array:
    """Centres that neither overlap nor lie on junk or the border."""
    size, margin = np.array(junk.shape[::-1]) - 1, 0.55 * diameter_px
    if (size < 2 * margin).any():
        return np.empty((0, 2))
    tries = min(20 * count, int(8 * junk.size / diameter_px**2) + 20)
    xy = rng.uniform(margin, size - margin, (tries, 2))
    for offset in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)):
        x, y = np.rint(xy + np.multiply(offset, diameter_px / 2)).astype(int).T
        xy = xy[junk[y, x] < 0.1]
    return np.asarray(xy[suppress(xy, np.zeros(len(xy)), 0.95 * diameter_px)[:count]])


def _add_carbon(rng: np.random.Generator, junk: Array, diameter_px: float) -> None:
    """The ragged rim of the hole crosses one corner."""
    rows, columns = junk.shape
    radius = 1.3 * max(rows, columns)
    angle = rng.uniform(0.3, 1.27) + rng.integers(4) * np.pi / 2
    outward = np.array([np.cos(angle), np.sin(angle)])
    corner = (outward > 0) * np.array([columns, rows])
    centre = corner - outward * (radius + rng.uniform(0.12, 0.22) * min(rows, columns))
    x = (np.arange(columns) - centre[0]).astype(np.float32)
    y = (np.arange(rows) - centre[1]).astype(np.float32)[:, None]
    depth = (np.sqrt(x**2 + y**2) - np.float32(radius)) / np.float32(diameter_px)
    film = depth > -0.5
    along = (
        np.broadcast_to(x * outward[1], junk.shape)[film]
        - np.broadcast_to(y * outward[0], junk.shape)[film]
    )
    knots = np.arange(-radius, radius, diameter_px / 2)
    inside = depth[film] + np.interp(along, knots, rng.normal(0, 0.07, len(knots)))
    cover = np.clip(inside * 8, 0, 1)
    texture = rng.normal(0, 0.9 * diameter_px / 48, len(cover))
    junk[film] += cover * (3.0 + 2.0 * np.exp(-(inside**2) * 4) + texture)


def _add_ice(rng: np.random.Generator, junk: Array, diameter_px: float) -> None:
    """A clump of dense, round crystals."""
    centre = rng.uniform((0, 0), junk.shape[::-1])
    for _ in range(rng.integers(1, 5)):
        radius = diameter_px * rng.uniform(0.35, 0.95)
        window, xs, ys = _window(junk.shape, centre, radius)
        chord = np.sqrt(np.maximum(radius**2 - xs**2 - ys[:, None] ** 2, 0))
        junk[window] += 6 * chord / diameter_px
        centre = np.clip(centre + rng.normal(0, 0.8 * radius, 2), 0, junk.shape[::-1])


def _apply_ctf(rng: np.random.Generator, phase: Array, diameter_px: float) -> Array:
    """The loss of intensity at a random defocus, mirrored at the borders so that nothing wraps."""
    per_angstrom = diameter_px / _DIAMETER_A
    ky, kx = (np.arange(n, dtype=np.float32) * (per_angstrom / 2 / n) for n in phase.shape)
    k2 = ky[:, None] ** 2 + kx**2
    defocus_a = rng.uniform(15_000, 28_000)
    transfer = np.sin(np.float32(np.pi * _WAVELENGTH_A * defocus_a) * k2 + _AMPLITUDE_CONTRAST)
    transfer *= 1.6 * np.exp(-120 * k2)
    transfer += 0.2 / (1 + 2e4 * k2)  # electrons scattered out of the aperture
    return np.asarray(fft.idctn(fft.dctn(phase) * transfer))
