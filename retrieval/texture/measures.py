"""The four measures of a texture that people can read, and the three of Hejazi and Ho."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.texture.arrays import Floats
from retrieval.texture.direction import directionality, dominant_direction, peaks, variance_array
from retrieval.texture.regularity import nested_parts, regularity


@dataclass(frozen=True)
class Measures:
    orientation: float | None
    """Degrees counter-clockwise from horizontal, in [0, 180). None without a clear direction."""
    directionality: float
    regularity: float
    coarseness: float
    rose: Floats = field(repr=False, compare=False)

    @property
    def is_flat(self) -> bool:
        return not self.rose.any()


class RadonMeasures(NamedTuple):
    """The paper's own. Its direction also follows uneven light, so people are shown `Grain`."""

    direction: int | None
    directionality: float
    regularity: float


def radon_measures(image: Floats) -> RadonMeasures:
    """Measure a grey (M, M) image, M even."""
    arrays = [variance_array(part) for part in nested_parts(image)]
    return RadonMeasures(
        dominant_direction(arrays[0]), directionality(arrays[0]), regularity(*map(peaks, arrays))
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
