"""Colour and texture, with the vision model's patch tokens as further features."""

from collections.abc import Iterator

from retrieval.methods import dinov2
from retrieval.partition.methods.texture import TextureScene
from retrieval.partition.scene import Progress
from retrieval.partition.tokens import Tokens, random_axes
from retrieval.texture.arrays import Floats

# Chosen on the three painted sets together, with benchmarks.painting.
TOKENS = Tokens((7, 12), 16 * random_axes(2, 256), cell=4, patch=3, window=32, stride=26)


class DeepScene(TextureScene):
    method = "deep"
    title = "Colour, texture and a vision model"
    copying_share = 0.1
    reading_share = 0.1

    @classmethod
    def unavailable_reason(cls) -> str | None:
        return dinov2.missing_extra()

    def further_planes(self, grid: tuple[int, ...], progress: Progress) -> Iterator[Floats]:
        return TOKENS.planes(self.folder, 2 * self.cell, grid, progress)
