"""True sizes on the ground. A map's own units would mislead: Web Mercator's double at 60°."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from rasterio import Affine, warp
from rasterio._err import CPLE_BaseError, CPLE_NotSupportedError
from rasterio.crs import CRS

from retrieval.imaging.placing import UNNAMED_SYSTEM
from retrieval.imaging.raster import Georeference
from retrieval.texture.arrays import Floats, Integers

_LATTICE = 33
_EARTH, _EARTH_RADIUS = "+datum=WGS84", 6_378_137


class Ground:
    def __init__(self, georeference: Georeference, width: int, height: int) -> None:
        self.crs, self.transform = CRS.from_wkt(georeference.crs), Affine(*georeference.transform)
        self.width, self.height = width, height
        self.has_unit = georeference.crs != UNNAMED_SYSTEM
        """False for a grid in no named system, whose numbers may be metres, feet or degrees."""
        self._body = _body(self.crs)

    @property
    def is_on_earth(self) -> bool:
        """False for another planet, and for a site's own grid, which has no longitude."""
        return self._body == _EARTH

    @property
    def named_crs(self) -> Any:
        """For a file that is written. None if the image names no system."""
        return self.crs if self.has_unit else None

    def to_map(self, points: Floats) -> Floats:
        """(N, 2) pixel positions in the raster's coordinate system."""
        a, b, c, d, e, f = self.transform[:6]
        return points @ np.array([[a, d], [b, e]]) + (c, f)

    def to_system(self, points: Floats, crs: Any) -> Floats:
        """The same in any other."""
        on_map = self.to_map(points)
        return on_map if crs == self.crs or not len(points) else reproject(on_map, self.crs, crs)

    def to_pixels(self, points: Floats) -> Floats:
        """The inverse of `to_map`."""
        a, b, c, d, e, f = self.transform[:6]
        return (points - (c, f)) @ np.linalg.inv([[a, d], [b, e]])

    def to_equal_area(self, points: Floats) -> Floats:
        """(N, 2) pixel positions on a plane whose areas are square metres of ground."""
        on_map = self.to_map(points)
        if not self._body:
            return on_map * self.crs.units_factor[1]
        return reproject(on_map, self.crs, self._equal_area)

    def pixel_areas(self, columns: Floats, rows: Floats) -> Floats:
        """The square metres that one pixel covers at each of these positions: (rows, columns)."""
        down, across = _knots(self.height), _knots(self.width)
        return interpolation(rows, down) @ self._lattice @ interpolation(columns, across).T

    def row_areas(self, rows: Integers, firsts: Integers, ends: Integers) -> Floats:
        """The square metres of stretches of rows, each from its first column to before its end."""
        places = np.interp(rows + 0.5, _knots(self.height), np.arange(_LATTICE))
        upper = np.minimum(places.astype(np.int64), _LATTICE - 2)
        above, below = (
            self._sums[row, ends] - self._sums[row, firsts] for row in (upper, upper + 1)
        )
        return above + (places - upper) * (below - above)

    @cached_property
    def pixel_sides(self) -> Floats:
        """(2, 2): a step along a row and one down a column, in metres at the centre."""
        ends = self.to_map(np.add([[0, 0], [1, 0], [0, 1]], (self.width / 2, self.height / 2)))
        if self._body:
            ends = reproject(ends, self.crs, self.local_system)
        else:
            ends = ends * self.crs.units_factor[1]
        return ends[1:] - ends[0]

    def metres_per_pixel(self) -> float:
        """Along a row, at the centre."""
        return float(np.linalg.norm(self.pixel_sides[0]))

    @property
    def local_system(self) -> str:
        """One in which north is up, and distances near the raster are metres."""
        lon, lat = self._centre
        return f"+proj=aeqd +lon_0={lon} +lat_0={lat} {self._body}"

    @property
    def name(self) -> str:
        return self.crs.to_wkt().split('"')[1]

    @cached_property
    def _lattice(self) -> Floats:
        """A pixel's square metres at evenly spaced knots."""
        knots = np.meshgrid(_knots(self.width), _knots(self.height))
        points = np.stack(knots, axis=-1).reshape(-1, 2)
        across, down = (
            self.to_equal_area(points + step) - self.to_equal_area(points - step)
            for step in ([0.25, 0], [0, 0.25])
        )
        areas = 4 * np.abs(across[:, 0] * down[:, 1] - across[:, 1] * down[:, 0])
        return np.nan_to_num(areas, posinf=0).reshape(_LATTICE, _LATTICE)

    @cached_property
    def _sums(self) -> Floats:
        """Along each row of knots, the square metres before every column."""
        areas = self.pixel_areas(np.arange(self.width) + 0.5, _knots(self.height))
        return np.pad(areas.cumsum(axis=1), [(0, 0), (1, 0)])

    @cached_property
    def _centre(self) -> Sequence[float]:
        centre = self.to_map(np.array([[self.width / 2, self.height / 2]]))
        return np.nan_to_num(reproject(centre, self.crs, f"+proj=longlat {self._body}")[0]).tolist()

    @cached_property
    def _equal_area(self) -> Any:
        return CRS.from_string(f"+proj=cea +lon_0={self._centre[0]} {self._body}")


def is_on_earth(crs: Any) -> bool:
    return _body(crs) == _EARTH


def _body(crs: Any) -> str:
    """The shape that a system's longitudes are on, in PROJ's words. Empty if it has none."""
    found = re.search(r'(?:SPHEROID|ELLIPSOID)\["[^"]*",([\d.]+),([\d.]+)', crs.to_wkt())
    if not found or not (crs.is_geographic or crs.is_projected):
        return ""
    radius, inverse_flattening = map(float, found.groups())
    if abs(radius / _EARTH_RADIUS - 1) < 0.01:
        return _EARTH
    return f"+a={radius} +rf={inverse_flattening}" if inverse_flattening else f"+R={radius}"


def reproject(points: Floats, source: Any, target: Any) -> Floats:
    """(N, 2) points in another system. One that lies off the Earth becomes NaN."""
    try:
        moved = np.transpose(warp.transform(source, target, *points.T))
    except CPLE_BaseError as error:
        # Between some systems there is no way at all, and trying each point would take minutes.
        if len(points) == 1 or isinstance(error, CPLE_NotSupportedError):
            return np.full(points.shape, np.nan)
        return np.vstack([reproject(half, source, target) for half in np.array_split(points, 2)])
    return np.where(np.isfinite(moved), moved, np.nan)


def _knots(length: int) -> Floats:
    return np.linspace(0.5, length - 0.5, _LATTICE)


def interpolation(positions: Floats, knots: Floats) -> Floats:
    """The (positions, knots) matrix of linear interpolation."""
    return np.transpose([np.interp(positions, knots, row) for row in np.eye(len(knots))])
