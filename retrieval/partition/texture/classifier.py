"""From a few examples of each class to every cell's probabilities.

Extra trees learn from the examples, and label a lattice of cells. A linear discriminant learns
from those labels in turn, which is self-training: it sees the whole image and not just the
strokes, and classifies every cell in one product. Fine features and smoothing place the borders.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from retrieval.partition.scene import Classification
from retrieval.partition.texture import learners, smoothing
from retrieval.partition.texture.learners import discriminant, softmax
from retrieval.partition.texture.model import Lattice, Model
from retrieval.texture.arrays import Bytes, Floats, Integers

# Chosen on the three painted sets together, with benchmarks.painting.
FLOOR = 0.1
"""Added to each voter's probabilities, so that none has a veto."""
TREE_WEIGHT, LINEAR_WEIGHT, NEARNESS_WEIGHT, PRIOR_WEIGHT = 0.3, 0.3, 0.2, 0.2
"""Of the votes, beside the self-trained discriminant's 1."""
FIRST_SHRINKAGE, SHRINKAGE = 1.0, 0.06
NOISE_WEIGHT = 3
"""Strokes are too short to show how a texture varies, so the first discriminant is told."""
SHARPNESS, GAIN = 0.3, 0.5
"""They soften a discriminant's scores, and the sum of all votes."""
FINE_BOOST = 5
"""Where the fine features suffice they are made surer, and so decide the borders."""
ROUNDS = 4
REACH, REGION_BLUR = 7.5, 2.0
"""In fine cells: of edge-aware smoothing, and of the blur that solid regions get besides."""
PATCHY, SOLID = 0.86, 0.96
"""The range of `_solidity`'s coherence, from classes in specks to classes in regions."""
_STRIP = 16
"""Rows that are worked on together, to stay in the processor's cache."""


class Marks(NamedTuple):
    """The cells under strokes."""

    rows: Integers
    columns: Integers
    classes: Integers


class Lesson(NamedTuple):
    """What has been learnt on the lattice, and is applied to every cell."""

    trees: Floats
    votes: Floats
    """(K, rows, columns) of the lattice: the trees' probabilities, and the votes made there."""
    texture_map: Floats
    fine_map: Floats
    """Affine maps from features to scores."""
    solidity: float


def classify(
    model: Model, features: Floats, values: Bytes, painted: Bytes | None
) -> Classification:
    """`painted` has the class number of each cell under a stroke, and 0 elsewhere."""
    numbers, classes = np.unique(values, return_inverse=True)
    if len(numbers) == 1:
        return Classification(*(np.full(model.valid.shape, n, np.uint8) for n in (numbers[0], 0)))
    painted = np.zeros((1, 1), np.uint8) if painted is None else painted
    under = np.divmod(np.flatnonzero(painted), painted.shape[1])
    marks = Marks(*under, np.searchsorted(numbers, painted[under]))
    lesson = _learn(model, features, classes, marks)
    beliefs = _apply(model, lesson)
    beliefs[:, marks.rows, marks.columns] = np.eye(len(numbers))[marks.classes].T
    smoothing.smooth(beliefs, model.edges, REACH, lesson.solidity)
    labels, doubt = decide(smoothing.each_blurred(beliefs, REGION_BLUR * lesson.solidity), numbers)
    # Self-training is sure of itself even about a cover that nobody has painted. The trees are not.
    unfamiliar = decide(smoothing.each_blurred(lesson.trees, 1), numbers)[1]
    return Classification(labels, np.maximum(doubt, cv2.resize(unfamiliar, doubt.shape[::-1])))


@njit(cache=True, nogil=True, fastmath=True)
def decide(beliefs: Floats, numbers: Bytes) -> tuple[Bytes, Bytes]:
    """Each cell's likeliest class, and the runner-up's odds against it, from 0 to 255."""
    count, rows, columns = beliefs.shape
    labels, doubt = np.zeros((rows, columns), np.uint8), np.empty((rows, columns), np.uint8)
    for y in range(rows):
        best, second = np.full(columns, -1, np.float32), np.zeros(columns, np.float32)
        winners = labels[y]
        for k in range(count):
            row, number = beliefs[k, y], numbers[k]
            for x in range(columns):
                second[x] = max(second[x], min(best[x], row[x]))
                winners[x] = number if row[x] > best[x] else winners[x]
                best[x] = max(best[x], row[x])
        for x in range(columns):
            doubt[y, x] = np.float32(255) * second[x] / (best[x] + np.float32(1e-9))
    return labels, doubt


def _learn(model: Model, features: Floats, classes: Integers, marks: Marks) -> Lesson:
    lattice, (texture, fine) = model.lattice, np.hsplit(features, [-len(model.fine)])
    texture = model.descriptors.standardised(texture)
    known = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    with ThreadPoolExecutor(1) as helper:
        growing = helper.submit(learners.extra_trees, texture, classes, lattice.texture)
        fine_map = learners.logistic_regression(fine, classes, lattice.fine)
        first = discriminant(texture, known, FIRST_SHRINKAGE, NOISE_WEIGHT * lattice.noise)
        taught = LINEAR_WEIGHT * _lattice_votes(lattice, *first)
    trees = lattice.planes(growing.result())
    taught += _votes(trees)
    solidity = _solidity(softmax(taught), lattice)
    taught += NEARNESS_WEIGHT * _nearness(marks, len(taught), lattice)
    local = lattice.planes(lattice.fine @ fine_map[:-1] + fine_map[-1])
    agrees = local.argmax(axis=0) == taught.argmax(axis=0)
    sufficiency = learners.sufficiency(agrees[lattice.valid])
    solidity *= 1 - sufficiency
    local = (1 - solidity) * _votes(softmax(local))

    scores, pupils = taught, np.vstack([lattice.texture[lattice.pupils], texture])
    blur = (0.5 + 6 * solidity) / lattice.step
    for _ in range(ROUNDS):
        beliefs = smoothing.each_blurred(softmax(scores + local), blur)
        beliefs = beliefs.reshape(len(beliefs), -1)[:, lattice.pupils].T
        confident = np.where(beliefs == beliefs.max(axis=1, keepdims=True), beliefs**2, 0)
        learnt = discriminant(pupils, np.vstack([confident, known]), SHRINKAGE)
        scores = TREE_WEIGHT * taught + _lattice_votes(lattice, *learnt)
    shares = softmax(scores + local)[:, lattice.valid].sum(axis=1) / max(
        int(lattice.valid.sum()), 1
    )
    priors = PRIOR_WEIGHT * (1 - solidity) * np.log(shares + np.float32(0.003))
    votes = TREE_WEIGHT * taught + priors[:, None, None]
    fine_map *= 1 + FINE_BOOST * sufficiency
    return Lesson(trees, votes, model.descriptors.on_features(*learnt), fine_map, solidity)


def _apply(model: Model, lesson: Lesson) -> Floats:
    """Every fine cell's probabilities, before smoothing."""
    scores = _votes(softmax(SHARPNESS * model.descriptors.project(lesson.texture_map)))
    scores += smoothing.enlarged(lesson.votes, scores.shape[1:], model.lattice.step // 2)
    beliefs = smoothing.enlarged(scores, model.valid.shape)
    weights, bias = lesson.fine_map[:-1].T, lesson.fine_map[-1, :, None, None]

    def finish(top: int) -> None:
        strip = np.s_[:, top : top + _STRIP]
        local = _votes(softmax(np.tensordot(weights, model.fine[strip], 1) + bias))
        beliefs[strip] = softmax(GAIN * (beliefs[strip] + (1 - lesson.solidity) * local))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(finish, range(0, beliefs.shape[1], _STRIP)))
    return beliefs


def _votes(beliefs: Floats) -> Floats:
    return np.log(beliefs + np.float32(FLOOR))


def _lattice_votes(lattice: Lattice, weights: Floats, bias: Floats) -> Floats:
    return _votes(softmax(SHARPNESS * lattice.planes(lattice.texture @ weights + bias)))


def _solidity(beliefs: Floats, lattice: Lattice) -> float:
    """From 0 where classes come in specks, such as precipitates, to 1 where all are regions.

    It is read from each class's coherence: how well its beliefs survive a blur of 6 cells.
    """
    valid = lattice.valid
    centred = (beliefs - beliefs[:, valid].sum(axis=1)[:, None, None] / valid.sum().clip(1)) * valid
    kept = smoothing.each_blurred(centred.astype(np.float32), 6 / lattice.step) * centred
    coherence = kept.sum(axis=(1, 2)) / (np.square(centred).sum(axis=(1, 2)) + 1e-6)
    solidities = ((coherence - PATCHY) / (SOLID - PATCHY)).clip(0, 1)
    return float(solidities.min() + solidities.mean()) / 2


def _nearness(marks: Marks, count: int, lattice: Lattice) -> Floats:
    """A place is a little more likely to be of a class that was painted nearby."""
    elsewhere = np.ones((count, *lattice.valid.shape), np.uint8)
    elsewhere[marks.classes, marks.rows // lattice.step, marks.columns // lattice.step] = 0
    distances = np.array([cv2.distanceTransform(one, cv2.DIST_L2, 3) for one in elsewhere])
    shares = np.minimum(distances / np.float32(math.sqrt(lattice.valid.size)), 0.5)
    return -np.log(shares + np.float32(0.03))
