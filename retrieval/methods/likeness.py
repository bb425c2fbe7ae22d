"""Telling that nothing in a collection is really like a query.

The yardstick is how close the collection's own images lie to their nearest neighbours.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from retrieval.index import Block
from retrieval.texture.arrays import Floats

FEWEST_IMAGES = 20
_NEAREST = 3
_ALWAYS_DOUBTFUL = 0.7
_CHUNK = 10_000


class Usual(NamedTuple):
    """Cosines of a collection's images with their nearest neighbours."""

    doubtful: float = _ALWAYS_DOUBTFUL
    """A query whose best is below this may be a poor picture."""
    low_best: float = -1
    low_mean: float = -1

    def rules_out(self, cosines: Floats) -> bool:
        """Whether a query's best cosines, in falling order, are unusually low.

        The mean of three decides, since one can be luck. One good match is still enough to pass.
        """
        return bool(cosines[0] < self.low_best and cosines[:_NEAREST].mean() < self.low_mean)


_known: WeakKeyDictionary[Block, dict[bytes, Usual]] = WeakKeyDictionary()


def usual(collection: Block, weights: Floats) -> Usual:
    if len(collection) < FEWEST_IMAGES:
        return Usual()
    known, weights = _known.setdefault(collection, {}), weights.round(2)
    if (key := weights.tobytes()) not in known:
        nearest = _nearest_cosines(collection, weights)
        low_best = float(np.percentile(nearest.max(axis=1), 25))
        low_mean = float(np.percentile(nearest.mean(axis=1), 3))
        known[key] = Usual(max(low_best, _ALWAYS_DOUBTFUL), low_best, low_mean)
    return known[key]


def _nearest_cosines(collection: Block, weights: Floats) -> Floats:
    """For some of the rows, the cosines of the nearest others that are not their duplicates."""
    count = min(len(collection), int(np.clip(20_000_000 / len(collection), 40, 1000)))
    probes = collection[np.linspace(0, len(collection) - 1, count).astype(int)].vectors
    probes = probes * weights / (np.square(probes) @ weights)[:, None]
    if coarse := collection.coarse:
        rough = (coarse.dots(probe[None], len(collection)) for probe in probes)
        near = [np.flatnonzero(dots >= np.partition(dots[::8], -4)[-4])[:500] for dots in rough]
        collection = collection[np.unique(np.concatenate(near))]
    nearest = np.full((count, _NEAREST), -1, np.float32)
    for start in range(0, len(collection), _CHUNK):
        cosines = probes @ collection.vectors[start : start + _CHUNK].T
        cosines[cosines > 0.9999] = -1
        nearest = np.partition(np.hstack([nearest, cosines]), -_NEAREST)[:, -_NEAREST:]
    return nearest
