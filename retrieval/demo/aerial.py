"""A landscape from above: fields, forest, a town and a river."""

from collections.abc import Iterator

import cv2
import numpy as np

from retrieval.demo.paint import Canvas, borders, colour, lit, to_jpeg
from retrieval.texture.arrays import Floats, Mask

_SCENE, _TILE = 1280, 128


def aerial_files() -> Iterator[tuple[str, bytes]]:
    """JPEG files with their paths: the tiles, then the whole scene."""
    scene = landscape(Canvas(_SCENE, seed=3))
    for row, column in reversed(list(np.ndindex(_SCENE // _TILE, _SCENE // _TILE))):
        tile = scene[row * _TILE :, column * _TILE :][:_TILE, :_TILE]
        yield f"tiles/row-{row + 1:02}-column-{column + 1:02}.jpg", to_jpeg(tile)
    yield "scene.jpg", to_jpeg(scene)


def landscape(c: Canvas) -> Floats:
    x, y = c.x / c.size, c.y / c.size
    ragged = c.noise(c.size / 3, octaves=5)
    shore = np.abs(x - 0.42 - 0.11 * np.sin(7 * y) + 0.2 * (y - 0.5)) + 0.006 * ragged
    cover: list[tuple[Mask, Floats]] = [
        (np.hypot(x - 0.08, y - 0.12) + 0.04 * ragged < 0.38, _forest(c)),
        (np.hypot(x - 0.88, y - 0.95) + 0.04 * ragged < 0.3, _forest(c)),
        (np.hypot(x - 0.8, y - 0.26) + 0.02 * ragged < 0.22, _town(c)),
        (shore < 0.052, colour(0.5 + 0.2 * c.noise(4), "#6d7648", "#b3a87e")),
        (shore < 0.045, colour(shore * 12 + 0.04 * c.noise(14, 4), "#1d4257", "#477b83")),
    ]
    scene = _fields(c)
    for mask, surface in cover:
        scene[mask] = surface[mask]
    return scene


def _fields(c: Canvas) -> Floats:
    plots = c.cells(170)[1]
    heading = np.pi * c.shades(plots)
    furrows = np.sin((c.x * np.cos(heading) + c.y * np.sin(heading)) * 0.9)
    crops = colour(c.shades(plots), "#7d9648", "#a9ad5c", "#d2bd7c", "#a58358")
    light = 1 + 0.07 * furrows + 0.03 * c.noise(40, octaves=5) - 0.45 * borders(plots, 4)
    return crops * light[..., None]


def _forest(c: Canvas) -> Floats:
    distances, trees = c.cells(10)
    tone = 0.45 + 0.45 * c.shades(trees) - distances / 13 + 0.08 * c.noise(2)
    crowns = cv2.GaussianBlur(-(distances**2) / 14, (0, 0), 0.8).astype(np.float32)
    return lit(colour(tone, "#12240f", "#2f5626", "#63863b"), crowns)


def _town(c: Canvas) -> Floats:
    east, north = 0.94 * c.x + 0.34 * c.y, 0.94 * c.y - 0.34 * c.x + c.size
    (column, across), (row, down) = np.divmod(east, 20), np.divmod(north, 17)
    lot = c.shades((row * 200 + column).astype(np.int64))
    street = (column % 5 == 0) & (across < 11) | (row % 3 == 0) & (down < 9)
    roof = ~street & (across > 3 + 4 * (lot * 17 % 1)) & (down > 4) & (lot * 31 % 1 > 0.15)
    ground = colour(0.5 + 0.2 * c.noise(5, octaves=2), "#40562f", "#8d9170")
    ground[street] = 112
    ground[roof] = colour(lot, "#99492f", "#c98a68", "#d9d5cd", "#70757c")[roof]
    return lit(ground, 1.1 * roof.astype(np.float32))
