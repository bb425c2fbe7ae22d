"""From a few examples of each class to every cell's probabilities.

Extra trees learn from the examples, and label a lattice of cells. A linear discriminant learns
from those labels in turn, which is self-training: it sees the whole image and not just the
strokes, and classifies every cell in one product. Fine features and smoothing place the borders.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from retrieval.partition.scene import Classification
from retrieval.partition.texture import axes, smoothing
from retrieval.partition.texture.features import Descriptors, block_means
from retrieval.texture.arrays import Bytes, Floats, Integers, Mask

TREES = 30
MAX_LATTICE, MAX_PUPILS = 20_000, 5000
"""How many cells the trees label, and how many of those the discriminant learns from."""
# Chosen on the three painted sets together, with benchmarks.painting.
FLOOR = 0.1
"""Added to each voter's probabilities, so that none has a veto."""
TREE_WEIGHT, LINEAR_WEIGHT, FINE_WEIGHT, NEARNESS_WEIGHT = 0.3, 0.3, 1.0, 0.2
SHRINKAGE, FIRST_SHRINKAGE, SHARPNESS = 0.02, 1.0, 0.3
NOISE_WEIGHT = 3
"""Strokes are too short to show how a texture varies, so the first discriminant is told."""
ROUNDS = 3
PRIOR_WEIGHT = 0.2
FINE_EVIDENCE = 5
"""The logistic regression's C times its number of examples."""
GAIN = 0.5
REACH, EDGE_WEIGHT, REGION_BLUR = 7.5, 1.0, 2.0
FINE_AGREEMENT = 0.88, 0.94
PATCHY, SOLID = 0.86, 0.96
"""The range of `_solidity`'s coherence, from classes in specks to classes in regions."""


class Examples(NamedTuple):
    features: Floats
    """(N, D): a cell's texture features, and then its fine ones."""
    classes: Integers
    """From 0, with none missing."""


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
    def lattice(self) -> "Lattice":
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
        fine, noise = (
            features[:, -len(self.fine) :],
            axes.noise(self.descriptors, block_means(self.valid[..., None] * 1.0)[..., 0] > 0),
        )
        return Lattice(step, places, valid, texture, fine, pupils, noise)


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


def classify(
    model: Model, features: Floats, values: Bytes, painted: Bytes | None
) -> Classification:
    """`painted` has the class number of each cell under a stroke, and 0 elsewhere."""
    numbers, classes = np.unique(values, return_inverse=True)
    if len(numbers) == 1:
        return Classification(*(np.full(model.valid.shape, n, np.uint8) for n in (numbers[0], 0)))
    index_of = np.full(256, -1, np.int8)
    index_of[numbers] = np.arange(len(numbers))
    under = None if painted is None else index_of.take(painted)
    beliefs, trees = probabilities(model, Examples(features, classes), under)
    labels, doubt = decide(beliefs, numbers)
    # Self-training is sure of itself even about a cover that nobody has painted. The trees are not.
    unfamiliar = cv2.resize(decide(trees, numbers)[1], doubt.shape[::-1])
    return Classification(labels, np.maximum(doubt, unfamiliar))


@njit(cache=True, nogil=True, fastmath=True)
def decide(beliefs: Floats, numbers: Bytes) -> tuple[Bytes, Bytes]:
    labels, doubt = np.empty(beliefs.shape[1:], np.uint8), np.empty(beliefs.shape[1:], np.uint8)
    for y in range(beliefs.shape[1]):
        for x in range(beliefs.shape[2]):
            best, second, winner = np.float32(0), np.float32(0), 0
            for k in range(len(beliefs)):
                second = max(second, min(best, beliefs[k, y, x]))
                if beliefs[k, y, x] > best:
                    best, winner = beliefs[k, y, x], k
            labels[y, x], doubt[y, x] = numbers[winner], 255 * second / (best + 1e-9)
    return labels, doubt


def probabilities(
    model: Model, examples: Examples, painted: Integers | None
) -> tuple[Floats, Floats]:
    """(K, rows, columns), and the trees' own on the lattice. `painted` is a class, or else -1."""
    lattice, classes = model.lattice, examples.classes
    texture = model.descriptors.standardised(examples.features[:, : -len(model.fine)])
    fine_map = _logistic_regression(examples.features[:, -len(model.fine) :], classes, lattice.fine)
    known = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    first_weights, first_bias = discriminant(
        texture, known, FIRST_SHRINKAGE, NOISE_WEIGHT * lattice.noise
    )

    def on_lattice(scores: Floats) -> Floats:
        return np.ascontiguousarray(scores.T).reshape(-1, *lattice.valid.shape)

    trees = on_lattice(_extra_trees(texture, classes, lattice.texture))
    taught = _votes(trees)
    taught += LINEAR_WEIGHT * _linear_votes(
        on_lattice(lattice.texture @ first_weights + first_bias)
    )
    solidity = _solidity(softmax(taught), lattice)
    if painted is not None:
        taught += NEARNESS_WEIGHT * _nearness(painted, len(taught), lattice)
    local = on_lattice(lattice.fine @ fine_map[:-1] + fine_map[-1])
    solidity *= 1 - sufficiency((local.argmax(axis=0) == taught.argmax(axis=0))[lattice.valid])
    fine_weight = FINE_WEIGHT * (1 - solidity)
    local = fine_weight * _votes(softmax(local))

    scores, pupils = taught, np.vstack([lattice.texture[lattice.pupils], texture])
    for _ in range(ROUNDS):
        beliefs = smoothing.each_blurred(
            softmax(scores + local), (0.5 + 6 * solidity) / lattice.step
        )
        beliefs = beliefs.reshape(len(beliefs), -1)[:, lattice.pupils].T
        confident = np.where(beliefs == beliefs.max(axis=1, keepdims=True), beliefs**2, 0)
        weights, bias = discriminant(pupils, np.vstack([confident, known]), SHRINKAGE)
        scores = TREE_WEIGHT * taught + _linear_votes(on_lattice(lattice.texture @ weights + bias))
    priors = softmax(scores + local)[:, lattice.valid].sum(axis=1) / max(lattice.valid.sum(), 1)

    scores = _linear_votes(model.descriptors.project(model.descriptors.on_features(weights, bias)))
    scores += smoothing.enlarged(TREE_WEIGHT * taught, scores.shape[1:], lattice.step // 2)
    scores += (PRIOR_WEIGHT * (1 - solidity) * np.log(priors + 0.003))[:, None, None]
    scores = smoothing.enlarged(scores, model.valid.shape)
    if fine_weight:
        fine_scores = np.tensordot(fine_map[:-1].T, model.fine, 1) + fine_map[-1, :, None, None]
        scores += fine_weight * _votes(softmax(fine_scores))
    return _smoothed(softmax(GAIN * scores), model, painted, solidity), smoothing.each_blurred(
        trees, 1
    )


def _smoothed(beliefs: Floats, model: Model, painted: Integers | None, solidity: float) -> Floats:
    if painted is not None:
        under = np.nonzero(painted >= 0)
        beliefs[:, *under] = np.eye(len(beliefs))[painted[under]].T
    smoothing.smooth(beliefs, model.edges, REACH, EDGE_WEIGHT * (1 - 0.8 * solidity))
    return smoothing.each_blurred(beliefs, REGION_BLUR * solidity)


def sufficiency(agrees: Mask) -> float:
    """From 0 to 1: how well the fine features alone tell the classes apart."""
    return float(np.interp(agrees.sum() / max(len(agrees), 1), FINE_AGREEMENT, (0, 1)))


def discriminant(
    features: Floats, members: Floats, shrinkage: float, noise: Floats | float = 0
) -> tuple[Floats, Floats]:
    """Fisher's (D, K) weights and (K,) bias, from (N, K) degrees of membership."""
    sizes = members.sum(axis=0) + np.float32(1e-3)
    means = members.T @ features / sizes[:, None]
    weighted = features * np.sqrt(members.sum(axis=1, keepdims=True))
    within = (weighted.T @ weighted - (means.T * sizes) @ means) / sizes.sum()
    within += noise
    within += shrinkage * max(within.trace() / len(within), 0.01) * np.eye(len(within), dtype="f4")
    weights = np.linalg.solve(within, means.T)
    return weights, -(means * weights.T).sum(axis=1) / 2


def softmax(scores: Floats) -> Floats:
    """Over the first axis."""
    powers = scores - scores.max(axis=0)
    np.exp(powers, out=powers)
    powers /= powers.sum(axis=0)
    return powers


def _votes(beliefs: Floats) -> Floats:
    return np.log(beliefs + np.float32(FLOOR))


def _linear_votes(scores: Floats) -> Floats:
    return _votes(softmax(SHARPNESS * scores))


def _extra_trees(features: Floats, classes: Integers, cells: Floats) -> Floats:
    from sklearn.ensemble import ExtraTreesClassifier  # It takes a second to load.

    forest = ExtraTreesClassifier(TREES, random_state=0).fit(features, classes)
    return forest.predict_proba(cells).astype(np.float32)


def _logistic_regression(features: Floats, classes: Integers, cells: Floats) -> Floats:
    """An (F + 1, K) affine map of plain features."""
    from sklearn.linear_model import LogisticRegression

    mean, deviation = cells.mean(axis=0), cells.std(axis=0) + 0.05
    fitted = LogisticRegression(C=FINE_EVIDENCE / len(classes)).fit(
        (features - mean) / deviation, classes
    )
    weights = fitted.coef_.T / deviation[:, None]
    affine = np.vstack([weights, fitted.intercept_ - mean @ weights]).astype(np.float32)
    return np.hstack([-affine, affine]) / 2 if affine.shape[1] == 1 else affine


def _solidity(beliefs: Floats, lattice: Lattice) -> float:
    """From 0 where classes come in specks, such as precipitates, to 1 where all are regions.

    It is read from each class's coherence: how well its beliefs survive a blur of 6 cells.
    """
    valid = lattice.valid
    centred = (beliefs - beliefs[:, valid].sum(axis=1)[:, None, None] / max(valid.sum(), 1)) * valid
    kept = smoothing.each_blurred(centred.astype(np.float32), 6 / lattice.step) * centred
    coherence = kept.sum(axis=(1, 2)) / (np.square(centred).sum(axis=(1, 2)) + 1e-6)
    solidities = ((coherence - PATCHY) / (SOLID - PATCHY)).clip(0, 1)
    return float(solidities.min() + solidities.mean()) / 2


def _nearness(painted: Integers, count: int, lattice: Lattice) -> Floats:
    """A place is a little more likely to be of a class that was painted nearby."""
    rows, columns = np.nonzero(painted >= 0)
    elsewhere = np.ones((count, *lattice.valid.shape), np.uint8)
    elsewhere[painted[rows, columns], rows // lattice.step, columns // lattice.step] = 0
    distances = np.array([cv2.distanceTransform(one, cv2.DIST_L2, 3) for one in elsewhere])
    shares = np.minimum(distances / np.float32(math.sqrt(lattice.valid.size)), 0.5)
    return -np.log(shares + np.float32(0.03))
