"""Reduction and spacing against slow, literal versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from livepick.picking.reduce import reduce_image
from livepick.picking.spacing import close_pairs, nearest, suppress

points = st.builds(
    lambda seed, count: np.random.default_rng(seed).uniform(-20, 80, (count, 2)),
    st.integers(0, 999),
    st.integers(0, 80),
)
radii = st.floats(0.5, 40)


@given(st.integers(20, 90), st.integers(20, 90), st.floats(16, 70), st.sampled_from("BhHef"))
def test_reduction_is_an_exact_area_average_on_each_axis(rows, columns, diameter, dtype):
    pixels = np.random.default_rng(0).integers(0, 100, (rows, columns)).astype(dtype)[::-1]
    image = reduce_image(pixels, diameter, 16)
    down, across = image.pixels.shape
    exact = pixels.astype(float).repeat(down, 0).reshape(down, rows, columns).mean(axis=1)
    exact = exact.repeat(across, 1).reshape(down, across, columns).mean(axis=2)
    assert image.pixels == pytest.approx((exact - exact.mean()) / exact.std(), abs=5e-3)
    corner = np.array([columns, rows]) - 0.5
    assert image.to_reduced(corner) == pytest.approx(np.array([across, down]) - 0.5)


@given(points, points, radii)
def test_close_pairs_and_nearest(first, second, radius):
    distances = cdist(first, second)
    i, j, _ = close_pairs(first, second, radius)
    assert sorted(np.c_[i, j].tolist()) == np.argwhere(distances <= radius).tolist()
    least = distances.min(axis=1, initial=np.inf)
    assert nearest(first, second, radius)[0] == pytest.approx(
        np.where(least > radius, np.inf, least)
    )


@given(points, radii)
def test_suppression_is_greedy(xy, radius):
    scores, kept = np.random.default_rng(0).random(len(xy)), []
    for index in np.argsort(-scores):
        if all(np.linalg.norm(xy[index] - xy[other]) >= radius for other in kept):
            kept.append(index)
    assert suppress(xy, scores, radius).tolist() == kept
