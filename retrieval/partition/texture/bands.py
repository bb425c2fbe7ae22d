"""The bands of a multispectral raster that are not shown."""

import cv2
import numpy as np

from retrieval.imaging import Box
from retrieval.imaging.raster import Raster
from retrieval.texture.arrays import Floats, Mask

MAX_GROUPS = 12
"""Beyond this many, neighbouring bands are averaged, since they say much the same."""
_GAIN = 20
"""Makes arcsinh logarithmic for reflectances from 0 to 1, as it is for a sensor's counts."""


def groups(raster: Raster) -> list[list[int]]:
    bands = raster.hidden_bands
    parts = np.array_split(bands, min(len(bands), MAX_GROUPS)) if bands else []
    return [part.tolist() for part in parts]


def summarise(raster: Raster, box: Box, valid: Mask, cell: int) -> Floats:
    """Weighted cell means: each group's level, each one's contrast, and last the weight.

    `valid` starts where the box does, and is a whole number of cells.
    """
    grid = valid.shape[1] // cell, valid.shape[0] // cell
    weights, levels, contrasts = valid.astype(np.float32), [], []

    def means(plane: Floats) -> Floats:
        return cv2.resize(plane * weights, grid, interpolation=cv2.INTER_AREA)

    share = means(weights)
    for group in groups(raster):
        plane = np.zeros_like(weights)
        for band in group:
            plane[: box.height, : box.width] += raster.read_band(band, box) / len(group)
        plane = np.arcsinh(plane * weights * _GAIN)
        levels.append(means(plane))
        mean = (levels[-1] / (share + 1e-9)).repeat(cell, axis=0).repeat(cell, axis=1)
        contrasts.append(means(np.abs(plane - mean)))
    return np.dstack([*levels, *contrasts, share])
