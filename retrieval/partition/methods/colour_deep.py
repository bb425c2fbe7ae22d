"""Colour, with a few of the vision model's features."""

import numpy as np

from retrieval.imaging.raster import Raster
from retrieval.methods import dinov2
from retrieval.partition.methods.colour import ColourScene
from retrieval.partition.scene import Progress, part_of
from retrieval.partition.tokens import Tokens, random_axes
from retrieval.texture.arrays import Floats

# Chosen on the aerial images, with benchmarks.clicks.
TOKENS = Tokens(
    (dinov2.POOLED_LAYER,), 3 * random_axes(1, 24), cell=8, patch=2, window=24, stride=18
)


class ColourDeepScene(ColourScene):
    method = "colour-deep"
    title = "Colour and a vision model"
    copying_share = 0.1

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return dinov2.missing_extra()

    def describe(self, raster: Raster, progress: Progress) -> dict[str, Floats]:
        arrays = super().describe(raster, part_of(progress, 0, 0.1))
        tokens = TOKENS.planes(self.folder, self.cell, self.grid, part_of(progress, 0.1, 1))
        return arrays | {"features": np.array([*arrays["features"], *tokens])}
