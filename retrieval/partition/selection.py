"""What looks like the clicked places. A margin above 0 means selected."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from retrieval.methods.radon_gabor import WeightedScore
from retrieval.partition import cells
from retrieval.partition.clustering import split_in_two
from retrieval.partition.scene import PAPER, Scene
from retrieval.texture.arrays import Floats, Mask

CONTEXT = 0.3
"""How much a cell's surroundings count in its likeness to an example."""
WIDTH, APART = 0.45, 0.42
"""How far in features a correction reaches: this share of the threshold or, if that is more, this
share of its distance from the first example."""
EVERYWHERE = 0.6
"""The share of a correction that acts all over the raster."""
NEARBY, LOOSER = 0.1, 1.5
"""The rest fades over this share of the raster, and reaches this much further in features."""
_RELEVANCE = WeightedScore("", "", weights=(1.0, 0.0, 0.0))


class Example(NamedTuple):
    features: Floats
    wanted: bool
    cell: tuple[int, int] | None = None
    """None for an example from another raster."""


class Selection(NamedTuple):
    margins: Floats
    threshold: float
    """Given or found, before any tightening."""


def select(
    scene: Scene, examples: Sequence[Example], threshold: float | None = None, tightness: float = 0
) -> Selection:
    """At least one example must be wanted. `tightness` runs from -1, loose, to 1."""
    if scene.method == PAPER:
        return _by_relevance(scene, examples, threshold, tightness)
    first = next(example for example in examples if example.wanted)
    distances = np.sqrt(_squared_distances(scene.features, first.features))
    threshold = threshold or _otsu(distances[scene.valid])
    margins = _prior(distances, threshold)
    if len(examples) > 1:
        _correct(margins, scene, examples, first, threshold)
    return Selection(scene.smooth(np.tanh(margins, out=margins)) - 0.7 * tightness, threshold)


def lookalikes(scene: Scene, cell: tuple[int, int]) -> Mask:
    """The cells that one click moves to another class: those nearby and much like it."""
    features = scene.features[:, *cell]
    if scene.method == PAPER:
        return _nearness(scene.grid, cell) == 1
    squares = _squared_distances(scene.features, features)
    return np.exp(-squares) * _nearness(scene.grid, cell) > 0.4


def _by_relevance(
    scene: Scene, examples: Sequence[Example], threshold: float | None, tightness: float
) -> Selection:
    """Section IV.D: Eq. 19 with texture alone, and the cluster of scores that holds the query."""
    tiles = np.ascontiguousarray(scene.features.reshape(len(scene.features), -1).T)
    best = np.zeros((2, *scene.grid), np.float32)
    for features, wanted, _ in examples:
        scores = _RELEVANCE.score(np.ascontiguousarray(features), tiles).reshape(scene.grid)
        np.maximum(best[int(wanted)], scores, out=best[int(wanted)])
    unwanted, relevance = best
    threshold = threshold or split_in_two(relevance[scene.valid])
    margins = np.minimum(relevance - threshold, relevance - unwanted) / max(1 - threshold, 1e-3)
    return Selection(margins - 0.7 * tightness, threshold)


def _prior(distances: Floats, threshold: float) -> Floats:
    return np.tanh(2 - distances * np.float32(2 / threshold))


def _correct(
    margins: Floats, scene: Scene, examples: Sequence[Example], first: Example, threshold: float
) -> None:
    """Add a bump around each example, in features and in place, just high enough to satisfy it."""
    stacked = np.ascontiguousarray(np.transpose([e.features for e in examples])[:, None])
    apart = np.sqrt(_squared_distances(stacked, first.features))[0]
    spreads = np.maximum(WIDTH * threshold, APART * apart) ** 2
    places = np.array([e.cell or (np.nan, np.nan) for e in examples], float)
    gaps = np.square(places[:, None] - places).sum(axis=2) / (NEARBY**2 * np.prod(scene.grid))
    squares = np.vstack([_squared_distances(stacked, e.features) for e in examples])
    kernel = _bump(squares / spreads, np.nan_to_num(np.exp(-gaps)))
    signs = np.array([1 if example.wanted else -1 for example in examples])
    heights = _heights(kernel, signs, _prior(apart, threshold))
    for example, spread, height in zip(examples, spreads.tolist(), heights, strict=True):
        if height:
            squares = _squared_distances(scene.features, example.features) / spread
            nearness = _nearness(scene.grid, example.cell) if example.cell else 0
            margins += height * _bump(squares, nearness)


def _bump(squares: Floats, nearness: Floats | float) -> Floats:
    return EVERYWHERE * np.exp(-squares) + (1 - EVERYWHERE) * nearness * np.exp(
        squares / -(LOOSER**2)
    )


def _heights(kernel: Floats, signs: Floats, start: Floats) -> list[float]:
    """Coordinate ascent toward a margin of 1 on each example's own side, as in an SVM."""
    heights = np.zeros(len(signs))
    for _ in range(10):
        for i, sign in enumerate(signs):
            needed = heights[i] + (sign - start[i] - kernel[i] @ heights) / kernel[i, i]
            heights[i] = sign * min(max(sign * needed, 0), 4)
    return heights.tolist()


def _nearness(grid: tuple[int, int], cell: tuple[int, int]) -> Floats:
    scale = NEARBY**2 * grid[0] * grid[1]
    down, across = (
        np.exp(-np.square(np.arange(count, dtype=np.float32) - at) / scale)
        for count, at in zip(grid, cell, strict=True)
    )
    return np.outer(down, across)


def _otsu(values: Floats) -> float:
    """The cut that best separates two groups. It is never so low that it splits one material."""
    ordered = np.sort(values[:: len(values) // 50_000 + 1])
    below, sums = np.arange(1, len(ordered)), ordered.cumsum(dtype=float)
    above = len(ordered) - below
    between = below * above * (sums[:-1] / below - (sums[-1] - sums[:-1]) / above) ** 2
    return max(float(ordered[between.argmax()]) if len(between) else 0, 0.4)


@njit(cache=True, nogil=True, fastmath=True)
def _squared_distances(features: Floats, example: Floats) -> Floats:
    squares = np.zeros(features.shape[1:], np.float32)
    for row in range(features.shape[1]):
        for plane in range(len(features)):
            weight, value = np.float32(1 if plane < cells.FINE else CONTEXT), example[plane]
            for column in range(features.shape[2]):
                gap = features[plane, row, column] - value
                squares[row, column] += weight * gap * gap
    return squares
