"""Colour, with a little contrast. It is quick to prepare, and hardly sees texture."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from retrieval.imaging import Box
from retrieval.imaging.raster import Raster
from retrieval.partition import cells, selection
from retrieval.partition.scene import Cell, CellIndices, Example, Progress, Scene, Selection
from retrieval.partition.working_copy import Level, blocks
from retrieval.texture.arrays import Floats, Mask

BLOCK = 1024
# Chosen on the aerial images, with benchmarks.clicks.
CONTEXT_WEIGHT = 0.6
"""How much a cell's surroundings count in clustering."""
MARGIN_RADIUS, MARGIN_EPSILON = 2, 0.01


class ColourScene(Scene):
    method = "colour"
    title = "Colour only"
    copying_share = 0.5

    @classmethod
    def cell_size(cls, width: int, height: int, tile: int | None) -> int:
        return cells.cell_size(width, height)

    def describe(self, raster: Raster, progress: Progress) -> dict[str, Floats]:
        rows, columns = self.grid
        rim, side = cells.MARGIN // self.cell, BLOCK // self.cell
        inner = np.s_[..., rim:-rim, rim:-rim]
        summary = np.zeros((8, rows, columns), np.float32)
        counts = np.zeros((rows + 2 * rim, columns + 2 * rim), np.float32)
        with Level(self.folder, 0) as source:
            for part in blocks(columns, rows, side, side):
                block_summary, block_counts = self._describe_block(source, part)
                summary[:, *part.slices] = block_summary[inner]
                with_rim = Box(part.x, part.y, part.width + 2 * rim, part.height + 2 * rim)
                counts[with_rim.slices] += block_counts
                progress((part.y + part.height * (part.x + part.width) / columns) / rows)
        features = cells.features(summary)
        return {"features": features, "summary": summary[:4], "counts": counts[inner]}

    def cell_indices(self, source: Level, box: Box, level: int = 0) -> CellIndices:
        layers = source.read(box, cells.BLUR_MARGIN)
        return cells.cell_indices(layers, box.x, box.y, 2**level, self.cell, self._summary)

    def points(self, features: Floats) -> Floats:
        weights = np.full(features.shape[1], CONTEXT_WEIGHT, np.float32)
        weights[: cells.FINE] = 1
        return features * weights

    def select(self, examples: Sequence[Example], threshold: float | None) -> Selection:
        margins, threshold = selection.select(self.features, self.valid, examples, threshold)
        return Selection(self._smooth(margins), threshold)

    def corrected_cells(self, cell: Cell) -> Mask:
        return selection.similar_nearby(self.features, cell)

    @cached_property
    def valid(self) -> Mask:
        return self._summary[0] > 0

    @cached_property
    def _summary(self) -> Floats:
        return self.array("summary")

    @cached_property
    def _smooth(self) -> cells.GuidedFilter:
        tone = self.features[0] / cells.TONE_WEIGHT
        return cells.GuidedFilter(tone, self._summary[0], MARGIN_RADIUS, MARGIN_EPSILON)

    def _describe_block(self, source: Level, part: Box) -> tuple[Floats, Floats]:
        """For a box of cells and its rim: their summary, and how many of its pixels join each."""
        layers = source.read(Box(*(self.cell * number for number in part)), cells.MARGIN)
        summary = cells.summarise(layers, self.cell)
        return summary, cells.pixel_counts(layers, cells.MARGIN, self.cell, summary)
