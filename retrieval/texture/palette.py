"""A picture's colours, in brief."""

from typing import NamedTuple

import cv2
import numpy as np

from retrieval.texture.arrays import LUMA, Bytes, Floats

SWATCHES = 5


class Palette(NamedTuple):
    swatches: list[str]
    """The mean colour of each fifth of the pixels, from dark to light, as #rrggbb."""
    lab: Floats

    def distance(self, other: Palette) -> float:
        """The mean CIE76 difference between the swatches. About 2 can just be seen."""
        return float(np.linalg.norm(self.lab - other.lab, axis=1).mean())


def palette(pixels: Bytes) -> Palette:
    colours = np.tile(pixels.reshape(-1, 3), (1 if pixels.size > 15 else SWATCHES, 1))
    parts = np.array_split(colours[np.argsort(colours @ LUMA)], SWATCHES)
    means = np.array([part.mean(axis=0) for part in parts], np.float32)
    swatches = [f"#{mean.round().astype(np.uint8).tobytes().hex()}" for mean in means]
    return Palette(swatches, cv2.cvtColor(means[None] / 255, cv2.COLOR_RGB2Lab)[0])
