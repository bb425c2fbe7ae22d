"""Nine tiles, and matching them between two images (Sedghi et al., Eq. 1 and 10)."""

from itertools import pairwise

import numpy as np
from numba import njit

from retrieval.texture.arrays import Floats, Integers

CUTS = (0, 0.25, 0.75, 1)
WEIGHTS = np.outer(np.diff(CUTS), np.diff(CUTS)).ravel().astype(np.float32)
"""Each tile's share of the image, row by row."""


def tiles(plane: Floats) -> list[Floats]:
    rows, columns = ([round(cut * side) for cut in CUTS] for side in plane.shape)
    return [plane[a:b, c:d] for a, b in pairwise(rows) for c, d in pairwise(columns)]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def canberra(first: Floats, second: Floats) -> float:
    """Eq. 10, where two zeros count as equal."""
    total = np.float32(0)
    for i in range(len(first)):
        total += abs(first[i] - second[i]) / (abs(first[i]) + abs(second[i]) + np.float32(1e-20))
    return float(total)


@njit(cache=True, nogil=True)
def canberra_to_rows(query: Floats, rows: Floats, start: int, stop: int) -> Floats:
    """The distance to each row, over the columns from `start` to `stop`."""
    distances = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        distances[row] = canberra(query[start:stop], rows[row, start:stop])
    return distances


@njit(cache=True, nogil=True)
def match_tiles(query: Floats, target: Floats) -> tuple[Integers, float]:
    """Pair two images' (9, D) tiles, most similar first (MSHP), each tile once.

    Returns the (query tile, target tile) pairs in that order, and the sum of their distances,
    each weighted by the pair's mean area. Weighting the vectors instead would cancel in Eq. 10.
    """
    gaps = np.empty((9, 9), np.float32)
    for i in range(9):
        for j in range(9):
            gaps[i, j] = canberra(query[i], target[j])
    pairs, total = np.empty((9, 2), np.int64), 0.0
    for turn in range(9):
        i, j = divmod(int(gaps.argmin()), 9)
        pairs[turn, 0], pairs[turn, 1] = i, j
        total += gaps[i, j] * (WEIGHTS[i] + WEIGHTS[j]) / 2
        gaps[i, :] = gaps[:, j] = np.inf
    return pairs, total


@njit(cache=True, nogil=True)
def matched_distances(query: Floats, targets: Floats) -> Floats:
    """The MSHP distance from (9, D) tiles to each of (N, 9, D)."""
    distances = np.empty(len(targets), np.float32)
    for row in range(len(targets)):
        distances[row] = match_tiles(query, targets[row])[1]
    return distances
