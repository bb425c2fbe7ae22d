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
from retrieval.texture.arrays import Bytes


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
        x, y, width, height = np.multiply(box, scale)
        left, top, right, bottom = self._bounds.T
        inside = (right >= x) & (left <= x + width) & (bottom >= y) & (top <= y + height)
        values = np.zeros((box.height, box.width), np.uint8)
        chosen = np.flatnonzero(inside).tolist()
        if shapes := [(self._outlines[n], self.strokes[n].value) for n in chosen]:
            place = Affine(scale, 0, x, 0, scale, y)
            rasterio.features.rasterize(
                shapes, out=values, transform=place, all_touched=all_touched
            )
        return values


@lru_cache(maxsize=MAX_STROKES)
def _outline(stroke: Stroke) -> dict[str, Any]:
    """As GeoJSON, with its bounds."""
    if stroke.width:
        path = shapely.LineString([stroke.points[0], *stroke.points])
        shape = path.buffer(max(stroke.width, 1) / 2, quad_segs=6)
    else:
        shape = shapely.Polygon(stroke.points, stroke.holes)
    return shapely.geometry.mapping(shape) | {"bbox": shape.bounds}
