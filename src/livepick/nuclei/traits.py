"""What the stain looks like in and around an ellipsoid."""

import numpy as np

from livepick.arrays import Array
from livepick.config.nuclei import Stain
from livepick.nuclei.ellipsoids import BALL, RAYS, Ellipsoids
from livepick.nuclei.field import Field

TRAITS = np.dtype(
    [
        ("alignment", float),  # mean cosine between the stain's slope and the surface normal
        ("contrast", float),  # of the interior against the surroundings, or against the rim
        ("size", float),  # log of the diameter
        ("elongation", float),  # log of the longest axis over the shortest
        ("seen", float),  # share of the surface that is within the stack
        ("volume", float),  # within the stack, relative to a whole nucleus of typical diameter
        ("texture", float),  # unevenness of the interior, relative to the contrast
        ("background", float),  # brightness around it, or within a rim; the field holds its root
        ("rise", float),  # brightness of the stain above that
        ("sharpness", float),  # slope of the edge along z, in rises per diameter
    ]
)
_PROFILE = np.array([0.3, 0.65, 0.9, 1.1, 1.3, 1.8])
_POLAR = np.abs(RAYS[:, 0]) > 0.75
_FLANK = {"filled": np.array([1.0]), "rim": np.array([0.8])}  # where the stain is steepest


def describe(field: Field, ellipsoids: Ellipsoids, stain: Stain) -> Array:
    parts = [_describe(field, part, stain) for part in ellipsoids.batches()]
    return np.concatenate([np.empty(0, TRAITS), *parts])


def _describe(field: Field, ellipsoids: Ellipsoids, stain: Stain) -> Array:
    points = ellipsoids.along_rays(_PROFILE)
    profile = field.at(points)
    seen = field.holds(points[:, :, 3])
    share = seen / np.maximum(seen.sum(1, keepdims=True), 1)

    flank, steps = ellipsoids.along_rays(_FLANK[stain]), np.diag(field.spacing / 2)
    slope = (field.at(flank + steps) - field.at(flank - steps)) / field.spacing
    normal = RAYS @ np.linalg.inv(ellipsoids.shapes)
    lengths = np.linalg.norm(slope, axis=2) * np.linalg.norm(normal, axis=2)
    cosine = (slope * normal).sum(2) / (lengths + 1e-30)

    interior = profile[..., :2]
    if stain == "filled":
        cosine, contrast = -cosine, interior.mean(2) - profile[..., 4]
    else:
        contrast = np.maximum(
            profile[..., 2:4].max(2), field.at(points[:, :, 2:4].mean(2))
        ) - interior.mean(2)
    axes = np.linalg.eigvalsh(2 * ellipsoids.shapes)
    within = field.holds(ellipsoids.centres[:, None] + BALL @ ellipsoids.shapes)
    traits = np.empty(len(ellipsoids), TRAITS)
    traits["alignment"] = (share * cosine).sum(1)
    traits["contrast"] = (share * contrast).sum(1)
    traits["size"] = np.log(axes).mean(1)
    traits["elongation"] = np.log(axes[:, 2] / axes[:, 0])
    traits["seen"] = seen.mean(1)
    traits["volume"] = axes.prod(1) * within.mean(1)
    traits["texture"] = interior.std((1, 2)) / (np.abs(traits["contrast"]) + 1e-30)

    light = profile.astype(float) ** 2
    if stain == "filled":
        stained, background = light[..., :2], np.median(light[..., 5], axis=1)
    else:
        stained, background = light[..., 2:4], light[..., :2].mean((1, 2))
    rise = np.maximum(stained.mean(1).max(1) - background, 1e-3 * background + 1e-30)
    fall = (light[..., 2] - light[..., 3]) * (seen & _POLAR)
    run = (_PROFILE[3] - _PROFILE[2]) * np.linalg.norm(ellipsoids.shapes[:, 0], axis=1)
    poles = (seen & _POLAR).sum(1)
    traits["background"], traits["rise"] = background, rise
    traits["sharpness"] = np.where(poles, fall.sum(1) / np.maximum(poles, 1) / rise / run, np.inf)
    return traits
