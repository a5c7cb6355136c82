"""Where in a lesson the particles and the background are."""

from dataclasses import dataclass, field, replace

import numpy as np

from livepick.arrays import Array
from livepick.picking.cascade.preprocess import Prepared
from livepick.picking.cascade.scan import grid_points
from livepick.picking.interface import Lesson
from livepick.picking.spacing import nearest

FOLDS = 3
SAME = 0.5  # diameters within which two picks are of one particle
CLEAR = 0.4  # diameters from any particle at which background and errors start
_TILE = 6  # diameters; tiles are what cross-validation holds out
_GOLDEN = (5**0.5 - 1) / 2  # its multiples, modulo 1, spread evenly


@dataclass(frozen=True)
class Sheet:
    """A lesson, prepared. Points are in full pixels."""

    lesson: Lesson
    renderings: tuple[Prepared, ...]  # denoised as for picking, then less and more
    number: int
    presumed: Array = field(default_factory=lambda: np.empty((0, 2)))
    doubtful: Array = field(default_factory=lambda: np.empty((0, 2)))

    def presuming(self, untaught: Array) -> "Sheet":
        """Where nothing is reviewed, take the picks that the operator left alone as particles.

        Only those that the untaught picker also finds, or the cascade would teach itself its own
        mistakes. The others are neither particles nor background.
        """
        marks, shown = self.lesson.marks, self.lesson.rounds[-1].shown
        clicked = np.vstack([marks.particles, marks.errors])
        shown, untaught = (
            xy[~self.is_certain(xy) & ~self.is_near(xy, clicked, SAME)] for xy in (shown, untaught)
        )
        agreed = self.is_near(untaught, shown, SAME)
        doubtful = np.vstack([untaught[~agreed], shown[~self.is_near(shown, untaught, SAME)]])
        return replace(self, presumed=untaught[agreed], doubtful=doubtful)

    @property
    def image(self) -> Prepared:
        return self.renderings[0]

    @property
    def particles(self) -> Array:
        return np.vstack([self.lesson.marks.particles, self.presumed])

    def is_certain(self, xy: Array) -> Array:
        """Where the operator has marked every particle."""
        return np.asarray(self.lesson.marks.is_reviewed(xy) | self.lesson.marks.is_junk(xy))

    def is_labelled(self, xy: Array) -> Array:
        """Where `particles` are taken to be all there are."""
        if not len(self.presumed):
            return self.is_certain(xy)
        return np.asarray(self.is_certain(xy) | ~self.is_near(xy, self.doubtful, SAME))

    def is_near(self, xy: Array, others: Array, diameters: float) -> Array:
        return np.isfinite(nearest(xy, others, diameters * self.lesson.diameter_px)[0])

    def folds(self, xy: Array) -> Array:
        return self._tiles(xy) % FOLDS

    def is_sampled(self, xy: Array, share: float) -> Array:
        """Within an even `share` of the tiles."""
        return self._tiles(xy) * _GOLDEN % 1 < share

    def labelled_cells(self) -> Array:
        """Centres of the squares, a diameter wide, that are labelled."""
        xy = self.image.to_full(grid_points(self.image, self.image.diameter).reshape(-1, 2))
        return np.asarray(xy[self.is_labelled(xy)])

    def background(self, cells: Array, density: float, rng: np.random.Generator) -> Array:
        """Up to `density` random points per labelled cell, away from any particle."""
        xy = np.repeat(cells, rng.poisson(density, len(cells)), axis=0)
        xy = xy + rng.uniform(-0.5, 0.5, xy.shape) * self.lesson.diameter_px
        return np.asarray(xy[self.is_labelled(xy) & ~self.is_near(xy, self.particles, CLEAR)])

    def _tiles(self, xy: Array) -> Array:
        """A number per tile, which differs between neighbours modulo FOLDS."""
        x, y = (np.maximum(xy, 0) // (_TILE * self.lesson.diameter_px)).astype(int).T
        return np.asarray(x + 1000 * y + 1_000_000 * self.number)
