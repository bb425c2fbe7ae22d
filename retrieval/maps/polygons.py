"""A map's patches as polygons, whose sides are those of its pixels."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import rasterio.features
import shapely

from retrieval.imaging import Box
from retrieval.maps import patches
from retrieval.maps.class_map import ClassMap
from retrieval.texture.arrays import Floats, Integers

MAX_RUNS = 100_000
"""A patch with more is cut into strips: it would take too much memory here, and in a GIS."""


class Polygons(NamedTuple):
    shapes: Any
    """In pixels."""
    numbers: Integers
    pixels: Integers
    sizes: Floats
    """Square metres or, without a scale, pixels."""


def trace(class_map: ClassMap) -> Iterator[Polygons]:
    """Batches of polygons. A patch is traced strip by strip, and joined when its last is done."""
    runs = class_map.runs
    labels, _ = patches.label(runs)
    numbers = np.empty(labels.max() + 1, np.int64)
    numbers[labels] = runs.values
    is_class = (numbers > 0) & (numbers != class_map.no_data)
    run_counts, sizes = np.zeros(len(numbers), np.int64), np.zeros(len(numbers))
    np.add.at(run_counts, labels, 1)
    is_cut = run_counts > MAX_RUNS
    pieces: dict[int, list[Any]] = defaultdict(list)
    for strip in runs.strips():
        part = runs.in_strip(strip)
        np.add.at(sizes, labels[part], class_map.grid.sizes(*runs.places(part)))
        np.subtract.at(run_counts, labels[part], 1)
        for patch, shape in _pieces(runs.decoded(strip, labels), is_class, strip):
            pieces[patch].append(shape)
        done = [patch for patch in sorted(pieces) if is_cut[patch] or not run_counts[patch]]
        shapes = np.array([_joined(pieces.pop(patch), is_cut[patch]) for patch in done], object)
        pixels = shapely.area(shapes).round().astype(np.int64)
        yield Polygons(shapes, numbers[done], pixels, sizes[done])
        sizes[done] = 0


def _pieces(labels: Integers, is_class: Any, strip: Box) -> Iterator[tuple[int, Any]]:
    place = rasterio.Affine.translation(0, strip.y)
    found = list(rasterio.features.shapes(labels, is_class[labels], transform=place))
    if not found:
        return iter(())
    rings = [ring for shape, _ in found for ring in shape["coordinates"]]
    ring_ends = np.cumsum([0, *map(len, rings)])
    polygon_ends = np.cumsum([0, *(len(shape["coordinates"]) for shape, _ in found)])
    points = np.fromiter(chain.from_iterable(chain.from_iterable(rings)), float).reshape(-1, 2)
    kind = shapely.GeometryType.POLYGON
    shapes = shapely.from_ragged_array(kind, points, (ring_ends, polygon_ends))
    return zip((int(patch) for _, patch in found), shapes, strict=True)


def _joined(pieces: list[Any], is_cut: bool) -> Any:
    if len(pieces) == 1:
        return pieces[0]
    return shapely.multipolygons(pieces) if is_cut else shapely.union_all(pieces)
