"""Small simulated micrographs for tests of the daemon and the commands."""

from functools import cache

import numpy as np

from livepick.picking.scoring import match
from livepick.simulate.micrographs import simulate_micrograph

DIAMETER = 32
SIZE = ("--diameter-px", DIAMETER)
SHAPE = (384, 512)


@cache
def specimen(seed=0, shape=SHAPE):
    """Pixels and true centres."""
    return simulate_micrograph(np.random.default_rng(seed), shape, DIAMETER)


def micrograph(seed=0):
    return specimen(seed)[0]


def tiny(seed=0):
    return np.random.default_rng(seed).normal(100, 10, (48, 64)).astype(np.float32)


def positions(result):
    return np.array([(pick.x, pick.y) for pick in result.picks]).reshape(-1, 2)


def star_positions(out, stem):
    """Read without livepick's own parser."""
    lines = (out / "picks" / f"{stem}_autopick.star").read_text().splitlines()
    rows = [line.split()[:2] for line in lines if line.strip()[:1].isdigit()]
    return np.array(rows, float).reshape(-1, 2)


def f1(picks, truth):
    return 2 * match(picks, truth, DIAMETER / 2)[0].sum() / (len(picks) + len(truth))


def mend(client, name, truth):
    """Correct every error of a micrograph and mark it reviewed."""
    shown = client.pick(name)
    picks = positions(shown)
    right, found = match(picks, truth, DIAMETER / 2)
    return client.correct(shown, add=truth[~found], remove=picks[~right], reviewed=True)
