"""Smoothing that stops at the image's edges: the domain transform (Gastal and Oliveira, 2011)."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from numba import njit

from retrieval.partition.texture.features import blurred, weighted_blur
from retrieval.texture.arrays import Floats

MIN_TYPICAL_EDGE = 0.002
"""So that the faintest ripple in a flat image is not taken for an edge."""


def edge_strengths(fine: Floats, weights: Floats) -> Floats:
    """(2, rows, columns): the squared step to the next column and row, in typical steps."""
    guide = np.array([weighted_blur(plane, weights, 0.75) for plane in fine])
    steps = [
        np.square(np.diff(guide, axis=axis, append=guide.take([-1], axis))).sum(axis=0)
        for axis in (2, 1)
    ]
    typical = max(float(np.median(steps[0][weights > 0])), MIN_TYPICAL_EDGE**2)
    return np.where(weights > 0, np.array(steps) / np.float32(typical), np.float32(1e6))


def smooth(planes: Floats, edges: Floats, reach: float, solidity: float) -> Floats:
    """Smooth (K, rows, columns) in place, over `reach` cells where there is no edge.

    With a `solidity` of 1 the classes are regions of texture, inside which edges mean little.
    """
    gain = np.float32(-(1 - 0.8 * solidity) / reach)

    def shares(edge: Floats) -> Floats:
        # Much below this the powers would be subnormal numbers, which are slow to work with.
        return np.exp(np.maximum(edge * gain - np.float32(1 / reach), np.float32(-20)))

    with ThreadPoolExecutor(2) as pool:
        across, down = pool.map(shares, edges)
        list(
            pool.map(lambda half: _recursive_filter(half, across, down), np.array_split(planes, 2))
        )
    return planes


def enlarged(planes: Floats, grid: tuple[int, ...], factor: int = 2) -> Floats:
    """(K, rows, columns) planes on a finer grid."""
    found = np.empty((len(planes), *grid), np.float32)

    def enlarge(target: Floats, plane: Floats) -> None:
        target[:] = cv2.resize(plane, None, fx=factor, fy=factor)[: grid[0], : grid[1]]

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(enlarge, found, planes))
    return found


def each_blurred(planes: Floats, width: float) -> Floats:
    return np.array([blurred(plane, width) for plane in planes]) if width > 0.3 else planes


@njit(cache=True, nogil=True, fastmath=True)
def _recursive_filter(planes: Floats, across: Floats, down: Floats) -> None:
    count, rows, columns = planes.shape
    for _ in range(2):
        for y in range(rows):
            # The planes advance together, so that the processor has independent work to overlap.
            for x in range(1, columns):
                for k in range(count):
                    planes[k, y, x] += across[y, x - 1] * (planes[k, y, x - 1] - planes[k, y, x])
            for x in range(columns - 2, -1, -1):
                for k in range(count):
                    planes[k, y, x] += across[y, x] * (planes[k, y, x + 1] - planes[k, y, x])
        for plane in planes:
            for y in range(1, rows):
                _blend(plane[y], plane[y - 1], down[y - 1])
            for y in range(rows - 2, -1, -1):
                _blend(plane[y], plane[y + 1], down[y])


@njit(cache=True, nogil=True, fastmath=True)
def _blend(row: Floats, neighbour: Floats, shares: Floats) -> None:
    for x in range(len(row)):
        row[x] += shares[x] * (neighbour[x] - row[x])
