"""What the taught particles have in common, and how far a candidate strays from that.

A classifier knows only the junk it was shown. These measures also expose junk of a new kind.
"""

from dataclasses import dataclass

import numpy as np

from livepick.arrays import Array
from livepick.picking.harmonic import features
from livepick.picking.harmonic.features import Description

_TURNS = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_ALIGNMENTS = 5
_MOST_SITTERS = 1000


@dataclass(frozen=True)
class Portrait:
    usual: Array  # the mean of each feature
    leeway: Array  # its deviation
    rings: Array  # of the mean particle
    waves: Array  # of the mean particle, once all are turned the same way

    @classmethod
    def of(cls, examples: Description, beliefs: Array) -> "Portrait":
        """Each example counts as much as it is believed to be a particle."""
        sitters = np.argsort(-beliefs.round(1), kind="stable")[:_MOST_SITTERS]
        values, rings, waves = examples.take(sitters)
        share = beliefs[sitters] ** 2 + 1e-9
        share = (share / share.sum()).astype(np.float32)
        usual = share @ values
        leeway = np.sqrt(share @ (values - usual) ** 2 + 0.02 * values.var(axis=0) + 1e-3)
        mean = waves[0]
        for _ in range(_ALIGNMENTS):
            turns = _TURNS[_overlaps(waves, mean).argmax(axis=1)]
            mean = share @ (waves * np.exp(1j * turns[:, None] * features.wave_orders()))
        return cls(usual, leeway, share @ rings, mean.astype(np.complex64))

    def complete(self, described: Description) -> Array:
        """The candidates' strangeness per kind of feature and likeness in shape, then features."""
        values, rings, waves = described
        kinds = np.split(((values - self.usual) / self.leeway) ** 2, features.kind_starts(), axis=1)
        strangeness = [np.log(kind.mean(axis=1) + 0.2) for kind in kinds[1:]]
        overlap = _overlaps(waves, self.waves).max(axis=1)
        own, mean = (np.sum(np.abs(w) ** 2, axis=-1) + 1e-3 for w in (waves, self.waves))
        whole = (2 * own + np.sum(rings**2, axis=1)) * (2 * mean + self.rings @ self.rings)
        likeness = [
            overlap / np.sqrt(own * mean),
            np.log(np.maximum(own + mean - 2 * overlap, 1e-3)),
            (2 * overlap + rings @ self.rings) / np.sqrt(whole),
        ]
        return np.hstack([np.transpose(strangeness + likeness), values], dtype=np.float32)


def _overlaps(waves: Array, template: Array) -> Array:
    """(n, turns): each row's inner product with the template, at every turn."""
    turned = template.conj()[:, None] * np.exp(1j * features.wave_orders()[:, None] * _TURNS)
    return np.asarray((waves @ turned.astype(np.complex64)).real)
