"""The nearest neighbours of many unit vectors at once."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from retrieval.texture.arrays import Floats, Integers
from retrieval.texture.whitening import unit

_MAX_PAIRS = 8_000_000
"""Of the cosines that are held at once."""
_CELL_SIZE, _PROBED_CELLS = 300, 10


class Neighbours(NamedTuple):
    """A row for each vector, nearest first."""

    rows: Integers
    cosines: Floats


def nearest(queries: Floats, among: Floats, count: int) -> Neighbours:
    """Exactly, by comparing every pair."""
    count, step = min(count, len(among)), max(1, _MAX_PAIRS // len(among))
    parts = [_best(queries[at : at + step] @ among.T, count) for at in range(0, len(queries), step)]
    return Neighbours(*map(np.concatenate, zip(*parts, strict=True)))


def graph(vectors: Floats, count: int) -> Neighbours:
    """Each vector's nearest others. Of a large set, nearly so.

    It is an inverted file: vectors are put in cells, and compared with those of the nearest cells.
    """
    count = min(count, len(vectors) - 1)
    cells, centres = _cells(vectors)
    members = np.split(np.argsort(cells, kind="stable"), np.bincount(cells).cumsum()[:-1])
    probed = nearest(centres, centres, _PROBED_CELLS).rows
    rows, cosines = np.empty((len(vectors), count), int), np.empty((len(vectors), count), "f4")
    for cell, own in enumerate(members):
        around = np.concatenate([own, *(members[n] for n in probed[cell] if n != cell)])
        # A cell of thousands is of copies, and any few of those will do.
        around = around[: 4 * _CELL_SIZE * _PROBED_CELLS]
        found = nearest(vectors[own], vectors[around], count + 1)
        others = np.argsort(around[found.rows] == own[:, None], kind="stable")[:, :count]
        rows[own] = around[np.take_along_axis(found.rows, others, axis=1)]
        cosines[own] = np.take_along_axis(found.cosines, others, axis=1)
    return Neighbours(rows, cosines)


def centres_of(vectors: Floats, groups: Integers) -> Floats:
    """The mean of each group, from 0 to the highest."""
    shares = 1 / np.bincount(groups)[groups].astype(np.float32)
    return np.asarray(coo_array((shares, (groups, np.arange(len(groups))))) @ vectors)


def spread(total: int, most: int) -> Integers:
    """A repeatable sample of the numbers below `total`, in order."""
    return np.sort(np.random.default_rng(0).permutation(total)[:most])


def _cells(vectors: Floats) -> tuple[Integers, Floats]:
    """Two rounds of spherical k-means."""
    centres = vectors[spread(len(vectors), len(vectors) // _CELL_SIZE + 1)]
    for _ in range(2):
        cells = np.unique(nearest(vectors, centres, 1).rows[:, 0], return_inverse=True)[1]
        centres = unit(centres_of(vectors, cells))
    return cells, centres


def _best(cosines: Floats, count: int) -> Neighbours:
    if count == 1:
        rows = cosines.argmax(axis=1, keepdims=True)
    else:
        rows = np.argpartition(cosines, -count)[:, -count:]
        order = np.argsort(-np.take_along_axis(cosines, rows, axis=1), kind="stable")
        rows = np.take_along_axis(rows, order, axis=1)
    return Neighbours(rows, np.take_along_axis(cosines, rows, axis=1))
