"""Ground that several maps cover, which must count once."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from rasterio import warp

from retrieval.imaging import Box
from retrieval.imaging.ground import interpolation
from retrieval.maps.class_map import ClassMap, Grid
from retrieval.texture.arrays import Floats, Mask

Bounds = tuple[float, float, float, float]
"""West, south, east and north, in degrees."""
_KNOT_SPACING = 64
"""Pixels between the places that are reprojected exactly. The rest are interpolated."""


def bounds(grid: Grid) -> Bounds | None:
    """None unless the map is on the Earth: two sites' own grids say nothing of each other."""
    if not grid.is_on_earth:
        return None
    corners = grid.place.to_map(
        np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (grid.width, grid.height)
    )
    west, south, east, north = warp.transform_bounds(
        grid.place.crs, "EPSG:4326", *corners.min(axis=0), *corners.max(axis=0)
    )
    if not np.isfinite([west, south, east, north]).all():
        return -180, -90, 180, 90
    return (west, south, east, north) if west < east else (-180, south, 180, north)


def meet(one: Sequence[float] | None, other: Sequence[float] | None) -> bool:
    """Whether two maps with these bounds may overlap."""
    if not (one and other):
        return False
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def without_covered(own: ClassMap, others: Iterable[ClassMap]) -> ClassMap:
    """The map without the pixels whose centres lie on another's data."""
    for other in others:
        own = own.without(partial(_covered, own.grid, other))
    return own


def _covered(grid: Grid, other: ClassMap, strip: Box) -> Mask:
    rows, columns = (np.arange(side.start, side.stop) + 0.5 for side in strip.slices)
    knots = [
        np.linspace(side.start, side.stop, (side.stop - side.start) // _KNOT_SPACING + 2)
        for side in strip.slices
    ]
    x, y = moved(knots[1], knots[0], grid, other.grid)
    covered = np.zeros((strip.height, strip.width), np.bool_)
    near = _near(x, other.grid.width) & _near(y, other.grid.height)
    if near.any():
        spans = (
            knots[axis][[found.min(), found.max() + 1]] for axis, found in enumerate(near.nonzero())
        )
        window = tuple(
            slice(*centres.searchsorted(span))
            for centres, span in zip((rows, columns), spans, strict=True)
        )
        down, across = (
            interpolation(rows[window[0]], knots[0]),
            interpolation(columns[window[1]], knots[1]),
        )
        covered[window] = other.has_data(down @ x @ across.T, down @ y @ across.T)
    return covered


def moved(columns: Floats, rows: Floats, source: Grid, target: Grid) -> Floats:
    """(2, rows, columns): x and y in the target's pixels, for a lattice in the source's."""
    lattice = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)
    points = source.place.to_system(lattice, target.place.crs)
    return np.nan_to_num(target.place.to_pixels(points).T, nan=-1e9).reshape(2, len(rows), -1)


def _near(positions: Floats, length: int) -> Mask:
    """The squares between knots that reach into the range from 0 to `length`."""
    corners = np.lib.stride_tricks.sliding_window_view(positions, (2, 2))
    return (corners.max(axis=(2, 3)) > 0) & (corners.min(axis=(2, 3)) < length)
