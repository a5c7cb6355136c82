"""Small random micrographs that vary in all we could think of, with their truth."""

from dataclasses import dataclass

import cv2
import numpy as np
from molecules import SPRITE_DIAMETER, VIEWS
from scipy import fft

from livepick.picking.harmonic.network import CELL, SPAN
from livepick.picking.spacing import nearest, suppress

SIDE = 176  # of a finished scene
FINE = 2 * SIDE  # scenes are drawn twice as finely, so that binning aliases as it really does
UNIT = 2 * SPAN  # the diameter that the network is told, in fine pixels
Y, X = np.mgrid[:FINE, :FINE].astype(np.float32)
FREQUENCY = np.hypot(fft.fftfreq(FINE)[:, None], fft.rfftfreq(FINE)).astype(np.float32) * UNIT


@dataclass
class Scene:
    pixels: np.ndarray  # (SIDE, SIDE)
    centres: np.ndarray  # (n, 2) x, y
    size: float  # true diameter over the one the network is told
    junk: np.ndarray  # share of each cell


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def random_scene(rng: np.random.Generator, views: np.ndarray) -> Scene:
    """`views` are the projections of the scene's molecule."""
    if rng.random() < 0.12:
        return _plain_scene(rng, views)
    size = log_uniform(rng, 0.42, 1.5) if rng.random() < 0.5 else rng.uniform(0.7, 1.1)
    sprites = _scaled(views, size * UNIT / SPRITE_DIAMETER)
    stained = rng.random() < 0.2
    transfer, noise_power = _optics(rng, stained)
    crowding = log_uniform(rng, 0.15, 5) if rng.random() < 0.8 else log_uniform(rng, 0.01, 0.15)
    faintest = float(np.interp(crowding, [0, 0.15, 0.5], [7, 3.8, 2.1]))  # numbers give them away
    if stained:
        faintest += 1.5
    visibility = (
        log_uniform(rng, faintest, 20) if rng.random() < 0.88 else log_uniform(rng, 20, 300)
    )
    sprites *= visibility / _detectability(sprites, transfer, noise_power)
    density = float(np.sum(sprites**2) / sprites.sum())

    phase, junk = _contamination(rng, sprites, density)
    if visibility < 7 and rng.random() < 0.4:
        _add_frost(rng, phase, junk, density)
    centres = _scatter(rng, size * UNIT, crowding, junk)[: 0 if rng.random() < 0.24 else None]
    particles = np.zeros_like(phase)
    spread = rng.uniform(0.03, 0.25)
    for centre in centres:
        _stamp(particles, _any_view(rng, sprites) * rng.lognormal(0, spread), centre)
    if len(centres) > 5 and visibility > 6 and rng.random() < 0.35:
        _add_damaged(rng, particles, sprites, centres)
    if stained and rng.random() < 0.7:  # stain pools around what excludes it
        pool = cv2.GaussianBlur(particles, (0, 0), size * UNIT * rng.uniform(0.2, 0.5))
        particles -= rng.uniform(0.3, 1.2) * pool
    phase += -particles if stained else particles

    noise = rng.standard_normal((FINE, FINE), np.float32)
    if rng.random() < 0.2:  # thicker ice is noisier
        noise *= np.exp(rng.uniform(0, 0.15) * _clouds(rng, FINE / 2))
    spectrum = fft.rfft2(noise) * np.sqrt(noise_power) - fft.rfft2(phase) * transfer
    image = fft.irfft2(spectrum * _processing(rng))
    if visibility > 7 and rng.random() < 0.04:  # contrast inverted by other software
        image = -image
    pixels = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    junk = cv2.resize(junk, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    centres = _camera_faults(rng, pixels, (centres - 0.5) / 2)
    cells = cv2.resize(junk, (SIDE // CELL,) * 2, interpolation=cv2.INTER_AREA)
    return Scene((pixels - pixels.mean()) / pixels.std(), centres, size, cells)


def _plain_scene(rng: np.random.Generator, views: np.ndarray) -> Scene:
    """Spots in white noise or none, from one to a crowd: beads, and trial images."""
    size = log_uniform(rng, 0.5, 1.4)
    offsets = np.arange(-2 * UNIT, 2 * UNIT + 1, dtype=np.float32) * 2 / (size * UNIT)
    r = np.hypot(offsets[:, None], offsets)
    shapes = (
        np.exp(-log_uniform(rng, 1.5, 3) * r**2),
        np.clip((1 - r) * log_uniform(rng, 3, 40) + 0.5, 0, 1),
        np.sqrt(np.maximum(1 - r**2, 0)),
        np.exp(-(((r - 0.85) / rng.uniform(0.1, 0.3)) ** 2)),
    )
    kind = rng.choice(5, p=[0.35, 0.25, 0.1, 0.15, 0.15])
    sprites = _scaled(views, size * UNIT / SPRITE_DIAMETER) if kind == 4 else shapes[kind][None]
    visibility = log_uniform(rng, 7, 100 if rng.random() < 0.6 else 30_000)
    sprites = sprites * rng.choice([-1, -1, 1]) * visibility / np.linalg.norm(sprites[0])
    image, junk = rng.standard_normal((FINE, FINE), np.float32), np.zeros((FINE, FINE), np.float32)
    centres = _scatter(rng, size * UNIT, log_uniform(rng, 0.005, 2), junk)
    for centre in centres:
        _stamp(image, sprites[rng.integers(len(sprites))] * rng.lognormal(0, 0.05), centre)
    pixels = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    cells = junk[:: 2 * CELL, :: 2 * CELL]
    return Scene((pixels - pixels.mean()) / pixels.std(), (centres - 0.5) / 2, size, cells)


def _clouds(rng: np.random.Generator, grain: float) -> np.ndarray:
    """A smooth random field of unit deviation with features about `grain` pixels wide."""
    coarse = rng.standard_normal((int(FINE / grain) + 2,) * 2, np.float32)
    return cv2.resize(coarse, (FINE, FINE), interpolation=cv2.INTER_CUBIC)


def _scaled(views: np.ndarray, zoom: float) -> np.ndarray:
    side = round(views.shape[1] * zoom) | 1
    return np.array(
        [cv2.resize(view, (side, side), interpolation=cv2.INTER_AREA) for view in views]
    )


def _any_view(rng: np.random.Generator, sprites: np.ndarray) -> np.ndarray:
    view = sprites[rng.integers(VIEWS)]
    return (view, view.T, view[::-1], view[:, ::-1].T)[rng.integers(4)]


def _stamp(canvas: np.ndarray, sprite: np.ndarray, centre: np.ndarray) -> None:
    x, y = (int(value) - len(sprite) // 2 for value in centre)
    part = canvas[max(y, 0) : max(y + len(sprite), 0), max(x, 0) : max(x + len(sprite), 0)]
    part += sprite[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]]


def _optics(rng: np.random.Generator, stained: bool) -> tuple[np.ndarray, np.ndarray]:
    """The contrast transfer function and the noise's power spectrum."""
    if rng.random() < 0.03:  # in focus, as with a phase plate
        return np.ones_like(FREQUENCY), np.ones_like(FREQUENCY)
    first_zero = log_uniform(rng, 2.6, 26)  # cycles per diameter
    amplitude = rng.uniform(0.3, 1.2) if stained or rng.random() < 0.12 else rng.uniform(0.07, 0.3)
    transfer = np.sin(np.pi * (FREQUENCY / first_zero) ** 2 + amplitude)
    transfer *= np.exp(-((FREQUENCY / first_zero) ** 2) * rng.uniform(0, 0.4))
    transfer += rng.uniform(0, 0.3) / (1 + (FREQUENCY / log_uniform(rng, 0.2, 2)) ** 2)
    power = 1 + log_uniform(rng, 0.04, 3.5) * transfer**2
    if rng.random() < 0.6:  # uneven ice or support film
        power += (log_uniform(rng, 0.08, 2) / (FREQUENCY + 0.05)) ** rng.uniform(1, 3)
    return transfer, power


def _detectability(sprites: np.ndarray, transfer: np.ndarray, noise_power: np.ndarray) -> float:
    """Signal to noise of a matched filter that knows the view, mostly from its coarse shape."""
    step = 4  # a spectrum sampled four times more coarsely is enough
    shape = (FINE // step,) * 2
    power = np.mean(np.abs(fft.rfft2(sprites[:4], shape)) ** 2, axis=0)
    weight = transfer**2 / noise_power / (1 + (FREQUENCY / 4) ** 4)
    return float(np.sqrt(2 * np.sum(power * weight[::step, ::step]) / np.prod(shape)))


def _processing(rng: np.random.Generator) -> np.ndarray:
    """What a camera, a denoiser or a display filter did to signal and noise alike."""
    gain = np.ones_like(FREQUENCY)
    if rng.random() < 0.35:
        gain /= 1 + (FREQUENCY / log_uniform(rng, 1.5, 9)) ** rng.uniform(1.5, 7)
    if rng.random() < 0.15:
        gain *= 1 - np.exp(-((FREQUENCY / log_uniform(rng, 0.05, 0.4)) ** 2))
    return gain


def _scatter(
    rng: np.random.Generator, diameter: float, crowding: float, junk: np.ndarray
) -> np.ndarray:
    """Centres, from a lone particle to a close-packed layer, off the junk."""
    spacing = max(diameter * rng.uniform(0.8, 1.2), UNIT * rng.uniform(0.5, 0.9))
    if rng.random() < 0.06:
        row, column = np.mgrid[-20:20, -20:20].reshape(2, -1)
        lattice = (column + row * np.exp(1j * np.pi / 3)) * np.exp(1j * rng.uniform(0, 7))
        xy = np.c_[lattice.real, lattice.imag] + rng.normal(0, 0.05, (len(row), 2))
        xy = xy * max(diameter, 0.6 * UNIT) * rng.uniform(1, 1.2) + FINE * rng.random(2)
        xy = xy[((xy >= 0) & (xy < FINE)).all(axis=1) & (rng.random(len(xy)) < 0.92)]
    else:
        xy = rng.uniform(0, FINE, (1 + int(crowding * (FINE / spacing) ** 2), 2))
        xy = xy[suppress(xy, np.zeros(len(xy)), spacing)]
    xy = xy.astype(int)
    if rng.random() < 0.2:  # only where the ice suits them
        xy = xy[_clouds(rng, 5 * UNIT)[xy[:, 1], xy[:, 0]] > -0.5]
    return xy[cv2.blur(junk, (UNIT // 2,) * 2)[xy[:, 1], xy[:, 0]] < 0.1]


def _add_damaged(
    rng: np.random.Generator, particles: np.ndarray, sprites: np.ndarray, centres: np.ndarray
) -> None:
    """Denatured or broken particles between the whole ones: smaller and weaker."""
    remains = _scaled(sprites, rng.uniform(0.55, 0.85))
    xy = rng.uniform(0, FINE, (int(len(centres) * log_uniform(rng, 0.3, 6)), 2))
    for centre in xy[np.isinf(nearest(xy, centres, 0.5 * len(sprites[0]))[0])]:
        _stamp(particles, _any_view(rng, remains) * rng.uniform(0.25, 0.7), centre)


def _contamination(
    rng: np.random.Generator, sprites: np.ndarray, density: float
) -> tuple[np.ndarray, np.ndarray]:
    """The phase of all that is not a particle, and where that rules particles out."""
    phase, junk = np.zeros((2, FINE, FINE), np.float32)
    if rng.random() < 0.22:  # carbon or a grid bar
        angle, radius = rng.uniform(0, 7), FINE * log_uniform(rng, 1, 8)
        cx, cy = FINE / 2 + (radius - FINE * rng.uniform(-0.05, 0.55)) * np.array(
            [np.cos(angle), np.sin(angle)]
        )
        depth = (
            np.hypot(X - float(cx), Y - float(cy)) - radius + rng.uniform(0, 5) * _clouds(rng, UNIT)
        )
        cover = np.clip(depth / log_uniform(rng, 2, 20), 0, 1)
        rim = rng.uniform(0, 2) * np.exp(-np.abs(depth) / log_uniform(rng, 4, 30))
        texture = log_uniform(rng, 0.03, 0.4) * _clouds(rng, log_uniform(rng, 2, 14))
        thickness = log_uniform(rng, 1, 15 if rng.random() < 0.8 else 300)
        flattened = rng.random() ** 2 if rng.random() < 0.35 else 1
        phase += density * thickness * cover * (flattened + rim + texture)
        junk[depth > 0] = 1
    if rng.random() < 0.5:
        _add_ice(rng, phase, junk, density)
    if rng.random() < 0.15:  # aggregates
        for centre in rng.uniform(0, FINE, (rng.integers(1, 4), 2)):
            for _ in range(rng.integers(4, 16)):
                centre = centre + rng.normal(0, len(sprites[0]) / 5, 2)
                _stamp(phase, _any_view(rng, sprites), centre)
                cv2.circle(junk, centre.astype(int), len(sprites[0]) // 4, 1, -1)
    if rng.random() < 0.15:  # a filament or a crack
        line, ends = np.zeros_like(phase), rng.integers(-FINE // 4, FINE * 5 // 4, (2, 2))
        cv2.line(line, *ends, 1, int(UNIT * rng.uniform(0.1, 0.7)))
        line = cv2.remap(line, X + 6 * _clouds(rng, 2 * UNIT), Y, cv2.INTER_LINEAR)
        phase += cv2.GaussianBlur(line, (0, 0), 1.5) * density * rng.uniform(0.5, 3)
    if rng.random() < 0.35:  # fragments and specks
        fragments = _scaled(sprites, min(UNIT * rng.uniform(0.2, 0.5) / len(sprites[0]), 0.45))
        for centre in rng.uniform(0, FINE, (int(log_uniform(rng, 2, 80)), 2)):
            _stamp(phase, _any_view(rng, fragments) * log_uniform(rng, 0.4, 1.5), centre)
    if rng.random() < 0.2:  # blotches of crystalline or leopard ice
        blotches = _clouds(rng, UNIT * log_uniform(rng, 0.4, 2.5)) * np.exp(
            0.5 * _clouds(rng, 3 * UNIT)
        )
        phase += density * log_uniform(rng, 0.08, 0.7) * blotches
    return phase, junk


def _add_ice(rng: np.random.Generator, phase: np.ndarray, junk: np.ndarray, density: float) -> None:
    """Round or ragged crystals, alone and in clumps, denser than any particle of their size."""
    strength = density * log_uniform(rng, 1.2, 12)
    steepness = log_uniform(rng, 0.8, 3)
    ragged = 1 + rng.uniform(0, 0.3) * _clouds(rng, UNIT * rng.uniform(0.3, 0.8))
    for centre in rng.uniform(0, FINE, (int(log_uniform(rng, 1, 12)), 2)):
        for _ in range(1 if rng.random() < 0.6 else rng.integers(2, 9)):
            radius = UNIT * log_uniform(rng, 0.22, 1.1 if rng.random() < 0.9 else 3)
            x, y = centre.tolist()
            box = tuple(
                slice(max(int(c - 1.6 * radius), 0), max(int(c + 1.6 * radius), 0)) for c in (y, x)
            )
            inside = ragged[box] - ((X[box] - x) ** 2 + (Y[box] - y) ** 2) / radius**2
            phase[box] += (
                strength * (2 * radius / UNIT) ** 0.5 * np.sqrt(np.clip(inside * steepness, 0, 1))
            )
            junk[box][inside > 0] = 1
            centre = centre + rng.normal(0, radius, 2)


def _add_frost(
    rng: np.random.Generator, phase: np.ndarray, junk: np.ndarray, density: float
) -> None:
    """Small crystals of mixed sizes, which outshine faint particles."""
    strength = density * log_uniform(rng, 2, 9)
    frost = np.zeros_like(phase)
    for centre in rng.integers(0, FINE, (int(log_uniform(rng, 2, 16)), 2)):
        radius = UNIT * log_uniform(rng, 0.1, 0.5)
        depth = strength * (2 * radius / UNIT) ** 0.5 * rng.lognormal(0, 0.3)
        axes = (radius * rng.uniform(0.8, 1.2, 2)).astype(int)
        for canvas, value in (frost, depth), (junk, 1):
            cv2.ellipse(canvas, centre, axes, rng.uniform(0, 180), 0, 360, float(value), -1)
    phase += cv2.GaussianBlur(frost, (0, 0), rng.uniform(1, 2.5))


def _camera_faults(rng: np.random.Generator, pixels: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Spoil `pixels` in place; return the centres that can still be seen."""
    deviation = float(np.median(np.abs(pixels - np.median(pixels)))) * 1.5
    if rng.random() < 0.5:
        slope = rng.normal(0, deviation * log_uniform(rng, 0.2, 4) / SIDE, 2)
        pixels += slope[0] * X[:SIDE, :SIDE] + slope[1] * Y[:SIDE, :SIDE]
    if rng.random() < 0.1:  # hot pixels
        pixels[tuple(rng.integers(SIDE, size=(2, 8)))] += deviation * rng.normal(0, 10, 8)
    if rng.random() < 0.08:  # uneven or dead columns
        pixels += deviation * rng.uniform(0.05, 0.4) * rng.standard_t(2, SIDE).clip(-30, 30)
    if rng.random() < 0.15:  # a margin smeared or filled by frame alignment
        width = rng.integers(1, SPAN + 4)
        smear = (
            pixels[:, width]
            + deviation * rng.uniform(0, 4) * _clouds(rng, rng.uniform(2, 9))[0, :SIDE]
        )
        pixels[:, :width] = (
            smear[:, None]
            if rng.random() < 0.6
            else np.median(pixels) + deviation * rng.normal(0, 3)
        )
        centres = centres[centres[:, 0] > width + 2]
    if rng.random() < 0.25:  # saved with eight bits
        middle, reach = np.median(pixels), deviation * rng.uniform(2.5, 8)
        np.clip(pixels, middle - reach, middle + reach, out=pixels)
    return centres
