"""The vision model's patch tokens over a whole raster."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.imaging import Box, Picture
from retrieval.methods import dinov2
from retrieval.partition.scene import Progress
from retrieval.partition.working_copy import Level
from retrieval.texture.arrays import Floats
from retrieval.texture.whitening import unit


class Tokens(NamedTuple):
    """Which tokens to take, and at what scale."""

    layers: tuple[int, ...]
    axes: Floats
    """A fixed random projection. Unlike a fitted one, it means the same in every raster."""
    cell: int
    """A cell's pixels as the model sees them. The level is chosen to suit."""
    patch: int
    """A patch's side in cells."""
    window: int
    stride: int
    """A window's side and the step to the next, in patches."""

    def planes(
        self, folder: Path, cell: int, grid: tuple[int, ...], progress: Progress
    ) -> Iterator[Floats]:
        """One plane of cells an axis. Windows fade into each other, so that none shows."""
        rows, columns = (math.ceil(count / self.patch) for count in grid)
        window, pixels = self.window, self.patch * self.cell
        total = np.zeros((rows + window, columns + window, self.axes.shape[1] + 1), np.float32)
        taper = np.hanning(window + 2)[1:-1]
        fade = np.outer(taper, taper)[..., None]
        corners = [(y, x) for y in self._starts(rows) for x in self._starts(columns)]
        with Level(folder, int(np.log2(cell // self.cell))) as level:
            for done, (y, x) in enumerate(corners, 1):
                seen = level.read(Box(*(pixels * number for number in (x, y, window, window))))
                tokens = unit(dinov2.patch_tokens(Picture.from_layers(seen), window, self.layers))
                total[y : y + window, x : x + window] += np.dstack(
                    [tokens @ self.axes * fade, fade]
                )
                progress(done / len(corners))
        *sums, weights = np.moveaxis(total[:rows, :columns], -1, 0)
        for plane in sums:
            enlarged = cv2.resize(plane / weights, None, fx=self.patch, fy=self.patch)
            yield enlarged[: grid[0], : grid[1]]

    def _starts(self, count: int) -> list[int]:
        last = max(count - self.window, 0)
        return [*range(0, last, self.stride), last]


def random_axes(layers: int, count: int) -> Floats:
    """They keep lengths, on average. RandomState, unlike its successor, never changes its draws."""
    return np.random.RandomState(0).standard_normal((layers * dinov2.WIDTH, count)) / count**0.5
