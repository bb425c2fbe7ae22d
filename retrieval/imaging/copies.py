"""Grouping pictures that are copies of each other, without comparing all pairs."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from retrieval.texture import duplicates
from retrieval.texture.arrays import Bytes


def group_copies(
    count: int,
    load: Callable[[int], Bytes],
    progress: Callable[[float], object] = lambda share: None,
) -> list[list[int]]:
    """Pictures 0 to `count` - 1 in groups of copies, those without a copy included.

    `load` gives a picture's pixels, for which a thumbnail is enough.
    """

    @lru_cache(maxsize=1000)
    def to_polar(number: int) -> duplicates.Polar:
        return duplicates.to_polar(load(number))

    fingerprints = []
    for number in range(count):
        fingerprints.append(duplicates.fingerprint(to_polar(number)))
        progress(0.5 * number / count)
    groups = DisjointSet(range(count))
    pairs = duplicates.candidates(np.array(fingerprints)).tolist() if count else []
    for done, (one, other) in enumerate(pairs):
        if not groups.connected(one, other) and duplicates.are_copies(*map(to_polar, (one, other))):
            groups.merge(one, other)
        progress(0.5 + 0.5 * done / len(pairs))
    return sorted(sorted(group) for group in groups.subsets())
