"""Which pixels and cells a list of strokes covers."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np
import rasterio.features
import shapely
from rasterio import Affine

from retrieval.imaging import Box
from retrieval.partition.plans import MAX_STROKES, Stroke
from retrieval.partition.scene import Scene
from retrieval.partition.working_copy import TILE, Level
from retrieval.texture.arrays import Bytes, Integers


class Coverage(NamedTuple):
    """How many pixels of a cell are painted with a class."""

    cells: Integers
    values: Bytes
    counts: Integers


_NOTHING = Coverage(np.empty(0, np.int64), np.empty(0, np.uint8), np.empty(0, np.int64))
_counted: WeakKeyDictionary[Scene, dict[Box, tuple[list[Stroke], Coverage]]] = WeakKeyDictionary()


class Strokes:
    def __init__(self, strokes: Sequence[Stroke]) -> None:
        self.strokes = strokes
        self._outlines = [_outline(stroke) for stroke in strokes]
        self._bounds = np.reshape([outline["bbox"] for outline in self._outlines], (-1, 4))

    def teaching(self, box: Box, scale: int) -> Bytes:
        """The class that each cell is an example of, or 0.

        That is the class at its centre. A stroke too thin for any centre counts where it passes.
        """
        central, touching = self.labels(box, scale), self.labels(box, scale, all_touched=True)
        return np.where(cv2.dilate(central, np.ones((3, 3), np.uint8)), central, touching)

    def labels(self, box: Box, scale: int = 1, *, all_touched: bool = False) -> Bytes:
        """The class at each centre, or 0, in a box whose units are `scale` pixels."""
        values = np.zeros((box.height, box.width), np.uint8)
        if shapes := [(self._outlines[n], self.strokes[n].value) for n in self._near(box, scale)]:
            place = Affine(scale, 0, box.x * scale, 0, scale, box.y * scale)
            rasterio.features.rasterize(
                shapes, out=values, transform=place, all_touched=all_touched
            )
        return values

    def coverage(self, scene: Scene) -> Coverage:
        """The painted pixels with data. Only tiles whose strokes have changed are counted again."""
        counted, parts = _counted.setdefault(scene, {}), [_NOTHING]
        with Level(scene.folder, 0) as source:
            for tile, strokes in self._by_tile(scene).items():
                known = counted.get(tile)
                if known is None or known[0] != strokes:
                    known = counted[tile] = strokes, self._tile_coverage(scene, source, tile)
                parts.append(known[1])
        return Coverage(*map(np.concatenate, zip(*parts, strict=True)))

    def _by_tile(self, scene: Scene) -> dict[Box, list[Stroke]]:
        """The strokes whose bounds reach into each."""
        found, limits = defaultdict(list), (scene.width - 1, scene.height - 1) * 2
        corners = (self._bounds.clip(0, limits) // TILE * TILE).astype(int).tolist()
        for stroke, (left, top, right, bottom) in zip(self.strokes, corners, strict=True):
            for y, x in product(range(top, bottom + 1, TILE), range(left, right + 1, TILE)):
                found[Box(x, y, min(TILE, scene.width - x), min(TILE, scene.height - y))].append(
                    stroke
                )
        return found

    def _tile_coverage(self, scene: Scene, source: Level, tile: Box) -> Coverage:
        values = self.labels(tile)
        part = Box(*cv2.boundingRect(values))
        if not part.width:
            return _NOTHING
        cells = scene.cell_indices(source, part._replace(x=tile.x + part.x, y=tile.y + part.y))
        values = values[part.slices]
        is_painted = (values > 0) & (cells >= 0)
        pairs, counts = np.unique(cells[is_painted] * 256 + values[is_painted], return_counts=True)
        return Coverage(pairs // 256, (pairs % 256).astype(np.uint8), counts)

    def _near(self, box: Box, scale: int) -> list[int]:
        x, y, width, height = (number * scale for number in box)
        left, top, right, bottom = self._bounds.T
        inside = (right >= x) & (left <= x + width) & (bottom >= y) & (top <= y + height)
        return np.flatnonzero(inside).tolist()


@lru_cache(maxsize=MAX_STROKES)
def _outline(stroke: Stroke) -> dict[str, Any]:
    """As GeoJSON, with its bounds."""
    if stroke.width:
        path = shapely.LineString([stroke.points[0], *stroke.points])
        shape = path.buffer(max(stroke.width, 1) / 2, quad_segs=6)
    else:
        shape = shapely.Polygon(stroke.points, stroke.holes)
    return shapely.geometry.mapping(shape) | {"bbox": shape.bounds}
