"""Learning, without labels, which differences between feature vectors matter.

This is regularised linear discriminant analysis (Friedman, 1989), with an image's augmentations
as one class.
"""

from typing import NamedTuple

import numpy as np

from retrieval.texture.arrays import Floats, Mask

SAME_VECTOR_COSINE = 0.9999
"""Above this, two unit vectors differ only by rounding."""
# Chosen on the labelled sets, with benchmarks.steps.
COMPONENTS = 96
NEIGHBOURS = 5
MINING_ROUNDS = 2
MAX_DEVIATIONS = 3
SMALL_SAMPLE_SHRINKAGE = 3
"""Divided by the number of images, this is added to the shrinkage."""
DAMPING = 0.08
"""The exponent by which the strongest axes are weakened, so that they do not decide alone."""
# Chosen with benchmarks.phone.
RIDGE_PER_ROW, MIN_RIDGE = 0.03, 20


class Whitening(NamedTuple):
    mean: Floats
    spread: Floats
    projection: Floats

    def __call__(self, features: Floats) -> Floats:
        """(N, D) features as (N, 97) unit vectors, to be compared by cosine."""
        projected = self.standardised(features) @ self.projection
        # The constant gives a direction even to the mean itself, such as a collection's only image.
        return unit(np.pad(projected, ((0, 0), (0, 1)), constant_values=1))

    def standardised(self, features: Floats) -> Floats:
        return ((features - self.mean) / self.spread).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)

    def restoring(self, features: Floats, augmented: Floats, emphasis: Floats) -> Whitening:
        """A whitening that maps (n, V, D) augmentations to where this one maps their images.

        It is a ridge regression on the residuals, so it shrinks toward this whitening.
        """
        classes = self.standardised(_classes(features, augmented))
        residuals = np.concatenate((classes[:, :1] - classes) @ self.projection)
        rows = np.concatenate(classes) * emphasis
        ridge = (RIDGE_PER_ROW * len(rows) + MIN_RIDGE) * np.eye(len(emphasis))
        correction = np.linalg.solve(rows.T @ rows + ridge, rows.T @ residuals).astype(np.float32)
        return self._replace(projection=self.projection + emphasis[:, None] * correction)


def fit_whitening(
    features: Floats, augmented: Floats, emphasis: Floats, shrinkage: float
) -> Whitening:
    """Find the axes along which images differ most, relative to how one surface varies.

    `features` is (N, D), and `augmented` is (n, V, D): augmentations of the first n of those
    images. The within-class covariance comes from those, and then also from pairs of mutual
    nearest neighbours. `shrinkage` pulls it toward 1 / `emphasis`, which is (D,).
    """
    classes = _classes(features, augmented)
    mean, spread = features.mean(axis=0), classes.std(axis=(0, 1)) + 1e-3
    scale = emphasis / spread
    images = ((features - mean) / spread).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS) * emphasis
    within = _covariance(np.concatenate((classes - classes.mean(axis=1, keepdims=True)) * scale))
    # A few images span too few axes to tell a new surface from a copy. Adding some of the
    # within-class covariance keeps the other axes.
    between = _covariance(images) + within / len(features)
    shrinkage += SMALL_SAMPLE_SHRINKAGE / len(features)
    axes = _discriminant_axes(between, within, shrinkage)
    has_neighbours = len(features) > 4 * NEIGHBOURS
    for _ in range(MINING_ROUNDS if has_neighbours else 0):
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


def _classes(features: Floats, augmented: Floats) -> Floats:
    """(n, 1 + V, D): each augmented image, followed by its augmentations."""
    return np.concatenate([features[: len(augmented), None], augmented], axis=1)


def _covariance(rows: Floats) -> Floats:
    return (rows.T @ rows).astype(np.float64) / max(len(rows), 1)


def _discriminant_axes(between: Floats, within: Floats, shrinkage: float) -> Floats:
    floor = shrinkage * within.trace() / len(within) + 1e-6
    whiten = np.linalg.inv(np.linalg.cholesky(within + floor * np.eye(len(within))))
    ratios, axes = np.linalg.eigh(whiten @ between @ whiten.T)
    ratios, axes = ratios[-COMPONENTS:], axes[:, -COMPONENTS:]
    # An axis on which no images differ is arbitrary, and is dropped.
    gains = np.where(ratios > 1e-4 * ratios[-1] + 1e-6, (1 + ratios.clip(0)) ** -DAMPING, 0)
    return (whiten.T @ axes * gains).astype(np.float32)
