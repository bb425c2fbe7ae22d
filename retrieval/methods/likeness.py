"""Telling that nothing in a collection is really like a query.

The yardstick is how close the collection's own images lie to their nearest neighbours.
"""

from weakref import WeakKeyDictionary

import numpy as np

from retrieval.index import Block
from retrieval.texture.arrays import Floats

FEWEST_IMAGES = 20
_NEAREST = 3
_CHUNK = 50_000
_limits: WeakKeyDictionary[Block, dict[bytes, tuple[float, float]]] = WeakKeyDictionary()


def is_unmatched(cosines: Floats, collection: Block, weights: Floats) -> bool:
    """Whether a query's best cosines, in falling order, are unusually low for the collection.

    The mean of three decides, since one can be luck. One good match is still enough to pass.
    """
    if len(collection) < FEWEST_IMAGES:
        return False
    known, weights = _limits.setdefault(collection, {}), weights.round(2)
    if (key := weights.tobytes()) not in known:
        nearest = _nearest_cosines(collection.vectors, weights)
        best, mean = nearest.max(axis=1), nearest.mean(axis=1)
        known[key] = float(np.percentile(best, 25)), float(np.percentile(mean, 3))
    lowest_best, lowest_mean = known[key]
    return bool(cosines[0] < lowest_best and cosines[:_NEAREST].mean() < lowest_mean)


def _nearest_cosines(vectors: Floats, weights: Floats) -> Floats:
    count = min(len(vectors), int(np.clip(30_000_000 / len(vectors), 60, 1000)))
    probes = vectors[np.linspace(0, len(vectors) - 1, count).astype(int)]
    probes = probes * weights / (np.square(probes) @ weights)[:, None]
    nearest = np.full((count, _NEAREST), -1, np.float32)
    for start in range(0, len(vectors), _CHUNK):
        cosines = probes @ vectors[start : start + _CHUNK].T
        cosines[cosines > 0.9999] = -1  # the probe itself, and its duplicates
        nearest = np.partition(np.hstack([nearest, cosines]), -_NEAREST)[:, -_NEAREST:]
    return nearest
