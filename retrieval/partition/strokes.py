"""Which pixels and cells a list of strokes covers."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
import rasterio.features
import shapely
from rasterio import Affine

from retrieval.imaging import Box
from retrieval.partition.plans import MAX_STROKES, Stroke
from retrieval.texture.arrays import Bytes, Integers


class Strokes:
    def __init__(self, strokes: Sequence[Stroke]) -> None:
        self.strokes = strokes
        self._outlines = [_outline(stroke) for stroke in strokes]
        self._bounds = np.reshape([outline["bbox"] for outline in self._outlines], (-1, 4))
        self.values = np.array([0, *(stroke.value for stroke in strokes)], np.uint8)
        """Each stroke's class, by its number. The numbers start at 1."""

    def labels(self, box: Box, scale: int = 1) -> Bytes:
        """The class at each centre, or 0, in a box whose units are `scale` pixels."""
        return self.values.take(self._numbers(box, scale))

    def teaching(self, box: Box, scale: int) -> Integers:
        """The number of the stroke that each cell is an example of, or 0.

        That is the stroke at its centre. But one too thin to cross a centre counts where it passes.
        """
        central, touching = self._numbers(box, scale), self._numbers(box, scale, all_touched=True)
        nearby = cv2.dilate(self.values.take(central), np.ones((3, 3), np.uint8))
        return np.where(nearby > 0, central, touching)

    def _numbers(self, box: Box, scale: int, *, all_touched: bool = False) -> Integers:
        x, y, width, height = np.multiply(box, scale)
        left, top, right, bottom = self._bounds.T
        inside = (right >= x) & (left <= x + width) & (bottom >= y) & (top <= y + height)
        numbers = np.zeros((box.height, box.width), np.int32)
        if shapes := [(self._outlines[index], index + 1) for index in np.flatnonzero(inside)]:
            place = Affine(scale, 0, x, 0, scale, y)
            rasterio.features.rasterize(
                shapes, out=numbers, transform=place, all_touched=all_touched
            )
        return numbers  # type: ignore[return-value]


@lru_cache(maxsize=MAX_STROKES)
def _outline(stroke: Stroke) -> dict[str, Any]:
    """As GeoJSON, with its bounds."""
    if stroke.width:
        path = shapely.LineString([stroke.points[0], *stroke.points])
        shape = path.buffer(max(stroke.width, 1) / 2, quad_segs=6)
    else:
        shape = shapely.Polygon(stroke.points, stroke.holes)
    return shapely.geometry.mapping(shape) | {"bbox": shape.bounds}
