"""Deep-zoom tiles of a scene and of a result. Both use one grid, so they stay registered."""

import math
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box
from retrieval.maps import class_map, pictures
from retrieval.partition.result import NO_DATA, Result
from retrieval.partition.scene import CellIndices, Scene
from retrieval.partition.working_copy import TILE, Level, level_count, level_size
from retrieval.texture.arrays import Bytes, Mask

_SHADES, _OUTLINE, _GRID = 250, 253, 254
_MIN_GRID_SPACING = 6


def image_tile(scene: Scene, level: int, column: int, row: int) -> tuple[bytes, str]:
    """A tile and its media type: JPEG, or PNG where it needs transparency."""
    box = _box(scene, level, column, row)
    with Level(scene.folder, level) as source:
        layers = source.read(box)
    if layers[..., 3].all():
        return _encoded(Image.fromarray(layers).convert("RGB"), "JPEG", quality=88), "image/jpeg"
    return _encoded(Image.fromarray(layers), "PNG", compress_level=1), "image/png"


def picture(scene: Scene) -> bytes:
    """The whole image as a JPEG, at the size of a page."""
    level = max(int(math.log2(max(scene.width, scene.height) / pictures.SIDE)), 0)
    with Level(scene.folder, level) as source:
        layers = source.read(Box(0, 0, *level_size(scene.width, scene.height, level)))
    scale = min(pictures.SIDE / max(layers.shape), 1)
    size = [math.ceil(length * scale) for length in layers.shape[1::-1]]
    return _on_grey(cv2.resize(layers, size, interpolation=cv2.INTER_AREA))


def surroundings(folder: Path, x: int, y: int, radius: int, level: int) -> bytes:
    """A square JPEG of a working copy, with a pixel at its centre and `radius` around that."""
    with Level(folder, level) as source:
        return _on_grey(source.read(Box(x >> level, y >> level, 1, 1), radius))


def _on_grey(layers: Bytes) -> bytes:
    colours = np.where(layers[..., 3:] > 0, layers[..., :3], np.uint8(128))
    return _encoded(Image.fromarray(colours), "JPEG", quality=92, subsampling=0)


def overlay_tile(result: Result, level: int, column: int, row: int, *, heat: bool = False) -> bytes:
    """The classes as a PNG. With `heat`, a selection's similarity or a painting's doubt."""
    scene, box = result.scene, _box(result.scene, level, column, row)
    cell_indices = _cell_indices(scene, box, level)
    if heat and result.doubt is not None:
        doubt = result.doubt.take(cell_indices) * (cell_indices >= 0)
        return _indexed(doubt, _doubt_palette())
    labels = result.pixels(cell_indices, box, level)
    indices = labels.copy()
    palette = class_map.palette({number: style.colour for number, style in result.styles.items()})
    if heat and result.margins is not None:
        shades = ((result.margins.take(cell_indices) + 1) * (_SHADES / 2)).clip(0, _SHADES)
        indices, palette = (
            np.where(cell_indices < 0, NO_DATA, shades.astype(np.uint8)),
            _heat_palette(),
        )
    if max(result.styles, default=0) < _OUTLINE:
        palette[_OUTLINE], palette[_GRID] = (255, 255, 255, 255), (0, 0, 0, 200)
        if scene.has_tiles and scene.cell >= _MIN_GRID_SPACING * 2**level:
            indices[_grid_lines(scene.cell, box, level) & (cell_indices >= 0)] = _GRID
        if result.margins is not None:
            indices[_rim(labels == 1)] = _OUTLINE
    return _indexed(indices, palette)


def _indexed(indices: Bytes, palette: Bytes) -> bytes:
    picture = Image.fromarray(indices)
    picture.putpalette(palette.tobytes(), "RGBA")
    return _encoded(picture, "PNG", compress_level=1)


@lru_cache(maxsize=64)
def _cell_indices(scene: Scene, box: Box, level: int) -> CellIndices:
    """The tiles in view are redrawn at every click, and only their colours change."""
    with Level(scene.folder, level) as source:
        return scene.cell_indices(source, box, level)


def _grid_lines(cell: int, box: Box, level: int) -> Mask:
    step = 2**level
    rows, columns = (np.arange(side.start, side.stop) * step % cell < step for side in box.slices)
    return rows[:, None] | columns


def _heat_palette() -> Bytes:
    ramp = np.linspace(0, 255, _SHADES + 1).astype(np.uint8)
    palette = np.zeros((256, 4), np.uint8)
    bgr = cv2.applyColorMap(ramp, cv2.COLORMAP_INFERNO).reshape(-1, 3)
    palette[: _SHADES + 1, :3] = bgr[:, ::-1]
    palette[: _SHADES + 1, 3] = 255
    return palette


def _doubt_palette() -> Bytes:
    """Magenta, which few images hold, and clear where the map is sure."""
    palette = np.full((256, 4), (255, 0, 200, 0), np.uint8)
    palette[:, 3] = np.interp(np.arange(256), (100, 230), (0, 255))
    return palette


def _rim(region: Mask) -> Mask:
    return region & (cv2.erode(region.view(np.uint8), np.ones((3, 3), np.uint8)) == 0)


def _box(scene: Scene, level: int, column: int, row: int) -> Box:
    if level < level_count(scene.width, scene.height):
        width, height = level_size(scene.width, scene.height, level)
        x, y = column * TILE, row * TILE
        if x < width and y < height:
            return Box(x, y, min(TILE, width - x), min(TILE, height - y))
    raise InvalidRequestError("There is no such tile.")


def _encoded(image: Image.Image, format: str, **options: Any) -> bytes:
    image.save(file := BytesIO(), format, **options)
    return file.getvalue()
