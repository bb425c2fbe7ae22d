"""Grey images of flat phases that differ in lightness, as many micrographs are.

Their only texture is that of the borders. It would take a rim off every particle, so lightness
alone tells their classes apart, with each border at the level half-way between two.
"""

from itertools import product
from pathlib import Path

import cv2
import numpy as np

from retrieval.imaging import Box
from retrieval.partition.scene import Classification
from retrieval.partition.texture import classifier, learners, smoothing
from retrieval.partition.texture.features import LIGHTNESS
from retrieval.partition.texture.model import Model
from retrieval.partition.thresholds import separability
from retrieval.partition.working_copy import Level
from retrieval.texture.arrays import Bytes, Floats, Mask

MIN_CONTRAST, MIN_BIMODAL_CONTRAST = 4, 2
"""The deviation of lightness, over its usual range in 5 by 5 cells. Mosaics of real textures are
mostly below 1, and reach 3."""
MIN_SEPARABILITY = 0.85
"""Above a sine's."""
MIN_FIT, MIN_CLASS_FIT = 0.95, 0.8
"""The share of the examples that lightness must get right: of all, and of each class."""
REACH = 1.5
"""In fine cells: of edge-aware smoothing."""
LIGHTNESS_WEIGHT = 1.6
"""For clicks and clusters. A step of 5 in Lab then parts two phases."""
_SAMPLE = 200


def is_flat(fine: Floats, valid: Mask, *, is_bimodal: bool) -> bool:
    """Whether lightness hardly changes, except at borders."""
    ranges = cv2.morphologyEx(fine[LIGHTNESS], cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    contrast = fine[LIGHTNESS][valid].std() / (np.median(ranges[valid]) + 0.01)
    return bool(contrast > (MIN_BIMODAL_CONTRAST if is_bimodal else MIN_CONTRAST))


def is_bimodal(folder: Path, width: int, height: int) -> bool:
    """Whether the working copy's pixels have two levels, as crowded particles and weaves do."""
    samples, size = [], (min(width, _SAMPLE), min(height, _SAMPLE))
    with Level(folder, 0) as source:
        for place in product((0.1, 0.5, 0.9), repeat=2):
            x, y = (np.subtract((width, height), size) * place).astype(int).tolist()
            layers = source.read(Box(x, y, *size))
            samples.append(layers[..., 1][layers[..., 3] > 0])
    levels = np.sort(np.concatenate(samples)).astype(np.float32)  # Otsu's takes every nth.
    return separability(levels)[0] > MIN_SEPARABILITY


def lightness_alone(fine: Floats, count: int) -> Floats:
    """Features for clicks and clusters, as many as other images have."""
    planes = np.zeros((count, *fine.shape[1:]), np.float32)
    planes[0] = LIGHTNESS_WEIGHT * fine[LIGHTNESS]
    return planes


def fits(model: Model, features: Floats, values: Bytes) -> bool:
    """Whether lightness alone tells these examples' classes apart."""
    lightness, numbers, levels = _levels(model, features, values)
    nearest = numbers[np.abs(lightness[:, None] - levels).argmin(axis=1)]
    worst = min(np.mean(nearest[values == number] == number) for number in numbers)
    return bool(np.mean(nearest == values) >= MIN_FIT and worst >= MIN_CLASS_FIT)


def classify(model: Model, features: Floats, values: Bytes) -> Classification:
    """Each cell takes the class whose lightness is nearest."""
    _, numbers, levels = _levels(model, features, values)
    gap = np.diff(np.sort(levels)).min(initial=np.ptp(levels)) + np.float32(1e-6)
    scores = -2 * np.square((model.fine[LIGHTNESS] - levels[:, None, None]) / gap)
    return Classification(*classifier.decide(smoothed(model, learners.softmax(scores)), numbers))


def smoothed(model: Model, planes: Floats) -> Floats:
    return smoothing.smooth(planes, model.edges, REACH, 0)


def _levels(model: Model, features: Floats, values: Bytes) -> tuple[Floats, Bytes, Floats]:
    lightness, numbers = features[:, LIGHTNESS - len(model.fine)], np.unique(values)
    return lightness, numbers, np.array([np.median(lightness[values == n]) for n in numbers])
