"""Selecting the cells that look like the clicked ones.

The first click selects by distance in feature space, up to Otsu's threshold. Further clicks train
a kernel SVM on top of that, whose kernel acts partly everywhere and partly nearby.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from retrieval.partition import cells
from retrieval.partition.scene import Cell, Example, Selection
from retrieval.partition.thresholds import otsu
from retrieval.texture.arrays import Floats, Mask

# Chosen on the aerial images, with benchmarks.clicks.
CONTEXT_WEIGHT = 0.3
"""How much a cell's surroundings count in its distance from an example."""
MIN_THRESHOLD = 0.4
"""Any lower, and an image of one material would be split."""
LOG_OFFSET = 0.15
"""Of the mean distance. Chosen on the mosaics, with benchmarks.painting."""
THRESHOLD_BANDWIDTH, DISTANCE_BANDWIDTH = 0.45, 0.42
"""A click's kernel is this share of the threshold wide or, if that is more, this share of its
distance from the first example."""
GLOBAL_WEIGHT = 0.6
"""The share of a click's kernel that acts all over the raster."""
LOCAL_BANDWIDTH = 1.5
"""The rest acts nearby, and is this much wider in feature space."""
REFITTED_MARGIN = 0.5
MAX_COEFFICIENT = 4
"""The SVM's C."""
MIN_CORRECTED_SIMILARITY = 0.4


class Tuning(NamedTuple):
    """What a method may set. The defaults are those of colour alone."""

    local_radius: float = 0.1
    """The share of the raster over which the local part of a click's kernel fades."""
    is_laplacian: bool = False
    """Whether the kernel falls with the distance, and not with its square."""
    texture_lead: float = 0
    refit: Callable[[Floats], Floats] | None = None
    """Improves margins by learning from them."""


COLOUR = Tuning()


def select(
    features: Floats,
    valid: Mask,
    examples: Sequence[Example],
    threshold: float | None,
    tuning: Tuning = COLOUR,
) -> Selection:
    """Margins for (D, rows, columns) features. At least one example must be wanted."""
    first = next(example for example in examples if example.wanted)
    distances = np.sqrt(_squared_distances(features, first.features))
    threshold = threshold or _threshold(distances[valid], tuning.texture_lead)
    margins = _prior(distances, threshold)
    if tuning.refit:
        margins = tuning.refit(margins)
    if len(examples) > 1:
        machine = _Machine(features, first, threshold, tuning)
        machine.correct(margins, examples, 1)
        if tuning.refit:
            margins = tuning.refit(np.tanh(margins))
            machine.correct(margins, [one for one in examples if one.cell], REFITTED_MARGIN)
    return Selection(np.tanh(margins, out=margins), threshold)


def similar_nearby(features: Floats, cell: Cell) -> Mask:
    similarity = np.exp(-_squared_distances(features, features[:, *cell]))
    return (
        similarity * _nearness(features.shape[1:], cell, COLOUR.local_radius)
        > MIN_CORRECTED_SIMILARITY
    )


def _threshold(distances: Floats, texture_lead: float) -> float:
    """Otsu's. Where texture leads it is taken on logarithms, to part the nearest of many groups."""
    threshold = otsu(distances)
    if texture_lead:
        offset = LOG_OFFSET * float(distances.mean()) + 1e-6
        nearest = math.exp(otsu(np.log(distances + offset))) - offset
        threshold += texture_lead * (nearest - threshold)
    return max(threshold, MIN_THRESHOLD)


def _prior(distances: Floats, threshold: float) -> Floats:
    return np.tanh(2 - distances * np.float32(2 / threshold))


class _Machine(NamedTuple):
    """The support vector machine that corrects the first example's margins."""

    features: Floats
    first: Example
    threshold: float
    tuning: Tuning

    def correct(self, margins: Floats, examples: Sequence[Example], wanted_margin: float) -> None:
        """Put each example on its own side, in place."""
        if not examples:
            return
        stacked = np.ascontiguousarray(np.transpose([e.features for e in examples])[:, None])
        from_first = np.sqrt(_squared_distances(stacked, self.first.features))[0]
        widths = np.maximum(THRESHOLD_BANDWIDTH * self.threshold, DISTANCE_BANDWIDTH * from_first)
        radius, variances = self.tuning.local_radius, widths**2
        places = np.array([e.cell or (np.nan, np.nan) for e in examples], float)
        gaps = np.square(places[:, None] - places).sum(axis=2) / (radius**2 * margins.size)
        squares = np.vstack([_squared_distances(stacked, e.features) for e in examples])
        gram = self._kernel(squares / variances, np.nan_to_num(np.exp(-gaps)))
        signs = np.array([1 if example.wanted else -1 for example in examples])
        priors = zip(examples, _prior(from_first, self.threshold), strict=True)
        offsets = np.array([margins[e.cell] if e.cell else prior for e, prior in priors])
        weights = _dual_coordinate_ascent(gram, signs, offsets / wanted_margin)
        for example, variance, weight in zip(examples, variances.tolist(), weights, strict=True):
            if weight:
                squares = _squared_distances(self.features, example.features) / variance
                nearness = _nearness(margins.shape, example.cell, radius) if example.cell else 0
                margins += wanted_margin * weight * self._kernel(squares, nearness)

    def _kernel(self, squares: Floats, nearness: Floats | float) -> Floats:
        power = 1 if self.tuning.is_laplacian else 2
        falls = np.sqrt(squares) if self.tuning.is_laplacian else squares
        wider = np.exp(falls / -(LOCAL_BANDWIDTH**power))
        return GLOBAL_WEIGHT * np.exp(-falls) + (1 - GLOBAL_WEIGHT) * nearness * wider


def _dual_coordinate_ascent(gram: Floats, signs: Floats, offsets: Floats) -> list[float]:
    """Weights that give each example a margin of 1 on its own side (Hsieh et al., 2008)."""
    weights = np.zeros(len(signs))
    for _ in range(10):
        for i, sign in enumerate(signs):
            needed = weights[i] + (sign - offsets[i] - gram[i] @ weights) / gram[i, i]
            weights[i] = sign * min(max(sign * needed, 0), MAX_COEFFICIENT)
    return weights.tolist()


def _nearness(grid: tuple[int, ...], cell: Cell, radius: float) -> Floats:
    scale = radius**2 * grid[0] * grid[1]
    down, across = (
        np.exp(-np.square(np.arange(count, dtype=np.float32) - at) / scale)
        for count, at in zip(grid, cell, strict=True)
    )
    return np.outer(down, across)


@njit(cache=True, nogil=True, fastmath=True)
def _squared_distances(features: Floats, example: Floats) -> Floats:
    squares = np.zeros(features.shape[1:], np.float32)
    for row in range(features.shape[1]):
        for plane in range(len(features)):
            weight, value = np.float32(1 if plane < cells.FINE else CONTEXT_WEIGHT), example[plane]
            for column in range(features.shape[2]):
                gap = features[plane, row, column] - value
                squares[row, column] += weight * gap * gap
    return squares
