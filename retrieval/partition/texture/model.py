"""A scene's features, as the classifier and the refitting of borders read them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from retrieval.partition.texture import axes
from retrieval.partition.texture.features import Descriptors, block_means
from retrieval.texture.arrays import Floats, Integers, Mask

MAX_LATTICE, MAX_PUPILS = 20_000, 3000


class Lattice(NamedTuple):
    """Evenly spaced cells that stand for the whole scene."""

    step: int
    """In fine cells."""
    places: list[Integers]
    """The rows, and the columns."""
    valid: Mask
    texture: Floats
    """(N, D), standardised."""
    fine: Floats
    pupils: Integers
    """Those that a discriminant learns from."""
    noise: Floats
    """The covariance of texture features within a region."""

    def planes(self, rows: Floats) -> Floats:
        """(N, K) as (K, rows, columns)."""
        return np.ascontiguousarray(rows.T).reshape(-1, *self.valid.shape)


@dataclass(frozen=True, eq=False)
class Model:
    """A scene's features. Two by two fine cells make one texture cell."""

    descriptors: Descriptors
    fine: Floats
    """(F, rows, columns)."""
    edges: Floats
    valid: Mask
    """Of the fine cells."""

    def features_at(self, rows: Integers, columns: Integers) -> Floats:
        texture = self.descriptors.at(rows // 2, columns // 2)
        return np.hstack([texture, self.fine[:, rows, columns].T])

    @cached_property
    def lattice(self) -> Lattice:
        step = 2 * math.ceil(math.sqrt(self.valid.size / 4 / MAX_LATTICE))
        rows, columns = (
            np.minimum(np.arange(0, count, step) + step // 2, count - 1)
            for count in self.valid.shape
        )
        places = [axis.ravel() for axis in np.meshgrid(rows, columns, indexing="ij")]
        valid = self.valid[*places].reshape(len(rows), len(columns))
        pupils = np.random.default_rng(0).permutation(np.flatnonzero(valid))[:MAX_PUPILS]
        features = self.features_at(*places)
        texture = self.descriptors.standardised(features[:, : -len(self.fine)])
        noise = axes.noise(self.descriptors, block_means(self.valid[..., None] * 1.0)[..., 0] > 0)
        return Lattice(step, places, valid, texture, features[:, -len(self.fine) :], pupils, noise)
