"""A raster rewritten as tiled 8-bit RGBA with overviews, so that any view of it reads quickly."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
from rasterio.windows import Window

from retrieval.imaging import Box
from retrieval.imaging.gdal import environment
from retrieval.imaging.masks import counted
from retrieval.imaging.raster import Raster
from retrieval.texture.arrays import Bytes

TILE = 512
TIFF = {
    "driver": "GTiff",
    "tiled": True,
    "blockxsize": TILE,
    "blockysize": TILE,
    "bigtiff": "if_safer",
}


def blocks(width: int, height: int, block_width: int, block_height: int) -> Iterator[Box]:
    for y in range(0, height, block_height):
        for x in range(0, width, block_width):
            yield Box(x, y, min(block_width, width - x), min(block_height, height - y))


def level_count(width: int, height: int) -> int:
    """Level n is 2^n times smaller than the raster, and the last fits in one tile."""
    return 1 + max(0, math.ceil(math.log2(max(width, height) / TILE)))


def level_size(width: int, height: int, level: int) -> tuple[int, int]:
    return math.ceil(width / 2**level), math.ceil(height / 2**level)


def write(raster: Raster, folder: Path, progress: Callable[[float], object]) -> None:
    """One file a level. Unlike GDAL's overviews, each is exactly half the last, padded if odd."""
    for level in range(level_count(raster.width, raster.height)):
        width, height = level_size(raster.width, raster.height, level)
        shape = {"width": width, "height": height, "count": 4, "dtype": "uint8"}
        packing = {"compress": "zstd", "zstd_level": 1, "predictor": 2, "num_threads": 2}
        with ExitStack() as stack:
            stack.enter_context(environment())
            finer = stack.enter_context(Level(folder, level - 1)) if level else None
            path = folder / f"level-{level}.tif"
            target = stack.enter_context(rasterio.open(path, "w", **shape, **TIFF, **packing))
            # Wide and low, because many TIFFs are stored in full-width strips.
            for box in blocks(width, height, TILE * (8 if finer else 64), TILE):
                if finer:
                    layers = _halved(finer.read(Box(*(2 * n for n in box))))
                else:
                    layers = _without_ignored(raster, box)
                target.write(np.array(cv2.split(layers)), window=Window(*box))
                # Levels shrink fourfold, so level n starts with 4^-n of the work left.
                left = 4**-level * (1 - 0.75 * (box.y + box.height) / height)
                progress(1 - left)


class Level:
    """One level, open for reading."""

    def __init__(self, folder: Path, level: int) -> None:
        self._path = folder / f"level-{level}.tif"

    def __enter__(self) -> Level:
        with ExitStack() as stack:
            stack.enter_context(environment())
            self._dataset: Any = stack.enter_context(rasterio.open(self._path, driver="GTiff"))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def read(self, box: Box, margin: int = 0) -> Bytes:
        """A box and its margin as (H, W, 4). What lies outside the raster has no data."""
        left, top = box.x - margin, box.y - margin
        right, bottom = box.x + box.width + margin, box.y + box.height + margin
        rows = max(top, 0), min(bottom, self._dataset.height)
        columns = max(left, 0), min(right, self._dataset.width)
        layers = cv2.merge(list(self._dataset.read(window=(rows, columns))))
        missing = rows[0] - top, bottom - rows[1], columns[0] - left, right - columns[1]
        return cv2.copyMakeBorder(layers, *missing, cv2.BORDER_CONSTANT) if any(missing) else layers


def _without_ignored(raster: Raster, box: Box) -> Bytes:
    layers = raster.read(box)
    if raster.ignore:
        corners = box.x, box.y, box.x + box.width, box.y + box.height
        part = np.divide(corners, (raster.width, raster.height) * 2).tolist()
        layers[..., 3] *= counted(raster.ignore, layers.shape, part)
    return layers


def _halved(layers: Bytes) -> Bytes:
    if layers[..., 3].all():
        return cv2.resize(layers, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    weighted = cv2.cvtColor(layers, cv2.COLOR_RGBA2mRGBA)
    small = cv2.resize(weighted, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    small = cv2.cvtColor(small, cv2.COLOR_mRGBA2RGBA)
    small[..., 3] = np.uint8(255) * (small[..., 3] > 0)
    return small
