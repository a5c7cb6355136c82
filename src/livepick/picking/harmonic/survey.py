"""The network's look at a micrograph, shared by the untaught and the taught picker."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise, product
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic import network
from livepick.picking.harmonic.network import CELL, SPAN, Response
from livepick.picking.interface import Reduced
from livepick.picking.reduce import coarsen
from livepick.picking.spacing import border_distance, suppress

_TILE_CELLS = 400  # larger images go through the network in tiles, to bound memory
_TILE_MARGIN = sum(network.DILATIONS) + 1
_MOST_REMEMBERED = 16
_LOWEST_LOGIT = -7.0
_PEAK_SPACING = 0.4 * SPAN
_PEAKS_PER_SQUARE_DIAMETER = 2
_AROUND = np.array(list(product((-1, 0, 1), repeat=2)))


@dataclass(frozen=True)
class Survey:
    """Points are (x, y) in pixels of `view`, where a particle spans SPAN."""

    view: Reduced  # holds the normalised detail
    shading: Array  # (cell rows, cell columns)
    response: Response
    peaks: Array  # (n, 2) likely centres, best first
    logits: Array  # (n,) the network's log-odds for each

    @property
    def junk_share(self) -> float:
        return float(np.mean(self.response.outputs[..., network.JUNK] > 0))

    def margin(self, xy: Array) -> Array:
        """Distance to the image's border, in diameters."""
        return border_distance(xy, self.view.pixels.shape) / SPAN

    def clip(self, xy: Array) -> Array:
        """The nearest points that are inside both the view and the full image."""
        ends = np.array([(0, 0), np.subtract(self.view.full_shape[::-1], 1)])
        return np.asarray(np.clip(xy, *self.view.to_reduced(ends)))


def sigmoid(logits: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def sample_cells(grid: Array, xy: Array) -> Array:
    """Interpolate a (cell rows, cell columns, channels) grid at points of the view."""
    last = np.array(grid.shape[1::-1]) - 1
    position = np.clip((xy + 0.5) / CELL - 0.5, 0, last)
    before = position.astype(int)
    (x0, y0), (x1, y1) = before.T, np.minimum(before + 1, last).T
    right, down = (position - before).astype(np.float32).T[..., None]
    upper = grid[y0, x0] * (1 - right) + grid[y0, x1] * right
    lower = grid[y1, x0] * (1 - right) + grid[y1, x1] * right
    return np.asarray(upper + (lower - upper) * down)


@cache
def pretrained_weights() -> dict[str, Array]:
    with (files(__package__) / "untaught.npz").open("rb") as file:
        return dict(np.load(file))


_recent: WeakKeyDictionary[Reduced, tuple[float, Survey]] = WeakKeyDictionary()


def survey_image(image: Reduced, diameter_px: float) -> Survey:
    """An image that lives on, as a lesson's does, is not surveyed again while it is in use."""
    known = _recent.pop(image, None)
    survey = known[1] if known and known[0] == diameter_px else _survey(image, diameter_px)
    _recent[image] = diameter_px, survey
    if len(_recent) > _MOST_REMEMBERED:
        del _recent[next(iter(_recent))]
    return survey


def _survey(image: Reduced, diameter_px: float) -> Survey:
    pixels = coarsen(image, diameter_px, SPAN).pixels
    rows, columns = (max(1, round(side * (SPAN / diameter_px))) for side in image.full_shape)
    if pixels.shape != (rows, columns):
        pixels = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_CUBIC)
    padded = cv2.copyMakeBorder(pixels, 0, -rows % CELL, 0, -columns % CELL, cv2.BORDER_REFLECT)
    detail, shading = network.normalise(padded)
    response = _run_in_tiles(detail, shading)
    peaks, logits = _find_peaks(response.outputs)
    if not image.pixels.any():
        peaks, logits = peaks[:0], logits[:0]
    view = Reduced(detail[:rows, :columns], image.full_shape)
    return Survey(view, shading, response, peaks, logits)


def _run_in_tiles(detail: Array, shading: Array) -> Response:
    weights = pretrained_weights()
    if shading.size <= _TILE_CELLS**2:
        return network.run(weights, detail, shading)
    channels, outputs = weights["head"].shape
    whole = [np.empty((*shading.shape, depth), np.float32) for depth in (outputs, channels)]
    cuts = (np.linspace(0, n, -(-n // _TILE_CELLS) + 1).astype(int) for n in shading.shape)
    presences = []
    for (y0, y1), (x0, x1) in product(*map(pairwise, cuts)):
        top, left = max(y0 - _TILE_MARGIN, 0), max(x0 - _TILE_MARGIN, 0)
        bottom, right = y1 + _TILE_MARGIN, x1 + _TILE_MARGIN
        part = detail[top * CELL : bottom * CELL, left * CELL : right * CELL]
        tile = network.run(weights, part, shading[top:bottom, left:right])
        for grid, piece in zip(whole, tile[:2], strict=True):
            grid[y0:y1, x0:x1] = piece[y0 - top : y1 - top, x0 - left : x1 - left]
        presences.append(tile.presence)
    return Response(whole[0], whole[1], float(np.mean(presences)))


def _find_peaks(outputs: Array) -> tuple[Array, Array]:
    """Cells vote for a centre nearby; each best vote moves to the mean of those that agree."""
    logits = np.ascontiguousarray(outputs[..., network.CENTRE])
    # A cell between two better ones adds nothing, and leaving it out saves most of the work.
    across, down = (cv2.dilate(logits, np.ones(shape, np.uint8)) for shape in ((1, 3), (3, 1)))
    y, x = np.nonzero((logits > _LOWEST_LOGIT) & (logits >= np.minimum(across, down)))
    votes = np.c_[x, y] + outputs[y, x, network.OFFSET]
    best = suppress(votes, logits[y, x], _PEAK_SPACING / CELL)
    best = best[: 8 + _PEAKS_PER_SQUARE_DIAMETER * logits.size * CELL**2 // SPAN**2]
    votes = votes[best, None]
    cells = np.clip(np.rint(votes).astype(int) + _AROUND, 0, np.array(logits.shape[::-1]) - 1)
    around = outputs[cells[..., 1], cells[..., 0]]
    pulls = cells + around[..., network.OFFSET] - votes
    weights = sigmoid(around[..., network.CENTRE]) * np.exp(-2 * np.sum(pulls**2, axis=2)) + 1e-12
    centres = votes[:, 0] + np.einsum("nk,nkd->nd", weights / weights.sum(1, keepdims=True), pulls)
    return (centres + 0.5) * CELL - 0.5, logits[y[best], x[best]]
