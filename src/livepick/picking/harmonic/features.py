"""Describes the surroundings of a point in ways that do not change when the particle turns."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from livepick.arrays import Array
from livepick.picking.harmonic import network
from livepick.picking.harmonic.network import CELL, SPAN
from livepick.picking.harmonic.survey import Survey, pretrained_weights, sample_cells, sigmoid
from livepick.picking.spacing import close_pairs

REACH = 13  # pixels from a patch's centre to its edge
RADII = (0.0, 1.3, 2.6, 3.9, 5.2, 6.5, 7.8, 9.5, 11.5)
ORDERS = range(1, 7)
BROAD = 2.5
_CHUNK = 256  # patches that fit the processor's cache


class Description(NamedTuple):
    """One row per candidate."""

    values: Array  # the features
    rings: Array
    waves: Array

    def take(self, rows: Array | slice) -> "Description":
        return Description(*(part[rows] for part in self))


@cache
def _basis() -> tuple[Array, Array, Array]:
    """Unit-norm patches of rings alone, then of rings times cos and sin; each pair's order."""
    y, x = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1].reshape(2, -1)
    distance, angle = np.hypot(x, y), np.arctan2(y, x)
    widths = 0.6 * np.gradient(RADII)
    rings = np.exp(-0.5 * ((distance[:, None] - RADII) / widths) ** 2)
    pairs = [(m, i) for m in ORDERS for i, radius in enumerate(RADII) if radius >= 0.7 * m]
    order, ring = np.array(pairs).T
    waves = rings[:, ring] * (distance > 0)[:, None] * np.exp(1j * angle[:, None] * order)
    rings, waves = (part / np.linalg.norm(part, axis=0) for part in (rings, waves))
    return rings.astype(np.float32), np.ascontiguousarray(waves, np.complex64), order


def wave_orders() -> Array:
    return _basis()[2]


def _kind_widths() -> list[int]:
    """Columns of `describe`: standing, surroundings, rings, power, hidden, strength, agreement."""
    hidden, waves = len(pretrained_weights()["head"]), len(wave_orders())
    return [14, 11, len(RADII), len(ORDERS), hidden, waves, waves - len(ORDERS)]


def kind_starts() -> Array:
    return np.cumsum(_kind_widths()[:-1])


def emphasis() -> Array:
    """How much each column counts. The many fine features would drown the few broad ones."""
    return np.repeat([BROAD, BROAD, BROAD, BROAD, 1, 1, 1], _kind_widths())


def radial_filter(ring_weights: Array) -> Array:
    """The square kernel whose response is that weighted sum of the rings."""
    return np.asarray(_basis()[0] @ ring_weights, np.float32).reshape(2 * REACH + 1, -1)


def harmonics(survey: Survey, xy: Array) -> tuple[Array, Array]:
    """Around the pixel nearest each point: real ring sums and complex circular harmonics."""
    rings, waves, _ = _basis()
    basis = np.hstack([waves.view(np.float32), rings])
    padded = np.pad(survey.view.pixels, REACH)
    patches = sliding_window_view(padded, (2 * REACH + 1,) * 2)
    x, y = np.clip(np.rint(xy).astype(int), 0, np.array(patches.shape[1::-1]) - 1).T
    sums = np.empty((len(xy), basis.shape[1]), np.float32)
    for start in range(0, len(xy), _CHUNK):
        part = slice(start, start + _CHUNK)
        np.matmul(patches[y[part], x[part]].reshape(-1, len(basis)), basis, out=sums[part])
    return sums[:, -len(RADII) :], sums[:, : -len(RADII)].view(np.complex64)


def lopsidedness(waves: Array) -> Array:
    """The first-order harmonics: complex numbers that turn with the particle, like a shift."""
    return np.asarray(waves[:, wave_orders() == 1])


def describe(survey: Survey, xy: Array, logits: Array) -> Description:
    """`logits` are the network's."""
    order = wave_orders()
    rings, waves = harmonics(survey, xy)
    strength = np.abs(waves)
    inner = np.flatnonzero(order[:-1] == order[1:])
    agreement = (waves[:, inner] * waves[:, inner + 1].conj()).real
    agreement /= np.sqrt(strength[:, inner] * strength[:, inner + 1]) + 0.5
    power = np.sqrt(strength**2 @ (order[:, None] == ORDERS).astype(np.float32))
    outputs = sample_cells(survey.response.outputs, xy)
    margin = survey.margin(xy)[:, None]
    groups = [
        np.c_[logits, np.tanh(logits / 3), outputs[:, [network.SIZE, network.JUNK]]],
        np.clip(margin, (0, 0.5, 0.75, 1), (0.5, 0.75, 1, 1.5)),
        _crowding(survey, xy, logits),
        sample_cells(_surroundings(survey), xy),
        rings,
        power,
        sample_cells(survey.response.hidden, xy),
        strength,
        agreement,
    ]
    return Description(np.hstack(groups, dtype=np.float32), rings, waves)


def _crowding(survey: Survey, xy: Array, logits: Array) -> Array:
    """How many likely particles, and how many likelier ones, lie at several distances."""
    likely = np.flatnonzero(survey.logits > np.quantile(np.r_[survey.logits, 0], 0.5).clip(max=0))
    point, other, distance = close_pairs(xy, survey.peaks[likely], 1.4 * SPAN)
    rival = survey.logits[likely[other]]
    columns = []
    for weight in sigmoid(rival), sigmoid(rival - logits[point]):
        apart = weight * (distance > 0.35 * SPAN)
        for radius in 0.7, 0.95, 1.2:
            within = sigmoid(20 * (radius - distance / SPAN))
            columns.append(np.bincount(point, apart * within, len(xy)))
    return np.column_stack(columns)


def _surroundings(survey: Survey) -> Array:
    """Per cell: brightness, roughness, junk and particle density, each near and far."""
    detail, outputs = survey.view.pixels, survey.response.outputs
    fine = np.abs(detail - cv2.blur(detail, (3, 3)))
    rows, columns = survey.shading.shape
    border = 0, rows * CELL - detail.shape[0], 0, columns * CELL - detail.shape[1]
    level, roughness = (
        cv2.resize(
            cv2.copyMakeBorder(part, *border, cv2.BORDER_REFLECT),
            (columns, rows),
            interpolation=cv2.INTER_AREA,
        )
        for part in (detail, fine)
    )
    maps = cv2.merge(
        [
            level,
            np.abs(level),
            roughness,
            *(sigmoid(outputs[..., c]) for c in (network.JUNK, network.CENTRE)),
        ]
    )
    blurred = [cv2.GaussianBlur(maps, (0, 0), width * SPAN / CELL) for width in (0.3, 1.0)]
    return np.dstack([*blurred, survey.shading])
