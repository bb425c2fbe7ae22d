"""Square tiles, scored by their Gabor features: section IV.D of Hejazi and Ho."""

from collections.abc import Sequence

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box, Picture
from retrieval.imaging.raster import Raster
from retrieval.methods.radon_gabor import RadonGabor, WeightedScore
from retrieval.partition.clustering import split_in_two
from retrieval.partition.scene import Cell, CellIndices, Example, Progress, Scene, Selection
from retrieval.partition.working_copy import Level, blocks
from retrieval.texture.arrays import Floats, Integers, Mask

DEFAULT_TILE, MIN_TILE, MAX_TILE = 128, 16, 1024
MAX_TILES = 200_000
_RELEVANCE = WeightedScore("", "", weights=(1.0, 0.0, 0.0))


class TileScene(Scene):
    method = RadonGabor.name
    title = "Square tiles, after Hejazi and Ho"
    has_tiles = True
    copying_share = 0.1

    @classmethod
    def cell_size(cls, width: int, height: int, tile: int | None) -> int:
        tile = DEFAULT_TILE if tile is None else tile
        if not MIN_TILE <= tile <= MAX_TILE:
            raise InvalidRequestError(f"A tile must be {MIN_TILE} to {MAX_TILE:,} pixels wide.")
        if width * height > MAX_TILES * tile**2:
            raise InvalidRequestError(f"That makes over {MAX_TILES:,} tiles. Choose larger ones.")
        return tile

    def describe(self, raster: Raster, progress: Progress) -> dict[str, Floats]:
        described, counts = [], []
        width, height = min(self.cell, self.width), min(self.cell, self.height)
        with Level(self.folder, 0) as source:
            for tile in blocks(self.width, self.height, self.cell, self.cell):
                # A partial tile is described by the whole one that ends at the same edge.
                x, y = min(tile.x, self.width - width), min(tile.y, self.height - height)
                layers = source.read(Box(x, y, width, height))
                described.append(RadonGabor().describe([Picture.from_layers(layers)])[0])
                counts.append(np.count_nonzero(layers[tile.y - y :, tile.x - x :, 3]))
                progress(len(counts) / np.prod(self.grid))
        features = np.ascontiguousarray(np.transpose(described)).reshape(-1, *self.grid)
        return {"features": features, "counts": np.reshape(counts, self.grid).astype(np.float32)}

    def cell_indices(self, source: Level, box: Box, level: int = 0) -> CellIndices:
        def tiles_along(pixels: slice, count: int) -> Integers:
            centres = np.arange(pixels.start, pixels.stop) * 2**level + 2**level // 2
            return np.minimum(centres // self.cell, count - 1)

        rows, columns = map(tiles_along, box.slices, self.grid, strict=True)
        flat = (rows[:, None] * self.grid[1] + columns).astype(np.int32)
        return np.where(source.read(box)[..., 3] > 0, flat, -1)

    def points(self, features: Floats) -> Floats:
        return np.log(features[:, :-2] + 0.1)

    def select(self, examples: Sequence[Example], threshold: float | None) -> Selection:
        """Eq. 19 with texture alone, and the cluster of scores that holds the query."""
        relevance = self._best_scores([one for one in examples if one.wanted])
        unwanted = self._best_scores([one for one in examples if not one.wanted])
        threshold = threshold or split_in_two(relevance[self.valid])
        margins = np.minimum(relevance - threshold, relevance - unwanted)
        return Selection(margins / max(1 - threshold, 1e-3), threshold)

    def corrected_cells(self, cell: Cell) -> Mask:
        only = np.zeros(self.grid, np.bool_)
        only[cell] = True
        return only

    def _best_scores(self, examples: Sequence[Example]) -> Floats:
        tiles = np.ascontiguousarray(self.features.reshape(len(self.features), -1).T)
        best = np.zeros(len(tiles), np.float32)
        for example in examples:
            scores = _RELEVANCE.score(np.ascontiguousarray(example.features), tiles)
            np.maximum(best, scores, out=best)
        return best.reshape(self.grid)
