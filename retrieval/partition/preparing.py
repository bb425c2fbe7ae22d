"""From a raster to a scene, and opening a scene again."""

import json
from pathlib import Path

from retrieval.errors import InvalidRequestError
from retrieval.imaging.raster import Georeference, Raster
from retrieval.partition import working_copy
from retrieval.partition.methods import DEFAULT_METHOD, get_method
from retrieval.partition.scene import Progress, Scene, part_of

VERSION = 4
"""Of a scene's files. Raising it has every scene prepared again."""


def cell_size(method: str, tile: int | None, width: int, height: int) -> int:
    """The cell that a raster would get. It raises if the raster cannot be prepared so."""
    scene_type = get_method(method)
    if reason := scene_type.unavailable_reason():
        raise InvalidRequestError(reason)
    if tile is not None and not scene_type.has_tiles:
        raise InvalidRequestError(f"The method {method} has no tile size.")
    return scene_type.cell_size(width, height, tile)


def prepare(
    raster: Raster,
    folder: Path,
    method: str = DEFAULT_METHOD,
    tile: int | None = None,
    progress: Progress = lambda share: None,
) -> Scene:
    """Fill an empty folder. `progress` is told the share that is done, and may raise to stop."""
    cell = cell_size(method, tile, raster.width, raster.height)
    scene = get_method(method)(folder, raster.width, raster.height, cell, raster.georeference)
    working_copy.write(raster, folder, part_of(progress, 0, scene.copying_share))
    arrays = scene.describe(raster, part_of(progress, scene.copying_share, 0.95))
    if not arrays["counts"].any():
        raise InvalidRequestError("The image has no valid pixels.")
    scene.save(**arrays)
    names = ("method", "width", "height", "cell", "georeference")
    (folder / "scene.json").write_text(json.dumps({name: getattr(scene, name) for name in names}))
    return scene


def open_scene(folder: Path) -> Scene:
    fields = json.loads((folder / "scene.json").read_text())
    scene_type, place = get_method(fields.pop("method")), fields.pop("georeference")
    return scene_type(folder, **fields, georeference=place and Georeference(*place))
