"""Judging which ellipsoids are nuclei, and which kind of stain a stack has."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from livepick.arrays import Array
from livepick.config.nuclei import Stain
from livepick.nuclei.ellipsoids import (
    FINE_SEARCH,
    LEVEL_SEARCH,
    ROUGH_SEARCH,
    Ellipsoids,
    overlaps,
    snap,
)
from livepick.nuclei.field import Field
from livepick.nuclei.levels import edge_levels, seen_shares
from livepick.nuclei.seeds import find_seeds
from livepick.nuclei.traits import describe

STAIN_SAMPLE = 40
MAX_OVERLAP = 0.25
MIN_MERIT = 0.55
ODD_SIZE_COST, STRETCH_COST = 0.08, 0.3  # in merit
USUAL_ELONGATION = 0.9
LIKE_TYPICAL = {"filled": 4.0, "rim": 5.5}
ALIGNMENT_WEIGHT = {"filled": 11, "rim": 30}
BRIGHTNESS_WEIGHT = 0.3
SMALLNESS_WEIGHT = 7.5
MIN_CONTRAST_IN_NOISE = 8
MIN_SHARE_OF_CONTRAST = 0.2
MIN_SHARE_OF_VOLUME = 0.2  # for a nucleus cut by the border; a smaller sliver says nothing
CERTAIN = 6  # log-odds


@dataclass(frozen=True)
class Typical:
    """The stack's clear nuclei, by which the doubtful ones are judged."""

    merit: float = 0
    contrast: float = 0
    volume: float = 0
    rise: float = 0
    sharpness: float = 0

    @classmethod
    def among(cls, traits: Array, noise: float) -> Self:
        clear = traits[
            (merit(traits) > MIN_MERIT) & (traits["contrast"] > MIN_CONTRAST_IN_NOISE * noise)
        ]
        if not len(clear):
            return cls()
        weights = np.minimum(clear["volume"], 1) * (merit(clear) - MIN_MERIT) ** 2
        columns = (
            merit(clear),
            clear["contrast"],
            np.exp(3 * clear["size"]),
            clear["rise"],
            clear["sharpness"],
        )
        return cls(*(np.quantile(c, 0.5, weights=weights, method="inverted_cdf") for c in columns))


@dataclass(frozen=True)
class Survey:
    """Everything in a stack that might be a nucleus. No model or correction has a say in it."""

    field: Field
    stain: Stain
    ellipsoids: Ellipsoids
    traits: Array  # (n,) of TRAITS
    typical: Typical
    edge_level: float | None = None  # as in the settings

    def levels(self, traits: Array) -> Array | None:
        """Where the nuclei end, if not simply on the ridge of a rim."""
        if self.stain == "rim":
            return None
        seen = seen_shares(self.field, traits, self.typical.sharpness, self.typical.rise)
        return edge_levels(traits, self.edge_level or seen)

    def settled(self, ellipsoids: Ellipsoids, traits: Array) -> Ellipsoids:
        """Moved from the steepest slope, which is surest to find, to the level of the edge."""
        levels = self.levels(traits)
        if levels is None:
            return ellipsoids
        return snap(self.field, ellipsoids, self.stain, LEVEL_SEARCH, levels)

    def odds(self, traits: Array) -> Array:
        """Untaught log-odds of being a nucleus: the weakest line of evidence decides."""

        def excess(values: Array, least: float) -> Array:
            return np.asarray(4 * np.log(np.maximum(values, 1e-30) / (least + 1e-30)))

        typical = self.typical
        brightness = excess(traits["contrast"], typical.contrast) + excess(
            traits["rise"], typical.rise
        )
        likeness = (
            LIKE_TYPICAL[self.stain]
            + ALIGNMENT_WEIGHT[self.stain] * (traits["alignment"] - typical.merit)
            + BRIGHTNESS_WEIGHT * np.minimum(brightness, 4)
            - SMALLNESS_WEIGHT * np.minimum(traits["size"], 0) ** 2
        )
        sliver = excess(traits["volume"], MIN_SHARE_OF_VOLUME * self.typical.volume)
        evidence = [
            likeness,
            excess(traits["contrast"], MIN_CONTRAST_IN_NOISE * self.field.noise),
            excess(traits["contrast"], MIN_SHARE_OF_CONTRAST * self.typical.contrast),
            np.where(traits["seen"] < 0.75, sliver, CERTAIN),
        ]
        return np.asarray(np.clip(np.min(evidence, 0), -CERTAIN, CERTAIN))


def merit(traits: Array) -> Array:
    """How much like a whole nucleus the shape is, whatever its brightness; at most 1."""
    stretched = np.maximum(traits["elongation"] - USUAL_ELONGATION, 0)
    cost = ODD_SIZE_COST * traits["size"] ** 2 + STRETCH_COST * stretched**2
    return np.asarray(traits["alignment"] - cost)


def survey(field: Field, stain: Stain | None, edge_level: float | None) -> Survey:
    """With no stain given, the strongest seeds of both kinds are tried and the better wins."""
    kinds: tuple[Stain, ...] = (stain,) if stain else ("filled", "rim")
    seeds = {kind: Ellipsoids.spheres(*find_seeds(field, kind)) for kind in kinds}
    if stain is None:
        stain = max(kinds, key=lambda k: _support(_grow(field, seeds[k][:STAIN_SAMPLE], k)))
    found = replace(_grow(field, seeds[stain], stain), edge_level=edge_level)
    kept = found.ellipsoids.distinct() & (found.odds(found.traits) > -CERTAIN)
    traits = found.traits[kept]
    return replace(found, ellipsoids=found.settled(found.ellipsoids[kept], traits), traits=traits)


def _grow(field: Field, seeds: Ellipsoids, stain: Stain) -> Survey:
    """Seeds that lead nowhere, or where another led, are dropped before the fine search."""
    rough = snap(field, seeds, stain, ROUGH_SEARCH)
    rough = rough[rough.distinct()]
    traits = describe(field, rough, stain)
    promising = (merit(traits) > 0.3) & (
        traits["contrast"] > MIN_CONTRAST_IN_NOISE * field.noise / 2
    )
    ellipsoids = snap(field, rough[promising], stain, FINE_SEARCH)
    traits = describe(field, ellipsoids, stain)
    return Survey(field, stain, ellipsoids, traits, Typical.among(traits, field.noise))


def _support(found: Survey) -> float:
    traits = found.traits[select(found, found.odds(found.traits))]
    return float(np.sum(traits["contrast"] * traits["seen"] * (merit(traits) - MIN_MERIT)))


def select(found: Survey, odds: Array) -> list[int]:
    """The likely candidates, less those that overlap a better one."""
    ellipsoids, free = found.ellipsoids, odds > 0
    tree = KDTree(ellipsoids.centres)
    reach = np.linalg.eigvalsh(ellipsoids.shapes)[:, 2]
    farthest = reach.max(initial=0)
    chosen = []
    for index in np.argsort(-merit(found.traits), kind="stable"):
        if free[index]:
            chosen.append(int(index))
            near = np.array(
                tree.query_ball_point(ellipsoids.centres[index], reach[index] + farthest)
            )
            near = near[free[near]]
            free[near] = overlaps(ellipsoids[[index]], ellipsoids[near]) <= MAX_OVERLAP
    return chosen
