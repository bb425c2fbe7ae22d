"""Maps at the size of a page."""

import math
from collections.abc import Iterable, Mapping, Sequence
from io import BytesIO

import numpy as np
from PIL import Image
from rasterio.crs import CRS

from retrieval.imaging.raster import Georeference
from retrieval.maps import overlaps
from retrieval.maps.class_map import ClassMap, Grid, palette
from retrieval.texture.arrays import Bytes, Floats

SIDE, THUMBNAIL_SIDE = 1400, 480
_OPACITY = 0.55
_UNCLASSIFIED = "#e8e8e6"
_HATCH_SPACING = 18
Colours = Mapping[str, str]
"""By class id."""


def classes(class_map: ClassMap, colours: Colours) -> bytes:
    """A PNG."""
    grid = class_map.grid
    scale = SIDE / max(grid.width, grid.height)
    size = math.ceil(grid.width * scale), math.ceil(grid.height * scale)
    return _png(_palette(class_map, colours)[_sampled(class_map, size)])


def thumbnail(class_map: ClassMap, colours: Colours, picture: bytes) -> bytes:
    """A JPEG of the classes over a picture of the image."""
    image = Image.open(BytesIO(picture))
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    table = _palette(class_map, colours)
    table[:, 3] = table[:, 3] * _OPACITY
    table[0] = 0
    overlay = Image.fromarray(table[_sampled(class_map, image.size)])
    image.paste(overlay, mask=overlay)
    image.save(file := BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def mosaic_grid(grids: Sequence[Grid]) -> Grid:
    """One that holds all these, which are on the Earth."""
    first = grids[0].place
    crs = first.crs if first.crs.is_projected else CRS.from_string(first.local_system)
    rims = np.vstack([_rim(grid, crs) for grid in grids])
    (west, south), (east, north) = np.nanmin(rims, axis=0), np.nanmax(rims, axis=0)
    step = max(east - west, north - south) / SIDE
    place = Georeference(crs.to_wkt(), (step, 0, west, 0, -step, north))
    return Grid(math.ceil((east - west) / step), math.ceil((north - south) / step), place)


def mosaic(target: Grid, maps: Iterable[ClassMap], colours: Colours) -> bytes:
    """A PNG. The first map to cover a place gives its class, and an overlap is hatched."""
    canvas = np.zeros((target.height, target.width, 4), np.uint8)
    is_hatch = np.add(*np.indices(canvas.shape[:2])) % _HATCH_SPACING < 2
    for class_map in maps:
        rim = np.nan_to_num(target.place.to_pixels(_rim(class_map.grid, target.place.crs)))
        (left, top), (right, bottom) = (
            rim.min(axis=0).clip(0).astype(int),
            rim.max(axis=0).astype(int),
        )
        columns, rows = (
            np.arange(target.width)[left : right + 1],
            np.arange(target.height)[top : bottom + 1],
        )
        if not (len(rows) and len(columns)):
            continue
        places = overlaps.moved(columns + 0.5, rows + 0.5, target, class_map.grid)
        layer = _palette(class_map, colours)[class_map.at(*places)]
        window = np.s_[top : bottom + 1, left : right + 1]
        is_taken = canvas[window][..., 3] > 0
        canvas[window][is_taken & (layer[..., 3] > 0) & is_hatch[window]] = 0, 0, 0, 255
        canvas[window][~is_taken] = layer[~is_taken]
    return _png(canvas)


def _rim(grid: Grid, crs: CRS) -> Floats:
    """A map's corners and the middles of its sides."""
    places = np.mgrid[:3, :3].reshape(2, -1).T * (grid.width / 2, grid.height / 2)
    return grid.place.to_system(places, crs)


def _sampled(class_map: ClassMap, size: tuple[int, int]) -> Bytes:
    lengths = class_map.grid.width, class_map.grid.height
    centres = ((np.arange(n) + 0.5) * length / n for n, length in zip(size, lengths, strict=True))
    return class_map.at(*np.meshgrid(*centres))


def _palette(class_map: ClassMap, colours: Colours) -> Bytes:
    own = {n: colours.get(kind.id, kind.colour) for n, kind in class_map.classes.items()}
    table = palette({0: _UNCLASSIFIED} | own)
    table[class_map.no_data] = 0
    return table


def _png(layers: Bytes) -> bytes:
    Image.fromarray(layers).save(file := BytesIO(), "PNG", compress_level=3)
    return file.getvalue()
