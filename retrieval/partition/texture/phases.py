"""Grey images of flat phases that differ in lightness, as many micrographs are.

Their only texture is that of the borders. It would take a rim off every particle, so lightness
alone tells their classes apart, with each border at the level half-way between two.
"""

import numpy as np

from retrieval.partition.texture import learners
from retrieval.partition.texture.features import LIGHTNESS
from retrieval.texture.arrays import Floats, Integers, Mask

LAG, CONTRAST = 3, (2.5, 4)
"""The range of `flatness`: the deviation of lightness, over its usual step across so many cells.
The mosaics and the superalloy of benchmarks.painting are all below 2."""
MIN_FIT = 0.95
"""The share of the examples that lightness must get right."""


def flatness(fine: Floats, valid: Mask) -> float:
    """From 0 for an image of textures to 1 for one of flat phases."""
    lightness, pairs = fine[LIGHTNESS], valid[:, LAG:] & valid[:, :-LAG]
    if not pairs.any():
        return 0.0
    steps = np.abs(lightness[:, LAG:] - lightness[:, :-LAG])[pairs]
    contrast = lightness[valid].std() / (np.quantile(steps, 0.7) + 0.01)
    return float(np.interp(contrast, CONTRAST, (0, 1)))


def beliefs(fine: Floats, examples: Floats, classes: Integers) -> Floats | None:
    """(K, rows, columns) by the nearest class's lightness, unless that fails on the examples."""
    known = examples[:, LIGHTNESS]
    levels = np.array([np.median(known[classes == k]) for k in range(classes.max() + 1)])
    if np.mean(np.abs(known[:, None] - levels).argmin(axis=1) == classes) < MIN_FIT:
        return None
    gap = np.diff(np.sort(levels)).min() + np.float32(1e-6)
    return learners.softmax(-2 * np.square((fine[LIGHTNESS] - levels[:, None, None]) / gap))
