"""Hejazi and Ho (2007): Gabor features turned to the direction that the Radon transform finds.

A feature vector is 48 Gabor numbers, the directionality, and the regularity in eighths (Eq. 18).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from retrieval.imaging import Picture
from retrieval.methods.base import Method, Ranking
from retrieval.texture.arrays import Floats
from retrieval.texture.gabor import gabor_features


@dataclass(frozen=True)
class WeightedScore(Ranking):
    """Eq. 19. With a `gate` it is Eq. 22: a directionality or regularity score below it gives 0."""

    weights: tuple[float, float, float] = (0.9, 0.05, 0.05)
    gate: float = 0.0

    def score(self, query: Floats, vectors: Floats) -> Floats:
        return _scores(query, vectors, self.weights, self.gate)


class RadonGabor(Method):
    name = "radon-gabor"
    title = "Radon-Gabor"
    summary = "Grey-level pattern at any rotation, after Hejazi and Ho."
    recipe = "v1 side=128 scales=4 orientations=6"
    colourless = "adaptive"
    rankings = (
        WeightedScore("adaptive", "Adaptive score", gate=0.5),
        WeightedScore("weighted", "Weighted score"),
    )

    def describe(self, pictures: Sequence[Picture]) -> Floats:
        return np.array([_features(picture) for picture in pictures], np.float32)


def _features(picture: Picture) -> Floats:
    measures = picture.radon_measures
    gabor = gabor_features(picture.grey_square, measures.direction or 0)
    return np.append(gabor, [measures.directionality, np.ceil(8 * measures.regularity) / 8])


@njit(cache=True, nogil=True, fastmath=True)
def _scores(query: Floats, vectors: Floats, weights: tuple[float, ...], gate: float) -> Floats:
    scores = np.zeros(len(vectors), np.float32)
    for row, vector in enumerate(vectors):
        direction, regularity = 1 - abs(query[-2] - vector[-2]), 1 - abs(query[-1] - vector[-1])
        if min(direction, regularity) < gate:
            continue
        apart = total = np.float32(0)
        for i in range(len(query) - 2):
            apart += abs(query[i] - vector[i])
            total += query[i] + vector[i]
        texture = 1 - apart / total if total else 1  # Bray-Curtis; two flat images are alike.
        scores[row] = weights[0] * texture + weights[1] * direction + weights[2] * regularity
    return scores
