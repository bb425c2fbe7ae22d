"""Telling that nothing in a collection is really like a query: k-nearest-neighbour novelty.

A query's nearest cosines are compared with those that the collection's own images have.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from retrieval.index import Block
from retrieval.texture.arrays import Floats
from retrieval.texture.whitening import SAME_VECTOR_COSINE

MIN_IMAGES = 20
# Chosen with benchmarks.steps.
_NEAREST = 3
_BEST_PERCENTILE, _MEAN_PERCENTILE = 25, 3
# Chosen with benchmarks.phone.
_POOR_MATCH_FLOOR = 0.7
_MAX_PAIRS, _PROBE_LIMITS = 20_000_000, (40, 1000)
_CHUNK = 10_000


class NeighbourStatistics(NamedTuple):
    """Low percentiles of the cosines between a collection's images and their nearest neighbours."""

    low_best: float = -1
    low_mean: float = -1

    @property
    def poor_match(self) -> float:
        """A query whose best cosine is below this may be a poor picture."""
        return max(self.low_best, _POOR_MATCH_FLOOR)

    def is_novel(self, cosines: Floats) -> bool:
        """Whether a query's best cosines, in falling order, are unusually low.

        The mean of three decides, since one can be luck. One good match is still enough to pass.
        """
        return bool(cosines[0] < self.low_best and cosines[:_NEAREST].mean() < self.low_mean)


_cache: WeakKeyDictionary[Block, dict[bytes, NeighbourStatistics]] = WeakKeyDictionary()


def neighbour_statistics(collection: Block, weights: Floats) -> NeighbourStatistics:
    if len(collection) < MIN_IMAGES:
        return NeighbourStatistics()
    cached, weights = _cache.setdefault(collection, {}), weights.round(2)
    if (key := weights.tobytes()) not in cached:
        nearest = _nearest_cosines(collection, weights)
        cached[key] = NeighbourStatistics(
            low_best=float(np.percentile(nearest.max(axis=1), _BEST_PERCENTILE)),
            low_mean=float(np.percentile(nearest.mean(axis=1), _MEAN_PERCENTILE)),
        )
    return cached[key]


def _nearest_cosines(collection: Block, weights: Floats) -> Floats:
    """For some of the rows, the cosines of the nearest others that are not their duplicates."""
    # A larger collection is probed less, which bounds the work.
    count = min(len(collection), int(np.clip(_MAX_PAIRS / len(collection), *_PROBE_LIMITS)))
    probes = collection[np.linspace(0, len(collection) - 1, count).astype(int)].vectors
    probes = probes * weights / (np.square(probes) @ weights)[:, None]
    if quantised := collection.quantised:  # Only about 32 rows near each probe are read exactly.
        rough = (quantised.dots(probe[None], len(collection)) for probe in probes)
        near = [np.flatnonzero(dots >= np.partition(dots[::8], -4)[-4])[:500] for dots in rough]
        collection = collection[np.unique(np.concatenate(near))]
    nearest = np.full((count, _NEAREST), -1, np.float32)
    for start in range(0, len(collection), _CHUNK):
        cosines = probes @ collection.vectors[start : start + _CHUNK].T
        cosines[cosines > SAME_VECTOR_COSINE] = -1
        nearest = np.partition(np.hstack([nearest, cosines]), -_NEAREST)[:, -_NEAREST:]
    return nearest
