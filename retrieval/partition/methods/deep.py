"""The vision model's patch tokens, as further features of a raster's cells."""

import math
from pathlib import Path

import cv2
import numpy as np

from retrieval.imaging import Box, Picture
from retrieval.methods import dinov2
from retrieval.partition.methods.colour_texture import ColourTextureScene
from retrieval.partition.scene import Progress, part_of
from retrieval.partition.working_copy import Level
from retrieval.texture.arrays import Floats
from retrieval.texture.whitening import unit

# Chosen on the aerial images, with benchmarks.clicks.
DIMENSIONS = 24
WEIGHT = 3
_WINDOW, _STRIDE = 24, 18  # in patches, each of which covers 2 x 2 cells


class DeepScene(ColourTextureScene):
    method = "deep"
    title = "Colour, texture and a vision model"
    copying_share = 0.1

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return dinov2.missing_extra()

    def describe(self, progress: Progress) -> dict[str, Floats]:
        arrays = super().describe(part_of(progress, 0, 0.1))
        tokens = _token_features(self.folder, self.cell, self.grid, part_of(progress, 0.1, 1))
        return arrays | {"features": np.concatenate([arrays["features"], tokens])}


def _token_features(folder: Path, cell: int, grid: tuple[int, ...], progress: Progress) -> Floats:
    """(24, rows, columns). Windows overlap and fade into each other, so that none shows."""
    rows, columns = (math.ceil(count / 2) for count in grid)
    total = np.zeros((rows + _WINDOW, columns + _WINDOW, DIMENSIONS + 1), np.float32)
    taper = np.hanning(_WINDOW + 2)[1:-1]
    fade = np.outer(taper, taper)[..., None]
    # A fixed random projection, unlike a fitted one, means the same in every raster.
    axes = np.random.RandomState(0).standard_normal((dinov2.WIDTH, DIMENSIONS)) / DIMENSIONS**0.5
    corners = [(y, x) for y in _starts(rows) for x in _starts(columns)]
    with Level(folder, int(np.log2(cell // 8))) as level:  # on which a patch is 16 pixels
        for done, (y, x) in enumerate(corners, 1):
            layers = level.read(Box(16 * x, 16 * y, 16 * _WINDOW, 16 * _WINDOW))
            tokens = unit(dinov2.patch_tokens(Picture.from_layers(layers), _WINDOW)) @ axes
            total[y : y + _WINDOW, x : x + _WINDOW] += np.dstack([tokens * fade, fade])
            progress(done / len(corners))
    total = total[:rows, :columns]
    planes = cv2.split(WEIGHT * total[..., :-1] / total[..., -1:])
    return np.array([cv2.resize(p, None, fx=2, fy=2)[: grid[0], : grid[1]] for p in planes])


def _starts(count: int) -> list[int]:
    last = max(count - _WINDOW, 0)
    return [*range(0, last, _STRIDE), last]
