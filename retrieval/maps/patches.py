"""Connected components of a run-length map, and the sieve that removes the small ones."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from retrieval.maps.runs import Runs
from retrieval.texture.arrays import Bytes, Integers

Indices = NDArray[np.int32]
Starts = NDArray[np.uint32]


def label(runs: Runs, *, diagonally: bool = False) -> tuple[Indices, Integers]:
    """Each run's patch, numbered in reading order, and each patch's pixels.

    Pixels join by their sides and, with `diagonally`, by their corners too.
    """
    return _label(runs.starts, runs.values, runs.row_starts, runs.width, int(diagonally))


def sieve(runs: Runs, min_pixels: int, no_data: int, pinned: NDArray[np.integer]) -> Runs:
    """Each patch below `min_pixels` joins its largest neighbour, until none is left that can.

    An island in no-data stays, and so does a patch that holds one of the `pinned` flat indices.
    """
    while True:
        patches, sizes = label(runs)
        is_small = sizes < min_pixels
        is_small[patches[runs.containing(pinned)]] = False
        # A pinned patch is never absorbed, so it counts as large enough to absorb others.
        ranks = np.where(is_small, sizes, np.maximum(sizes, min_pixels))
        ranks[patches[runs.values == no_data]] = 0
        hosts = _hosts(runs.starts, runs.row_starts, runs.width, patches, ranks, min_pixels)
        values = np.empty(len(sizes), np.uint8)
        values[patches] = runs.values
        if (values[hosts] == values).all():
            return runs
        runs = runs.with_values(values[hosts][patches])


@njit(cache=True, nogil=True)
def find_root(parents: Indices, member: int) -> int:
    """Of a disjoint-set forest, with path halving."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@njit(cache=True, nogil=True)
def _pairs(starts: Starts, row_starts: Integers, width: int, row: int, reach: int) -> Integers:
    """(N, 2): the runs of the row above and of this one that overlap, once widened by `reach`."""
    above, first, last = row_starts[row - 1], row_starts[row], row_starts[row + 1]
    pairs, count = np.empty((3 * (last - above), 2), np.int64), 0
    for run in range(first, last):
        left, right = starts[run] - width - reach, starts[run + 1] - width + reach
        while starts[above + 1] <= left:
            above += 1
        other = above
        while other < first and starts[other] < right:
            pairs[count, 0], pairs[count, 1] = other, run
            other, count = other + 1, count + 1
    return pairs[:count]


@njit(cache=True, nogil=True)
def _label(
    starts: Starts, values: Bytes, row_starts: Integers, width: int, reach: int
) -> tuple[Indices, Integers]:
    parents = np.empty(len(values), np.int32)
    for run in range(len(values)):
        parents[run] = run
    for row in range(1, len(row_starts) - 1):
        for upper, lower in _pairs(starts, row_starts, width, row, reach):
            if values[upper] == values[lower]:
                one, other = find_root(parents, upper), find_root(parents, lower)
                parents[max(one, other)] = min(one, other)
    count = 0
    for run in range(len(values)):  # A parent comes first, so it already holds its patch.
        if parents[run] == run:
            parents[run], count = count, count + 1
        else:
            parents[run] = parents[parents[run]]
    sizes = np.zeros(count, np.int64)
    for run in range(len(values)):
        sizes[parents[run]] += np.int64(starts[run + 1]) - starts[run]
    return parents, sizes


@njit(cache=True, nogil=True)
def _hosts(
    starts: Starts, row_starts: Integers, width: int, patches: Indices, ranks: Integers, limit: int
) -> Indices:
    """The patch that each ends up in. One that ranks below `limit` joins its highest neighbour."""
    hosts = np.arange(len(ranks)).astype(np.int32)

    def meet(one: int, other: int) -> None:
        for guest, host in ((one, other), (other, one)):
            known = hosts[guest]
            if 0 < ranks[guest] < limit and (ranks[host], host) > (ranks[known], known):
                hosts[guest] = host

    for row in range(len(row_starts) - 1):
        for run in range(row_starts[row] + 1, row_starts[row + 1]):
            meet(patches[run - 1], patches[run])
        if row:
            for upper, lower in _pairs(starts, row_starts, width, row, 0):
                meet(patches[upper], patches[lower])
    for patch in range(len(hosts)):
        hosts[patch] = find_root(hosts, patch)
    return hosts
