"""Judging which ellipsoids are nuclei, and which kind of stain a stack has."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from livepick.arrays import Array
from livepick.config.nuclei import Stain
from livepick.nuclei.ellipsoids import RAYS, Ellipsoids, snap
from livepick.nuclei.field import Field
from livepick.nuclei.seeds import find_seeds

TRAITS = np.dtype(
    [
        ("alignment", float),  # mean cosine between the stain's slope and the surface normal
        ("contrast", float),  # of the interior against the surroundings, or against the rim
        ("size", float),  # log of the diameter
        ("elongation", float),  # log of the longest axis over the shortest
        ("seen", float),  # share of the surface that is within the stack
        ("texture", float),  # unevenness of the interior, relative to the contrast
    ]
)
STAIN_SAMPLE = 40
MAX_OVERLAP = 0.3
_PROFILE = np.array([0.2, 0.45, 0.7, 0.9, 1.0, 1.1, 1.25, 1.4])
_BALL = RAYS * np.cbrt((np.arange(len(RAYS)) * 0.618034 + 0.5) % 1)[:, None]


@dataclass(frozen=True)
class Survey:
    """Everything in a stack that might be a nucleus. No model or correction has a say in it."""

    field: Field
    stain: Stain
    ellipsoids: Ellipsoids
    traits: Array  # (n,) of TRAITS
    usual_contrast: float

    def odds(self, traits: Array) -> Array:
        """Untaught log-odds of being a nucleus: the weakest of three lines of evidence decides."""
        contrast = np.maximum(traits["contrast"], 1e-30)
        above_noise = 4 * np.log(contrast / (8 * self.field.noise + 1e-30))
        like_others = 3 * np.log(contrast / (0.2 * self.usual_contrast + 1e-30))
        return np.clip(np.min([15 * (merit(traits) - 0.5), above_noise, like_others], 0), -6, 6)


def merit(traits: Array) -> Array:
    """How much like a whole nucleus the shape is, whatever its brightness; at most 1."""
    size = np.where(traits["size"] < 0, traits["size"] * traits["seen"], traits["size"])
    stretched = np.maximum(traits["elongation"] - 0.7, 0)
    return np.asarray(traits["alignment"] - 0.25 * size**2 - 0.3 * stretched**2)


def survey(field: Field, stain: Stain | None) -> Survey:
    """With no stain given, the strongest seeds of both kinds are tried and the better wins."""
    kinds: tuple[Stain, ...] = (stain,) if stain else ("filled", "rim")
    seeds = {kind: Ellipsoids.spheres(*find_seeds(field, kind)) for kind in kinds}
    if stain is None:
        stain = max(
            kinds, key=lambda kind: _support(_grow(field, seeds[kind][:STAIN_SAMPLE], kind))
        )
    return _grow(field, seeds[stain], stain)


def _grow(field: Field, seeds: Ellipsoids, stain: Stain) -> Survey:
    ellipsoids = snap(field, seeds, stain)
    traits = describe(field, ellipsoids, stain)
    clear = (merit(traits) > 0.5) & (traits["contrast"] > 8 * field.noise)
    usual = float(np.percentile(traits["contrast"][clear], 75)) if clear.any() else 0
    return Survey(field, stain, ellipsoids, traits, usual)


def _support(found: Survey) -> float:
    traits = found.traits[found.odds(found.traits) > 0]
    return float(np.sum(traits["contrast"] * traits["seen"] * (merit(traits) - 0.5)))


def describe(field: Field, ellipsoids: Ellipsoids, stain: Stain) -> Array:
    parts = [_describe(field, part, stain) for part in ellipsoids.batches()]
    return np.concatenate([np.empty(0, TRAITS), *parts])


def _describe(field: Field, ellipsoids: Ellipsoids, stain: Stain) -> Array:
    points = ellipsoids.along_rays(_PROFILE)
    profile = field.at(points)
    seen = field.holds(points[:, :, 5])
    share = seen / np.maximum(seen.sum(1, keepdims=True), 1)

    flank = (
        points[:, :, 4] if stain == "filled" else ellipsoids.along_rays(np.array([0.8]))[:, :, 0]
    )
    steps = np.diag(field.spacing / 2)
    slope = (
        field.at(flank[:, :, None] + steps) - field.at(flank[:, :, None] - steps)
    ) / field.spacing
    normal = RAYS @ np.linalg.inv(ellipsoids.shapes)
    lengths = np.linalg.norm(slope, axis=2) * np.linalg.norm(normal, axis=2)
    cosine = (slope * normal).sum(2) / (lengths + 1e-30)

    inside = profile[..., :3].mean(2)
    if stain == "filled":
        cosine, contrast = -cosine, inside - profile[..., 6:].mean(2)
    else:
        contrast = profile[..., 3:6].max(2) - inside
    axes = np.log(np.linalg.eigvalsh(ellipsoids.shapes))
    traits = np.empty(len(ellipsoids), TRAITS)
    traits["alignment"] = (share * cosine).sum(1)
    traits["contrast"] = (share * contrast).sum(1)
    traits["size"] = axes.mean(1) + np.log(2)
    traits["elongation"] = axes[:, 2] - axes[:, 0]
    traits["seen"] = seen.mean(1)
    traits["texture"] = profile[..., :3].std((1, 2)) / (np.abs(traits["contrast"]) + 1e-30)
    return traits


def overlaps(one: Ellipsoids, others: Ellipsoids) -> Array:
    """For each of `others`, the larger of the shares that it and `one` have inside the other."""

    def inside(a: Ellipsoids, b: Ellipsoids) -> Array:
        points = (a.centres - b.centres)[:, None] + _BALL @ a.shapes
        return np.asarray((((points @ np.linalg.inv(b.shapes)) ** 2).sum(2) < 1).mean(1))

    return np.asarray(np.maximum(inside(one, others), inside(others, one)))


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
