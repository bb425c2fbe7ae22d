"""Results as files for GIS programs."""

import shutil
import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rasterio
import rasterio.features
import rasterio.shutil
import shapely
from pyogrio.raw import write as write_features
from rasterio.windows import Window

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box
from retrieval.imaging.geotiff import environment
from retrieval.imaging.ground import reproject
from retrieval.partition.drawing import class_palette
from retrieval.partition.result import Result
from retrieval.partition.working_copy import TIFF, TILE, Level, blocks, level_size
from retrieval.texture.arrays import Bytes

FORMATS = {
    "geojson": "GeoJSON",
    "gpkg": "GeoPackage",
    "zip": "Zipped Shapefile",
    "tif": "GeoTIFF",
    "png": "PNG",
}
_DRIVERS = {"geojson": "GeoJSON", "gpkg": "GPKG", "zip": "ESRI Shapefile"}
VECTOR_FORMATS = tuple(_DRIVERS)
DEFAULT_MIN_PATCH = 64
MAX_TRACED_PIXELS = 128_000_000
_FIELDS = ["class", "class_number", "colour", "area_m2", "hectares", "pixels", "image"]


def format_of(path: Path) -> str:
    ending = path.suffix.lower().lstrip(".").replace("tiff", "tif")
    if ending not in FORMATS:
        raise InvalidRequestError(f"The file's name must end in .{', .'.join(FORMATS)}.")
    return ending


def export(result: Result, path: Path, name: str = "", min_patch: int = DEFAULT_MIN_PATCH) -> None:
    """Write the format that the path's ending names. `min_patch`, in pixels, is for polygons."""
    ending = format_of(path)
    if ending in VECTOR_FORMATS:
        ground = result.scene.ground
        write_layer([(name, result)], path, ground.crs if ground else None, min_patch)
    elif ending == "tif":
        _write_classes(result, path)
    else:
        _write_png(result, path)


def write_layer(
    results: Iterable[tuple[str, Result]], path: Path, crs: Any, min_patch: int
) -> None:
    """One layer of polygons from named results, in `crs` or, without one, in pixels."""
    ending = format_of(path)
    options = {"ENCODING": "UTF-8"} if ending == "zip" else {}
    if ending == "geojson" and crs and (crs.is_geographic or crs.is_projected):
        # GDAL then moves to WGS 84, orients the rings and cuts at the antimeridian.
        options = {"RFC7946": "YES", "COORDINATE_PRECISION": "10"}
    outlines: list[Any] = []
    columns: list[list[Any]] = [[] for _ in _FIELDS]
    for name, result in results:
        for polygon, *values in _patches(result, crs, min_patch):
            outlines.append(polygon.wkb)
            for column, value in zip(columns, [*values, name], strict=True):
                column.append(value)
    kinds = (object, np.int32, object, float, float, np.int64, object)
    with warnings.catch_warnings(), TemporaryDirectory(dir=path.parent) as scratch:
        warnings.filterwarnings("ignore", message="'crs' was not provided")
        warnings.filterwarnings("ignore", message="Normalized/laundered field name")
        write_features(
            str(Path(scratch, "partition.shp") if ending == "zip" else path),
            np.array(outlines, object),
            [np.array(column, kind) for column, kind in zip(columns, kinds, strict=True)],
            _FIELDS,
            layer="partition",
            driver=_DRIVERS[ending],
            geometry_type="MultiPolygon",
            promote_to_multi=True,
            crs=crs.to_wkt() if crs else None,
            layer_options=options,
        )
        if ending == "zip":
            shutil.make_archive(str(path.with_suffix("")), "zip", scratch)


def _patches(result: Result, crs: Any, min_patch: int) -> Iterator[tuple[Any, ...]]:
    ground = result.scene.ground
    for polygon, number in _trace(result, min_patch):
        pixels, metres = round(polygon.area), np.nan
        if ground:
            polygon = shapely.segmentize(polygon, 32)  # Straight edges curve in another system.
            metres = shapely.transform(polygon, ground.to_equal_area).area
            polygon = shapely.transform(polygon, ground.to_map)
            if crs != ground.crs:
                polygon = shapely.transform(
                    polygon, partial(reproject, source=ground.crs, target=crs)
                )
        style = result.styles[number]
        yield _valid(polygon), style.name, number, style.colour, metres, metres / 10_000, pixels


def _trace(result: Result, min_patch: int) -> Iterator[tuple[Any, int]]:
    """Polygons in pixels. A patch below `min_patch` joins its largest neighbour."""
    scene, level = result.scene, 0
    while scene.width * scene.height > MAX_TRACED_PIXELS * 4**level:
        level += 1
    labels = np.empty(level_size(scene.width, scene.height, level)[::-1], np.uint8)
    for box, part in _by_block(result, level):
        labels[box.slices] = part
    least = min(min_patch // 4**level, labels.size - 1)
    if least > 1:
        labels = rasterio.features.sieve(labels, least, mask=labels != result.no_data)
    for shape, number in rasterio.features.shapes(
        labels, (labels > 0) & (labels != result.no_data)
    ):
        polygon = shapely.transform(
            shapely.geometry.shape(shape),
            lambda points: np.minimum(points * 2**level, (scene.width, scene.height)),
        )
        if polygon.area >= min_patch:  # An island in no-data has no neighbour to join.
            yield polygon, int(number)


def _valid(polygon: Any) -> Any:
    if polygon.is_valid:
        return polygon
    return shapely.make_valid(polygon, method="structure", keep_collapsed=False)


def _by_block(result: Result, level: int = 0) -> Iterator[tuple[Box, Bytes]]:
    scene = result.scene
    with Level(scene.folder, level) as source:
        for box in blocks(*level_size(scene.width, scene.height, level), 4 * TILE, 2 * TILE):
            yield box, result.pixels(scene.cell_indices(source, box, level), box, level)


def _write_classes(result: Result, path: Path, *, as_mask: bool = False) -> None:
    no_data = None if as_mask else result.no_data
    scene, ground = result.scene, result.scene.ground
    shape = {"width": scene.width, "height": scene.height, "count": 1, "dtype": "uint8"}
    place = {"crs": ground.crs, "transform": ground.transform} if ground else {}
    with (
        environment(),
        rasterio.open(
            path, "w", **shape, **place, **TIFF, compress="deflate", nodata=no_data
        ) as out,
    ):
        if not as_mask:
            out.write_colormap(1, dict(enumerate(map(tuple, class_palette(result).tolist()))))
            out.update_tags(1, **{f"CLASS_{n}": style.name for n, style in result.styles.items()})
        for box, labels in _by_block(result):
            out.write(np.uint8(255) * (labels == 1) if as_mask else labels, 1, window=Window(*box))


def _write_png(result: Result, path: Path) -> None:
    """A selection as a mask, 255 inside; classes as their numbers, with a palette."""
    with TemporaryDirectory(dir=path.parent) as scratch, environment():
        draft = Path(scratch, "draft.tif")
        _write_classes(result, draft, as_mask=result.mode == "select")
        rasterio.shutil.copy(draft, path, driver="PNG")
