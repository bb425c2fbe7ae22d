"""A class for every pixel of a scene, and its legend."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from retrieval.imaging import Box
from retrieval.maps import legends, patches
from retrieval.maps.class_map import ClassMap, Grid
from retrieval.maps.legends import MapClass
from retrieval.maps.runs import Runs
from retrieval.maps.units import Area
from retrieval.partition.plans import Mode, Style, TrainingSet
from retrieval.partition.scene import CellIndices, Scene
from retrieval.partition.strokes import Strokes
from retrieval.partition.working_copy import TILE, Level, blocks
from retrieval.texture.arrays import Bytes, Floats, Integers

NO_DATA = 255
_BLOCK_WIDTH = 4 * TILE


@dataclass(frozen=True, eq=False)
class Result:
    scene: Scene
    labels: Bytes
    """Each cell's class, or 0 where nothing is selected."""
    styles: dict[int, Style]
    saved: TrainingSet | None
    """What it adds to a set, for other rasters to be classified in the same way."""
    margins: Floats | None = None
    """Of a selection."""
    doubt: Bytes | None = None
    strokes: Strokes | None = None
    """Of a painting. A pixel under one has its class, whatever its cell's."""
    sieved: Runs | None = None
    """Every pixel's class, if small patches were removed. The cells then no longer tell."""
    is_sparse: bool = False
    """Whether 0 is the usual class, as in a label image."""
    pixel_size: float | None = None
    """Metres, for an image without a georeference."""

    @cached_property
    def areas(self) -> dict[int, Area]:
        """Of each class, and of 0. They are those of the pixels, counted cell by cell."""
        if self.sieved:
            return self.class_map().areas
        labels, counts = self.labels.ravel(), self.scene.pixel_counts.ravel()
        pixels, sizes = np.bincount(labels, counts, 256), self._sizes(labels, counts, slice(None))
        if self.strokes:
            cells, values, painted = self.strokes.coverage(self.scene)
            for numbers, sign in ((values, 1), (labels[cells], -1)):
                pixels += sign * np.bincount(numbers, painted, 256)
                sizes += sign * self._sizes(numbers, painted, cells)
        sizes[pixels == 0] = 0
        return {
            number: Area(int(pixels[number]), float(sizes[number]) if self.grid.has_scale else None)
            for number in (*self.styles, 0)
        }

    @property
    def whole(self) -> Area:
        return sum(self.areas.values(), Area())

    @cached_property
    def legend(self) -> list[legends.LegendEntry]:
        return [
            legends.entry(number, style.name, style.colour, self.areas[number], self.whole)
            for number, style in self.styles.items()
        ]

    @cached_property
    def painted(self) -> Bytes:
        """The class of the stroke at each cell's centre, or 0."""
        whole = Box(0, 0, *self.scene.grid[::-1])
        return (self.strokes or Strokes(())).labels(whole, self.scene.cell)

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.scene.width, self.scene.height, self.scene.georeference, self.pixel_size)

    @property
    def mode(self) -> Mode:
        if self.strokes:
            return "paint"
        return self.saved.mode if self.saved else "select"

    @property
    def no_data(self) -> int:
        return 0 if self.is_sparse or NO_DATA in self.styles else NO_DATA

    def pixels(self, cell_indices: CellIndices, box: Box, level: int = 0) -> Bytes:
        """Each pixel's class, from what `Scene.cell_indices` gives for that box and level."""
        if self.sieved:
            rows, columns = (
                np.minimum((np.arange(side.start, side.stop) << level) + 2**level // 2, length - 1)
                for side, length in zip(
                    box.slices, (self.scene.height, self.scene.width), strict=True
                )
            )
            return self.sieved.at(rows[:, None], columns)
        labels = self._lookup.take(cell_indices)
        if self.strokes:
            painted = self.strokes.labels(box, 2**level)
            np.copyto(labels, painted, where=(painted > 0) & (cell_indices >= 0))
        return labels

    def class_map(self, classes: dict[int, MapClass] | None = None) -> ClassMap:
        """Without `classes`, each is known by its number."""
        own = {n: MapClass(str(n), style.name, style.colour) for n, style in self.styles.items()}
        return ClassMap(self.grid, classes or own, self.no_data, self.sieved or self._runs())

    def without_patches_below(self, min_patch: int) -> Self:
        """A patch with a painted pixel stays."""
        if min_patch <= 1:
            return self
        runs, pinned = self._runs(), [np.empty(0, np.int64)]
        for strip in runs.strips() if self.strokes else ():
            assert self.strokes
            painted = np.where(self.strokes.labels(strip) > 0, runs.decoded(strip), 0)
            firsts = Runs.of([painted])
            pinned.append(firsts.starts[:-1][firsts.values > 0] + np.int64(strip.y * runs.width))
        sieved = patches.sieve(runs, min_patch, self.no_data, np.concatenate(pinned))
        return replace(self, sieved=sieved)

    def _runs(self) -> Runs:
        scene = self.scene

        def block(box: Box) -> Bytes:
            with Level(scene.folder, 0) as source:
                return self.pixels(scene.cell_indices(source, box), box)

        def strip(whole: Box) -> Bytes:
            boxes = blocks(whole.width, whole.height, _BLOCK_WIDTH, TILE)
            return np.hstack(list(pool.map(block, (box._replace(y=whole.y) for box in boxes))))

        with ThreadPoolExecutor(2) as pool:
            return Runs.of(map(strip, blocks(scene.width, scene.height, scene.width, TILE)))

    def _sizes(self, numbers: Bytes, counts: Floats | Integers, cells: Any) -> Floats:
        """The square metres of each class, from counts of pixels in some cells."""
        areas = self.scene.pixel_areas
        if areas is None:
            return np.bincount(numbers, counts, 256) * (self.pixel_size or 0.0) ** 2
        return np.bincount(numbers, counts * areas.ravel()[cells], 256).astype(float)

    @cached_property
    def _lookup(self) -> Bytes:
        return np.append(self.labels, np.uint8(self.no_data))


def completed(style: Style, default: Style) -> Style:
    return Style(style.name.strip() or default.name, style.colour or default.colour, style.into)


def after_merges(styles: dict[int, Style]) -> Bytes:
    final = np.arange(256, dtype=np.uint8)
    for number, style in styles.items():
        if style.into in styles:
            final[final == final[number]] = final[style.into]
    return final


def merges_in(final: Bytes) -> dict[int, int]:
    return {number: into for number, into in enumerate(final.tolist()) if number != into}
