"""Each fast formula against a slow, literal one."""

import math
from itertools import pairwise, permutations

import numpy as np
import pytest
import pywt
from hypothesis import given, settings
from hypothesis import strategies as st

from livepick.config.cascade import CascadeSettings
from livepick.picking.cascade import bayes, preprocess, stages
from livepick.picking.cascade.features import describe, feature_sources
from livepick.picking.cascade.polar import cell_areas
from livepick.picking.reduce import reduce_image

PAPER = CascadeSettings(mask_diameter=1)


def features_at_centre(grey, settings=PAPER):
    image = preprocess.Prepared(grey, len(grey) - 1, np.ones(2), np.zeros(2))
    return describe(image, np.full((1, 2), len(grey) // 2), settings)[feature_sources(settings), 0]


def literal_features(grey, settings):
    rings, sectors, levels = settings.rings, settings.sectors, settings.grey_levels
    areas = cell_areas(len(grey) // 2, rings, sectors)
    cells = (areas * grey).sum(axis=(2, 3)) - (levels - 1) / 2

    def circular(one, other):
        return [np.mean(one * np.roll(other, -shift)) for shift in range(sectors)]

    features = [ring.mean(axis=0)[grey == g].sum() for ring in areas for g in range(levels - 1)]
    for i in range(rings // 2, rings):
        for j in (i - 1, i - 2):
            features += circular(cells[i], cells[j]) if j >= rings // 2 else []
    pearson = np.corrcoef(cells.T)
    for offset in range(1, sectors):
        vector = np.array([pearson[s, (s + offset) % sectors] for s in range(sectors)])
        features += [vector.mean(), *circular(vector, vector)]
    return features


@pytest.mark.parametrize(
    ("side", "settings", "count"),
    [
        (27, PAPER, 575),
        (9, PAPER, 575),
        (15, CascadeSettings(mask_diameter=1, rings=6, sectors=7, grey_levels=4), 87),
    ],
)
def test_features(side, settings, count):
    grey = np.random.default_rng(0).integers(settings.grey_levels, size=(side, side), dtype="u1")
    features = features_at_centre(grey, settings)
    assert len(features) == count
    assert features == pytest.approx(literal_features(grey, settings), abs=2e-3)


def test_features_ignore_rotation():
    def lobes(degrees, second=2.0):
        y, x = np.mgrid[-30:31, -30:31]
        radius, angle = np.hypot(x, y), np.arctan2(y, x) - np.radians(degrees)
        shade = np.cos(angle + radius / 5) + np.sin(second * angle - radius / 7)
        shade *= np.minimum(radius / 4, 1)
        return features_at_centre(np.clip(4 + 2 * shade, 0, 7).astype("u1"))

    upright = lobes(0)
    other_shape = np.linalg.norm(lobes(0, second=3) - upright)
    assert all(np.linalg.norm(lobes(d) - upright) < 0.1 * other_shape for d in (11, 45, 200))
    grey = np.random.default_rng(0).integers(8, size=(27, 27), dtype="u1")
    assert features_at_centre(np.rot90(grey)) == pytest.approx(features_at_centre(grey), abs=1e-4)


def test_cells_are_weighted_by_area():
    areas = cell_areas(40, 4, 4, samples=400)
    y, x = np.mgrid[-40:41, -40:41]
    whole = (np.hypot(x, y) > 21) & (np.hypot(x, y) < 29) & (x > 0) & (y > 0)
    assert areas[2, 0][whole] == pytest.approx(1 / (np.pi * (30**2 - 20**2) / 4), rel=0.05)


def test_halving_keeps_the_wavelet_approximation():
    pixels = np.random.default_rng(0).normal(size=(64, 80)).astype("f4")
    approximation = pywt.dwt2(pixels, "db6")[0]
    assert preprocess.halve(pixels[1:, 1:])[4:24, 4:24] == pytest.approx(
        approximation[9:29, 9:29], abs=1e-4
    )


def test_shrinking():
    y, noise = np.random.default_rng(0).normal(0, 2, 200), 1.5
    signal = np.mean(y**2) - noise
    g0, g1 = np.exp(-(y**2) / 2 / noise), np.exp(-(y**2) / 2 / (signal + noise))
    literal = y * signal / (signal + noise) * g1 / (g0 + g1)
    assert preprocess.shrink_level(y, noise) == pytest.approx(literal, rel=1e-5)
    assert not preprocess.shrink_level(y, 10).any()


def test_denoising_comes_closer_to_the_clean_image():
    clean = np.sin(np.hypot(*np.mgrid[-100:100, -90:90]) / 6)
    noisy = clean + np.random.default_rng(0).normal(size=clean.shape)
    noise = preprocess.noise_power(noisy)
    assert noise == pytest.approx(1, rel=0.1)
    assert np.std(preprocess.denoise(noisy, noise, 3) - clean) < 0.25


@pytest.mark.parametrize("cutoff", [0.008, 0.02, 0.1])
def test_the_high_pass_halves_its_cut_off(cutoff):
    wave = np.tile(np.sin(2 * np.pi * cutoff * np.arange(1500, dtype="f4")), (40, 1))
    kept = preprocess.high_pass(wave + 5, cutoff)[20, 250:1250]
    assert kept == pytest.approx(wave[20, 250:1250] / 2, abs=0.06)


@pytest.mark.parametrize("share", [0.025, 0.3])
def test_clipping_and_partitioning(share):
    pixels = np.random.default_rng(0).standard_cauchy((80, 100))
    clipped = pixels.clip(*np.quantile(pixels, [share, 1 - share]))
    bounds = np.quantile(clipped, np.arange(1, 8) / 8)
    literal = (clipped[..., None] > bounds).sum(axis=-1)
    assert np.mean(preprocess.partition(pixels, share, 8) != literal) < 0.002


@pytest.mark.parametrize("diameter", [12, 30, 90])
def test_report_24_preprocessing_moves_nothing(diameter):
    y, x = np.mgrid[:409, :575]
    centre = np.array([470.3, 101.6])
    blob = np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / (diameter / 4) ** 2)
    noisy = blob + np.random.default_rng(0).normal(0, 0.003, blob.shape)
    image = preprocess.prepare(reduce_image(noisy, diameter, 40), diameter, PAPER)
    points = image.to_full(np.argwhere(image.grey == 0)[:, ::-1])
    moat = points[np.hypot(*(points - centre).T) < 0.7 * diameter]
    points = image.to_full(np.argwhere(image.grey == 7)[:, ::-1])
    peak = points[np.hypot(*(points - centre).T) < 0.7 * diameter]
    assert len(moat) and peak.mean(axis=0) == pytest.approx(centre, abs=0.025 * diameter)


def literal_bins(histograms, rounds):
    def entropy(low, cut, high):
        shares = [h[low:cut].sum() / h[low:high].sum() for h in histograms if h[low:high].any()]
        return -sum(p * math.log(p) for share in shares for p in (share, 1 - share) if p > 0)

    edges = {0, bayes.LEVELS}
    for _ in range(rounds):
        for low, high in pairwise(sorted(edges)):
            edges.add(max(range(low, high), key=lambda cut: round(entropy(low, cut, high), 9)))
    return sorted(edges)


def random_classes(rng, features, sizes):
    centres = rng.uniform(8, 24, (len(sizes), features, 1))
    return [
        rng.normal(centre, 5, (features, size)).clip(0, bayes.LEVELS - 1).astype("u1")
        for centre, size in zip(centres, sizes, strict=True)
    ]


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([(150, 400), (150, 400, 90)]))
def test_an_ensemble_is_its_literal_members(seed, sizes):
    classes = random_classes(np.random.default_rng(seed), 4, sizes)
    sources, probes = np.array([0, 1, 2, 3, 3]), classes[1][:, :20]
    fitted = bayes.fit_ensemble(classes, sources, PAPER, np.random.default_rng(seed))
    rng = np.random.default_rng(seed)  # draws the same bootstrap samples
    vectors = [bayes.bootstrap(size, 10, rng)[:, 7] for size in sizes]
    drawn = np.repeat(sources, bayes.bootstrap(len(sources), 10, rng)[:, 7].astype(int))
    divergences, logs = [], []
    for f in drawn:
        counts = [np.bincount(c[f], w, bayes.LEVELS) for c, w in zip(classes, vectors, strict=True)]
        edges = literal_bins(counts, 3)
        shares = np.array([np.add.reduceat(c, edges[:-1]) / c.sum() for c in counts])
        shares += 1 / min(sizes)
        shares /= shares.sum(axis=1, keepdims=True)
        divergences.append(np.mean([p @ np.log(p / q) for p, q in permutations(shares, 2)]))
        logs.append(np.log(shares[:, np.searchsorted(edges, probes[f], "right") - 1]))
    weighted = np.tensordot(np.divide(divergences, max(divergences)), logs, 1)
    joint = np.exp(weighted) * np.array(sizes)[:, None]
    literal = np.log(joint[0] / joint[1:].sum(axis=0))
    assert fitted.log_odds(probes)[7] == pytest.approx(literal, abs=1e-3)


@given(st.floats(0.001, 0.999), st.floats(0.1, 100))
def test_a_vote_goes_to_the_least_expected_cost(particle, cost):
    picking, leaving = cost * (1 - particle), 1 * particle
    odds = np.log([[particle / (1 - particle)]])
    votes = stages.particle_votes(odds, CascadeSettings(false_pick_cost=cost))
    assert votes == (picking < leaving) or picking == pytest.approx(leaving)
