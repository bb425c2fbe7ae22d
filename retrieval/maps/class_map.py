"""A class for every pixel. Each export and measurement is made from one, so they all agree."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO, Self

import msgspec
import numpy as np
from PIL import ImageColor

from retrieval.imaging import Box
from retrieval.imaging.ground import Ground
from retrieval.imaging.raster import Georeference
from retrieval.maps.legends import OTHER, MapClass
from retrieval.maps.runs import Runs
from retrieval.maps.units import Area
from retrieval.texture.arrays import Bytes, Floats, Integers, Mask


@dataclass(frozen=True)
class Grid:
    """The pixels of a map, and how large they are."""

    width: int
    height: int
    georeference: Georeference | None = None
    pixel_size: float | None = None
    """Metres. A georeference goes before it."""

    @cached_property
    def ground(self) -> Ground | None:
        return Ground(self.georeference, self.width, self.height) if self.georeference else None

    @property
    def scaled_ground(self) -> Ground | None:
        """The ground, if it gives sizes too."""
        return self.ground if self.ground and self.ground.has_unit else None

    @property
    def place(self) -> Ground:
        """The ground of a grid that is known to have one."""
        assert self.ground
        return self.ground

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)

    @property
    def is_on_earth(self) -> bool:
        return bool(self.ground and self.ground.is_on_earth)

    @property
    def has_scale(self) -> bool:
        return bool(self.scaled_ground or self.pixel_size)

    @property
    def metres_per_pixel(self) -> float | None:
        return self.place.metres_per_pixel() if self.scaled_ground else self.pixel_size

    def holds(self, x: Floats, y: Floats) -> Mask:
        return (x >= 0) & (x < self.width) & (y >= 0) & (y < self.height)

    def sizes(self, rows: Integers, firsts: Integers, ends: Integers) -> Floats:
        """The areas of stretches of rows: in square metres or, without a scale, in pixels."""
        if self.scaled_ground:
            return self.place.row_areas(rows, firsts, ends)
        return (ends - firsts) * (self.pixel_size or 1.0) ** 2


@dataclass(frozen=True, eq=False)
class ClassMap:
    grid: Grid
    classes: dict[int, MapClass]
    """By number. 0 is `OTHER`, and is not listed."""
    no_data: int
    runs: Runs

    @cached_property
    def areas(self) -> dict[int, Area]:
        """Of each class, and of 0."""
        pixels, sizes = np.zeros((2, 256))
        for strip in self.runs.strips():
            part = self.runs.in_strip(strip)
            rows, firsts, ends = self.runs.places(part)
            pixels += np.bincount(self.runs.values[part], ends - firsts, 256)
            sizes += np.bincount(self.runs.values[part], self.grid.sizes(rows, firsts, ends), 256)
        pixels[self.no_data] = sizes[self.no_data] = 0
        return {
            number: Area(int(pixels[number]), float(sizes[number]) if self.grid.has_scale else None)
            for number in (*self.classes, 0)
        }

    def class_of(self, number: int) -> MapClass:
        return self.classes.get(number, OTHER)

    def without(self, left_out: Callable[[Box], Mask]) -> Self:
        """With no data at the pixels that `left_out` marks in each strip."""
        strips = (
            np.where(left_out(strip), np.uint8(self.no_data), self.runs.decoded(strip))
            for strip in self.runs.strips()
        )
        return replace(self, runs=Runs.of(strips))

    def at(self, x: Floats, y: Floats) -> Bytes:
        """The class at positions in pixels. Outside the map there is no data."""
        inside = self.grid.holds(x, y)
        numbers = np.full(inside.shape, self.no_data, np.uint8)
        numbers[inside] = self.runs.at(y[inside].astype(np.int64), x[inside].astype(np.int64))
        return numbers

    def has_data(self, x: Floats, y: Floats) -> Mask:
        if self.no_data in self.runs.values:
            return self.at(x, y) != self.no_data
        return self.grid.holds(x, y)

    def save(self, file: IO[bytes]) -> None:
        about = np.frombuffer(msgspec.json.encode((self.grid, self.classes, self.no_data)), "u1")
        np.savez(file, about=about, starts=self.runs.starts, values=self.runs.values)

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        with np.load(file) as arrays:
            grid, classes, no_data = msgspec.json.decode(
                arrays["about"].tobytes(), type=tuple[Grid, dict[int, MapClass], int]
            )
            return cls(grid, classes, no_data, Runs(grid.width, arrays["starts"], arrays["values"]))


def palette(colours: dict[int, str]) -> Bytes:
    """(256, 4): each class's colour. All else is transparent."""
    table = np.zeros((256, 4), np.uint8)
    for number, colour in colours.items():
        table[number] = (*ImageColor.getrgb(colour), 255)
    return table
