"""Learning, without labels, which differences between feature vectors matter."""

from typing import NamedTuple

import numpy as np

from retrieval.texture.arrays import Floats, Mask

COMPONENTS = 96
NEIGHBOURS = 5
ROUNDS = 2
OUTLIER = 3
RIDGE = 0.03


class Whitening(NamedTuple):
    mean: Floats
    spread: Floats
    projection: Floats

    def __call__(self, features: Floats) -> Floats:
        """(N, D) features as (N, 97) unit vectors, to be compared by cosine."""
        # The constant gives a direction even to the mean itself, such as a collection's only image.
        return unit(
            np.pad(self.standard(features) @ self.projection, ((0, 0), (0, 1)), constant_values=1)
        )

    def standard(self, features: Floats) -> Floats:
        return ((features - self.mean) / self.spread).clip(-OUTLIER, OUTLIER)

    def restoring(self, features: Floats, views: Floats, emphasis: Floats) -> "Whitening":
        """A whitening that takes each of (n, V, D) views to where this one takes its image.

        It is a ridge regression, which falls back on this whitening where the views say nothing.
        """
        seen = self.standard(np.concatenate([features[: len(views), None], views], axis=1))
        misses = np.concatenate((seen[:, :1] - seen) @ self.projection)
        rows = np.concatenate(seen) * emphasis
        ridge = (RIDGE * len(rows) + 20) * np.eye(len(emphasis))
        mend = np.linalg.solve(rows.T @ rows + ridge, rows.T @ misses).astype(np.float32)
        return self._replace(projection=self.projection + emphasis[:, None] * mend)


def fit_whitening(features: Floats, views: Floats, emphasis: Floats, shrinkage: float) -> Whitening:
    """Find the axes along which images differ most, relative to how one surface varies.

    `features` is (N, D), and `views` is (n, V, D): other looks at the first n of those images.
    A surface's variation is first taken from the views, then also from the pairs of images that are
    among each other's nearest. `shrinkage` pulls it toward 1 / `emphasis`, which is (D,).
    """
    groups = np.concatenate([features[: len(views), None], views], axis=1)
    mean, spread = features.mean(axis=0), groups.std(axis=(0, 1)) + 1e-3
    scale = emphasis / spread
    images = ((features - mean) / spread).clip(-OUTLIER, OUTLIER) * emphasis
    within = _covariance(np.concatenate((groups - groups.mean(axis=1, keepdims=True)) * scale))
    # A few images span too few axes to tell a stranger from a copy, so their views lend more.
    between = _covariance(images) + within / len(features)
    shrinkage += 3 / len(features)
    axes = _discriminant_axes(between, within, shrinkage)
    for _ in range(ROUNDS if len(features) > 4 * NEIGHBOURS else 0):
        first, second = np.nonzero(np.triu(mutual_neighbours(unit(images @ axes), NEIGHBOURS)))
        mined = _covariance(images[first] - images[second])
        mined *= within.trace() / (mined.trace() + 1e-9)
        axes = _discriminant_axes(between, (within + mined) / 2, shrinkage)
    return Whitening(mean, spread, emphasis[:, None] * axes)


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def neighbours(vectors: Floats, count: int) -> Mask:
    """(N, N): for each of N unit vectors, which others are its `count` nearest."""
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -np.inf)
    nearest = np.zeros(cosines.shape, np.bool_)
    np.put_along_axis(nearest, np.argpartition(-cosines, count)[:, :count], True, axis=1)
    return nearest


def mutual_neighbours(vectors: Floats, count: int) -> Mask:
    nearest = neighbours(vectors, count)
    return nearest & nearest.T


def _covariance(rows: Floats) -> Floats:
    return (rows.T @ rows).astype(np.float64) / max(len(rows), 1)


def _discriminant_axes(between: Floats, within: Floats, shrinkage: float) -> Floats:
    floor = shrinkage * within.trace() / len(within) + 1e-6
    whiten = np.linalg.inv(np.linalg.cholesky(within + floor * np.eye(len(within))))
    ratios, axes = np.linalg.eigh(whiten @ between @ whiten.T)
    ratios, axes = ratios[-COMPONENTS:], axes[:, -COMPONENTS:]
    # The strongest axes are held back a little. One on which no images differ is arbitrary.
    gains = np.where(ratios > 1e-4 * ratios[-1] + 1e-6, (1 + ratios.clip(0)) ** -0.08, 0)
    return (whiten.T @ axes * gains).astype(np.float32)
