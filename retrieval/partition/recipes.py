"""How a raster is prepared, so that the rasters of one set are all read alike."""

from pathlib import Path

import msgspec

from retrieval.errors import InvalidRequestError
from retrieval.imaging.raster import Raster, Rendering
from retrieval.imaging.sidecars import Extras
from retrieval.partition import preparing
from retrieval.partition.methods import DEFAULT_METHOD, get_method
from retrieval.partition.scene import OTHER_BANDS, Progress, Scene


class Recipe(msgspec.Struct, frozen=True):
    method: str = DEFAULT_METHOD
    tile: int | None = None
    rendering: Rendering = Rendering()
    depth: str = ""
    """The sample type that the rendering's ranges are meant for."""
    hidden_bands: int | None = None
    """How many further bands the features are meant to have."""
    ignore: tuple[tuple[float, ...], ...] = ()
    """The image's areas to ignore."""
    extras: Extras = Extras()


def follow(
    recipe: Recipe, raster: Raster, folder: Path, progress: Progress = lambda share: None
) -> Scene:
    """Prepare a raster that was opened with the recipe's rendering and areas to ignore."""
    if recipe.depth not in ("", raster.depth):
        raise InvalidRequestError(
            f"Its samples are {raster.depth}, and the examples came from {recipe.depth}."
        )
    hidden = len(raster.hidden_bands) if get_method(recipe.method).takes_strokes else None
    if recipe.hidden_bands not in (None, hidden):
        raise InvalidRequestError(OTHER_BANDS)
    scene = preparing.prepare(raster, folder, recipe.method, recipe.tile, progress)
    # An ordinary 8-bit picture keeps an empty rendering, which suits any format.
    plain = not raster.rendering.ranges and not recipe.rendering.bands
    rendering = Rendering() if plain else raster.rendering
    followed = Recipe(recipe.method, recipe.tile, rendering, raster.depth, hidden)
    (folder / "recipe.json").write_bytes(msgspec.json.encode(followed))
    return scene


def resolved(scene: Scene) -> Recipe:
    """The recipe with the bands and stretch that were used, for other rasters to share."""
    return msgspec.json.decode((scene.folder / "recipe.json").read_bytes(), type=Recipe)
