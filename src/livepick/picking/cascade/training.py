"""The training vectors of the three classes, and the paper's loop that collects errors."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from livepick.arrays import Array
from livepick.config.cascade import CascadeSettings
from livepick.picking.cascade.bayes import Quantiser
from livepick.picking.cascade.features import describe
from livepick.picking.cascade.scan import Peaks, scan
from livepick.picking.cascade.sheets import CLEAR, Sheet
from livepick.picking.cascade.stages import EVEN_WEIGHTS, Cascade, fit_stages

# These bound the time of an update, however much is labelled.
_PARTICLE_VECTORS = 1800
_BACKGROUND_VECTORS = 5000
_ERROR_VECTORS = 2000  # from the operator, and from each step of the replay
_SCANNED_AREA = 3000  # square diameters
_REPLAY_STEPS = 3

_MAX_COPIES = 24
_MAX_BACKGROUND_DENSITY = 50
_JITTER = 0.03  # diameters: a grid point is never quite on a particle's centre
_MIN_ERRORS_PER_STEP = 60
_RECALL_IN_REPLAY = 0.95
_ERROR_SPACING = 0.25  # diameters; closer than picks, so that errors beside particles count


class Vectors(NamedTuple):
    values: Array  # (features, n)
    folds: Array  # (n,)


class TrainingSet:
    def __init__(
        self, sheets: Sequence[Sheet], settings: CascadeSettings, rng: np.random.Generator
    ) -> None:
        self.sheets, self._settings, self._rng = sheets, settings, rng
        cells = [sheet.labelled_cells() for sheet in sheets]
        area = max(1, sum(map(len, cells)))
        self._scanned_share = _SCANNED_AREA / area
        marked = [sheet.particles for sheet in sheets]
        margins = [sheet.image.margin(sheet.image.from_full(sheet.particles)) for sheet in sheets]
        # Particles that the border cuts are picked only as far as the operator picks them.
        self._margin = float(np.clip(np.quantile(np.concatenate(margins), 0.005) - 0.1, 0, 0.5))
        self._copies = min(_MAX_COPIES, _PARTICLE_VECTORS / sum(map(len, marked)))
        density = min(_MAX_BACKGROUND_DENSITY, _BACKGROUND_VECTORS / area)
        empty = [sheet.background(c, density, rng) for sheet, c in zip(sheets, cells, strict=True)]
        particles = self._describe(sheets, marked, self._copies)
        background = self._describe(sheets, empty, 1)
        self._quantiser = Quantiser.fit(np.hstack([particles.values, background.values[:, ::3]]))
        self._particles, self._background = map(self._quantised, (particles, background))
        self._errors = self._as_errors(sheets, [sheet.lesson.marks.errors for sheet in sheets])

    def fit(self, held_out: int | None = None) -> Cascade | None:
        """From all folds but one. None if that leaves no particle or no background."""
        particles, background, errors = (
            vectors.values[:, vectors.folds != held_out]
            for vectors in (self._particles, self._background, self._errors)
        )
        if not (particles.size and background.size):
            return None
        stages = fit_stages(particles, background, errors, self._settings, self._rng)
        return Cascade(self._settings, self._quantiser, stages, self._margin)

    def is_scanned(self, sheet: Sheet, xy: Array) -> Array:
        return np.asarray(sheet.is_labelled(xy) & sheet.is_sampled(xy, self._scanned_share))

    def replay(self) -> None:
        """Pick the next micrographs, add the wrong picks to the errors, and train again."""
        for step in np.array_split(np.arange(len(self.sheets)), _REPLAY_STEPS):
            if len(step) and (cascade := self.fit()):
                batch = [self.sheets[index] for index in step]
                new = self._as_errors(batch, self._wrong_picks(cascade, batch))
                self._errors = Vectors(*map(np.hstack, zip(self._errors, new, strict=True)))

    def _wrong_picks(self, cascade: Cascade, sheets: Sequence[Sheet]) -> list[Array]:
        """Those an operator would remove after setting the slider to show most particles."""
        found = [self._pick(cascade, sheet) for sheet in sheets]
        merits = [peaks.evidence @ EVEN_WEIGHTS for peaks in found]
        wrong = [
            ~sheet.is_near(peaks.xy, sheet.particles, CLEAR)
            for sheet, peaks in zip(sheets, found, strict=True)
        ]
        merit, is_wrong = np.concatenate(merits), np.concatenate(wrong)
        bar = np.sort(merit[is_wrong])[-_MIN_ERRORS_PER_STEP:].min(initial=np.inf)
        if not is_wrong.all():
            bar = min(bar, np.quantile(merit[~is_wrong], 1 - _RECALL_IN_REPLAY))
        return [peaks.xy[w & (m >= bar)] for peaks, w, m in zip(found, wrong, merits, strict=True)]

    def _pick(self, cascade: Cascade, sheet: Sheet) -> Peaks:
        region = partial(self.is_scanned, sheet)
        peaks = scan(cascade, sheet.image, region).spaced(_ERROR_SPACING * sheet.lesson.diameter_px)
        return peaks.take(region(peaks.xy))

    def _as_errors(self, sheets: Sequence[Sheet], points: Sequence[Array]) -> Vectors:
        copies = min(max(self._copies, 1), _ERROR_VECTORS / max(1, sum(map(len, points))))
        return self._quantised(self._describe(sheets, points, copies))

    def _quantised(self, vectors: Vectors) -> Vectors:
        return Vectors(self._quantiser(vectors.values), vectors.folds)

    def _describe(self, sheets: Sequence[Sheet], points: Sequence[Array], copies: float) -> Vectors:
        """About `copies` vectors around each point; below 1, a random share of the points."""
        values, folds = [], []
        for sheet, xy in zip(sheets, points, strict=True):
            repeated = np.repeat(xy, (copies + self._rng.random(len(xy))).astype(int), axis=0)
            shifts = self._rng.normal(0, _JITTER * sheet.lesson.diameter_px, repeated.shape)
            pixels = sheet.image.inside(sheet.image.from_full(repeated + shifts))
            for turn, image in enumerate(sheet.renderings):
                share = slice(turn, None, len(sheet.renderings))
                values.append(describe(image, pixels[share], self._settings))
                folds.append(sheet.folds(repeated[share]))
        return Vectors(np.hstack(values), np.concatenate(folds))
