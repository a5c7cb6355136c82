"""Smoothing a drift path by as much as its own noise warrants."""

import numpy as np

from livepick.arrays import Array

ROUGHNESSES = np.logspace(-4, 3, 36)  # candidates for the first frames' acceleration, in pixels


def smooth_path(measured: Array, precision: Array) -> Array:
    """The most probable path, given (n, 2) positions and the inverse of their variances.

    Accelerations are taken as Gaussian, and largest at first, when the beam sets the ice moving.
    Their size is the one that makes the measurements likeliest, so a well-measured jerk survives.
    """
    count = len(measured)
    if count < 4:
        return measured
    acceleration = np.diff(np.eye(count), 2, axis=0) * np.sqrt(np.arange(1, count - 1))[:, None]
    smoothed = measured.copy()
    for axis, sigma in enumerate(precision.T**-0.5):
        _, bending, modes = np.linalg.svd(acceleration * sigma, full_matrices=False)
        amplitudes = modes @ (measured[:, axis] / sigma)
        variances = 1 + (ROUGHNESSES[:, None] / bending) ** 2
        likeliest = (np.log(variances) + amplitudes**2 / variances).sum(axis=1).argmin()
        smoothed[:, axis] -= sigma * (amplitudes / variances[likeliest] @ modes)
    return smoothed
