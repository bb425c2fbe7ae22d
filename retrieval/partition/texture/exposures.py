"""Carrying examples between grey images of one material that differ in brightness.

A microscope's brightness is set anew for each picture. The darkest and lightest levels show the
difference, and unlike the mean they do not depend on how much there is of each phase.
"""

import numpy as np

from retrieval.partition.plans import Exposure
from retrieval.partition.texture import features
from retrieval.partition.texture.model import Model
from retrieval.texture.arrays import Floats

PERCENTILES = 1, 99
MAX_CONTRAST_RATIO = 1.8
"""Beyond it a phase is probably missing from one image, whose levels then say nothing."""
MIN_SHIFT = 0.05
"""In the units of the lightness features: 1 in Lab."""


def measure(model: Model) -> Exposure:
    levels = model.fine[features.LIGHTNESS][model.valid]
    low, high = np.percentile(levels[:: len(levels) // 100_000 + 1], PERCENTILES).tolist()
    return Exposure(middle=(low + high) / 2, contrast=high - low)


def matched(model: Model, examples: Floats, theirs: Exposure, ours: Exposure) -> Floats:
    """(N, D) features of another image's cells, as they would be at this one's brightness."""
    lower, higher = sorted((theirs.contrast, ours.contrast))
    shift = ours.middle - theirs.middle
    if higher > MAX_CONTRAST_RATIO * lower or abs(shift) < MIN_SHIFT:
        return examples
    examples = examples.copy()
    examples[:, [*features.POOLED_LIGHTNESS, features.LIGHTNESS - len(model.fine)]] += shift
    # A histogram of six bins cannot be shifted, so each is made anew from its mean lightness.
    for lightness in features.POOLED_LIGHTNESS:
        shares = 1 - np.abs(examples[:, [lightness]] - np.arange(len(features.HISTOGRAM)))
        examples[:, lightness + features.HISTOGRAM] = np.sqrt(shares.clip(0))
    return examples
