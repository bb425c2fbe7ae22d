"""A flat map on which neighbours lie close together.

It is UMAP's optimisation (McInnes et al., 2018), with the Cauchy kernel and unweighted links.
"""

import numpy as np
from numba import njit

from retrieval.texture.arrays import Floats, Integers

_REPULSIONS = 5
"""How many strangers push for each neighbour that pulls."""
_SLACK = 3
"""Neighbours hardly pull within the root of this, which leaves room for thumbnails."""
_GRAVITY = 0.01
"""Keeps unconnected groups from drifting off."""
_START_SPREAD = 10
_EPOCH_LIMITS, _VISITS = (60, 300), 6_000_000
"""A larger map gets fewer epochs, down to the first limit."""


def lay_out(neighbours: Integers, start: Floats) -> Floats:
    """(N, 2) places from 0 to 1, given each picture's neighbours and a rough (N, 2) start."""
    noise = np.random.default_rng(0).normal(0, 0.1, start.shape)
    places = (_START_SPREAD * start / (np.abs(start).max() + 1e-9) + noise).astype(np.float32)
    _optimise(places, neighbours, int(np.clip(_VISITS / len(places), *_EPOCH_LIMITS)))
    return (places - places.min(axis=0)) / np.ptp(places, axis=0).clip(1e-9)


@njit(cache=True, nogil=True, fastmath=True)
def _optimise(places: Floats, neighbours: Integers, epochs: int) -> None:
    count, state = len(places), 1
    for epoch in range(epochs):
        rate = 1 - epoch / epochs
        for one in range(count):
            x, y = places[one, 0] * (1 - _GRAVITY * rate), places[one, 1] * (1 - _GRAVITY * rate)
            for other in neighbours[one]:
                across, down = x - places[other, 0], y - places[other, 1]
                square = across**2 + down**2
                pull = 2 * rate * square / ((_SLACK + square) * (1 + square))
                x, y = x - pull * across, y - pull * down
                places[other, 0] += pull * across
                places[other, 1] += pull * down
                for _ in range(_REPULSIONS):
                    state = state * 48271 % 2147483647  # Park and Miller's generator
                    stranger = state * count >> 31
                    across, down = x - places[stranger, 0], y - places[stranger, 1]
                    square = across**2 + down**2
                    push = 2 * rate / ((0.1 + square) * (1 + square))
                    x, y = x + push * across, y + push * down
            places[one, 0], places[one, 1] = x, y
