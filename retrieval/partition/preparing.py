"""From a raster to a scene, a block at a time."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box, Picture
from retrieval.imaging.raster import Raster
from retrieval.methods import get_method
from retrieval.partition import cells, clustering, working_copy
from retrieval.partition.scene import PAPER, Scene
from retrieval.partition.tokens import token_features
from retrieval.partition.working_copy import Level, blocks
from retrieval.texture.arrays import Floats

METHODS = ("texture", "deep", PAPER)
VERSION = 1
DEFAULT_TILE = 128
TILE_SIZES = range(16, 1025)
MOST_TILES = 200_000
BLOCK = 1024
Progress = Callable[[float], object]


def check(method: str, tile: int | None, width: int, height: int) -> None:
    if method not in METHODS:
        raise InvalidRequestError(f"Partitioning works with {', '.join(METHODS)}.")
    if obstacle := get_method(method).obstacle():
        raise InvalidRequestError(obstacle)
    if tile is not None and method != PAPER:
        raise InvalidRequestError(f"Only {PAPER} has a tile size.")
    if tile is not None and tile not in TILE_SIZES:
        raise InvalidRequestError("A tile must be 16 to 1,024 pixels wide.")
    if method == PAPER and width * height > MOST_TILES * (tile or DEFAULT_TILE) ** 2:
        raise InvalidRequestError(f"That makes over {MOST_TILES:,} tiles. Choose larger ones.")


def prepare(
    raster: Raster,
    folder: Path,
    method: str = "texture",
    tile: int | None = None,
    progress: Progress = lambda share: None,
) -> Scene:
    """Fill an empty folder. `progress` is told the share that is done, and may raise to stop."""
    width, height = raster.width, raster.height
    check(method, tile, width, height)
    cell = (tile or DEFAULT_TILE) if method == PAPER else cells.cell_size(width, height)
    scene = Scene(folder, method, width, height, cell, raster.georeference)
    copied, described = (
        (0.5, 0.95) if method == "texture" else (0.1, 0.95 if method == PAPER else 0.2)
    )
    working_copy.write(raster, folder, _between(0, copied, progress))
    with Level(folder, 0) as source:
        describe = _describe_tiles if method == PAPER else _describe_cells
        arrays = describe(scene, source, _between(copied, described, progress))
    if not arrays["counts"].any():
        raise InvalidRequestError("The image has no valid pixels.")
    if method == "deep":
        tokens = token_features(folder, cell, scene.grid, _between(described, 0.95, progress))
        arrays["features"] = np.concatenate([arrays["features"], tokens])
    scene.save(**arrays)
    scene.save(**clustering.grow_tree(scene)._asdict())
    return scene


def _between(start: float, end: float, progress: Progress) -> Progress:
    return lambda share: progress(start + share * (end - start))


def _describe_cells(scene: Scene, source: Level, progress: Progress) -> dict[str, Floats]:
    cell, (rows, columns) = scene.cell, scene.grid
    rim, side = cells.MARGIN // cell, BLOCK // cell
    summary = np.zeros((8, rows, columns), np.float32)
    counts = np.zeros((rows + 2 * rim, columns + 2 * rim), np.float32)
    for part in blocks(columns, rows, side, side):
        box = Box(*(cell * number for number in part))
        layers = source.read(box, cells.MARGIN)
        local = cells.summarise(layers, cell)
        summary[:, *part.slices] = local[:, rim:-rim, rim:-rim]
        trim = cells.MARGIN - cells.BLUR_MARGIN
        owners = cells.owners(
            layers[trim:-trim, trim:-trim], cells.MARGIN, cells.MARGIN, 1, cell, local
        )
        won = np.bincount(owners.ravel() + 1, minlength=local[0].size + 1)[1:]
        counts[part.y :, part.x :][: local.shape[1], : local.shape[2]] += won.reshape(
            local[0].shape
        )
        progress((part.y + part.height * (part.x + part.width) / columns) / rows)
    features = cells.features(summary)
    return {"features": features, "summary": summary[:4], "counts": counts[rim:-rim, rim:-rim]}


def _describe_tiles(scene: Scene, source: Level, progress: Progress) -> dict[str, Floats]:
    method, described, counts = get_method(PAPER), [], []
    width, height = min(scene.cell, scene.width), min(scene.cell, scene.height)
    for tile in blocks(scene.width, scene.height, scene.cell, scene.cell):
        # A partial tile is described by the whole one that ends at the same edge.
        x, y = min(tile.x, scene.width - width), min(tile.y, scene.height - height)
        layers = source.read(Box(x, y, width, height))
        described.append(method.describe([Picture.from_layers(layers)])[0])
        counts.append(np.count_nonzero(layers[tile.y - y :, tile.x - x :, 3]))
        progress(len(counts) / np.prod(scene.grid))
    features = np.ascontiguousarray(np.transpose(described)).reshape(-1, *scene.grid)
    return {"features": features, "counts": np.reshape(counts, scene.grid).astype(np.float32)}
