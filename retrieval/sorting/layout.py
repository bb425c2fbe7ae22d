"""A flat map on which neighbours lie close together.

It is UMAP's optimisation (McInnes et al., 2018), with the Cauchy kernel and unweighted links.
"""

import numpy as np
from numba import njit

from retrieval.texture.arrays import Floats, Integers

_REPULSIONS = 5
_START_SPREAD, _MAX_STEP = 10, 4
_EPOCH_LIMITS, _VISITS = (60, 300), 6_000_000
"""A larger map gets fewer epochs, down to the first limit."""


def lay_out(neighbours: Integers, start: Floats) -> Floats:
    """(N, 2) places from 0 to 1, given each picture's neighbours and a rough (N, 2) start."""
    noise = np.random.default_rng(0).normal(0, 0.1, start.shape)
    places = (_START_SPREAD * start / (np.abs(start).max() + 1e-9) + noise).astype(np.float32)
    _optimise(places, neighbours, int(np.clip(_VISITS / len(places), *_EPOCH_LIMITS)))
    low, high = places.min(axis=0), places.max(axis=0)
    return 0.5 + (places - (low + high) / 2) / max((high - low).max(), 1e-9)


@njit(cache=True, nogil=True, fastmath=True)
def _optimise(places: Floats, neighbours: Integers, epochs: int) -> None:
    count, state = len(places), 1
    for epoch in range(epochs):
        rate = 1 - epoch / epochs
        for one in range(count):
            x, y = places[one, 0], places[one, 1]
            for other in neighbours[one]:
                across, down = x - places[other, 0], y - places[other, 1]
                pull = 2 * rate / (1 + across**2 + down**2)
                x, y = x - pull * across, y - pull * down
                places[other, 0] += pull * across
                places[other, 1] += pull * down
                for _ in range(_REPULSIONS):
                    state = state * 48271 % 2147483647  # Park and Miller's generator
                    stranger = state * count >> 31
                    across, down = x - places[stranger, 0], y - places[stranger, 1]
                    square = across**2 + down**2
                    push = 2 * (stranger != one) / ((square + 1e-3) * (1 + square))
                    x += rate * min(max(push * across, -_MAX_STEP), _MAX_STEP)
                    y += rate * min(max(push * down, -_MAX_STEP), _MAX_STEP)
            places[one, 0], places[one, 1] = x, y
