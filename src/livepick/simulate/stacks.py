"""Fluorescence stacks with known nuclei."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from livepick.arrays import Array
from livepick.config.nuclei import Stain

PLACING_TRIES = 60


@dataclass(frozen=True)
class Specimen:
    shape: tuple[int, int, int] = (24, 160, 160)
    voxel_size_um: tuple[float, float, float] = (1.0, 0.25, 0.25)
    diameter_um: float = 8
    count: int = 12  # fewer if they do not fit
    stain: Stain = "filled"
    size_spread: float = 0.1  # standard deviation of the log diameter
    elongation: float = 0.12  # that of each log axis
    flattening: float = 1  # height over width
    spacing: float = 1.05  # least distance of two centres over their radii; below 1 they press
    margin: float = 1  # least distance of a centre from the border, in radii
    brightness_spread: float = 0.2  # standard deviation of the log brightness
    texture: float = 0.15  # that of the chromatin
    nucleolus: float = 0  # radius of a dark body within, in radii
    unstained: float = 0  # share of every nucleus, as a wedge about the z axis
    debris: int = 0  # bright specks of half a nucleus's width, which are not nuclei
    depth_loss: float = 0  # share of the light lost by the last slice
    blur_um: tuple[float, float, float] = (0.7, 0.25, 0.25)
    photons: float = 30  # per voxel of full stain
    haze: float = 0.1  # background, relative to full stain
    camera_offset: float = 100


@dataclass(frozen=True)
class SimulatedStack:
    channels: Array  # (2, z, y, x) uint16: the stain, and a signal that fills each nucleus
    labels: Array  # (z, y, x)
    signals: Array  # (n,) photons per voxel in the second channel; label 1 comes first


def simulate_stack(
    specimen: Specimen, rng: np.random.Generator, signals: Array | None = None
) -> SimulatedStack:
    voxel = np.array(specimen.voxel_size_um)
    bodies = _place(specimen, rng)
    count = len(bodies) - min(specimen.debris, len(bodies))
    signals = rng.uniform(20, 200, count) if signals is None else np.resize(signals, count)
    labels = np.zeros(specimen.shape, np.uint16)
    nearest = np.full(specimen.shape, np.inf, np.float32)
    stain = np.zeros(specimen.shape, np.float32)
    for number, (centre, shape) in enumerate(bodies, 1):
        is_debris = number > count
        shape = shape * (0.5 if is_debris else 1)
        reach = 1.3 * np.linalg.norm(shape, axis=1)
        first = np.maximum((centre - reach) / voxel, 0).astype(int)
        last = np.minimum((centre + reach) / voxel + 1, specimen.shape).astype(int)
        box = tuple(map(slice, first, last))
        offsets = (np.moveaxis(np.mgrid[box], 0, -1) + 0.5) * voxel - centre
        inner = offsets @ np.linalg.inv(shape).T
        radius = np.linalg.norm(inner, axis=-1)
        mine = radius < nearest[box]
        nearest[box][mine] = radius[mine]
        labels[box][mine & (radius <= 1)] = 0 if is_debris else number
        stain[box][mine] = _stain(specimen, inner, offsets, rng)[mine] * (2 if is_debris else 1)

    grain = ndimage.gaussian_filter(
        rng.standard_normal(specimen.shape, np.float32), 0.05 * specimen.diameter_um / voxel
    )
    stain *= specimen.photons * np.exp(specimen.texture * grain / grain.std())
    signal = np.concatenate([[0], signals]).astype(np.float32)[labels]
    channels = np.stack([_expose(light, specimen, rng) for light in (stain, signal)])
    return SimulatedStack(channels, labels, signals)


def _place(specimen: Specimen, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """Centres and shape matrices in µm, by random sequential packing."""
    extent = np.array(specimen.voxel_size_um) * specimen.shape
    wanted = specimen.count + specimen.debris
    centres, shapes = np.empty((0, 3)), np.empty((0, 3, 3))
    for _ in range(wanted):
        stretch = rng.normal(0, specimen.elongation, 3)
        axes = np.exp(rng.normal(0, specimen.size_spread) + stretch - stretch.mean())
        shape = Rotation.from_quat(rng.normal(size=4)).as_matrix() * axes * specimen.diameter_um / 2
        shape *= specimen.flattening ** np.array([[2 / 3], [-1 / 3], [-1 / 3]])
        margin = np.minimum(specimen.margin * np.linalg.norm(shape, axis=1), extent / 2)
        for centre in rng.uniform(margin, extent - margin, (PLACING_TRIES, 3)):
            apart = (centres - centre)[:, None]
            widths = np.linalg.norm(apart @ shapes, axis=2) + np.linalg.norm(apart @ shape, axis=2)
            if ((apart**2).sum(2) >= specimen.spacing * widths).all():
                centres, shapes = np.vstack([centres, centre]), np.vstack([shapes, shape[None]])
                break
    return list(zip(centres, shapes, strict=True))


def _stain(specimen: Specimen, inner: Array, offsets: Array, rng: np.random.Generator) -> Array:
    radius = np.linalg.norm(inner, axis=-1)
    if specimen.stain == "rim":
        stain = np.exp(-0.5 * ((radius - 1) / 0.08) ** 2)
    else:
        hole = np.linalg.norm(inner - rng.uniform(-0.25, 0.25, 3), axis=-1) < specimen.nucleolus
        stain = (radius <= 1) * np.where(hole, 0.2, 1)
    turn = (np.arctan2(offsets[..., 1], offsets[..., 2]) / (2 * np.pi) + rng.random()) % 1
    brightness = rng.lognormal(0, specimen.brightness_spread)
    return np.asarray(stain * (turn >= specimen.unstained) * brightness)


def _expose(light: Array, specimen: Specimen, rng: np.random.Generator) -> Array:
    light = ndimage.gaussian_filter(light, np.divide(specimen.blur_um, specimen.voxel_size_um))
    light += specimen.haze * specimen.photons
    light *= np.geomspace(1, 1 - specimen.depth_loss, len(light))[:, None, None]
    counts = rng.poisson(light) + rng.normal(specimen.camera_offset, 1.5, light.shape)
    return np.asarray(np.clip(counts.round(), 0, 65535).astype(np.uint16))
