"""The four measures of a texture that people can read."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from retrieval.texture.arrays import Floats
from retrieval.texture.direction import directionality, dominant_direction, peaks, variance_array
from retrieval.texture.regularity import nested_parts, regularity


@dataclass(frozen=True)
class Measures:
    orientation: float | None
    """Degrees counter-clockwise from horizontal, in [0, 180). None for a flat image."""
    directionality: float
    regularity: float
    coarseness: float
    variances: Floats = field(repr=False, compare=False)


def measure(image: Floats) -> Measures:
    """Measure a grey (M, M) image, M even."""
    arrays = [variance_array(part) for part in nested_parts(image)]
    direction = dominant_direction(arrays[0])
    return Measures(
        orientation=None if direction is None else float(direction),
        directionality=directionality(arrays[0]),
        regularity=regularity(*map(peaks, arrays)),
        coarseness=coarseness(image),
        variances=arrays[0],
    )


def coarseness(image: Floats) -> float:
    """The pattern's typical period, as a share of the image's side; 1 for a flat image.

    It is the period of the grating that has the same ratio of slope to contrast.
    """
    slope = np.sqrt(sum(np.square(np.diff(image, axis=axis)).mean() for axis in (0, 1)))
    contrast = cv2.meanStdDev(image)[1].item()
    if not slope or not contrast:
        return 1.0
    period = np.pi / np.arcsin(min(slope / contrast / 2, 1))
    return min(float(period) / len(image), 1.0)
